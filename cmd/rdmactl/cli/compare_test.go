package cli

import (
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/msgr"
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
	failing := func(cause msgr.Cause) func(*result.Result) {
		return func(r *result.Result) {
			r.Cases[1].Status, r.Cases[1].Failure, r.Cases[1].Runs = result.Fail, &result.Failure{Cause: cause}, nil
		}
	}
	w.edit("old.json", "slow.json", failing(msgr.CauseAssertion))
	w.edit("old.json", "stalled.json", failing(msgr.CauseUnexplainedStall))
	w.run(0, "compare slow.json stalled.json", "s[depth=8] fails in both results, as assertion and then as unexplained_stall")
	w.edit("old.json", "moved.json", func(r *result.Result) { r.Cases[1].Name, r.Cases[1].Status = "moved", result.Fail })
	w.run(2, "compare old.json moved.json", "Cannot judge: moved fails in the new result")
}

func TestCompareFlags(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -result old.json")
	w.run(0, "apply -result new.json -var size=512")
	w.run(0, "compare -metric traffic.t.bytes_delivered=higher -fail-on better old.json new.json", "2 worse", "-fail-on does not list worse")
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
	w.run(2, "compare own.json own.json", "-metric program.client.metrics.hits=higher", "server of s is left out: it has no metrics", "3 programs left out")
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

func TestCompareAccountsForEveryCheck(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result none.json")
	for _, status := range []result.Status{result.Pass, result.Fail, result.Skipped, result.Error} {
		w.edit("none.json", string(status)+".json", func(r *result.Result) {
			r.Checks = []result.Check{{Scenario: "s", Name: "k", Status: status}}
		})
	}
	w.run(1, "compare pass.json fail.json", `s, check "k" passed, and now fails`)
	w.run(1, "compare pass.json error.json", `s, check "k" passed, and now fails`)
	w.run(0, "compare fail.json fail.json", `s, check "k" fails in both results`)
	w.run(0, "compare -fail-on worse,inconclusive none.json pass.json")
	for _, unjudged := range []string{"none.json", "skipped.json"} {
		w.run(2, "compare "+unjudged+" fail.json", `Cannot judge: s, check "k" fails in the new result`)
		w.run(0, "compare pass.json "+unjudged, `s, check "k" is left out`, "1 check left out")
		w.run(1, "compare -fail-on worse,inconclusive pass.json "+unjudged)
	}
}

func TestAShardDoesNotPassForTheWhole(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result whole.json")
	for name, shards := range map[string][]int{"one.json": {1}, "two.json": {1, 3}} {
		w.edit("whole.json", name, func(r *result.Result) {
			r.Cases, r.Selection.Shards, r.Selection.ShardCount, r.Selection.Places = r.Cases[:1], shards, 3, []int{0}
		})
	}
	w.run(2, "compare whole.json one.json", "the new one has only shard 1/3.")
	w.run(2, "compare two.json whole.json", "The old result has only shard 1/3 and 3/3,")
	w.run(2, "compare two.json one.json")
	w.run(0, "compare one.json one.json", "Both results have only shard 1/3.")
}

func TestCompareRepeatsTheWarningsOfItsCases(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result clean.json")
	w.edit("clean.json", "old.json", func(r *result.Result) { r.Cases[0].Warnings = []string{"Paused.", "Late."} })
	w.edit("clean.json", "new.json", func(r *result.Result) {
		r.Cases[0].Warnings = []string{"Run 1: Too low.", "Run 2: Too low.", "Run 2: Late."}
		r.Cases[1].Warnings = []string{"Too low."}
		for i := range 100 {
			r.Cases[1].Warnings = append(r.Cases[1].Warnings, fmt.Sprintf("Behind by %d.", i))
		}
	})
	first := w.open("clean.json").Cases[0].Name
	out := w.run(0, "compare old.json new.json", "In the old result, "+first+" has this warning: Paused.", "In both results, "+first+" has this warning: Late.",
		"In the new result, "+first+" and 1 more have this warning: Too low.", "There are more warnings")
	if strings.Count(out, "Too low.") != 1 || strings.Count(out, "Behind") != 7 {
		t.Errorf("the warnings are not merged and bounded:\n%s", out)
	}
}

func TestCompareGivesOneWarningForRunsThatDifferOnlyInFigures(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result old.json")
	w.edit("old.json", "new.json", func(r *result.Result) {
		r.Cases[0].Warnings = []string{`Run 1: "t1" lost 3 in 2ms.`, `Run 1: "t2" lost 3 in 2ms.`, `Run 2: "t1" lost 14 in 1.5s.`}
	})
	out := w.run(0, "compare old.json new.json", `"t1" lost 3 in 2ms. Other runs have it with other figures.`, `"t2" lost 3 in 2ms.`)
	if strings.Count(out, " lost ") != 2 || strings.Count(out, "Other runs") != 1 {
		t.Errorf("the warnings are not merged:\n%s", out)
	}
}

func TestWhatNeitherResultMeasuredIsCounted(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result clean.json")
	w.edit("clean.json", "idle.json", func(r *result.Result) {
		r.Cases[0].Traffic["idle"] = &result.Traffic{}
		r.Cases[0].Program = map[string]*result.Program{"mute": {}, "null": {Metrics: map[string]*float64{"iops": nil}}}
		r.Cases[1].Program = map[string]*result.Program{"null": {Metrics: map[string]*float64{"iops": new(5.0)}}}
	})
	w.run(0, "compare idle.json idle.json", "traffic.idle.throughput_bps of s is left out: neither result has it",
		"mute of s is left out: it has no metrics", "null of s is left out: it has no metrics", "2 programs and 2 figures left out")
	w.run(0, "compare -metric traffic.t.segments=lower -metric program.null.metrics.iops=higher idle.json idle.json", "; 1 figure left out")
}

func TestZeroAgainstZeroGetsAWarningWhereHigherIsBetter(t *testing.T) {
	const hollow = "traffic.t.throughput_bps is 0 on both sides"
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -var size=0 -result empty.json", hollow, "messages_per_second")
	w.run(0, "apply -var repeat=1 -result full.json")
	w.edit("empty.json", "quiet.json", func(r *result.Result) { r.Cases[0].Warnings = nil })
	w.run(0, "compare -metric traffic.t.throughput_bps=higher quiet.json quiet.json", hollow)
	if out := w.run(0, "compare -metric traffic.t.stalls=lower -metric traffic.t.throughput_bps=higher full.json full.json"); strings.Contains(out, "both sides") {
		t.Errorf("no stalls on either side is a finding:\n%s", out)
	}
}

func TestFlagsThatContradictEachOtherGetAWarning(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -var repeat=1 -result r.json -csv a.csv -csv b.csv", "Warning: -csv takes one file, so it writes b.csv and not a.csv.")
	if !strings.Contains(w.read("b.csv"), "throughput_bps") {
		t.Error("the last file has no figures")
	}
	w.run(0, "compare -html a.html -html b.html r.json r.json", "writes b.html and not a.html")
	w.write("a.vars.hcl", "repeat = 1")
	w.write("b.vars.hcl", "size = 64")
	root := newRoot()
	var complaints strings.Builder
	root.SetOut(io.Discard)
	root.SetErr(&complaints)
	root.SetArgs(doubleDashes(root, strings.Fields("apply -var-file a.vars.hcl -var-file b.vars.hcl -csv a.csv -csv a.csv")))
	if exit := exitOf(root.ExecuteContext(w.ctx)); exit.status != exitPassed || strings.Contains(complaints.String(), "takes one file") {
		t.Errorf("nothing was lost: %v: %s", exit, &complaints)
	}

	const both = ` -metric traffic.t.stalls=higher -metric traffic["t"].stalls=lower r.json r.json`
	for _, command := range []string{"compare", "history"} {
		w.run(0, command+both, "Warning: -metric gives traffic.t.stalls as both higher and lower")
	}
}
