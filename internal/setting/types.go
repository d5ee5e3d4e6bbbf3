package setting

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Type is one kind of value: how it is described, decoded, printed and saved.
type Type[V any] struct {
	Name, Range string
	// Choices, if set, lists the names that a value may have, for an editor to offer.
	Choices func() []string
	// Parse is nil for a reference to another part of the spec. See Attribute.GetWith.
	Parse hcleval.Parser[V]
	// Doubt, if set, says how a value that Parse accepts fails to mean what it says, or "".
	Doubt func(cty.Value) string
	// Show and Save are nil where plan prints, and a result holds, the value as it is.
	Show func(V) string
	Save func(V) any
}

func count[V int | int64](least, most V) Type[V] {
	return Type[V]{Name: "number", Range: fmt.Sprintf("%d to %d", least, most), Parse: hcleval.Integer(least, most)}
}

func positive(most float64) Type[float64] {
	return Type[float64]{Name: "number", Range: fmt.Sprintf("above 0, at most %.0f", most), Parse: hcleval.Positive(most)}
}

func size(least, most int64) Type[int] {
	return Type[int]{Name: "size", Range: quantity.FormatBytes(least) + " to " + quantity.FormatBytes(most), Parse: hcleval.ByteSize(least, most), Show: exactBytes}
}

// exactBytes never rounds, since a byte can decide which side of a boundary a
// size falls on.
func exactBytes(n int) string {
	text := quantity.FormatBytes(int64(n))
	if back, err := quantity.ParseBytes(text); err != nil || back != int64(n) {
		return fmt.Sprintf("%dB", n)
	}
	return text
}

func oneOf[V ~string](choices ...V) Type[V] {
	return Type[V]{Name: "choice", Range: inBackticks(choices), Choices: offer(choices...), Parse: hcleval.OneOf(choices...)}
}

// registered reads its choices at each use, since a user's init adds to them after this package's.
func registered[V ~string](choices func() []V) Type[V] {
	return Type[V]{
		Name: "choice", Range: inBackticks(choices()) + ", or a registered name",
		Choices: func() []string { return texts(choices()) },
		Parse:   func(v cty.Value) (V, error) { return hcleval.OneOf(choices()...)(v) },
	}
}

func inBackticks[V ~string](names []V) string { return "`" + strings.Join(texts(names), "`, `") + "`" }

func texts[V ~string](names []V) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}

func text(parse hcleval.Parser[string]) Type[string] { return Type[string]{Name: "text", Parse: parse} }

// quoted is for text that may hold spaces.
func quoted[V string | []string](t Type[V]) Type[V] {
	t.Show = func(v V) string { return fmt.Sprintf("%q", v) }
	return t
}

func durations(limits string, parse hcleval.Parser[time.Duration]) Type[time.Duration] {
	return Type[time.Duration]{
		Name: "duration", Range: limits, Parse: parse, Show: quantity.FormatDuration, Save: func(d time.Duration) any { return d.String() },
	}
}

var (
	boolean          = Type[bool]{Name: "bool", Parse: hcleval.Boolean}
	duration         = durations("", hcleval.Duration)
	positiveDuration = durations("above 0", hcleval.PositiveDuration)
	queueDepth       = count(1, 1<<20)
	messageCount     = Type[int64]{Name: "number", Range: "1 or more", Parse: hcleval.Integer[int64](1, math.MaxInt64>>10)}
	commandLine      = quoted(Type[[]string]{Name: "list", Parse: hcleval.CommandLine})
	hosts            = Type[[]int]{Name: "hosts"}
)
