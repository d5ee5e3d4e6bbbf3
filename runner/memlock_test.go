package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// trafficSettings has the lines of a traffic by their block, which is "" for its own.
type trafficSettings map[string][]string

func (s trafficSettings) load(t *testing.T) *spec.Plan {
	body := strings.Join(s[""], "\n")
	for _, block := range []string{"qp", "segmentation", "flow_control"} {
		body += fmt.Sprintf("\n%s {\n%s\n}", block, strings.Join(s[block], "\n"))
	}
	path := filepath.Join(t.TempDir(), "main.hcl")
	text := "host \"a\" {}\nhost \"b\" {}\nscenario \"s\" {\ntraffic \"t\" {\nfrom = host.a\nto = host.b\nmessages = 3\n" + body + "\n}\n}\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	plan, err := spec.Load(spec.Options{Paths: []string{path}})
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return plan
}

func memlockFinding(plan *spec.Plan) *health.Finding {
	limit := control.Health{Memlock: new(int64(8 << 20))}
	return health.CheckJobMemlock(limit, &layout.New(plan, &plan.Cases[0]).Jobs[1], "it")
}

func TestTheSettingsThatAreSaidToFitDo(t *testing.T) {
	advised := regexp.MustCompile(`(?:(\w+)\.)?(\w+ = [\w"]+)`)
	for name, settings := range map[string]trafficSettings{
		"the defaults":     {},
		"many connections": {"": {"connections = 30", `pattern = "rpc"`}},
		"a window":         {"flow_control": {"window = 1000"}},
		"a shared queue":   {"qp": {"srq_depth = 512"}},
		"a ring":           {"": {"connections = 16"}, "segmentation": {`transfer = "write_imm"`}},
		"bare sends":       {"": {`pattern = "raw_send"`, `size = "1MiB"`, "depth = 2"}, "qp": {"rnr_retry = 7"}},
		"bare writes":      {"": {`pattern = "raw_write"`, `size = "1MiB"`, "verify = true"}},
	} {
		t.Run(name, func(t *testing.T) {
			finding := memlockFinding(settings.load(t))
			if finding == nil {
				t.Fatal("it fits as it is")
			}
			_, advice, _ := strings.Cut(finding.Fix, `in traffic "t", `)
			for _, setting := range advised.FindAllStringSubmatch(advice, -1) {
				settings[setting[1]] = append(settings[setting[1]], setting[2])
			}
			plan := settings.load(t)
			if still := memlockFinding(plan); still != nil {
				t.Fatalf("after %q: %s", finding.Fix, still.Message)
			}
			if c := Apply(t.Context(), plan, Options{}).Cases[0]; c.Status != result.Pass {
				t.Errorf("after %q: %+v", advice, c.Failure)
			}
			t.Log(advice)
		})
	}
}

func TestNoSettingsAreAdvisedWhereNoneFit(t *testing.T) {
	finding := memlockFinding(trafficSettings{"": {`pattern = "raw_read"`, `size = "64MiB"`}}.load(t))
	if finding == nil || !strings.HasSuffix(finding.Fix, "smaller messages.") {
		t.Errorf("the finding is %+v", finding)
	}
}
