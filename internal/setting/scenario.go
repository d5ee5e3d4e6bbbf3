package setting

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
)

type ofScenario[V any] = Attribute[plan.Case, V]

// The attributes of a scenario that shape its reading.
var (
	Enabled = ofScenario[bool]{
		Name: "enabled", Type: boolean, Default: "true",
		Doc: "If false, the case is skipped, and only the names of its attributes and blocks are checked. It may read `matrix`",
	}
	ScenarioDescription = ofScenario[string]{
		Name: "description", Type: text(hcleval.Text), Doc: "What the scenario is for. Reports show it. It may read `matrix`",
	}
	Tags = ofScenario[[]string]{
		Name: "tags", Type: Type[[]string]{Name: "list", Range: "words", Parse: hcleval.OneOrMore(parseTag)},
		Doc: "Words that [`-tag`](suites.md#selecting-cases) selects it by. It may read `matrix`",
	}
	AllowUnsafe = ofScenario[bool]{
		Name: "allow_unsafe", Type: boolean, Default: "false",
		Doc: "Turns the refusal of [unsafe settings](#unsafe-settings) into a warning",
	}
)

// parseTag refuses what -tag could not name.
func parseTag(v cty.Value) (string, error) {
	tag, err := hcleval.NonEmptyText(v)
	breaksWord := func(r rune) bool { return r == ',' || unicode.IsSpace(r) || unicode.IsControl(r) }
	if err == nil && (tag[0] == '!' || strings.ContainsFunc(tag, breaksWord)) {
		err = fmt.Errorf("a tag is one word with no comma, and does not start with !, unlike %q", hcleval.Shorten(tag, 80))
	}
	return tag, err
}

// Scenario is the attributes of a scenario block.
var Scenario = Table[plan.Case]{"scenario", []Setting[plan.Case]{
	ScenarioDescription,
	Tags,
	Enabled,
	ofScenario[time.Duration]{
		Name: "warmup", Type: duration, Doc: "Unmeasured time before the measured time",
		Field: func(c *plan.Case) *time.Duration { return &c.Warmup },
	},
	ofScenario[time.Duration]{
		Name: "duration", Type: positiveDuration,
		Doc:   "Measured time. Each traffic needs this or `messages`, and ends at whichever comes first",
		Field: func(c *plan.Case) *time.Duration { return &c.Duration },
	},
	ofScenario[time.Duration]{
		Name: "stall_after", Type: positiveDuration, Default: "5s", Doc: "How long a flow with work pending may deliver nothing",
		Field: func(c *plan.Case) *time.Duration { return &c.StallAfter },
	},
	ofScenario[time.Duration]{
		Name: "timeout", Type: positiveDuration, Default: "10m", Otherwise: "or `warmup` + `duration` + 1m if that is more",
		Doc:   "The longest that a case may take",
		Field: func(c *plan.Case) *time.Duration { return &c.Timeout },
	},
	ofScenario[int]{
		Name: "repeat", Type: count(1, plan.MaxRepeat), Default: "1", Doc: "Runs of each case, each with its own seed",
		Field: func(c *plan.Case) *int { return &c.Repeat },
		Shown: func(c *plan.Case) bool { return c.Repeat > 1 },
	},
	ofScenario[[]msgr.Cause]{
		Name: "expect_failure",
		Type: Type[[]msgr.Cause]{
			Name: "one or a list", Range: "[causes](causes.md)", Parse: hcleval.OneOrMore(hcleval.OneOf(msgr.Causes()...)),
			Choices: offer(msgr.Causes()...),
			Save:    func(causes []msgr.Cause) any { return texts(causes) },
		},
		Doc:   "The case passes only by failing with one of them",
		Field: func(c *plan.Case) *[]msgr.Cause { return &c.ExpectFailure },
	},
	ofScenario[bool]{
		Name: "keep_going", Type: boolean, Default: "false",
		Doc:   "A flow that fails or stalls is [recorded, and the others go on](history.md#a-soak-that-keeps-going). The case fails at its end",
		Field: func(c *plan.Case) *bool { return &c.KeepGoing },
		Shown: func(c *plan.Case) bool { return c.KeepGoing },
	},
	AllowUnsafe,
}}
