package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/runner/result"
)

const depthsSpec = `
variable "depths" { default = [1, 8] }
variable "size" { default = "1KiB" }
variable "repeat" { default = 6 }
variable "fail_on" { default = "inconclusive" }
variable "expect" { default = null }
variable "healthy" { default = true }
host "a" {}
host "b" {}
scenario "s" {
  matrix { depth = var.depths }
  repeat         = var.repeat
  expect_failure = var.expect
  traffic "t" {
    from     = host.a
    to       = host.b
    size     = var.size
    depth    = matrix.depth
    messages = 40
    segmentation { size = "2KiB" }
  }
  assert {
    condition     = var.healthy
    error_message = "Unhealthy."
  }
  compare {
    axis     = "depth"
    baseline = 8
    metrics  = { "traffic.t.throughput_bps" = "higher" }
    fail_on  = [var.fail_on]
  }
}`

// workspace is a directory with a spec, in which commands run.
type workspace struct {
	*testing.T
	ctx context.Context
}

func newWorkspace(t *testing.T, spec string) workspace {
	t.Chdir(t.TempDir())
	t.Setenv(store.EnvDir, "")
	w := workspace{t, t.Context()}
	w.write("main.hcl", spec)
	return w
}

func (w workspace) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w workspace) write(path, content string) { w.ok(os.WriteFile(path, []byte(content), 0o600)) }

func (w workspace) read(path string) string {
	data, err := os.ReadFile(path)
	w.ok(err)
	return string(data)
}

func (w workspace) open(path string) *result.Result {
	r, err := result.Open(path)
	w.ok(err)
	return r
}

// run demands an exit status, and phrases in either output. It returns standard output.
func (w workspace) run(status int, line string, phrases ...string) string {
	w.Helper()
	root := newRoot()
	var stdout, stderr strings.Builder
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	root.SetArgs(doubleDashes(root, strings.Fields(line)))
	exit := exitError{}
	if err := root.ExecuteContext(w.ctx); err != nil && !errors.As(err, &exit) {
		exit = exitError{exitWrongInput, err}
	}
	all := stdout.String() + stderr.String() + cmp.Or(exit.err, errors.New("")).Error()
	if exit.status != status || slices.ContainsFunc(phrases, func(p string) bool { return !strings.Contains(all, p) }) {
		w.Fatalf("%s: status %d; want %d with %q:\n%s", line, exit.status, status, phrases, all)
	}
	return stdout.String()
}

func TestComparedRunsTakeTurnsInASeededOrder(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	apply := func(seed string) (r *result.Result, order []int) {
		w.run(0, "apply -result r.json -seed "+seed, "against s[depth=8]", "worse")
		r = w.open("r.json")
		for round, run := range r.Cases[0].Runs {
			if order = append(order, run.Order); (run.Order-1)/2 != round {
				t.Errorf("run %d was made as number %d", round+1, run.Order)
			}
		}
		return r, order
	}
	first, order := apply("7")
	again, _ := apply("7")
	_, other := apply("8")
	if !reflect.DeepEqual(first.Cases, again.Cases) || slices.Equal(order, other) {
		t.Errorf("one seed must repeat and two must differ: orders %v and %v", order, other)
	}
	settings := first.Cases[0].Settings.Traffic["t"]
	if first.Seed != 7 || first.Version == "" || settings.Depth != 1 || settings.To[0].Segmentation.Size != 2048 || settings.To[0].Hosts[0] != "b" {
		t.Errorf("seed %d, version %q, settings %+v", first.Seed, first.Version, settings)
	}
}

func TestVerdictsFailCases(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(1, "apply -var fail_on=worse", "s[depth=1]: fail (regression)", "s[depth=8]: pass", "-target s -seed 1")
	w.run(0, "apply -var fail_on=worse -var expect=regression", "as expected")
	w.run(1, "apply -var expect=regression", "no verdict is in fail_on")
	w.run(1, "apply -var healthy=false", "not every run of the baseline passed")
	w.run(0, "apply -target s[depth=1]", "its baseline s[depth=8] was not run")
}

func TestCompareResults(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -result old.json")
	w.run(0, "apply -result new.json -var size=512")
	w.run(1, "apply -var healthy=false")
	w.run(0, "compare old.json 1", "0 worse, 0 better, 4 equivalent")
	w.run(1, "compare old.json new.json", "2 worse", "The settings of s differ: traffic.t.size")
	w.run(1, "compare -markdown old.json new.json", "| s[depth=1] | traffic.t.throughput_bps |")
	w.run(1, "compare -json old.json new.json", `"verdict":"worse"`)
	w.run(0, "compare -tolerance 0.9 old.json new.json", "within 90%")
	w.run(0, "compare -metric traffic.t.bytes_delivered=lower old.json new.json", "-50.0%", "2 better")
	w.run(1, "compare old.json last", "s[depth=1] passed, and now fails")
	w.run(2, "compare -metric traffic.t.bytes=lower 1 2", "has a number at traffic.t.bytes")
	w.run(2, "compare -tolerance NaN 1 2", "must be a fraction")
	w.run(2, "compare 1 9", "there is no run 9")

	moved := w.open("old.json")
	moved.Lab.Name, moved.Cases[0].Hosts["a"].Kernel, moved.Cases[0].Hosts["b"].Device, moved.Cases[1].Name = "rack", "6.1", "mlx5_0", "other"
	w.ok(moved.Save("moved.json"))
	w.run(0, "compare old.json moved.json", "The labs differ", "The kernels differ", "The devices differ", "other is left out", "s[depth=8] is left out")
}

func TestShowRepeatsAKeptRun(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(2, "show", "no run is kept")
	printed := w.run(0, "apply -html a.html -csv a.csv -junit-xml a.xml -markdown a.md -result a.json", "Kept as run 1.")
	w.run(1, "apply -var fail_on=worse", "Kept as run 2.")
	w.run(0, "show", "regression")
	w.run(0, "show -list", "pass", "fail")
	if shown := w.run(0, "show 1"); shown != printed {
		t.Errorf("apply printed\n%s\nand show\n%s", printed, shown)
	}
	for flag, path := range map[string]string{"html": "a.html", "csv": "a.csv", "junit-xml": "a.xml", "markdown": "a.md", "result": "a.json"} {
		if w.run(0, "show -"+flag+" - 1") != w.read(path) {
			t.Errorf("show and apply differ in -%s", flag)
		}
	}
	w.run(2, "show -html a.json a.json", "cannot both use")

	t.Setenv(store.EnvDir, "main.hcl/runs")
	w.run(0, "apply", "this run is not kept")
}

func TestEvents(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	for _, command := range []string{"apply -json", "show -json"} {
		var types []string
		for line := range strings.Lines(w.run(0, command)) {
			var event struct{ Type string }
			if w.ok(json.Unmarshal([]byte(line), &event)); event.Type != "progress" {
				types = append(types, event.Type)
			}
		}
		if got := strings.Join(types, " "); got != "start case case summary" {
			t.Errorf("%s: %s", command, got)
		}
	}
}

func TestARunThatNeverStartsLeavesTheEarlierResult(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.write("r.json", "earlier")
	w.run(2, "apply -result r.json -html missing/r.html", "-html: cannot write missing/r.html")
	w.run(2, "apply -result .", "not a regular file")
	w.run(2, "apply -result r.json -trace r.json", "cannot both use")
	w.run(2, "apply -result r.json -var repeat=0", "Invalid repeat")
	w.run(2, "apply -html main.hcl", "would overwrite the spec")
	ctx, interrupt := context.WithCancel(w.ctx)
	interrupt()
	w.ctx = ctx
	w.run(130, "apply -result r.json", "r.json is left as it was")
	w.run(130, "apply -result fresh.json")
	if got := w.read("r.json"); got != "earlier" || w.open("fresh.json").Status != result.Interrupted {
		t.Errorf("r.json holds %q, or fresh.json is not interrupted", got)
	}
}

func TestNamesStayText(t *testing.T) {
	const script = "<script>alert(1)</script>|*x*"
	w := newWorkspace(t, `
host "n" { count = 3 }
scenario "=1+1" {
  matrix { name = ["`+script+`", "@SUM(A1)"] }
  traffic "`+script+`" {
    from     = host.n
    to       = host.n
    messages = 2
    segmentation { size = "4KiB" }
  }
  assert {
    condition     = matrix.name == "@SUM(A1)"
    error_message = "]]> ${matrix.name} \u0001"
  }
}`)
	w.run(1, "apply -html r.html -csv r.csv -junit-xml r.xml -markdown r.md")
	for _, path := range []string{"r.html", "r.md", "r.xml"} {
		if text := w.read(path); strings.Contains(text, "<script") || !strings.Contains(text, "&lt;script&gt;") {
			t.Errorf("%s does not hold the name as text:\n%s", path, text)
		}
	}
	w.run(0, "compare -markdown 1 1", "&lt;/script&gt;&#124;&#42;x&#42;")
	for _, request := range []string{"http:", "https:", "src=", "url(", "@import"} {
		if strings.Contains(w.read("r.html"), request) {
			t.Errorf("the page has %q", request)
		}
	}
	var junit struct {
		Failures int `xml:"failures,attr"`
		Cases    []struct {
			Name string `xml:"name,attr"`
		} `xml:"testsuite>testcase"`
	}
	if w.ok(xml.Unmarshal([]byte(w.read("r.xml")), &junit)); junit.Failures != 1 || junit.Cases[0].Name != "=1+1[name="+script+"]" {
		t.Errorf("JUnit has %+v", junit)
	}
	rows, err := csv.NewReader(strings.NewReader(w.read("r.csv"))).ReadAll()
	w.ok(err)
	want := []string{"sim", "true", "'=1+1", "'=1+1[name=@SUM(A1)]", "'@SUM(A1)", "1", "1", "pass", "", script, "12"}
	if len(rows) != 3 || !slices.Equal(rows[2][:len(want)], want) {
		t.Errorf("CSV has %q", rows)
	}
}
