package apply

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Batch is the runs that go into one result.
type Batch struct {
	// Result is a draft until Run fills it in.
	Result *result.Result
	// Parallel is the most simulated runs that go side by side. Above 1, the functions
	// of Options are called from several goroutines.
	Parallel int
	// Save, if set, is given the result whenever it has enough that is new.
	Save func(*result.Result)
	// SnapshotEvery, if above 0, is how often a run that goes on puts its figures in the result.
	SnapshotEvery time.Duration

	specs []*application
	units []*unit // of this shard, in the order in which they run and are told of
	jobs  []job   // likewise
}

// application is one plan's part in a batch. Its slices are by the plan's case.
type application struct {
	plan        *plan.Plan
	drafts      []result.Case
	outcomes    []*result.Case  // in the batch's result; nil for a case of another shard
	runs        [][]*result.Run // then by repeat; nil until it has figures
	comparisons int             // in all the plan, so that a shard gives the same verdicts
	first       int             // the place of its first case among those of all the plans
	evaluating  sync.Mutex      // a spec's expressions share one evaluator
	labErr      error           // it ends this plan's runs, and no other's
}

// job is one run of a case.
type job struct {
	*unit
	index, repeat int
	order         int // from 1, among the runs of all the shards
}

// Choice is how the command line narrowed the specs.
type Choice struct {
	Targets, Tags []string
	Shard         Shard
}

// NewBatch prepares a shard of some plans, whose labs are all of one kind.
func NewBatch(plans []*plan.Plan, seed uint64, choice Choice) (*Batch, error) {
	b := newBatch(plans, seed)
	selection := &result.Selection{Specs: map[string]string{}, Targets: inOrder(choice.Targets), Tags: inOrder(choice.Tags)}
	for _, p := range plans {
		origin := plan.OriginOf(p)
		selection.Specs[origin.Dir] = origin.Digest
	}
	if choice.Shard.Count > 1 {
		if err := b.keepShard(choice.Shard); err != nil {
			return nil, err
		}
		selection.Shards, selection.ShardCount = []int{choice.Shard.Number}, choice.Shard.Count
	}
	if places := b.layOut(); selection.ShardCount > 0 {
		selection.Places = places
	}
	b.Result.Selection = selection
	return b, nil
}

func inOrder(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func newBatch(plans []*plan.Plan, seed uint64) *Batch {
	b, cases := &Batch{}, 0
	for _, p := range plans {
		res, groups := draft.Result(p), groupCases(p)
		a := &application{
			plan: p, drafts: res.Cases, outcomes: make([]*result.Case, len(p.Cases)), runs: make([][]*result.Run, len(p.Cases)),
			comparisons: countComparisons(p, groups), first: cases,
		}
		b.Result, b.specs, cases = cmp.Or(b.Result, res), append(b.specs, a), cases+len(p.Cases)
		b.Result.Lab.Name = joinDistinct(b.Result.Lab.Name, p.Lab.Name, ", ")
		for _, g := range groups {
			u := &unit{application: a, group: g}
			b.units = append(b.units, u)
			b.schedule(u, seed)
		}
	}
	b.Result.Seed, b.Result.Origin = seed, draft.Origin(plans...)
	return b
}

func (b *Batch) schedule(u *unit, seed uint64) {
	for _, i := range u.order(u.plan, seed) {
		b.jobs = append(b.jobs, job{unit: u, index: i, repeat: len(u.runs[i]), order: len(b.jobs) + 1})
		u.runs[i] = append(u.runs[i], nil)
		u.runsLeft++
	}
}

// layOut gives the result the cases of the batch's units. It returns their places among all the plans' cases.
func (b *Batch) layOut() (places []int) {
	taken := map[int]bool{}
	for _, u := range b.units {
		for _, i := range u.cases {
			taken[u.first+i] = true
		}
	}
	b.Result.Cases = make([]result.Case, len(taken))
	for _, a := range b.specs {
		for i := range a.drafts {
			if taken[a.first+i] {
				a.outcomes[i], places = &b.Result.Cases[len(places)], append(places, a.first+i)
				*a.outcomes[i] = a.drafts[i]
			}
		}
		a.drafts = nil
	}
	b.judgeChecks(nil)
	return places
}

// joinDistinct adds to a list in words, unless that has the item already.
func joinDistinct(list, item, separator string) string {
	if list == "" || item == "" || strings.Contains(separator+list+separator, separator+item+separator) {
		return cmp.Or(list, item)
	}
	return list + separator + item
}
