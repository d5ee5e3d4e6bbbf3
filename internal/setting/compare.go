package setting

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

type ofCompare[V any] = Attribute[plan.Compare, V]

// The attributes of a compare block that refer to the matrix or to the figures.
var (
	Axis     = ofCompare[int]{Name: "axis", Type: Type[int]{Name: "text"}, Required: true, Doc: "The name of a matrix axis"}
	Baseline = ofCompare[string]{
		Name: "baseline", Type: Type[string]{Name: "any"}, Required: true,
		Doc: "One of its values. Each other case is compared with the case that has this value and agrees with it on every other axis",
	}
	Metrics = ofCompare[[]metric.Metric]{
		Name: "metrics", Type: Type[[]metric.Metric]{Name: "map"}, Required: true,
		Doc: "From a figure's path to `\"higher\"` or `\"lower\"`, whichever is better",
	}
)

// Compare is the attributes of a compare block.
var Compare = Table[plan.Compare]{"compare", []Setting[plan.Compare]{
	Axis, Baseline, Metrics,
	ofCompare[float64]{
		Name: "tolerance", Type: Type[float64]{Name: "number", Range: "0 to below 1", Parse: tolerance}, Default: fmt.Sprint(plan.DefaultTolerance),
		Doc:   "The change that counts as none, as a fraction",
		Field: func(c *plan.Compare) *float64 { return &c.Tolerance },
	},
	ofCompare[[]string]{
		Name:  "fail_on",
		Type:  Type[[]string]{Name: "one or a list", Range: inBackticks(verdicts), Choices: offer(verdicts...), Parse: hcleval.OneOrMore(hcleval.OneOf(verdicts...))},
		Doc:   "Verdicts that fail the case, with the cause `regression`",
		Field: func(c *plan.Compare) *[]string { return &c.FailOn },
	},
}}

var verdicts = texts([]result.Verdict{result.Better, result.Worse, result.Equivalent, result.Inconclusive})

func tolerance(v cty.Value) (float64, error) {
	if n, err := hcleval.ToNumber(v); err == nil {
		if f, _ := n.Float64(); f >= 0 && f < 1 {
			return f, nil
		}
	}
	return 0, hcleval.Expected("a fraction from 0 to below 1, such as 0.03 for 3%", v)
}
