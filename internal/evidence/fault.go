package evidence

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

// WatchedFault is what the samples showed of one of the case's faults.
type WatchedFault struct {
	Cued bool // the programs in its after were ready, and its host was told
	// MetWork says that it was in force between two samples, and that something
	// within its reach was at work between the same two.
	MetWork bool
	Unready []string // the programs within its reach that were yet to be ready when it was last in force
}

// Awaited lists the programs in a fault's after that are neither ready nor over.
func (r *Run) Awaited(f *fault.Fault, s Samples) []string { return r.unready(f.After, s) }

func (r *Run) unready(programs []string, s Samples) (names []string) {
	for i := range r.Programs {
		if p := &r.Programs[i]; slices.Contains(programs, p.Name) && !s.Program(p).Ready && s.Program(p).Exit == nil {
			names = append(names, p.Name)
		}
	}
	return names
}

// WatchFaults notes what each fault met between two samples.
func (r *Run) WatchFaults(before, after Samples) {
	for i, ref := range r.Faults {
		was, is, watched := before[ref.Host].Faults[ref.Index], after[ref.Host].Faults[ref.Index], &r.Watched[i]
		if watched.MetWork || !was.InForce && is.Fired == was.Fired {
			continue
		}
		on := &r.Case.Faults[i]
		traits := fault.Of(on.Kind).Traits()
		target := traits.Target
		if fault.ReachesAll(&on.Fault) {
			target = fault.Anything
		}
		needsQueuePair := (target == fault.Queues || target == fault.Completions) && !traits.OnlyPrograms
		watched.Unready, watched.MetWork = nil, slices.ContainsFunc(slices.Concat(r.Flows...), func(f layout.Flow) bool {
			return r.reachesFlow(target, on, f) && (before.Pending(f) || after.End(f.From).Submitted > before.End(f.From).Submitted)
		})
		for j := range r.Programs {
			switch p := &r.Programs[j]; {
			case !reachesProgram(target, on, p) || before.Program(p).Exit != nil:
			case needsQueuePair && p.hasBegunWork(after) && after.Program(p).Verbs.Activity == 0:
			case p.hasBegunWork(after):
				watched.MetWork = true
			default:
				watched.Unready = append(watched.Unready, p.Name)
			}
		}
	}
}

// reachesFlow knows that the target of one-sided verbs has no completions and consumes
// nothing, and that a sender consumes only answers.
func (r *Run) reachesFlow(target fault.Target, on *plan.Fault, f layout.Flow) bool {
	reaches := func(e layout.EndRef) bool { return e.Host == on.Host && fault.OnRail(&on.Fault, e.Rail) }
	sends, receives, oneSided := reaches(f.From), reaches(f.To), r.Part(f.From).Pattern.OneSided()
	switch target {
	case fault.Anything:
		return true
	case fault.Programs:
		return false
	case fault.Application:
		return !oneSided && (receives || sends && f.Answered)
	case fault.Completions:
		return sends || receives && !oneSided
	}
	return sends || receives
}

func reachesProgram(target fault.Target, on *plan.Fault, p *Program) bool {
	named := on.Program == "" || on.Program == p.Name
	return target == fault.Anything || p.Host == on.Host && named && (p.Observe || target != fault.Queues && target != fault.Completions)
}

// hasBegunWork takes a program that does not say when it is ready to work from its start.
func (p *Program) hasBegunWork(s Samples) bool {
	sample, launched := s[p.Host].Programs[p.Name]
	if p.Observe && sample.Verbs.Activity > 0 {
		return true
	}
	return launched && (!program.SaysWhenReady(&p.Bound) || sample.Ready || sample.Progress != nil && *sample.Progress > 0)
}
