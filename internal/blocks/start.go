package blocks

import (
	"slices"
	"strconv"
	"time"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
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
	paced := make([]float64, len(all))          // the same in seconds, with the time that open loops take
	for next := 0; next < len(startable); next++ {
		i := startable[next]
		if earliest[i] += all[i].StartAt; !r.startsInTime(blocks[i], earliest[i]) {
			return
		}
		ends := r.checkPace(blocks[i], &all[i], paced[i]+all[i].StartAt.Seconds())
		for _, waiter := range waiters[i] {
			paced[waiter] = max(paced[waiter], ends)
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

// checkPace warns of an open loop whose last message is due only after the timeout. It takes when the
// traffic starts and returns when that message is due, both in seconds from the end of the warm-up.
func (r *caseReader) checkPace(s hcleval.Scope, t *plan.Traffic, starts float64) float64 {
	if t.Rate == 0 || t.Messages == 0 {
		return starts
	}
	gaps := t.Messages - 1
	if t.Arrivals == pattern.ArrivalsPoisson {
		gaps++ // its first message waits too
	} else if t.BurstMessages > 1 {
		gaps -= gaps % int64(t.BurstMessages)
	}
	c, due := r.result, starts+float64(gaps)/t.Rate
	left := (c.Timeout - c.Warmup).Seconds()
	endsSooner := c.Duration > 0 && c.Warmup+c.Duration <= c.Timeout
	if starts < left && due >= left && !endsSooner && !slices.Contains(c.ExpectFailure, msgr.CauseTimeout) {
		when := "over a year"
		if seconds := c.Warmup.Seconds() + due; seconds < (365 * 24 * time.Hour).Seconds() {
			when = "about " + quantity.FormatDuration(time.Duration(seconds*float64(time.Second)))
		}
		r.Warnf(s.PlaceOf("messages"), "at its rate, the last message of traffic %q is due %s into the case, so it cannot finish within the timeout (%s). Send fewer messages, or raise the rate or the timeout.",
			t.Name, when, quantity.FormatDuration(c.Timeout))
	}
	return due
}
