package setting

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
)

type ofTraffic[V any] = Attribute[pattern.Workload, V]

// Pairing is a way to join two lists of hosts.
type Pairing string

// The pairings.
const (
	PairAll         Pairing = "all"
	PairZip         Pairing = "zip"
	PairShift       Pairing = "shift"
	PairPermutation Pairing = "permutation"
)

var profile = Type[[]hcleval.Declared]{Name: "profile or list"}

// The attributes of a traffic block that say which connections it has.
var (
	From = ofTraffic[[]int]{
		Name: "from", Type: hosts, Required: true, Doc: "The senders: a host, a counted host, a [rail](rails.md), or a list of these. No host may appear twice",
	}
	To    = ofTraffic[[]int]{Name: "to", Type: hosts, Required: true, Doc: "The receivers, in the same form"}
	Pairs = ofTraffic[Pairing]{
		Name: "pairing", Type: oneOf(PairAll, PairZip, PairShift, PairPermutation), Default: "all",
		Doc: "Which senders talk to which receivers. See below",
	}
	Offset = ofTraffic[int]{
		Name: "offset", Type: count(-plan.MaxHosts, plan.MaxHosts), Default: "1", Doc: "For `shift`: how many places on",
	}
	Connections = ofTraffic[int]{
		Name: "connections", Type: count(1, plan.MaxCaseFlows), Default: "1", Doc: "Queue pairs for each pair of hosts, on each rail",
	}
	Profile     = ofTraffic[[]hcleval.Declared]{Name: "profile", Type: profile, Doc: "[Settings](#settings) for both ends. In a list, each profile overrides those before it"}
	FromProfile = ofTraffic[[]hcleval.Declared]{Name: "from_profile", Type: profile, Doc: "Settings for the senders, which override all others"}
	ToProfile   = ofTraffic[[]hcleval.Declared]{Name: "to_profile", Type: profile, Doc: "The same for the receivers"}
)

// Traffic is the attributes of a traffic block.
var Traffic = Table[pattern.Workload]{"traffic", []Setting[pattern.Workload]{
	From, To, Pairs, Offset, Connections,
	ofTraffic[pattern.Name]{
		Name: "pattern", Type: oneOf(pattern.Names()...), Default: "stream", Doc: "See [patterns](messenger.md#patterns)",
		Field: func(w *pattern.Workload) *pattern.Name { return &w.Pattern },
	},
	ofTraffic[pattern.Sizes]{
		Name: "size", Type: sizeMix, Default: "4KiB",
		Doc:   "Weights are written `{ \"4KiB\" = 9, \"4MiB\" = 1 }`, and a weight of 0 leaves a size out. At least 1 for `write_flush`, always 8 for atomics, and 2 by default for the latency patterns. For a collective it is each host's buffer, and 16MiB by default",
		Field: func(w *pattern.Workload) *pattern.Sizes { return &w.Sizes },
	},
	ofTraffic[pattern.Sizes]{
		Name: "reply_size", Type: sizeMix, Default: "64", Doc: "For `rpc`: the size of each reply",
		Field: func(w *pattern.Workload) *pattern.Sizes { return &w.ReplySizes },
		Idle:  onlySomePatterns("reply_size", "has replies of their own size"),
	},
	ofTraffic[int64]{
		Name: "messages", Type: messageCount, Doc: "How many each flow sends or, for a collective, how many operations it does",
		Field: func(w *pattern.Workload) *int64 { return &w.Messages },
	},
	ofTraffic[int]{
		Name: "depth", Type: queueDepth, Otherwise: "`send_depth` at `from`",
		Doc:   "Messages or requests outstanding per flow. Always 1 for `pingpong`, the latency patterns and `all_to_all`, and 2 by default for `all_reduce`",
		Field: func(w *pattern.Workload) *int { return &w.Depth },
	},
	ofTraffic[bool]{
		Name: "bidirectional", Type: boolean, Default: "false",
		Doc:   "Each connection carries a flow each way. If the pairing has both a to b and b to a, they share a connection",
		Field: func(w *pattern.Workload) *bool { return &w.Bidirectional },
		Shown: never[pattern.Workload], // the arrows between the hosts show it
		Idle: func(w *pattern.Workload) string {
			return unlessCollective(w, "each host of a collective both sends and receives")
		},
	},
	ofTraffic[float64]{
		Name: "rate", Type: positive(1e9), Doc: "Open loop: messages per second per flow",
		Field: func(w *pattern.Workload) *float64 { return &w.Rate },
		Idle: func(w *pattern.Workload) string {
			return unlessCollective(w, "each step of a collective starts when the one before has ended")
		},
	},
	ofTraffic[pattern.Arrivals]{
		Name: "arrivals", Type: oneOf(pattern.ArrivalsUniform, pattern.ArrivalsPoisson, pattern.ArrivalsBursts), Default: "uniform",
		Doc:   "With a `rate`: how the messages are spaced",
		Field: func(w *pattern.Workload) *pattern.Arrivals { return &w.Arrivals },
		Idle: func(w *pattern.Workload) string {
			return unless(w.Rate > 0, "without a rate, each message is sent as soon as there is room")
		},
	},
	ofTraffic[int]{
		Name: "burst_messages", Type: count(1, 1<<20), Default: "16",
		Doc:   "For `bursts`: how many messages are due at once. Bursts are spaced so that the mean is `rate`",
		Field: func(w *pattern.Workload) *int { return &w.BurstMessages },
		Idle: func(w *pattern.Workload) string {
			return unless(w.Arrivals == pattern.ArrivalsBursts, `only a rate with arrivals = "bursts" has bursts`)
		},
	},
	ofTraffic[[]string]{
		Name: "after", Type: FaultAfter.Type,
		Doc:   "Traffics or programs. It [starts](#traffic-in-time) once each traffic has finished, and each program is ready or has ended",
		Field: func(w *pattern.Workload) *[]string { return &w.After },
	},
	ofTraffic[time.Duration]{
		Name: "start_at", Type: duration, Doc: "When it starts, counted from the end of the warm-up or, with `after`, from the end of that wait",
		Field: func(w *pattern.Workload) *time.Duration { return &w.StartAt },
	},
	ofTraffic[time.Duration]{
		Name: "consume_time", Type: duration,
		Doc:   "How long a flow's receiver takes over each message, one at a time. The receiver holds the buffer and delays the reply, and polling goes on",
		Field: func(w *pattern.Workload) *time.Duration { return &w.ConsumeTime },
		Idle: func(w *pattern.Workload) string {
			return unless(!w.Pattern.OneSided(), "the application at the far end sees nothing of a one-sided verb")
		},
	},
	ofTraffic[bool]{
		Name: "verify", Type: boolean, Otherwise: "true, but false for bare verbs", Doc: "Check every payload byte",
		Field: func(w *pattern.Workload) *bool { return &w.Verify },
		Shown: always[pattern.Workload],
	},
	ofTraffic[string]{
		Name: "persist_path", Type: quoted(text(hcleval.NonEmptyText)),
		Doc:   "For `write_flush`: the file at `to` that holds the data. Each traffic of a case needs its own",
		Field: func(w *pattern.Workload) *string { return &w.PersistPath },
		Idle:  onlySomePatterns("persist_path", "persists data"),
	},
	Profile, FromProfile, ToProfile,
}}

// onlySomePatterns is Idle for an attribute that a pattern has to list in its traits.
func onlySomePatterns(attribute, does string) func(*pattern.Workload) string {
	taking := pattern.Taking(attribute)
	why := fmt.Sprintf(`only pattern = "%s" %s`, strings.Join(texts(taking), `" or "`), does)
	return func(w *pattern.Workload) string { return unless(slices.Contains(taking, w.Pattern), why) }
}

func unlessCollective(w *pattern.Workload, why string) string {
	return unless(pattern.CollectiveOf(w.Pattern) == nil, why)
}
