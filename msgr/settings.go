package msgr

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Settings are the resolved settings of one end of a connection. They mirror
// the four blocks of a profile.
type Settings struct {
	QP           QPSettings
	FlowControl  FlowControl
	Segmentation Segmentation
	Polling      Polling
}

// QPSettings size a queue pair and set its timers.
type QPSettings struct {
	SendDepth int
	// RecvDepth is the receives posted for this end. With a shared receive
	// queue it is this end's share: SRQDepth over the ends that use the queue.
	RecvDepth    int
	SRQDepth     int // 0 for no shared receive queue
	MaxSGE       int // 0 for automatic
	MaxRdAtomic  int // 0 for automatic
	Inline       int // sends of up to this many bytes go inline; 0 for none
	SignalEvery  int // 0 for automatic
	MTU          int // 0 for the smaller port's
	AckTimeout   verbs.AckTimeout
	Retry        int
	RNRRetry     int
	RNRDelay     verbs.RNRDelay
	TrafficClass int
	FlowLabel    int
	ServiceLevel int
	OnFull       OnFull
	Connect      Manager
	// RelaxedOrdering is for all the memory that this end registers.
	RelaxedOrdering bool
	Transport       verbs.Transport // RC, or UC for bare verbs
	HugePages       bool            // for all that the traffic registers on this host

	// Reconnect has the messenger rebuild a broken queue pair. It gives up after ReconnectTimeout.
	// Its pauses start at ReconnectBackoff, and double up to ReconnectMaxBackoff.
	Reconnect           bool
	ReconnectTimeout    time.Duration
	ReconnectBackoff    time.Duration
	ReconnectMaxBackoff time.Duration
}

// FlowControl governs the data that this end receives.
type FlowControl struct {
	Policy    PolicyName
	Window    int // segments; only under a policy that UsesWindow
	Threshold int // credits owed before an update; likewise
	// Options is the spec's options as a JSON object, or empty. See DecodeOptions.
	Options string
}

// Segmentation says how messages are cut up and carried.
type Segmentation struct {
	// Size is the largest segment, headers included. A connection uses the
	// smaller of its two ends' sizes.
	Size     int
	Transfer Transfer
	RingSize int // of the ring that this end receives into; only under TransferWriteImm
}

// Polling says how completions are collected.
type Polling struct {
	Mode    PollMode
	Spin    time.Duration // only under PollAdaptive
	CQ      CQLayout
	CQDepth int // 0 to size it from the queues
	Batch   int // completions per poll
}

// OnFull is what a sender does when its send queue is full.
type OnFull string

// Manager is the way two ends find each other.
type Manager string

// PolicyName selects a flow-control policy.
type PolicyName string

// Transfer is the verb that carries segments.
type Transfer string

// PollMode is the way a poller waits.
type PollMode string

// CQLayout says whether sends and receives share a CQ.
type CQLayout string

// The values of the enumerated settings, spelt as in a spec.
const (
	OnFullWait OnFull = "wait"
	OnFullFail OnFull = "fail"

	ConnectController Manager = "controller"
	ConnectTCP        Manager = "tcp"
	ConnectRDMACM     Manager = "rdma_cm"

	PolicyCredit PolicyName = "credit"
	PolicyNone   PolicyName = "none"
	PolicyEager  PolicyName = "eager"

	TransferSend     Transfer = "send"
	TransferWriteImm Transfer = "write_imm"

	PollAdaptive PollMode = "adaptive"
	PollBusy     PollMode = "busy"
	PollEvent    PollMode = "event"

	CQShared CQLayout = "shared"
	CQSplit  CQLayout = "split"
)

// DecodeOptions fills the struct that into points at from the spec's options,
// as encoding/json would. An option that it has no field for is an error.
func (f FlowControl) DecodeOptions(into any) error {
	if f.Options == "" {
		return nil
	}
	decoder := json.NewDecoder(strings.NewReader(f.Options))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
