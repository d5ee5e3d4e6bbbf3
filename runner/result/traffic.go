package result

import (
	"bytes"
	"encoding/json"
	"strings"
)

// Traffic is the figures of one traffic block.
type Traffic struct {
	Pattern string `json:"pattern"`
	Delivery
	MessagesLost int64 `json:"messages_lost"` // datagrams that ran out of retries, and sends over UC that never came
	Retries      int64 `json:"retries"`       // of datagrams
	Stalls       int   `json:"stalls"`        // flows
	Corrupt      int64 `json:"corrupt"`

	Segments      int64    `json:"segments"`
	CreditUpdates int64    `json:"credit_updates"`
	IdleSends     *int64   `json:"idle_sends"`
	Wakeups       int64    `json:"wakeups"`
	Fairness      *float64 `json:"fairness"`
	BlockedNS     Blocked  `json:"blocked_ns"`

	// These count the warm-up too. Resent is the requests that went again on a new queue pair.
	Reconnections int64         `json:"reconnections"`
	ReconnectNS   ReconnectTime `json:"reconnect_ns"`
	Resent        int64         `json:"resent"`

	// StartedNS counts from the start of the run. Only a traffic with start_at or after has it.
	StartedNS *int64 `json:"started_ns"`

	// Only a collective has these.
	Operations      *int64   `json:"operations"`
	OperationNS     *Latency `json:"operation_ns"`
	BusBandwidthBPS *float64 `json:"bus_bandwidth_bps"`
	// WaitedFor is the host that held the others up, and WaitedForRail its NIC, if it kept up on another.
	// Where the waits point only to one flow, WaitedForFlow is that: "a → b". Each may be empty.
	WaitedFor     *string `json:"waited_for"`
	WaitedForRail *string `json:"waited_for_rail"`
	WaitedForFlow *string `json:"waited_for_flow"`

	Connect  Connect `json:"connect"`
	Flows    []Flow  `json:"flows"`
	Timeline []Point `json:"timeline"`
}

// Delivery is what a traffic, or one of its flows, delivered after the warm-up.
type Delivery struct {
	MessagesSent      int64    `json:"messages_sent"`
	MessagesDelivered int64    `json:"messages_delivered"`
	BytesDelivered    int64    `json:"bytes_delivered"`
	ElapsedNS         *int64   `json:"elapsed_ns"`
	ThroughputBPS     *float64 `json:"throughput_bps"`
	MessagesPerSecond *float64 `json:"messages_per_second"`
	LatencyNS         *Latency `json:"latency_ns"`
	LongestGapNS      int64    `json:"longest_gap_ns"`
}

// Latency is the percentiles of a histogram.
type Latency struct {
	P50  int64 `json:"p50"`
	P99  int64 `json:"p99"`
	P999 int64 `json:"p999"`
	Max  int64 `json:"max"`
	// BySize is keyed by the sizes of a mix, as the spec spells them.
	BySize map[string]*Latency `json:"by_size,omitempty"`
}

// Blocked is how long queued data waited for each resource, summed over the ends.
type Blocked struct {
	Credit    int64 `json:"credit"`
	SendQueue int64 `json:"send_queue"`
	Ring      int64 `json:"ring"`
}

// ReconnectTime is how long connections were being rebuilt, whether or not that succeeded.
type ReconnectTime struct {
	Total int64 `json:"total"` // over all the connections
	Max   int64 `json:"max"`   // of one reconnection
}

// Connect is how a traffic's connections were set up.
type Connect struct {
	Manager string `json:"manager"`
	// Modelled says that the manager did not run, and SetupNS is an estimate.
	Modelled bool  `json:"modelled"`
	SetupNS  int64 `json:"setup_ns"` // on the slowest host
}

// Flow is one direction of one connection.
type Flow struct {
	From string `json:"from"`
	To   string `json:"to"`
	// FromRail and ToRail are nil at a host with one NIC.
	FromRail *int `json:"from_rail,omitempty"`
	ToRail   *int `json:"to_rail,omitempty"`
	Delivery
	// WaitedNS is how long the sender had steps of a collective unanswered.
	WaitedNS *int64 `json:"waited_ns,omitempty"`
	// Reconnections are those of its connection.
	Reconnections int64 `json:"reconnections"`
	// FromQP and ToQP are nil for datagrams.
	FromQP *QP `json:"from_qp"`
	ToQP   *QP `json:"to_qp"`
	// Path names the hosts and switches that its packets cross, where that is known: "a → leaf → b".
	Path string `json:"path,omitempty"`
}

// QP is what the device reported about a queue pair once it was connected.
type QP struct {
	Address      string `json:"address"`
	MTU          int    `json:"mtu"`
	AckTimeoutNS int64  `json:"ack_timeout_ns"`
	Retry        int    `json:"retry"`
	RNRRetry     int    `json:"rnr_retry"`
	RNRDelayNS   int64  `json:"rnr_delay_ns"`
	TrafficClass int    `json:"traffic_class"`
	ServiceLevel int    `json:"service_level"`
	FlowLabel    int    `json:"flow_label,omitempty"`
	// Inline is the size up to which this end sent inline. It is nil unless its settings ask for some.
	Inline *int `json:"inline,omitempty"`
	// Unreported has the JSON names, with spaces between, of the fields that the driver does
	// not report. They are 0 here, and null in JSON.
	Unreported string `json:"unreported,omitempty"`
}

// MarshalJSON writes null for what is Unreported.
func (q QP) MarshalJSON() ([]byte, error) {
	type plain QP
	text, err := json.Marshal(plain(q))
	for name := range strings.FieldsSeq(q.Unreported) {
		text = bytes.Replace(text, []byte(`"`+name+`":0,`), []byte(`"`+name+`":null,`), 1)
	}
	return text, err
}

// Point is the payload that had been delivered by a time, from the start.
type Point struct {
	AtNS  int64 `json:"at_ns"`
	Bytes int64 `json:"bytes"`
}
