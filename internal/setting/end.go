package setting

import (
	"fmt"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

type ofEnd[V any] = Attribute[msgr.Settings, V]

// inMessenger is what the settings of flow control and segmentation need.
const inMessenger = pattern.Connection | pattern.Messenger

// End is the four blocks that a profile or a traffic may hold. Together they set one
// end of a connection, and no two of their attributes share a name.
var End = []Table[msgr.Settings]{QP, FlowControl, Segmentation, Polling}

// DefaultEnd has the defaults that depend on nothing.
var DefaultEnd = sync.OnceValue(func() (s msgr.Settings) {
	for _, t := range End {
		t.SetDefaults(&s)
	}
	return s
})

// DropIdleAtEnd is DropIdle for the four blocks. What the pattern has no use for goes
// first, so that it cannot make another setting idle.
func DropIdleAtEnd(ev *hcleval.Evaluator, name pattern.Name, end *msgr.Settings, given Given) {
	for _, t := range End {
		for _, s := range t.Settings {
			if why := pattern.Lacks(name, s.Describe().Needs); why != "" {
				dropIf(ev, s, end, given, why)
			}
		}
	}
	for _, t := range End {
		t.DropIdle(ev, end, given)
	}
}

// Path has those of an end's settings that are set on its queue pair as they are.
func Path(end *msgr.Settings) (path verbs.Path) {
	for _, s := range QP.Settings {
		s.putOnPath(end, &path)
	}
	return path
}

// FlowControl is the attributes of a flow_control block.
var FlowControl = Table[msgr.Settings]{"flow_control", []Setting[msgr.Settings]{
	ofEnd[msgr.PolicyName]{
		Name: "policy", Type: registered(msgr.PolicyNames), Default: "credit", Doc: "How a sender is kept from overrunning this end",
		Field: func(s *msgr.Settings) *msgr.PolicyName { return &s.FlowControl.Policy },
		Needs: inMessenger, Agree: OnConnection, Shown: always[msgr.Settings],
	},
	ofEnd[int]{
		Name: "window", Type: queueDepth, Otherwise: "`recv_depth` − 2, at least 1", Doc: "Segments that may be in flight to this end",
		Field: func(s *msgr.Settings) *int { return &s.FlowControl.Window },
		Needs: inMessenger, Idle: withoutWindow,
	},
	ofEnd[int]{
		Name: "threshold", Type: queueDepth, Otherwise: "half the window, rounded up", Doc: "Credits owed before an update is sent",
		Field: func(s *msgr.Settings) *int { return &s.FlowControl.Threshold },
		Needs: inMessenger, Idle: withoutWindow,
	},
	ofEnd[string]{
		Name: "options", Type: Type[string]{Name: "object", Parse: policyOptions}, Doc: "For a registered policy, which checks them",
		Field: func(s *msgr.Settings) *string { return &s.FlowControl.Options },
		Needs: inMessenger,
		Idle: func(s *msgr.Settings) string {
			return unless(rules.PolicyOf(s.FlowControl).CheckOptions != nil, fmt.Sprintf("policy %q takes no options", s.FlowControl.Policy))
		},
	},
}}

func withoutWindow(s *msgr.Settings) string {
	return unless(rules.PolicyOf(s.FlowControl).UsesWindow, fmt.Sprintf("policy %q has no window or threshold", s.FlowControl.Policy))
}

func policyOptions(v cty.Value) (string, error) {
	if !hcleval.IsMapping(v) {
		return "", hcleval.Expected("an object such as { gain = 2 }", v)
	}
	return hcleval.ToJSON(v), nil
}

// Segmentation is the attributes of a segmentation block.
var Segmentation = Table[msgr.Settings]{"segmentation", []Setting[msgr.Settings]{
	ofEnd[int]{
		Name: "size", Type: size(rules.MinSegmentSize, rules.MaxSegmentSize), Default: "128KiB", Doc: "The largest segment, headers included",
		Field: func(s *msgr.Settings) *int { return &s.Segmentation.Size },
		Needs: inMessenger, Shown: always[msgr.Settings],
	},
	ofEnd[msgr.Transfer]{
		Name: "transfer", Type: oneOf(msgr.TransferSend, msgr.TransferWriteImm), Default: "send", Doc: "The verb that carries segments",
		Field: func(s *msgr.Settings) *msgr.Transfer { return &s.Segmentation.Transfer },
		Needs: inMessenger, Agree: OnConnection, Shown: always[msgr.Settings],
	},
	ofEnd[int]{
		Name: "ring_size", Type: size(2*rules.MinSegmentSize, rules.MaxRingSize), Otherwise: "8 segments, at most 1GiB",
		Doc:   "For `write_imm`: the ring that this end receives into",
		Field: func(s *msgr.Settings) *int { return &s.Segmentation.RingSize },
		Needs: inMessenger,
		Idle: func(s *msgr.Settings) string {
			return unless(s.Segmentation.Transfer == msgr.TransferWriteImm, `only transfer = "write_imm" has a ring`)
		},
	},
}}

// Polling is the attributes of a polling block.
var Polling = Table[msgr.Settings]{"polling", []Setting[msgr.Settings]{
	ofEnd[msgr.PollMode]{
		Name: "mode", Type: registered(msgr.PollModes), Default: "adaptive", Doc: "How a poller waits for completions",
		Field: func(s *msgr.Settings) *msgr.PollMode { return &s.Polling.Mode },
		Agree: OnHost,
	},
	ofEnd[time.Duration]{
		Name: "spin", Type: duration, Default: "50us", Doc: "How long `adaptive` polls before it sleeps",
		Field: func(s *msgr.Settings) *time.Duration { return &s.Polling.Spin },
		Agree: OnHost,
		Idle: func(s *msgr.Settings) string {
			return unless(s.Polling.Mode == msgr.PollAdaptive, `only mode = "adaptive" spins and then sleeps`)
		},
	},
	ofEnd[msgr.CQLayout]{
		Name: "cq", Type: oneOf(msgr.CQShared, msgr.CQSplit), Default: "shared", Doc: "One CQ for sends and receives, or one each",
		Field: func(s *msgr.Settings) *msgr.CQLayout { return &s.Polling.CQ },
		Agree: OnHost,
	},
	ofEnd[int]{
		Name: "cq_depth", Type: count(1, 1<<24), Auto: true, Otherwise: "sized from the queues", Doc: "Entries in each CQ",
		Field: func(s *msgr.Settings) *int { return &s.Polling.CQDepth },
		Agree: OnHost,
	},
	ofEnd[int]{
		Name: "batch", Type: count(1, rules.MaxBatch), Default: "32", Doc: "Completions per poll",
		Field: func(s *msgr.Settings) *int { return &s.Polling.Batch },
		Agree: OnHost,
	},
}}
