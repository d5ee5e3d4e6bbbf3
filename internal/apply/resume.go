package apply

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/runner/result"
)

// ChoiceOf is how the run that wrote a result was narrowed.
func ChoiceOf(r *result.Result) (Choice, error) {
	s := r.Selection
	switch {
	case s == nil:
		return Choice{}, errors.New("it has no record of its spec. An earlier release or a Go program wrote it, or it was merged from other results")
	case len(s.Shards) > 1:
		return Choice{}, errors.New("it was merged from only some shards. Resume each shard by itself")
	case len(s.Shards) == 0:
		return Choice{Targets: s.Targets, Tags: s.Tags}, nil
	case s.Shards[0] < 1 || s.Shards[0] > s.ShardCount:
		return Choice{}, fmt.Errorf("it is damaged: it names shard %d of %d", s.Shards[0], s.ShardCount)
	}
	return Choice{s.Targets, s.Tags, Shard{s.Shards[0], s.ShardCount}}, nil
}

// Resume takes over the runs that passed or failed in an earlier result of the same batch, so
// that Run makes only the others. It refuses a result of any other batch.
func (b *Batch) Resume(earlier *result.Result) error {
	if err := sameSource(earlier, b.Result); err != nil {
		return err
	}
	if err := sameCases(earlier, b.Result); err != nil {
		return err
	}
	before := map[*result.Case]*result.Case{}
	for i := range earlier.Cases {
		before[&b.Result.Cases[i]] = &earlier.Cases[i]
	}
	for _, u := range b.units {
		if err := u.resume(before, earlier.Seed); err != nil {
			return fmt.Errorf("it is damaged: %w", err)
		}
	}
	b.jobs = slices.DeleteFunc(b.jobs, func(j job) bool { return j.runs[j.index][j.repeat] != nil })

	goingOn := *earlier
	goingOn.Cases, goingOn.Checks, goingOn.Status, goingOn.Error = b.Result.Cases, b.Result.Checks, result.Interrupted, ""
	if len(b.jobs) > 0 {
		goingOn.Resumed = append(slices.Clip(earlier.Resumed), time.Now().UTC().Truncate(time.Second))
	} else {
		goingOn.Error = earlier.Error // as from a lab that could not stop
	}
	*b.Result = goingOn
	return nil
}

// RunsLeft is the number that Run will make.
func (b *Batch) RunsLeft() int { return len(b.jobs) }

// sameSource says why two results cannot be parts of one run.
func sameSource(was, is *result.Result) error {
	a, b := was.Selection, is.Selection
	switch {
	case was.Version != is.Version:
		return fmt.Errorf("the version of rdmactl differs: %s, then %s", was.Version, is.Version)
	case was.Lab.Kind != is.Lab.Kind || was.Lab.Name != is.Lab.Name:
		return fmt.Errorf("the lab differs: %q, then %q", was.Lab.Name, is.Lab.Name)
	case was.Seed != is.Seed:
		return fmt.Errorf("-seed differs: %d, then %d", was.Seed, is.Seed)
	case !slices.Equal(a.Targets, b.Targets):
		return fmt.Errorf("-target differs: %.200q, then %.200q", a.Targets, b.Targets)
	case !slices.Equal(a.Tags, b.Tags):
		return fmt.Errorf("-tag differs: %q, then %q", a.Tags, b.Tags)
	case a.ShardCount != b.ShardCount:
		return fmt.Errorf("the number of shards differs: %d, then %d", max(1, a.ShardCount), max(1, b.ShardCount))
	}
	dirs := slices.Sorted(maps.Keys(a.Specs))
	if now := slices.Sorted(maps.Keys(b.Specs)); !slices.Equal(dirs, now) {
		return fmt.Errorf("the specs differ: those in %q, then those in %q", dirs, now)
	}
	for _, dir := range dirs {
		if which := "the spec"; a.Specs[dir] != b.Specs[dir] {
			if dir != "." {
				which += " in " + dir
			}
			return fmt.Errorf("%s has changed, or a variable, a module or a file that it reads", which)
		}
	}
	return nil
}

func sameCases(was, is *result.Result) error {
	if a, b := was.Selection.Shards, is.Selection.Shards; !slices.Equal(a, b) {
		return fmt.Errorf("-shard differs: %d, then %d", a, b)
	}
	if len(was.Cases) != len(is.Cases) {
		return fmt.Errorf("it has %d cases, and the spec has %d", len(was.Cases), len(is.Cases))
	}
	for i := range was.Cases {
		a, b := &was.Cases[i], &is.Cases[i]
		if a.Name != b.Name {
			return fmt.Errorf("it has the case %s where the spec has %s", a.Name, b.Name)
		}
		then, errThen := json.Marshal(a.Settings)
		now, errNow := json.Marshal(b.Settings)
		if err := errors.Join(errThen, errNow); err != nil {
			return err
		}
		if !bytes.Equal(then, now) {
			return fmt.Errorf("the settings of %s have changed", a.Name)
		}
	}
	return nil
}

// resume is given the earlier outcome of each case, by its new one.
func (u *unit) resume(before map[*result.Case]*result.Case, seed uint64) error {
	made, reached, judged := map[int][]result.Run{}, 0, true
	for _, i := range u.cases {
		runs, err := runsOf(before[u.outcomes[i]], seed, len(u.runs[i]))
		if err != nil {
			return err
		}
		made[i], judged = runs, judged && len(runs) == len(u.runs[i])
		for _, run := range runs {
			if judged = judged && run.Status != result.Interrupted; reachedVerdict(run.Status) {
				reached++
			}
		}
	}
	whole := reached == u.runsLeft
	for _, i := range u.cases {
		outcome, earlier := u.outcomes[i], before[u.outcomes[i]]
		outcome.Abandoned = earlier.Abandoned
		// The verdicts are written into a case's only run, and they will be given anew.
		spoilt := judged && !whole && len(u.runs[i]) == 1
		for _, run := range made[i] {
			if reachedVerdict(run.Status) && !spoilt {
				u.runs[i][run.Seed-seed] = &run
				u.runsLeft--
			} else {
				outcome.Abandoned = append(outcome.Abandoned, run)
			}
		}
		if u.record(i); whole {
			*outcome = *earlier
		}
	}
	return nil
}

func reachedVerdict(s result.Status) bool { return s == result.Pass || s == result.Fail }

// runsOf gives the runs that a case had begun, of so many repeats.
func runsOf(c *result.Case, seed uint64, repeats int) ([]result.Run, error) {
	runs := c.Runs
	if repeats == 1 && c.Order > 0 {
		runs = []result.Run{c.Run}
	}
	if reachedVerdict(c.Status) && len(runs) != repeats {
		return nil, fmt.Errorf("%s has the status %s, and %d of its %d runs", c.Name, c.Status, len(runs), repeats)
	}
	seen := map[uint64]bool{}
	for _, run := range runs {
		switch {
		case run.Seed-seed >= uint64(repeats) || seen[run.Seed]:
			return nil, fmt.Errorf("%s has a run too many, with the seed %d", c.Name, run.Seed)
		case worse(run.Status, result.Skipped) == result.Skipped:
			return nil, fmt.Errorf("a run of %s has the status %q", c.Name, run.Status)
		}
		seen[run.Seed] = true
	}
	return runs, nil
}
