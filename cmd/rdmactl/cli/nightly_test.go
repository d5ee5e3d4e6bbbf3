package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/runner/result"
)

const (
	failingSpec = `
variable "least" { default = 100 }
host "a" {}
host "b" {}
scenario "few" {
  matrix {
    n    = [5, 6]
    size = ["1KiB"]
  }
  traffic "t" {
    from     = host.a
    to       = host.b
    size     = matrix.size
    messages = matrix.n
    arrivals = "poisson"
    rate     = 100000
  }
  assert {
    condition     = traffic.t.messages_delivered >= var.least
    error_message = "Too few."
  }
}`
	passingSpec = `
variable "token" { default = "" }
host "a" {}
host "b" {}
scenario "s" {
  tags = ["smoke"]
  traffic "t" {
    from     = host.a
    to       = host.b
    messages = jsondecode(file("count.json"))
  }
}`
)

// newSuite has a spec whose cases fail in one, and a spec that passes in two.
func newSuite(t *testing.T) workspace {
	w := newWorkspace(t, "")
	w.ok(os.Mkdir("one", 0o700))
	w.ok(os.Mkdir("two", 0o700))
	w.write("one/main.hcl", failingSpec)
	w.write("two/main.hcl", passingSpec)
	w.write("two/count.json", "5")
	return w
}

func TestASpecWithNoSelectedCaseKeepsItsFilesAndSecrets(t *testing.T) {
	w := newSuite(t)
	w.run(2, "apply -target few -result two/count.json ./...", "which the spec reads")
	w.run(1, "apply -target few -var token=hunter2 -result r.json ./...", "token=(withheld)")
	if strings.Contains(w.read("r.json"), "hunter2") {
		t.Error("the result has the secret")
	}
}

func TestARerunCannotPassByAForgottenOrRepeatedFlag(t *testing.T) {
	w := newSuite(t)
	w.run(1, "apply -var least=200 -result r.json ./...")
	w.run(2, "apply -failed r.json -shard 1/2 ./...", "-failed takes no -shard")
	w.run(1, "apply -failed r.json ./...", "one/least is 200, then 100")
	w.edit("r.json", "rack.json", func(r *result.Result) { r.Lab = result.Lab{Kind: "ssh", Name: "rack"} })
	w.run(2, "apply -failed rack.json ./...", `ran on the lab "rack", and this would run on "sim"`)
	w.run(1, "apply -failed rack.json -lab sim ./...", "0 passed, 2 failed")
}

func TestResumeTakesEachPartOfTheSelectionThatIsLeftOut(t *testing.T) {
	w := newSuite(t)
	w.run(0, "apply -target s -tag smoke ./...")
	w.run(0, "apply -resume last -target s ./...", "has 1 of its 1 runs")
	w.run(0, "apply -resume last -tag smoke ./...", "has 1 of its 1 runs")
}

func TestHistoryOfASuite(t *testing.T) {
	w := newSuite(t)
	w.run(0, "apply -var least=1 ./...")
	w.run(0, "apply -var least=2 ./...")
	for target, cases := range map[string]int{"few": 2, "one/few": 2, "few[n=5]": 1, "*[size=*KiB]": 2, "s": 1} {
		if got := len(w.history("-metric traffic.t.throughput_bps -target " + target).Series); got != cases {
			t.Errorf("%s has %d cases, want %d", target, got, cases)
		}
	}
	for _, s := range w.history("").Series {
		if changes := s.Points[1].Changes; (len(changes) > 0) != strings.HasPrefix(s.Case, "one/") {
			t.Errorf("%s has the changes %q", s.Case, changes)
		}
	}
}

func TestShardsAndTheirMergedResultAreOneRun(t *testing.T) {
	w := newSuite(t)
	for _, simulated := range []bool{true, false} {
		dir := fmt.Sprint(simulated)
		w.ok(os.Mkdir(dir, 0o700))
		for night := 1; night <= 2; night++ {
			for shard := 1; shard <= 2; shard++ {
				w.run(0, fmt.Sprintf("apply -var least=1 -seed %d -shard %d/2 -result r.json one", night, shard))
				w.edit("r.json", fmt.Sprintf("%s/%d-%d.json", dir, night, shard), func(r *result.Result) {
					r.Lab.Simulated, r.Started = simulated, time.Date(2026, 1, night, 0, shard, 0, 0, time.UTC)
					r.Commit = &result.Commit{ID: fmt.Sprint("c", shard)}
				})
			}
			w.run(0, fmt.Sprintf("show -result %s/%d.json %[1]s/%[2]d-1.json %[1]s/%[2]d-2.json", dir, night), "of commit c1, and")
		}
		for _, s := range w.history(dir).Series {
			if s.Counted != 2 {
				t.Errorf("%s: %s counts %d runs in two nights", dir, s.Case, s.Counted)
			}
		}
	}
}

func TestAModuleWithNoInstanceStaysInItsSuite(t *testing.T) {
	w := newSuite(t)
	use := func(instances string) {
		w.write("two/use.hcl", "module \"m\" {\nsource = \"../one\"\n"+instances+"\n}")
	}
	for _, none := range []string{"count = 0", "for_each = {}"} {
		use(none)
		w.run(0, "plan -var least=1 ./...", "one/few[n=5")
	}
	use("count = 1")
	if out := w.run(0, "plan ./...", "two/m[0].few"); strings.Contains(out, "one/few") {
		t.Errorf("the module runs twice:\n%s", out)
	}
	w.run(2, "plan -var least=1 ./...", "which no spec of the suite declares")
	use("count = 0\nneeded = 1")
	w.write("one/needs.hcl", `variable "needed" {}`)
	w.run(0, "plan ./...", "one run nowhere")
}

func TestAnEarlierShardIsNotMergedInSilence(t *testing.T) {
	w := newSuite(t)
	w.run(0, "apply -var least=1 -shard 1/2 -result 1.json ./...")
	w.run(0, "apply -var least=1 -shard 2/2 -result 2.json ./...")
	w.edit("2.json", "old.json", func(r *result.Result) { r.Started = r.Started.Add(-24 * time.Hour) })
	w.run(0, "show 1.json old.json", "old.json started more than 12 hours before 1.json")

	w.run(0, "show -result whole.json 1.json 2.json")
	w.run(2, "compare whole.json 1.json", "only shard 1/2")
	w.run(2, "compare 2.json whole.json", "only shard 2/2")

	interrupted := w
	ctx, interrupt := context.WithCancel(w.ctx)
	interrupt()
	interrupted.ctx = ctx
	interrupted.run(130, "apply -var least=1 -shard 2/2 -result 2.json ./...")
	w.run(0, "show -result merged.json 1.json 2.json")
	if status := w.open("merged.json").Status; status != result.Interrupted {
		t.Errorf("the merged result has the status %s", status)
	}
}
