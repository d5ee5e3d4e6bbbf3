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
		if e.answerEarly(c.polled); !slices.Equal(link.offered, c.want) {
			t.Errorf("%s: the link was offered %v, want %v", name, link.offered, c.want)
		}
	}
}

// countedBursts counts the requests that it is asked to post.
type countedBursts struct {
	burster
	posted int
}

func (c *countedBursts) PostBursts(_ uint64, count int) error {
	c.posted += count
	return nil
}

func TestOnlyASendLikeItsAnswerIsEchoed(t *testing.T) {
	for name, c := range map[string]struct {
		arrived verbs.Completion
		echoes  int
	}{
		"like it":        {verbs.Completion{ID: 1, Length: 8}, 1},
		"shorter":        {verbs.Completion{ID: 1, Length: 7}, 0},
		"of the warm-up": {verbs.Completion{ID: 1, Length: 8, HasImm: true}, 0},
		"in no buffer":   {verbs.Completion{ID: 2, Length: 8}, 0},
	} {
		e, device := new(Endpoint), new(countedBursts)
		b := bareLink{sends: sendQueue{endpoint: e, depth: 1}, burster: device, hasBuilt: true, built: Verb{Op: verbs.OpSend, Local: verbs.SGE{Length: 8}}}
		b.pool = newRecvPool(e, nil, buffers{span: span{region: &verbs.Region{Bytes: make([]byte, 16)}}, size: 8}, 2)
		b.pool.posted = 2
		if b.answerEarly(&c.arrived); device.posted != c.echoes {
			t.Errorf("%s: %d echoes, want %d", name, device.posted, c.echoes)
		}
	}
}
