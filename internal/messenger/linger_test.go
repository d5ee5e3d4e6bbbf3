package messenger

import (
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// arrivingCQ has a receive's completion for every poll.
type arrivingCQ struct{ verbs.CQ }

func (arrivingCQ) Poll([]verbs.Completion) (int, error) { return 1, nil }

// offers is an answerer that keeps what it is offered.
type offers []verbs.Completion

func (o *offers) answerEarly(wc *verbs.Completion) { *o = append(*o, *wc) }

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

func TestNoEarlyAnswerBesideAFailure(t *testing.T) {
	arrived, sent, failed := verbs.Completion{ID: 1}, verbs.Completion{ID: idSend}, verbs.Completion{ID: idSend, Status: verbs.RetryExceeded}
	for name, c := range map[string]struct {
		polled []verbs.Completion
		want   []verbs.Completion
	}{
		"none":   {[]verbs.Completion{sent, arrived, {ID: 2}}, []verbs.Completion{arrived}},
		"before": {[]verbs.Completion{failed, arrived}, nil},
		"after":  {[]verbs.Completion{arrived, failed}, nil},
	} {
		var link offers
		e := &Endpoint{nextTimer: time.Second, answerer: &link}
		if e.answerEarly(c.polled); !slices.Equal(link, c.want) {
			t.Errorf("%s: the link was offered %v, want %v", name, link, c.want)
		}
	}
}
