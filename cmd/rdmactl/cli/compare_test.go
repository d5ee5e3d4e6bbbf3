package cli

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// edit saves a changed copy of a result.
func (w workspace) edit(from, to string, change func(*result.Result)) {
	r := w.open(from)
	change(r)
	w.ok(r.Save(to))
}

func onHardware(r *result.Result) { r.Lab.Simulated = false }

func TestOneRunIsEnoughOnlyWhereNoSeedMatters(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result old.json")
	w.run(0, "apply -var repeat=1 -result new.json -var size=512 -seed 9")
	if out := w.run(1, "compare old.json new.json", "2 worse", "% (exact)"); strings.Contains(out, "confidence") {
		t.Errorf("an exact change has no interval:\n%s", out)
	}
	w.run(0, "compare old.json old.json", "4 equivalent")

	for name, change := range map[string]func(*result.Result){
		"hardware": onHardware,
		"sizes":    func(r *result.Result) { r.Cases[0].Settings.Traffic["t"].Size[7] = 1 },
		"replies":  func(r *result.Result) { r.Cases[0].Settings.Traffic["t"].ReplySize = map[int]float64{1: 1, 2: 1} },
		"arrivals": func(r *result.Result) { r.Cases[0].Settings.Traffic["t"].Arrivals = "poisson" },
		"loss":     func(r *result.Result) { r.Cases[0].Settings.Faults = []result.FaultSettings{{Ratio: 0.1}} },
		"differing": func(r *result.Result) {
			r.Cases[0].Runs = []result.Run{r.Cases[0].Run, r.Cases[1].Run}
		},
	} {
		w.edit("old.json", name+".json", change)
		w.run(2, "compare old.json "+name+".json", "Cannot judge: There are too few runs of s: it needs repeat = 5")
	}
	w.edit("new.json", "slower.json", onHardware)
	w.run(2, "compare -fail-on worse hardware.json slower.json", "too few runs")
	w.run(1, "compare -fail-on inconclusive hardware.json slower.json")
}

func TestSeedFreeCasesIgnoreTheSeed(t *testing.T) {
	free := 0
	for _, name := range []string{"patterns.hcl", "collectives.hcl", "faults.hcl", "mechanisms.hcl"} {
		plan, err := runner.Load(spec.Options{Paths: []string{"../../../fixtures/specs/" + name}, Lab: "sim"})
		if err != nil {
			t.Fatal(err)
		}
		other := runner.Apply(t.Context(), plan, runner.Options{Seed: 77}).Cases
		for i, c := range runner.Apply(t.Context(), plan, runner.Options{Seed: 1}).Cases {
			if c.Status == result.Pass && compare.SeedFree(c.Settings) {
				if free++; !reflect.DeepEqual(c.Figures, other[i].Figures) {
					t.Errorf("the figures of %s depend on the seed", c.Name)
				}
			}
		}
	}
	if free < 20 {
		t.Errorf("only %d cases were tried", free)
	}
}

func TestComparingNothingOrAPartDoesNotPass(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -result old.json")
	w.write("main.hcl", strings.NewReplacer(`"t"`, `"u"`, "traffic.t.", "traffic.u.").Replace(depthsSpec))
	w.run(0, "apply -result renamed.json")
	w.run(2, "compare old.json renamed.json", "nothing to compare", "lacks traffic.t.throughput_bps", "0 inconclusive; 8 figures left out, on the simulator.\n")
	w.run(2, "compare -json old.json renamed.json", `"outcome":"not_judged"`)
	w.run(2, "compare -markdown old.json renamed.json", "**Cannot judge:**", "8 figures left out")

	status := func(s result.Status) func(*result.Result) {
		return func(r *result.Result) { r.Cases[1].Run, r.Cases[1].Runs = result.Run{Status: s}, nil }
	}
	w.edit("old.json", "cut.json", status(result.Interrupted))
	w.run(2, "compare old.json cut.json", "The new result is unfinished: 1 of its 2 cases", "2 equivalent, 0 inconclusive; 1 case left out")
	w.run(2, "compare cut.json old.json", "The old result is unfinished")
	w.edit("old.json", "error.json", status(result.Error))
	w.run(2, "compare error.json error.json", "unfinished", "1 case left out")

	w.edit("old.json", "fewer.json", status(result.Skipped))
	w.run(0, "compare old.json fewer.json", "1 case left out")
	w.run(1, "compare -fail-on worse,inconclusive old.json fewer.json")
	w.run(0, "compare -fail-on worse,inconclusive fewer.json old.json", "1 case left out")

	w.edit("old.json", "gap.json", func(r *result.Result) { r.Cases[0].Runs[3].Traffic["t"].ThroughputBPS = nil })
	w.run(2, "compare old.json gap.json", "not measured in every run")
	w.run(1, "apply -var healthy=false -result failing.json")
	w.run(2, "compare failing.json failing.json", "No case with figures passed in both")
	w.edit("old.json", "moved.json", func(r *result.Result) { r.Cases[1].Name, r.Cases[1].Status = "moved", result.Fail })
	w.run(2, "compare old.json moved.json", "Cannot judge: moved fails in the new result")
}

func TestCompareFlags(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -result old.json")
	w.run(0, "apply -result new.json -var size=512")
	w.run(0, "compare -metric traffic.t.bytes_delivered=higher -fail-on better old.json new.json", "2 worse")
	w.run(1, "compare -fail-on better -fail-on equivalent old.json old.json")
	w.run(2, "compare -fail-on wrose old.json new.json", `not "wrose"`)
	w.run(2, "compare -fail-on= old.json new.json", "needs a verdict")

	w.run(1, "compare -html d.html old.json new.json", "2 worse")
	if page := w.read("d.html"); !strings.Contains(page, `<span class="badge worse">worse</span>`) || page != w.run(1, "compare -html - old.json new.json") {
		t.Errorf("the page is:\n%s", page)
	}
	w.run(2, "compare -html old.json old.json new.json", "would overwrite the result")
	w.run(2, "compare -html main.hcl old.json new.json", "would overwrite the spec")
	w.run(2, "compare -html - -json old.json new.json", "cannot share")
	w.run(2, "compare -html missing/d.html old.json old.json", "-html: cannot write")
}

func TestABlockThatCannotJudgeDoesNotPass(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(1, "apply -var repeat=1 -var fail_on=worse", "fail (regression)", "(exact)")
	w.write("main.hcl", strings.Replace(depthsSpec, "= var.size", `= { "512" = 1, "1KiB" = 1 }`, 1))
	w.run(1, "apply -var repeat=3", "Warning: every verdict", "fail (regression)", "too few runs: it needs repeat = 4")
	w.run(1, "apply -var repeat=3 -var fail_on=worse", "fail (assertion)", "could not judge", "too few runs")
	w.write("main.hcl", strings.Replace(depthsSpec, "traffic.t.throughput_bps", "hosts.a.pause_frames", 1))
	w.run(1, "apply -var fail_on=worse", "could not judge", "not measured")
	w.write("main.hcl", strings.Replace(w.read("main.hcl"), "fail_on  = [var.fail_on]", "", 1))
	w.run(0, "apply", "inconclusive")
}

func TestProgramsAreReportedAndCompared(t *testing.T) {
	w := newWorkspace(t, "")
	save := func(path string, metrics map[string]*float64) {
		run := result.Run{Status: result.Pass, Figures: result.Figures{Program: map[string]*result.Program{
			"client": {Progress: new(4321.0), Metrics: metrics}, "server": {}, "lost": nil,
		}}}
		c := result.Case{Scenario: "s", Name: "s", Run: run, Runs: []result.Run{run, run, run, run, run, run}}
		w.ok((&result.Result{FormatVersion: result.FormatVersion, Status: result.Pass, Cases: []result.Case{c}}).Save(path))
	}
	save("old.json", map[string]*float64{"throughput_bps": new(9e9), "latency_p50_ns": new(2e3), "latency_p99_ns": new(7e3), "hits": new(55.0)})
	save("new.json", map[string]*float64{"throughput_bps": new(5e9), "latency_p99_ns": new(7e3)})
	save("own.json", map[string]*float64{"hits": new(55.0)})

	w.run(0, "show old.json", "│ program client     │     4321 │    9Gbit/s │ 2us │ 7us │      0 │", "│ hits=55 ")
	w.run(0, "show -markdown - old.json", "| program client | 4321 | 9Gbit/s | 2us | 7us | 0 |", "| s | client | hits=55 |")
	w.run(0, "show -html - old.json", "<td>program client</td><td>4321</td><td>9Gbit/s</td>")
	w.run(0, "show -junit-xml - old.json", "program client: 4321 messages, 9Gbit/s")
	w.run(1, "compare old.json new.json", "program.client.metrics.throughput_bps", "1 worse, 0 better, 1 equivalent")
	w.run(2, "compare old.json own.json", "lacks program.client.metrics.throughput_bps")
	w.run(2, "compare own.json own.json", "-metric program.client.metrics.hits=higher", "1 program left out")
	w.run(0, "compare -metric program.client.metrics.hits=higher own.json own.json", "1 equivalent")
}

func TestWhatOnlyTheOldResultNamesIsNotForgotten(t *testing.T) {
	w := newWorkspace(t, strings.Replace(depthsSpec, "traffic.t.throughput_bps", "traffic.t.segments", 1))
	w.run(0, "apply -var repeat=1 -result old.json")
	w.edit("old.json", "new.json", func(r *result.Result) {
		for i := range r.Cases {
			r.Cases[i].Comparisons = nil
			r.Cases[i].Traffic["t"].Segments /= 2
		}
	})
	w.run(1, "compare old.json new.json", "traffic.t.segments", "2 worse")

	w.edit("old.json", "program.json", func(r *result.Result) {
		r.Cases[0].Program = map[string]*result.Program{"client": {Metrics: map[string]*float64{"hits": new(55.0)}}}
	})
	w.run(0, "compare program.json old.json", "The program client of s is left out", "1 program left out")
}

func TestEmptyMessagesAreComparedByTheirRate(t *testing.T) {
	w := newWorkspace(t, `
variable "depth" {}
host "a" {}
host "b" {}
scenario "s" {
  traffic "t" {
    from     = host.a
    to       = host.b
    pattern  = "raw_write"
    size     = 0
    depth    = var.depth
    messages = 100
  }
}`)
	w.run(0, "apply -var depth=64 -result old.json")
	w.run(0, "apply -var depth=1 -result new.json")
	w.run(1, "compare old.json new.json", "traffic.t.messages_per_second", "1 worse, 1 better, 0 equivalent")
}

func TestCompareWarnsOfWhatMakesItsVerdictsEmpty(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result old.json")
	w.run(0, "compare old.json last", "The two results are identical")
	w.run(0, "apply -var repeat=1 -seed 2")
	if out := w.run(0, "compare old.json last"); strings.Contains(out, "Warning") {
		t.Errorf("a second run has a warning:\n%s", out)
	}

	running := func(command ...string) func(*result.Result) {
		return func(r *result.Result) { r.Cases[0].Program = map[string]*result.Program{"client": {Command: command}} }
	}
	w.edit("old.json", "one.json", running("ib_write_bw"))
	w.edit("old.json", "both.json", running("ib_write_bw", "-b"))
	w.run(0, "compare one.json both.json", `The commands of the program client of s differ: "ib_write_bw", then "ib_write_bw -b".`)
}
