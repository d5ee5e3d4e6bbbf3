package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const (
	defaultQueueDepth = 128
	segmentsPerRing   = 8
	minRingSize       = 2 * rules.MinSegmentSize
	longestRNRDelay   = verbs.RNRDelay(0)
)

// The registries are read at each use, since a user's init adds to them after this package's.

func policyName(v cty.Value) (msgr.PolicyName, error) { return oneOf(msgr.PolicyNames()...)(v) }
func pollMode(v cty.Value) (msgr.PollMode, error)     { return oneOf(msgr.PollModes()...)(v) }

// policyOf is the zero policy for datagram traffic, which has none.
func policyOf(fc msgr.FlowControl) msgr.Policy {
	policy, _ := msgr.LookupPolicy(fc.Policy)
	return policy
}

func policyOptions(v cty.Value) (string, error) {
	if !isMapping(v) {
		return "", expected("an object such as { gain = 2 }", v)
	}
	return toJSON(v), nil
}

// setting is one attribute of the qp, flow_control, segmentation and polling
// blocks. No two share a name.
type setting struct {
	block, name string
	read        func(scope, *msgr.Settings) *attribute // nil if it has no value there
	clear       func(*msgr.Settings)
	same        func(a, b *msgr.Settings) bool
}

func define[T comparable](block, name string, parse parser[T], field func(*msgr.Settings) *T) setting {
	return setting{
		block: block, name: name,
		read: func(s scope, into *msgr.Settings) *attribute {
			o := get(s, name, parse)
			*field(into) = o.or(*field(into))
			return o.attr
		},
		clear: func(s *msgr.Settings) { *field(s) = *new(T) },
		same:  func(a, b *msgr.Settings) bool { return *field(a) == *field(b) },
	}
}

var queueDepth = integer(1, maxQueueDepth)

var settings = []setting{
	define("qp", "send_depth", queueDepth, func(s *msgr.Settings) *int { return &s.QP.SendDepth }),
	define("qp", "recv_depth", queueDepth, func(s *msgr.Settings) *int { return &s.QP.RecvDepth }),
	define("qp", "srq_depth", queueDepth, func(s *msgr.Settings) *int { return &s.QP.SRQDepth }),
	define("qp", "max_sge", integer(1, 255), func(s *msgr.Settings) *int { return &s.QP.MaxSGE }),
	define("qp", "max_rd_atomic", integer(1, 255), func(s *msgr.Settings) *int { return &s.QP.MaxRdAtomic }),
	define("qp", "inline", byteSize(0, 4096), func(s *msgr.Settings) *int { return &s.QP.Inline }),
	define("qp", "signal_every", queueDepth, func(s *msgr.Settings) *int { return &s.QP.SignalEvery }),
	define("qp", "mtu", mtu, func(s *msgr.Settings) *int { return &s.QP.MTU }),
	define("qp", "ack_timeout", timerCode[verbs.AckTimeout], func(s *msgr.Settings) *verbs.AckTimeout { return &s.QP.AckTimeout }),
	define("qp", "retry", integer(0, 7), func(s *msgr.Settings) *int { return &s.QP.Retry }),
	define("qp", "rnr_retry", integer(0, 7), func(s *msgr.Settings) *int { return &s.QP.RNRRetry }),
	define("qp", "rnr_delay", timerCode[verbs.RNRDelay], func(s *msgr.Settings) *verbs.RNRDelay { return &s.QP.RNRDelay }),
	define("qp", "traffic_class", integer(0, 255), func(s *msgr.Settings) *int { return &s.QP.TrafficClass }),
	define("qp", "service_level", integer(0, 15), func(s *msgr.Settings) *int { return &s.QP.ServiceLevel }),
	define("qp", "on_full", oneOf(msgr.OnFullWait, msgr.OnFullFail), func(s *msgr.Settings) *msgr.OnFull { return &s.QP.OnFull }),
	define("qp", "connect", oneOf(msgr.ConnectController, msgr.ConnectTCP, msgr.ConnectRDMACM), func(s *msgr.Settings) *msgr.Manager { return &s.QP.Connect }),

	define("flow_control", "policy", policyName, func(s *msgr.Settings) *msgr.PolicyName { return &s.FlowControl.Policy }),
	define("flow_control", "window", queueDepth, func(s *msgr.Settings) *int { return &s.FlowControl.Window }),
	define("flow_control", "threshold", queueDepth, func(s *msgr.Settings) *int { return &s.FlowControl.Threshold }),
	define("flow_control", "options", policyOptions, func(s *msgr.Settings) *string { return &s.FlowControl.Options }),

	define("segmentation", "size", byteSize(rules.MinSegmentSize, rules.MaxSegmentSize), func(s *msgr.Settings) *int { return &s.Segmentation.Size }),
	define("segmentation", "transfer", oneOf(msgr.TransferSend, msgr.TransferWriteImm), func(s *msgr.Settings) *msgr.Transfer { return &s.Segmentation.Transfer }),
	define("segmentation", "ring_size", byteSize(minRingSize, rules.MaxRingSize), func(s *msgr.Settings) *int { return &s.Segmentation.RingSize }),

	define("polling", "mode", pollMode, func(s *msgr.Settings) *msgr.PollMode { return &s.Polling.Mode }),
	define("polling", "spin", duration, func(s *msgr.Settings) *time.Duration { return &s.Polling.Spin }),
	define("polling", "cq", oneOf(msgr.CQShared, msgr.CQSplit), func(s *msgr.Settings) *msgr.CQLayout { return &s.Polling.CQ }),
	define("polling", "cq_depth", integer(1, maxCQDepth), func(s *msgr.Settings) *int { return &s.Polling.CQDepth }),
	define("polling", "batch", integer(1, rules.MaxBatch), func(s *msgr.Settings) *int { return &s.Polling.Batch }),
}

// datagramQPSettings are those of the qp block that a UD queue pair uses.
var datagramQPSettings = []string{
	"send_depth", "recv_depth", "signal_every", "inline", "on_full", "ack_timeout", "retry", "traffic_class", "service_level", "mtu",
}

func mtu(v cty.Value) (int, error) {
	size, err := byteSize(0, rules.MaxMessageSize)(v)
	if err == nil && !slices.Contains([]int{256, 512, 1024, 2048, 4096}, size) {
		err = expected("a path MTU of 256, 512, 1024, 2048 or 4096", v)
	}
	return size, err
}

type timer interface {
	~uint8
	Duration() time.Duration
}

func timerCode[T timer](v cty.Value) (T, error) {
	d, err := positiveDuration(v)
	return nearestCode[T](d), err
}

// nearestCode rounds a duration to a 5-bit code, but never to one that does not expire.
func nearestCode[T timer](d time.Duration) T {
	best := T(1)
	for code := range T(32) {
		if code.Duration() > 0 && (code.Duration()-d).Abs() < (best.Duration()-d).Abs() {
			best = code
		}
	}
	return best
}

// endSettings are the settings of one side of a traffic, with where each came from.
type endSettings struct {
	msgr.Settings
	given map[string]*attribute
}

func newEndSettings() *endSettings {
	return &endSettings{given: map[string]*attribute{}, Settings: msgr.Settings{
		QP: msgr.QPSettings{
			SendDepth: defaultQueueDepth, RecvDepth: defaultQueueDepth,
			AckTimeout: nearestCode[verbs.AckTimeout](268 * time.Millisecond), Retry: 6,
			RNRDelay: nearestCode[verbs.RNRDelay](640 * time.Microsecond),
			OnFull:   msgr.OnFullWait, Connect: msgr.ConnectController,
		},
		FlowControl:  msgr.FlowControl{Policy: msgr.PolicyCredit},
		Segmentation: msgr.Segmentation{Size: 128 << 10, Transfer: msgr.TransferSend},
		Polling:      msgr.Polling{Mode: msgr.PollAdaptive, Spin: 50 * time.Microsecond, CQ: msgr.CQShared, Batch: 32},
	}}
}

// apply overrides the settings with those in a profile or a traffic block.
func (e *endSettings) apply(parent scope) {
	for _, kind := range parent.blocks {
		for _, s := range parent.nested(kind.kind) {
			if s.damaged || parent.damaged {
				s.failures++ // what was meant here is not known
			}
			for _, setting := range settings {
				if setting.block != s.kind {
					continue
				}
				if attr := setting.read(s, &e.Settings); attr != nil {
					e.given[setting.name] = attr
				}
			}
		}
	}
}

func (e *endSettings) has(name string) bool { return e.given[name] != nil }

// placeOf is where the first of the named settings that was given stands.
func (e *endSettings) placeOf(fallback hcl.Range, names ...string) hcl.Range {
	for _, name := range names {
		if e.has(name) {
			return e.given[name].at
		}
	}
	return fallback
}

// finish fills in the defaults that follow from this end's other settings, and
// zeroes what does not apply. The receive side waits for the peer: see sizeReceives.
func (e *endSettings) finish(l *loader, pattern task.Pattern) {
	if !e.has("rnr_retry") && (pattern.Raw() || !rules.PreventsRNR(e.FlowControl.Policy)) {
		e.QP.RNRRetry = verbs.RNRRetryForever
	}
	if !e.has("ring_size") {
		e.Segmentation.RingSize = min(segmentsPerRing*e.Segmentation.Size, rules.MaxRingSize)
	}
	for _, s := range settings {
		whyNot := e.whyIdle(s, pattern)
		if !l.takesEffect(e.given[s.name], whyNot == "", whyNot) {
			s.clear(&e.Settings)
			delete(e.given, s.name)
		}
	}
}

// whyIdle says why a setting would have no effect, or "" if it would have one.
func (e *endSettings) whyIdle(s setting, pattern task.Pattern) string {
	datagram := pattern == task.PatternDatagram
	switch {
	case s.name == "spin" && e.Polling.Mode != msgr.PollAdaptive:
		return `only mode = "adaptive" spins and then sleeps`
	case datagram && s.block != "polling" && !slices.Contains(datagramQPSettings, s.name):
		return "the datagram pattern sends single packets over one unconnected queue pair"
	case datagram:
	case pattern.Raw() && (s.block == "flow_control" || s.block == "segmentation" || s.name == "max_sge" || s.name == "srq_depth"):
		return fmt.Sprintf("%s posts bare verbs, with no messenger", pattern)
	case pattern.OneSided() && (s.name == "recv_depth" || strings.HasPrefix(s.name, "rnr_")):
		return fmt.Sprintf("%s uses no receives", pattern)
	case s.name == "inline" && (pattern == task.PatternRawRead || pattern == task.PatternRawAtomic):
		return fmt.Sprintf("%s sends no payload", pattern)
	case (s.name == "window" || s.name == "threshold") && !policyOf(e.FlowControl).UsesWindow:
		return fmt.Sprintf("policy %q has no window or threshold", e.FlowControl.Policy)
	case s.name == "options" && policyOf(e.FlowControl).CheckOptions == nil:
		return fmt.Sprintf("policy %q takes no options", e.FlowControl.Policy)
	case s.name == "ring_size" && e.Segmentation.Transfer != msgr.TransferWriteImm:
		return `only transfer = "write_imm" has a ring`
	case s.name == "recv_depth" && e.has("srq_depth"):
		return "with srq_depth, each connection's receives are its share of the shared queue"
	}
	return ""
}
