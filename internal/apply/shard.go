package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Shard is one of several parts of the selected cases. The zero value is all of them.
type Shard struct {
	Number, Count int // Number is from 1
}

// ParseShard reads I/N.
func ParseShard(text string) (s Shard, err error) {
	number, count, _ := strings.Cut(text, "/")
	var numberErr, countErr error
	s.Number, numberErr = strconv.Atoi(number)
	s.Count, countErr = strconv.Atoi(count)
	if numberErr != nil || countErr != nil || s.Number < 1 || s.Number > s.Count {
		return s, errors.New("it takes I/N with I from 1 to N, such as 2/4")
	}
	return s, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Number, s.Count) }

// lot is the units that stay in one shard.
type lot struct {
	*application
	bond
}

func (u *unit) lot() lot { return lot{u.application, bondOf(&u.plan.Cases[u.cases[0]])} }

// keepShard deals the lots, the longest first, each to the shard that has least so far.
// That depends only on the plans, so every shard works out the same.
func (b *Batch) keepShard(s Shard) error {
	seconds := map[lot]int64{}
	for _, j := range b.jobs {
		c := &j.plan.Cases[j.index]
		seconds[j.lot()] += int64((c.Warmup+c.Duration)/time.Second) + 1 // with a guess at the set-up
	}
	if s.Count > len(seconds) {
		return fmt.Errorf("-shard %s would leave a shard with nothing to run: the selected cases make only %s. Cases that are compared or checked together stay in one",
			s, quantity.FormatCount(len(seconds), "shard"))
	}
	loads, dealt := make([]int64, s.Count), map[lot]int{}
	longestFirst := func(x, y *unit) int { return cmp.Compare(seconds[y.lot()], seconds[x.lot()]) }
	for _, u := range slices.SortedStableFunc(slices.Values(b.units), longestFirst) {
		if dealt[u.lot()] == 0 {
			least := slices.Index(loads, slices.Min(loads))
			loads[least] += seconds[u.lot()]
			dealt[u.lot()] = least + 1
		}
	}
	b.units = slices.DeleteFunc(b.units, func(u *unit) bool { return dealt[u.lot()] != s.Number })
	b.jobs = slices.DeleteFunc(b.jobs, func(j job) bool { return dealt[j.lot()] != s.Number })
	return nil
}

// Plans are the batch's, with only the cases of its shard.
func (b *Batch) Plans() (plans []*plan.Plan) {
	for _, a := range b.specs {
		part := *a.plan
		part.Cases = nil
		for i, outcome := range a.outcomes {
			if outcome != nil {
				part.Cases = append(part.Cases, a.plan.Cases[i])
			}
		}
		if len(part.Cases) > 0 {
			plans = append(plans, &part)
		}
	}
	return plans
}
