package verdict

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

func portsOf(r *evidence.Run) diagnose.Ports {
	return diagnose.Ports{Graph: plan.Topology(r.Plan), Report: r.Fabric}
}

// blameFabric gives a connection that has been silent for a time a better cause than its
// ends could, if pauses have held either of its paths for much of that time. If they have
// not, and the ends know of no cause, it adds where packets were lost or held up.
func blameFabric(r *evidence.Run, f *result.Failure, of layout.Flow, silent time.Duration, symptom string) {
	if !r.Modelled() {
		return
	}
	var crossed []topology.Port
	for _, way := range []layout.Flow{of, of.Reversed()} {
		path, priority := r.PathOf(way)
		crossed = append(crossed, path...)
		if d, stuck := portsOf(r).Stuck(path, priority, silent/2); stuck {
			f.Cause, f.Message, f.WaitCycle = d.Cause, symptom+" "+d.Message, d.Cycle
			return
		}
	}
	if f.Cause == msgr.CausePeerUnreachable || f.Cause == msgr.CauseUnexplainedStall {
		for _, sentence := range portsOf(r).Obstacles(crossed, silent) {
			f.Message += " " + sentence
		}
	}
}

func stallSymptom(r *evidence.Run, f layout.Flow) string {
	return fmt.Sprintf("%s → %s has delivered nothing for %s.", r.EndName(f.From), r.EndName(f.To), quantity.FormatDuration(r.Case.StallAfter))
}

// users is who sends through a port.
type users struct {
	traffic int
	mixed   bool // more than one traffic does
	hosts   map[int]bool
}

// holds has a sentence for each traffic that pauses hold up for the sake of others: another
// traffic, or its own flows to somewhere else. Any other gets one if it shares a full link with them.
func holds(r *evidence.Run) (warnings []string) {
	if !r.Modelled() || !r.Finished || r.FirstLoss() != nil {
		return nil
	}
	ports, full := portsOf(r), findCrowds(r)
	var used map[topology.Port]*users
	for index, flows := range r.Flows {
		var worst diagnose.Hold
		for _, f := range flows {
			path := dataPath(r, f)
			h, held := ports.Held(path)
			// Pauses that only pass on a full link of the flow's own path say less than who shares that link.
			if !held || h.Share <= worst.Share || full[h.Root] != nil && slices.Contains(path, h.Root) {
				continue
			}
			if used == nil {
				used = portUsers(r)
			}
			if u := used[h.Root]; u != nil && (u.mixed || !slices.Contains(path, h.Root)) {
				worst = h
			}
		}
		if worst.Share > 0 {
			warnings = append(warnings, ports.Sentence(r.Case.Traffic[index].Name, worst, len(used[worst.Root].hosts)))
		} else if crowd, found := full.worst(r, index); found {
			warnings = append(warnings, ports.CrowdSentence(r.Case.Traffic[index].Name, crowd))
		}
	}
	return append(warnings, overflows(r)...)
}

// overflows has a sentence for each traffic that crosses a port which dropped packets.
func overflows(r *evidence.Run) (warnings []string) {
	if !slices.ContainsFunc(r.Fabric.Ports, func(p network.PortReport) bool { return p.Drops > 0 }) {
		return nil
	}
	for index, flows := range r.Flows {
		var crossed []topology.Port
		for _, f := range flows {
			// The drops are not those of a traffic in a lossless priority.
			if _, priority := r.PathOf(f); !plan.Fabric(r.Case).IsLossless(priority) {
				crossed = append(crossed, dataPath(r, f)...)
			}
		}
		if sentence, found := portsOf(r).Overflow(r.Case.Traffic[index].Name, crossed); found {
			warnings = append(warnings, sentence)
		}
	}
	return warnings
}

// dataPath is the way there, or the way back if the requests only fetch.
func dataPath(r *evidence.Run, f layout.Flow) []topology.Port {
	if pattern.Of(r.Part(f.From).Pattern).Traits().FetchesOnly {
		f = f.Reversed()
	}
	path, _ := r.PathOf(f)
	return path
}

func portUsers(r *evidence.Run) map[topology.Port]*users {
	used := map[topology.Port]*users{}
	for index, flows := range r.Flows {
		for _, f := range flows {
			path := dataPath(r, f)
			for _, p := range path {
				if used[p] == nil {
					used[p] = &users{traffic: index, hosts: map[int]bool{}}
				}
				u := used[p]
				u.mixed, u.hosts[plan.Topology(r.Plan).Near(path[0])] = u.mixed || u.traffic != index, true
			}
		}
	}
	return used
}
