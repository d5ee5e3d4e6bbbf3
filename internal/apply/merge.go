package apply

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/rdmactl/rdmactl/internal/provenance"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Part is a result, with the name that the user gave for it.
type Part struct {
	Name string
	*result.Result
}

// IsShard reports whether a result is only a part of its run.
func IsShard(r *result.Result) bool { return r.Selection != nil && r.Selection.ShardCount > 0 }

// Merge joins the shards of one run, or else results that have no case in common. It takes
// over their cases. Shards may be missing, and MissingShards then names them.
func Merge(parts []Part) (*result.Result, error) {
	if len(parts) == 1 {
		return parts[0].Result, nil
	}
	merged := *parts[0].Result
	merged.Cases, merged.Selection, merged.Resumed, merged.Checks = []result.Case{}, nil, nil, nil
	for _, p := range parts {
		if err := mergeable(parts[0], p); err != nil {
			return nil, fmt.Errorf("%s and %s cannot be merged: %w", parts[0].Name, p.Name, err)
		}
		merged.Error, merged.Version = joinDistinct(merged.Error, p.Error, "\n"), joinDistinct(merged.Version, p.Version, ", ")
		merged.Lab.Name = joinDistinct(merged.Lab.Name, p.Lab.Name, ", ")
		merged.Lab.Description = joinDistinct(merged.Lab.Description, p.Lab.Description, "; ")
		merged.Resumed, merged.Status = append(merged.Resumed, p.Resumed...), worse(merged.Status, p.Status)
		merged.Checks = append(merged.Checks, p.Checks...)
		merged.Origin = provenance.Merge(merged.Origin, p.Origin)
		if p.Started.Before(merged.Started) {
			merged.Started = p.Started
		}
	}
	join := concatenate
	if IsShard(parts[0].Result) {
		join = interleave
	}
	if err := join(&merged, parts); err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i := range merged.Cases {
		places[merged.Cases[i].Scenario] = i
	}
	slices.SortStableFunc(merged.Checks, func(a, b result.Check) int { return places[a.Scenario] - places[b.Scenario] })
	return &merged, nil
}

func mergeable(a, b Part) error {
	switch {
	case IsShard(a.Result) != IsShard(b.Result):
		return errors.New("only one of them is a shard")
	case IsShard(a.Result):
		return sameSource(a.Result, b.Result)
	case a.Lab.Kind != b.Lab.Kind || a.Lab.Simulated != b.Lab.Simulated:
		return fmt.Errorf("the kind of lab differs: %s, then %s", a.Lab.Kind, b.Lab.Kind)
	}
	return nil
}

// concatenate numbers each part's runs after those of the part before.
func concatenate(merged *result.Result, parts []Part) error {
	owners, made := map[string]string{}, 0
	for _, p := range parts {
		before := made
		renumber := func(run *result.Run) {
			if run.Order > 0 {
				run.Order += before
				made = max(made, run.Order)
			}
		}
		for _, c := range p.Cases {
			if owner, taken := owners[c.Name]; taken {
				return fmt.Errorf("%s and %s both have the case %s. To see how two runs of it differ, use compare", owner, p.Name, c.Name)
			}
			renumber(&c.Run)
			for i := range c.Runs {
				renumber(&c.Runs[i])
			}
			owners[c.Name], merged.Cases = p.Name, append(merged.Cases, c)
		}
	}
	return nil
}

// interleave puts the shards' cases back in the order of the plan.
func interleave(merged *result.Result, shards []Part) error {
	owners, cases := map[int]string{}, map[int]result.Case{}
	selection := *shards[0].Selection
	for _, p := range shards {
		for _, shard := range p.Selection.Shards {
			if owner, taken := owners[shard]; taken {
				return fmt.Errorf("%s and %s are both shard %d/%d", owner, p.Name, shard, selection.ShardCount)
			}
			owners[shard] = p.Name
		}
		if len(p.Selection.Places) != len(p.Cases) {
			return fmt.Errorf("%s is damaged: it should have %d cases, and has %d", p.Name, len(p.Selection.Places), len(p.Cases))
		}
		for i, place := range p.Selection.Places {
			if other, taken := cases[place]; taken {
				return fmt.Errorf("%s is damaged: it puts %s where %s belongs", p.Name, p.Cases[i].Name, other.Name)
			}
			cases[place] = p.Cases[i]
		}
	}
	selection.Shards, selection.Places = slices.Sorted(maps.Keys(owners)), slices.Sorted(maps.Keys(cases))
	for _, place := range selection.Places {
		merged.Cases = append(merged.Cases, cases[place])
	}
	if merged.Selection = &selection; len(MissingShards(merged)) > 0 {
		return nil
	}
	if n := len(cases); n == 0 || selection.Places[0] != 0 || selection.Places[n-1] != n-1 {
		return errors.New("the shards are damaged: some cases are in none of them")
	}
	selection.Shards, selection.ShardCount, selection.Places = nil, 0, nil
	return nil
}

// MissingShards names the first few that a result lacks.
func MissingShards(r *result.Result) (missing []string) {
	const most = 10
	s := cmp.Or(r.Selection, &result.Selection{})
	for n := 1; n <= s.ShardCount; n++ {
		if slices.Contains(s.Shards, n) {
			continue
		}
		if len(missing) == most {
			return append(missing, "more")
		}
		missing = append(missing, Shard{n, s.ShardCount}.String())
	}
	return missing
}
