package setting

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// QP is the attributes of a qp block.
var QP = Table[msgr.Settings]{"qp", []Setting[msgr.Settings]{
	ofEnd[verbs.Transport]{
		Name: "transport", Type: transport, Default: "rc", Doc: "The reliable connection or, for bare sends and writes, the [unreliable one](messenger.md#uc)",
		Field: func(s *msgr.Settings) *verbs.Transport { return &s.QP.Transport },
		Needs: pattern.Connection, Agree: OnConnection,
	},
	ofEnd[int]{
		Name: "send_depth", Type: queueDepth, Default: "128", Doc: "Slots in the send queue",
		Field: func(s *msgr.Settings) *int { return &s.QP.SendDepth },
	},
	ofEnd[int]{
		Name: "recv_depth", Type: queueDepth, Default: "128", Otherwise: "or see [receives](#receives)", Doc: "Receives posted",
		Field: func(s *msgr.Settings) *int { return &s.QP.RecvDepth },
		Needs: pattern.Receives, Shown: always[msgr.Settings],
		Idle: func(s *msgr.Settings) string {
			return unless(s.QP.SRQDepth == 0, "with srq_depth, each connection's receives are its share of the shared queue")
		},
	},
	ofEnd[int]{
		Name: "srq_depth", Type: queueDepth, Doc: "Receives in one shared queue for this traffic on each host",
		Field: func(s *msgr.Settings) *int { return &s.QP.SRQDepth },
		Needs: pattern.Connection | pattern.Receives, Agree: OnHost,
	},
	ofEnd[int]{
		Name: "signal_every", Type: queueDepth, Auto: true, Doc: "Sends for each signalled one",
		Field: func(s *msgr.Settings) *int { return &s.QP.SignalEvery },
	},
	ofEnd[int]{
		Name: "inline", Type: plain(size(0, 4096)), Default: "0", Doc: "Sends and writes up to this size go inline. The [latency patterns](messenger.md#latency-as-perftest-measures-it) have perftest's default",
		Field: func(s *msgr.Settings) *int { return &s.QP.Inline },
		Needs: pattern.Payload, Shown: always[msgr.Settings],
	},
	ofEnd[msgr.OnFull]{
		Name: "on_full", Type: oneOf(msgr.OnFullWait, msgr.OnFullFail), Default: "wait", Doc: "What a sender does when its send queue is full",
		Field: func(s *msgr.Settings) *msgr.OnFull { return &s.QP.OnFull },
	},
	ofEnd[int]{
		Name: "mtu", Type: pathMTU, Auto: true, Otherwise: "the smaller port's", Doc: "Path MTU",
		Field: func(s *msgr.Settings) *int { return &s.QP.MTU },
	},
	ofEnd[verbs.AckTimeout]{
		Name: "ack_timeout", Type: ackTimeout(), Default: "268ms",
		Doc:    "How long a sender waits for an acknowledgement. Rounded to the nearest value that the verbs API can encode",
		Field:  func(s *msgr.Settings) *verbs.AckTimeout { return &s.QP.AckTimeout },
		OnPath: func(p *verbs.Path, code verbs.AckTimeout) { p.AckTimeout = code },
		Shown:  acknowledged, Idle: withoutAcks,
	},
	ofEnd[int]{
		Name: "retry", Type: count(0, 7), Default: "6", Doc: "Retries after a timeout",
		Field:  func(s *msgr.Settings) *int { return &s.QP.Retry },
		OnPath: func(p *verbs.Path, n int) { p.Retry = uint8(n) },
		Shown:  acknowledged, Idle: withoutAcks,
	},
	ofEnd[int]{
		Name: "traffic_class", Type: count(0, 255), Default: "0", Doc: "The traffic class of its packets. On RoCE v2 that is the DSCP times 4",
		Field:  func(s *msgr.Settings) *int { return &s.QP.TrafficClass },
		OnPath: func(p *verbs.Path, n int) { p.TrafficClass = uint8(n) },
		Shown:  always[msgr.Settings],
	},
	ofEnd[int]{
		Name: "flow_label", Type: count(1, verbs.MaxFlowLabel), Otherwise: "the device's choice",
		Doc:    "Switches choose a [path](fabric.md#paths) by it. Connections between two hosts that have the same label take the same path",
		Field:  func(s *msgr.Settings) *int { return &s.QP.FlowLabel },
		OnPath: func(p *verbs.Path, n int) { p.FlowLabel = uint32(n) },
	},
	ofEnd[int]{
		Name: "service_level", Type: count(0, 15), Default: "0", Doc: "The service level of its path",
		Field:  func(s *msgr.Settings) *int { return &s.QP.ServiceLevel },
		OnPath: func(p *verbs.Path, n int) { p.ServiceLevel = uint8(n) },
		Shown:  always[msgr.Settings],
	},
	ofEnd[int]{
		Name: "rnr_retry", Type: count(0, 7), Otherwise: "0 if the policy prevents RNR, else 7",
		Doc:    `Retries after "receiver not ready"; 7 is for ever`,
		Field:  func(s *msgr.Settings) *int { return &s.QP.RNRRetry },
		OnPath: func(p *verbs.Path, n int) { p.RNRRetry = uint8(n) },
		Needs:  pattern.Connection | pattern.Receives, Shown: acknowledged, Idle: withoutAcks,
	},
	ofEnd[verbs.RNRDelay]{
		Name: "rnr_delay", Type: timer[verbs.RNRDelay](), Default: "640us",
		Doc:    "How long this end tells a sender to wait when it has no receive posted. Rounded like `ack_timeout`",
		Field:  func(s *msgr.Settings) *verbs.RNRDelay { return &s.QP.RNRDelay },
		OnPath: func(p *verbs.Path, code verbs.RNRDelay) { p.RNRDelay = code },
		Needs:  pattern.Connection | pattern.Receives, Shown: acknowledged, Idle: withoutAcks,
	},
	ofEnd[int]{
		Name: "max_sge", Type: count(1, 255), Auto: true, Doc: "Entries in a gather list",
		Field: func(s *msgr.Settings) *int { return &s.QP.MaxSGE },
		Needs: inMessenger,
	},
	ofEnd[int]{
		Name: "max_rd_atomic", Type: count(1, 255), Auto: true,
		Doc:   "Reads and atomics outstanding. Automatic is 16, or what both devices allow. It is set on the queue pair whatever the pattern",
		Field: func(s *msgr.Settings) *int { return &s.QP.MaxRdAtomic },
		Needs: pattern.Connection, Shown: acknowledged,
		Idle: func(s *msgr.Settings) string { return unless(acknowledged(s), "UC has no reads or atomics") },
	},
	ofEnd[bool]{
		Name: "relaxed_ordering", Type: boolean, Default: "true", Doc: "Lets a NIC write to this end's memory [in any order](nics.md#relaxed-ordering)",
		Field: func(s *msgr.Settings) *bool { return &s.QP.RelaxedOrdering },
		Needs: pattern.Completions, Agree: OnHost, Shown: always[msgr.Settings],
	},
	ofEnd[msgr.Manager]{
		Name: "connect", Type: oneOf(msgr.ConnectController, msgr.ConnectTCP, msgr.ConnectRDMACM), Default: "controller",
		Doc:   "How the ends find each other",
		Field: func(s *msgr.Settings) *msgr.Manager { return &s.QP.Connect },
		Needs: pattern.Connection, Agree: OnConnection,
	},
	ofEnd[bool]{
		Name: "huge_pages", Type: boolean, Default: "false", Doc: "Put the traffic's registered memory on [huge pages](messenger.md#huge-pages). Not on the simulator",
		Field: func(s *msgr.Settings) *bool { return &s.QP.HugePages },
		Agree: OnHost,
	},
	ofEnd[bool]{
		Name: "reconnect", Type: boolean, Default: "false", Doc: "The messenger [rebuilds a broken queue pair](reconnect.md), and loses no message",
		Field: func(s *msgr.Settings) *bool { return &s.QP.Reconnect },
		Agree: OnConnection,
	},
	ofEnd[time.Duration]{
		Name: "reconnect_timeout", Type: positiveDuration, Default: "30s", Doc: "How long after a break this end gives up",
		Field: func(s *msgr.Settings) *time.Duration { return &s.QP.ReconnectTimeout },
		Idle:  withoutReconnect,
	},
	ofEnd[time.Duration]{
		Name: "reconnect_backoff", Type: positiveDuration, Default: "10ms", Doc: "The first pause before it tries again, at least 100us. Each later one is twice as long",
		Field: func(s *msgr.Settings) *time.Duration { return &s.QP.ReconnectBackoff },
		Idle:  withoutReconnect,
	},
	ofEnd[time.Duration]{
		Name: "reconnect_max_backoff", Type: positiveDuration, Default: "1s", Doc: "The longest of those pauses",
		Field: func(s *msgr.Settings) *time.Duration { return &s.QP.ReconnectMaxBackoff },
		Idle:  withoutReconnect,
	},
}}

func withoutReconnect(s *msgr.Settings) string {
	return unless(s.QP.Reconnect, "reconnect is not set")
}

func acknowledged(s *msgr.Settings) bool { return s.QP.Transport != verbs.UC }

func withoutAcks(s *msgr.Settings) string {
	return unless(acknowledged(s), "UC acknowledges nothing and sends nothing again")
}

// plain has plan print a value as a bare number.
func plain(t Type[int]) Type[int] {
	t.Show = nil
	return t
}
