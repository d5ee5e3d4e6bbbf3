package messenger

import (
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// arrivingCQ has a receive's completion for every poll.
type arrivingCQ struct{ verbs.CQ }

func (arrivingCQ) Poll([]verbs.Completion) (int, error) { return 1, nil }

// offers is an answerer that keeps what it is offered.
type offers struct {
	answerer
	offered []verbs.Completion
}

func (o *offers) answerEarly(wc *verbs.Completion) { o.offered = append(o.offered, *wc) }

func TestALingeringPollThatIsHeldUpPastATimer(t *testing.T) {
	const timer, resumed = time.Millisecond, 5 * time.Millisecond
	for name, c := range map[string]struct {
		answerer answerer
		want     time.Duration
	}{
		"tells the true time":                    {nil, resumed},
		"keeps the promise of an early answerer": {new(offers), timer - 1},
	} {
		t.Run(name, func(t *testing.T) {
			clock := fastclock.New(func() time.Duration { return resumed })
			e := &Endpoint{clock: &clock, nextTimer: timer, answerer: c.answerer}
			q := queue{endpoint: e, cq: arrivingCQ{}}
			if _, err := q.linger(make([]verbs.Completion, 1)); err != nil || e.now != c.want {
				t.Errorf("got %v and %v, want %v", e.now, err, c.want)
			}
		})
	}
}
