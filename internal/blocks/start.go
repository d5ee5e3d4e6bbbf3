package blocks

import (
	"slices"
	"strconv"
	"time"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// checkStarts refuses traffic that would wait for ever, or until the case is over.
func (r *caseReader) checkStarts(trafficNames, programNames []string) {
	blocks, all := r.trafficBlocks, r.result.Traffic
	indexes := make(map[string]int, len(all))
	for i, name := range trafficNames {
		indexes[name] = i
	}
	waiters := make([][]int, len(all)) // for each traffic
	awaits := make([]int, len(all))    // how many traffics each still waits for
	var startable []int
	for i := range all {
		s := blocks[i]
		for _, name := range all[i].After {
			first, isTraffic := indexes[name]
			switch program := slices.Index(programNames, name); {
			case isTraffic && program >= 0:
				s.Errorf(s.PlaceOf("after"), "Invalid after", "%q is the name of both a traffic and a program. Rename one.", name)
			case program >= 0:
				r.checkCanBeAwaited(s, &r.result.Programs[program], strconv.Quote(all[i].Name))
			case !isTraffic:
				s.Errorf(s.PlaceOf("after"), "Invalid after", "There is no traffic or program %q.%s", name, hcleval.Suggest(name, slices.Concat(trafficNames, programNames)))
				return
			case all[first].Messages == 0 && first != i:
				s.Errorf(s.PlaceOf("after"), "Traffic that never starts", "The traffic %q runs until the duration ends, so %q cannot follow it. Give it a number of messages.", name, all[i].Name)
			default:
				waiters[first] = append(waiters[first], i)
				awaits[i]++
			}
		}
		if awaits[i] == 0 {
			startable = append(startable, i)
		}
	}

	earliest := make([]time.Duration, len(all)) // from the end of the warm-up
	for next := 0; next < len(startable); next++ {
		i := startable[next]
		if earliest[i] += all[i].StartAt; !r.startsInTime(blocks[i], earliest[i]) {
			return
		}
		for _, waiter := range waiters[i] {
			earliest[waiter] = max(earliest[waiter], earliest[i])
			if awaits[waiter]--; awaits[waiter] == 0 {
				startable = append(startable, waiter)
			}
		}
	}
	if i := slices.IndexFunc(awaits, func(n int) bool { return n > 0 }); i >= 0 {
		r.Errorf(blocks[i].PlaceOf("after"), "Cycle", "Traffic %q can never start: following after leads in a circle.", all[i].Name)
	}
}

func (r *caseReader) startsInTime(s hcleval.Scope, earliest time.Duration) bool {
	c := r.result
	limit, ends := c.Duration, "duration"
	if left := c.Timeout - c.Warmup; limit == 0 || left < limit {
		limit, ends = left, "timeout"
	}
	if earliest == 0 || earliest < limit {
		return true
	}
	s.Errorf(s.PlaceOf("start_at"), "Traffic that never starts", "The traffic %q starts %s after the warm-up at the earliest, and the scenario's %s has passed by then. Start it sooner, or raise the %[3]s.",
		s.Name(), quantity.FormatDuration(earliest), ends)
	return false
}
