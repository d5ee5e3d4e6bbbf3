package hcleval

import (
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func TestUnitFollowsTheFiguresName(t *testing.T) {
	for path, want := range map[string]string{
		"traffic.t.latency_ns.max":     "2us",
		"traffic.t.reconnect_ns.total": "2us",
		"program.p.metrics.wait_ns":    "2us",
		"program.p.metrics.max":        "2000",
		`program.p.metrics["p99"]`:     "2000",
	} {
		expr, diags := hclsyntax.ParseExpression([]byte(path), "", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		if got := unitOf(expr, nil).describe(cty.NumberIntVal(2000)); got != want {
			t.Errorf("%s is shown as %s, want %s", path, got, want)
		}
	}
}
