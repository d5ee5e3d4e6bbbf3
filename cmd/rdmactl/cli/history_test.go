package cli

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/history"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

const nightlySpec = `
variable "size" { default = 1024 }
host "a" {}
host "b" {}
scenario "s" {
  traffic "t" {
    from     = host.a
    to       = host.b
    size     = var.size
    messages = 40
  }
}`

// nights fills the store with a run a night, as from hardware with 2% of noise. The throughput drops by 10% at the 18th.
func (w workspace) nights(change func(night int, r *result.Result)) {
	w.run(0, "apply -result first.json")
	random := rand.New(rand.NewPCG(1, 2))
	for night := 1; night <= 30; night++ {
		w.ok(os.MkdirAll(store.Default().Dir(night), 0o700))
		w.edit("first.json", store.Default().Path(night), func(r *result.Result) {
			r.Lab, r.Started = result.Lab{Kind: "ssh", Name: "rack"}, time.Now().AddDate(0, 0, night-31).Add(time.Hour*12)
			r.Commit = &result.Commit{ID: fmt.Sprintf("c%039d", night)}
			rate := 90e9 * (1 + 0.02*random.NormFloat64())
			if night >= 18 {
				rate *= 0.9
			}
			r.Cases[0].Traffic["t"].ThroughputBPS = &rate
			change(night, r)
		})
	}
}

func (w workspace) history(flags string) (h history.History) {
	w.Helper()
	w.ok(json.Unmarshal([]byte(w.run(0, "history -json "+flags)), &h))
	return h
}

func TestHistoryMarksTheDropAmongRunsOfAllSorts(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	w.nights(func(night int, r *result.Result) {
		switch c := &r.Cases[0]; {
		case night == 3:
			c.Status, c.Traffic["t"].ThroughputBPS = result.Interrupted, new(1.0)
		case night == 4:
			c.Status, c.Failure = result.Fail, &result.Failure{Cause: msgr.CauseNoCredit}
		case night == 5:
			r.Labels = map[string]string{"<script>": "\x1b[2J"}
		case night >= 18: // the drop also misses the case's own threshold
			c.Status, c.Failure, c.Hosts["a"].Kernel = result.Fail, &result.Failure{Cause: msgr.CauseAssertion}, "6.12"
		}
	})
	w.write(store.Default().Path(7), `{"format_version": 1, "cas`)
	w.run(0, "apply")

	out := w.run(0, "history -html h.html", "Shift at run 18 (commit c000000000): -", "which is worse", "At run 18: The kernels differ",
		"left out: it did not finish", "left out: it failed with no_credit", "7/result.json is cut short", "Left out: 2 of 29 runs",
		"from 2 labs", `on lab "sim" (simulated)`, "Too few runs", "1 of 4 series shifted, in 30 runs")
	if page := w.read("h.html"); strings.Contains(out+page, "\x1b") || strings.Contains(page, "<script") || !strings.Contains(page, "run 18: -") {
		t.Errorf("a label is not text, or the chart has no mark:\n%s\n%s", out, page)
	}
	if s := w.history("-lab rack -metric traffic.t.throughput_bps").Series; len(s) != 1 || s[0].Counted != 27 || len(s[0].Shifts) != 1 ||
		s[0].Points[s[0].Shifts[0].At].Run != "18" || s[0].Shifts[0].Verdict != "" {
		t.Errorf("got %+v", s)
	}
	w.run(0, "history -lab rack -metric traffic.t.throughput_bps=lower", "which is better")
	w.run(0, "history -lab rack -last 12 -target s*", "0 of 2 series shifted, in 12 runs")
	w.run(0, "history -tolerance 0.2", "No shift of more than 20%")
	w.run(0, "history -label <script>", "in 1 run;")
}

func TestHistoryOrdersFilesByTimeAndCountsARunOnce(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	w.ok(os.Mkdir("files", 0o700))
	w.nights(func(night int, r *result.Result) { w.ok(r.Save(fmt.Sprintf("files/%d.json", night))) })
	w.run(0, "history files files/2.json", "Shift at files/18.json", "in 30 runs")
	if s := w.history("files .rdmactl/runs").Series[0]; len(s.Points) != 60 || s.Counted != 30 {
		t.Errorf("%d of %d points count, and half are copies", s.Counted, len(s.Points))
	}
}

func TestTheSimulatorNeedsNoTestUnlessItIsNoisy(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	for _, size := range []string{"1024", "1024", "512"} {
		w.run(0, "apply -var size="+size)
	}
	w.run(0, "history", "Shift at run 3", "At run 3: The variables differ: size is 1024, then 512. The settings of s differ")

	w.nights(func(_ int, r *result.Result) { r.Lab.Simulated = true })
	if s := w.history("").Series[0]; s.Method != history.Tested || len(s.Shifts) != 1 {
		t.Errorf("got %s, with %+v", s.Method, s.Shifts)
	}
}

func TestHistoryReadsWhatReleasesWrote(t *testing.T) {
	saved, err := filepath.Abs("../../../fixtures/results")
	w := newWorkspace(t, nightlySpec)
	w.ok(err)
	w.ok(os.Symlink(saved, "saved"))
	if out := w.run(0, "history -html h.html saved saved/bb3a9a6 saved/bb3a9a6/runs", "To see each run", `on lab "vm" (vm)`); strings.Contains(out, "A run is left out") {
		t.Error(out)
	}
}

func TestHistoryRefuses(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	w.run(2, "history", "no run is kept")
	w.run(0, "apply -result r.json")
	w.write("cut.json", "{")
	w.ok(os.Mkdir("empty", 0o700))
	for line, phrase := range map[string]string{
		"cut.json":              "cut short",
		"r.json missing.json":   "no such file",
		"9":                     "there is no run 9",
		"empty":                 "has no result file",
		"-metric traffic.t.nil": "has a number at traffic.t.nil",
		"-metric a=sideways":    "say which is better",
		"-target s[x=1]":        `matches -target "s[x=1]"`,
		"-lab rack":             "no run has the lab",
		"-label nightly":        "no run has the lab and the labels",
		"-last 0":               "1 or more",
		"-tolerance 3":          "a fraction",
		"-html r.json":          "would overwrite the result",
		"-html main.hcl":        "would overwrite the spec",
		"-html - -json":         "cannot share",
	} {
		w.run(2, "history "+line, phrase)
	}
}
