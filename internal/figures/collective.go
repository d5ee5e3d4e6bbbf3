package figures

import (
	"math"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// addCollective completes the figures of a traffic, if it is a collective.
func addCollective(figures *result.Traffic, r *evidence.Run, index int) error {
	workload := &r.Case.Traffic[index].Workload
	shape := pattern.CollectiveOf(workload.Pattern)
	if shape == nil {
		return nil
	}
	// An operation is done once every group has done its share on every host.
	operations, ranks := int64(math.MaxInt64), r.Part(r.Flows[index][0].From).Seat.Ranks
	var took []latency.Histogram
	for host, job := range r.Jobs {
		for part := range job.Traffic {
			if job.Traffic[part].Index == index {
				report := r.Reports[host].Traffic[part].Rank
				operations, took = min(operations, report.Operations), append(took, report.Took)
			}
		}
	}
	for i, f := range r.Flows[index] {
		figures.Flows[i].WaitedNS = new(int64(r.EndReport(f.From).Waited.Total))
	}
	figures.Operations = &operations
	if figures.ElapsedNS != nil {
		elapsed := time.Duration(*figures.ElapsedNS)
		sentByEach := float64(workload.Sizes.Largest()) * float64(shape.Steps(ranks)) / float64(ranks)
		figures.BusBandwidthBPS = new(8 * sentByEach * float64(operations) / elapsed.Seconds())
		found := waitedFor(r, r.Flows[index], elapsed)
		figures.WaitedFor, figures.WaitedForRail, figures.WaitedForFlow = &found.host, &found.rail, &found.flow
	}
	merged, err := latency.Merge(took)
	figures.OperationNS = latencyFigures(merged)
	return err
}

// culprit is what a collective waited for, by name.
type culprit struct {
	host, rail, flow string
	excess           time.Duration
}

// waitedFor judges each rail by itself, and takes the one that lost the most time.
func waitedFor(r *evidence.Run, flows []layout.Flow, elapsed time.Duration) (worst culprit) {
	var all []culprit
	for _, rail := range byRail(r, flows) {
		found := culpritOn(r, rail, elapsed)
		if all = append(all, found); found.excess > worst.excess {
			worst = found
		}
	}
	// A rail is to blame only if its host keeps up on another.
	if !slices.ContainsFunc(all, func(c culprit) bool { return c.host != worst.host }) {
		worst.rail = ""
	}
	return worst
}

// byRail sorts flows by the rail that the first rank has in their group.
func byRail(r *evidence.Run, flows []layout.Flow) (rails [][]layout.Flow) {
	railOf := map[int]int{} // by group
	for _, f := range flows {
		if seat := r.Part(f.From).Seat; seat.Rank == 0 {
			railOf[seat.Group] = f.From.Rail
		}
	}
	rails = make([][]layout.Flow, plan.MaxRails)
	for _, f := range flows {
		rail := railOf[r.Part(f.From).Seat.Group]
		rails[rail] = append(rails[rail], f)
	}
	return slices.DeleteFunc(rails, func(flows []layout.Flow) bool { return flows == nil })
}

// culpritOn reads the waits on one rail.
func culpritOn(r *evidence.Run, flows []layout.Flow, elapsed time.Duration) culprit {
	var atSenders, atReceivers []diagnose.Wait
	ends, places := make([]layout.EndRef, r.Part(flows[0].From).Seat.Ranks), map[diagnose.Wait]int{}
	for _, f := range flows {
		pair := diagnose.Wait{From: r.Part(f.From).Seat.Rank, To: r.Part(f.To).Seat.Rank}
		if _, known := places[pair]; !known {
			places[pair], ends[pair.From] = len(atSenders), f.From
			atSenders, atReceivers = append(atSenders, pair), append(atReceivers, pair)
		}
		sender, receiver := &atSenders[places[pair]], &atReceivers[places[pair]]
		sender.Sum, receiver.Sum = sender.Plus(r.EndReport(f.From).Waited), receiver.Plus(r.EndReport(f.To).WaitedForRest)
	}
	elapsed *= time.Duration(len(flows) / len(places)) // the waits of a pair's connections are summed
	// What one pause of an agent's process explains is the machine's noise.
	pause := func(rank int) time.Duration { return r.Latest(ends[rank].Host).LongestPause }
	switch found := diagnose.FindStraggler(len(ends), atSenders, atReceivers, elapsed); {
	case found.Rank != diagnose.Nobody && found.Excess > pause(found.Rank):
		return culprit{host: r.Name(ends[found.Rank].Host), rail: r.EndName(ends[found.Rank]), excess: found.Excess}
	case found.Flow != nil && found.Excess > max(pause(found.Flow.From), pause(found.Flow.To)):
		return culprit{flow: r.EndName(ends[found.Flow.From]) + " → " + r.EndName(ends[found.Flow.To]), excess: found.Excess}
	}
	return culprit{}
}
