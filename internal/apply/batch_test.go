package apply

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

// mixedSpec has a case of each sort that is scheduled or judged in a way of its own.
const mixedSpec = `
host "a" {}
host "b" {}
scenario "compared" {
  matrix { depth = [1, 8] }
  repeat = 2
  traffic "t" {
    from     = host.a
    to       = host.b
    size     = { "1KiB" = 1, "8KiB" = 1 }
    depth    = matrix.depth
    messages = 30
  }
  assert {
    condition     = traffic.t.messages_delivered == 30
    error_message = "Some are missing."
  }
  compare {
    axis     = "depth"
    baseline = 8
    metrics  = { "traffic.t.throughput_bps" = "higher" }
  }
}
scenario "regressed" {
  matrix { depth = [1, 8] }
  traffic "t" {
    from     = host.a
    to       = host.b
    depth    = matrix.depth
    messages = 30
  }
  compare {
    axis     = "depth"
    baseline = 8
    metrics  = { "traffic.t.throughput_bps" = "higher" }
    fail_on  = ["worse"]
  }
}
scenario "checked" {
  matrix { messages = [10, 15, 20] }
  enabled = matrix.messages != 15
  traffic "t" {
    from     = host.a
    to       = host.b
    messages = matrix.messages
  }
  check "sum" {
    condition     = sum([for c in cases : c.traffic.t.messages_delivered]) == 30
    error_message = "Some are missing."
  }
}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func plansOf(t *testing.T, source string) []*plan.Plan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "main.hcl")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	plans, _, err := blocks.LoadSuite(blocks.Options{Paths: []string{path}}, nil)
	return must(plans, err)
}

// reopened is a copy, by way of the file's form.
func reopened(r *result.Result) (copied *result.Result) {
	if err := json.Unmarshal(must(json.Marshal(r)), &copied); err != nil {
		panic(err)
	}
	return copied
}

// requireSame leaves out only when a result was made, and what a resume abandoned.
func requireSame(t *testing.T, what string, got, want *result.Result) {
	t.Helper()
	var lines [2][]string
	for i, r := range []*result.Result{reopened(got), reopened(want)} {
		r.Started, r.Resumed = time.Time{}, nil
		for i := range r.Cases {
			r.Cases[i].Abandoned = nil
		}
		var text bytes.Buffer
		_ = r.Encode(&text)
		lines[i] = strings.Split(text.String(), "\n")
	}
	for n := range min(len(lines[0]), len(lines[1])) {
		if lines[0][n] != lines[1][n] {
			t.Fatalf("%s: line %d is %s, and should be %s", what, n+1, lines[0][n], lines[1][n])
		}
	}
}

func TestEveryWayOfRunningGivesOneResult(t *testing.T) {
	plans := plansOf(t, mixedSpec)
	batch := func(shard Shard) *Batch { return must(NewBatch(plans, 7, Choice{Shard: shard})) }
	whole := batch(Shard{}).Run(t.Context(), Options{})
	if whole.Status != result.Fail || whole.Checks[0].Status != result.Pass || whole.Cases[2].Failure.Cause != msgr.CauseRegression {
		t.Fatalf("the whole run is %s, with the checks %v", whole.Status, whole.Checks)
	}

	t.Run("in parallel", func(t *testing.T) {
		b := batch(Shard{})
		b.Parallel = 8
		var told []string
		requireSame(t, "8 at once", b.Run(t.Context(), Options{OnCase: func(_ *result.Result, c *result.Case) { told = append(told, c.Name) }}), whole)
		if !slices.EqualFunc(told, whole.Cases, func(name string, c result.Case) bool { return name == c.Name }) {
			t.Errorf("the cases were told as %v", told)
		}
	})
	t.Run("in shards", func(t *testing.T) {
		var parts []Part
		for _, n := range []int{3, 1, 2} {
			parts = append(parts, Part{"shard", reopened(batch(Shard{n, 3}).Run(t.Context(), Options{}))})
		}
		requireSame(t, "merged", must(Merge(parts)), whole)
		if _, err := NewBatch(plans, 7, Choice{Shard: Shard{1, 4}}); err == nil {
			t.Error("three scenarios that must each stay whole made four shards")
		}
	})
	t.Run("resumed after each run", func(t *testing.T) {
		for made := range batch(Shard{}).RunsLeft() {
			first := batch(Shard{})
			all := first.RunsLeft()
			first.jobs = first.jobs[all-made:] // the last ones, as runs in parallel may end
			second := batch(Shard{})
			if err := second.Resume(reopened(first.Run(t.Context(), Options{}))); err != nil || second.RunsLeft() != all-made {
				t.Fatalf("after %d of %d runs, %d are left: %v", made, all, second.RunsLeft(), err)
			}
			requireSame(t, "resumed", second.Run(t.Context(), Options{}), whole)
		}
	})
	t.Run("resumed after a baseline that could not run", func(t *testing.T) {
		earlier, b := reopened(whole), batch(Shard{})
		earlier.Cases[3].Status, earlier.Cases[3].Error = result.Error, "no memory"
		if err := b.Resume(earlier); err != nil || b.RunsLeft() != 2 {
			t.Fatalf("%d runs are left: %v", b.RunsLeft(), err)
		}
		requireSame(t, "resumed", b.Run(t.Context(), Options{}), whole)
	})
}

const busySpec = `
host "n" { count = 4 }
scenario "flaps" {
  warmup   = "100us"
  duration = "3ms"
  traffic "open" {
    from = host.n[0]
    to   = host.n[3] # undisturbed, so that all its latencies are equal
    size = 512
    rate = 500000
  }
  traffic "closed" {
    from    = host.n[2]
    to      = host.n[1]
    pattern = "rpc"
    size    = { "64" = 1, "8KiB" = 1 }
    qp { reconnect = true }
  }
  fault "qp_error" {
    host = host.n[2]
    at   = "1ms"
  }
}
scenario "collective" {
  traffic "sum" {
    from     = host.n
    to       = host.n
    pattern  = "all_reduce"
    size     = "48KiB"
    messages = 40
  }
}`

func TestSnapshotsChangeNoFigure(t *testing.T) {
	plans := plansOf(t, busySpec)
	want := must(NewBatch(plans, 1, Choice{})).Run(t.Context(), Options{})
	if want.Status != result.Pass || want.Cases[0].Traffic["closed"].Reconnections == 0 {
		t.Fatalf("the run is %s: %+v", want.Status, want.Cases[0].Failure)
	}
	b := must(NewBatch(plans, 1, Choice{}))
	b.SnapshotEvery = 200 * time.Microsecond
	requireSame(t, "with snapshots", b.Run(t.Context(), Options{}), want)
}

func TestARunThatGoesOnIsSavedAndKeptByAResume(t *testing.T) {
	plans := plansOf(t, strings.Replace(busySpec, `"3ms"`, `"100h"`, 1))
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	var saved *result.Result
	b := must(NewBatch(plans, 1, Choice{}))
	b.SnapshotEvery, b.Save = 50*time.Millisecond, func(r *result.Result) {
		if closed := r.Cases[0].Traffic["closed"]; ctx.Err() == nil && closed != nil && closed.Reconnections > 0 {
			saved = reopened(r)
			stop()
		}
	}
	if b.Run(ctx, Options{}); saved == nil {
		t.Fatal("nothing was saved while the run went on")
	}
	open := saved.Cases[0].Traffic["open"]
	if rate := *open.MessagesPerSecond; saved.Cases[0].Status != result.Interrupted || rate < 495000 || rate > 505000 || open.LatencyNS == nil || len(open.Timeline) == 0 {
		t.Errorf("it is %s, at %v messages a second, with %+v", saved.Cases[0].Status, rate, open.LatencyNS)
	}
	b = must(NewBatch(plans, 1, Choice{}))
	if err := b.Resume(saved); err != nil {
		t.Fatal(err)
	}
	if kept := b.Result.Cases[0].Abandoned; len(kept) != 1 || kept[0].Traffic["open"].MessagesDelivered != open.MessagesDelivered {
		t.Errorf("the resume kept %+v", kept)
	}
}

func TestWhatRunsAlone(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*plan.Plan, *plan.Case)
		alone  bool
	}{
		"a small case":      {func(*plan.Plan, *plan.Case) {}, false},
		"on a real lab":     {func(p *plan.Plan, _ *plan.Case) { p.Lab.Kind = plan.LabVM }, true},
		"a program":         {func(_ *plan.Plan, c *plan.Case) { c.Programs = make([]plan.Program, 1) }, true},
		"a file":            {func(_ *plan.Plan, c *plan.Case) { c.Traffic[0].PersistPath = "log" }, true},
		"a user's policy":   {func(_ *plan.Plan, c *plan.Case) { c.Traffic[0].Connections[0].To.Settings.FlowControl.Policy = "mine" }, true},
		"a user's strategy": {func(_ *plan.Plan, c *plan.Case) { c.Traffic[0].Connections[0].From.Settings.Polling.Mode = "mine" }, true},
		"a huge case": {func(_ *plan.Plan, c *plan.Case) {
			c.Traffic[0].Connections = slices.Repeat(c.Traffic[0].Connections, 10000)
		}, true},
	} {
		p := plansOf(t, mixedSpec)[0]
		c.change(p, &p.Cases[0])
		if need := roomFor(p, &p.Cases[0], 4); need == room != c.alone || need < room/4 {
			t.Errorf("%s takes %d of %d", name, need, room)
		}
	}
}
