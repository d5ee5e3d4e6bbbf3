package setting

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/observe"
)

type ofFault[V any] = Attribute[fault.Fault, V]

// FaultHost says where a fault happens.
var FaultHost = ofFault[[]int]{
	Name: "host", Type: hosts, Otherwise: "required, without `link` or `switch`", Doc: "A host, a counted host, a [rail](rails.md) or a list. Each gets a fault of its own",
}

// FaultLink and FaultSwitch put a fault in the fabric.
var (
	FaultLink   = ofFault[[]string]{Name: "link", Type: Type[[]string]{Name: "links"}, Doc: "The same for [cables](fabric.md#faults): one, all of a link's, or a list"}
	FaultSwitch = ofFault[[]string]{Name: "switch", Type: Type[[]string]{Name: "switches"}, Doc: "The same for switches"}
)

// FaultAfter names the programs that a fault waits for.
var FaultAfter = ofFault[[]string]{
	Name: "after", Type: quoted(Type[[]string]{Name: "one or a list", Parse: hcleval.OneOrMore(hcleval.Text)}),
	Doc:   "Programs. `at` or `after_messages` is counted from when each of them is ready or has ended",
	Field: func(f *fault.Fault) *[]string { return &f.After },
}

// Fault is the attributes of a fault block.
var Fault = Table[fault.Fault]{"fault", []Setting[fault.Fault]{
	FaultHost, FaultLink, FaultSwitch,
	FaultAfter,
	ofFault[time.Duration]{
		Name: "at", Type: duration, Default: "0s", Doc: "When it starts, counted from the end of the warm-up",
		Field: func(f *fault.Fault) *time.Duration { return &f.At },
		Shown: func(f *fault.Fault) bool { return f.AfterMessages == 0 },
	},
	ofFault[int64]{
		Name: "after_messages", Type: messageCount, Doc: "In place of `at`: it starts once this many have been delivered to or from the host",
		Field: func(f *fault.Fault) *int64 { return &f.AfterMessages },
	},
	ofFault[time.Duration]{
		Name: "duration", Type: positiveDuration, Otherwise: "never heals", Doc: "How long it lasts",
		Field: func(f *fault.Fault) *time.Duration { return &f.Duration },
		Idle: func(f *fault.Fault) string {
			return cmp.Or(forGood(f), unless(!fault.Of(f.Kind).Traits().Momentary, fmt.Sprintf("a %s fault does not heal: only traffic with reconnect = true gets over it", f.Kind)))
		},
	},
	ofFault[time.Duration]{
		Name: "every", Type: positiveDuration, Otherwise: "once", Doc: "From one start to the next. Needs a shorter `duration`, but for `qp_error`",
		Field: func(f *fault.Fault) *time.Duration { return &f.Every },
		Idle:  forGood,
	},
	ofFault[time.Duration]{
		Name: "by", Type: positiveDuration, Doc: "For `delay` and `delay_completions`: how much later",
		Field: func(f *fault.Fault) *time.Duration { return &f.By },
		Idle:  onlySomeKinds("by"),
	},
	ofFault[float64]{
		Name: "ratio", Type: positive(1), Doc: "For `drop`: the share of packets that are lost",
		Field: func(f *fault.Fault) *float64 { return &f.Ratio },
		Idle:  onlySomeKinds("ratio"),
	},
	ofFault[float64]{
		Name: "bandwidth", Type: lineRate, Doc: "For `slow`: the most that a cable carries, each way",
		Field: func(f *fault.Fault) *float64 { return &f.Bandwidth },
		Idle:  onlySomeKinds("bandwidth"),
	},
	ofFault[[]string]{
		Name: "start", Type: commandLine, Doc: "For `command`: the program that starts the fault, and its arguments",
		Field: func(f *fault.Fault) *[]string { return &f.Start },
		Idle:  onlySomeKinds("start"),
	},
	ofFault[[]string]{
		Name: "stop", Type: commandLine, Doc: "For `command`: the program that heals it",
		Field: func(f *fault.Fault) *[]string { return &f.Stop },
		Idle:  onlySomeKinds("stop"),
	},
	ofFault[string]{
		Name: "call", Type: Type[string]{Name: "choice", Range: "[a verb](observe.md#faults)", Choices: offer(observe.Failable()...), Parse: hcleval.OneOf(observe.Failable()...)},
		Doc:   "For `fail_call`: the verb that fails, such as `\"ibv_reg_mr\"`",
		Field: func(f *fault.Fault) *string { return &f.Call },
		Idle:  onlySomeKinds("call"),
	},
	ofFault[int64]{
		Name: "nth", Type: messageCount, Default: "1", Doc: "For `fail_call`: which call of it fails, counted in each program from the fault's start",
		Field: func(f *fault.Fault) *int64 { return &f.Nth },
		Idle:  onlySomeKinds("nth"),
	},
	ofFault[string]{
		Name: "program", Type: quoted(text(hcleval.NonEmptyText)), Otherwise: "all on the host", Doc: "For `kill_program`: the name of the program to kill",
		Field: func(f *fault.Fault) *string { return &f.Program },
		Idle:  onlySomeKinds("program"),
	},
}}

func forGood(f *fault.Fault) string {
	return unless(!fault.Of(f.Kind).Traits().ForGood, fmt.Sprintf("a %s fault neither heals nor recurs", f.Kind))
}

// onlySomeKinds is Idle for an attribute that a kind of fault has to list in its traits.
func onlySomeKinds(attribute string) func(*fault.Fault) string {
	taking := slices.Sorted(slices.Values(fault.Taking(attribute)))
	why := "it is only for " + strings.Join(texts(taking), " and ") + " faults"
	return func(f *fault.Fault) string { return unless(slices.Contains(taking, f.Kind), why) }
}
