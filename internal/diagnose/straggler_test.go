package diagnose

import (
	"testing"
	"time"
)

// ring has a flow from each rank to the next, with the waits of its steps in milliseconds.
func ring(flows ...[]int) (waits []Wait) {
	for rank, steps := range flows {
		w := Wait{From: rank, To: (rank + 1) % len(flows)}
		for _, step := range steps {
			w.Add(time.Duration(step) * time.Millisecond)
		}
		waits = append(waits, w)
	}
	return waits
}

func TestFindStraggler(t *testing.T) {
	steady, slow, noisy, none := []int{10, 10, 10, 10}, []int{20, 20, 20, 20}, []int{1, 30, 2, 7}, []int{0, 0, 0, 0}
	for name, test := range map[string]struct {
		atSenders, atReceivers []Wait
		rank, flowFrom         int
	}{
		"all alike":                          {ring(steady, steady, steady, steady), nil, Nobody, Nobody},
		"both flows of a rank":               {ring(steady, slow, slow, steady), nil, 2, Nobody},
		"one flow":                           {ring(steady, slow, steady, steady), nil, Nobody, 1},
		"two flows apart":                    {ring(slow, steady, slow, steady), nil, Nobody, Nobody},
		"two ranks":                          {ring(slow, slow), nil, Nobody, Nobody},
		"within the noise":                   {ring(noisy, slow, slow, noisy), nil, Nobody, Nobody},
		"a rate that only receivers see":     {ring(slow, slow, slow, slow), ring(steady, slow, slow, steady), 2, Nobody},
		"receivers that poll in large bites": {ring(noisy, noisy, noisy, noisy), ring(none, steady, steady, none), Nobody, Nobody},
	} {
		if test.atReceivers == nil {
			test.atReceivers = test.atSenders
		}
		got, flowFrom := FindStraggler(len(test.atSenders), test.atSenders, test.atReceivers, 80*time.Millisecond), Nobody
		if got.Flow != nil {
			flowFrom = got.Flow.From
		}
		if got.Rank != test.rank || flowFrom != test.flowFrom {
			t.Errorf("%s: got rank %d and the flow from %d, want %d and %d", name, got.Rank, flowFrom, test.rank, test.flowFrom)
		}
	}
}
