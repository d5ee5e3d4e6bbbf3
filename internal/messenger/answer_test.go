package messenger

import (
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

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

// eager answers every message, and notes the time that a policy would be told.
type eager struct {
	transport
	endpoint   *Endpoint
	postFails  bool
	answeredAt []time.Duration
	booked     int
}

func (a *eager) answerEarly(*verbs.Completion) {
	a.answeredAt = append(a.answeredAt, a.endpoint.now)
	a.endpoint.posted, a.endpoint.links[0].failed = true, a.postFails
}

func (a *eager) bookAnswer(*verbs.Completion) bool {
	a.booked++
	return true
}

func (a *eager) flush() time.Duration { return msgr.Never }

// failingCQ has a message for so many polls, and then a send that failed.
type failingCQ struct {
	verbs.CQ
	messages int
}

func (c *failingCQ) Poll(dst []verbs.Completion) (int, error) {
	if dst[0] = (verbs.Completion{}); c.messages == 0 {
		dst[0] = verbs.Completion{ID: idSend, Status: verbs.RetryExceeded}
	}
	c.messages--
	return 1, nil
}

func TestAStepGoesOnAnswering(t *testing.T) {
	const tick = longestStep / 10 // each reading of the clock takes that long
	for name, c := range map[string]struct {
		messages    int
		timer       time.Duration
		postFails   bool
		least, most int
		trouble     bool
	}{
		"for a while":                 {messages: 100, timer: msgr.Never, least: 5, most: 11},
		"unless a timer is near":      {messages: 100, timer: lingerMargin, least: 1, most: 1},
		"until a send fails":          {messages: 3, timer: msgr.Never, least: 3, most: 3, trouble: true},
		"until a post is turned down": {messages: 100, timer: msgr.Never, postFails: true, least: 1, most: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var now time.Duration
			clock := fastclock.New(func() time.Duration { now += tick; return now })
			e := &Endpoint{clock: &clock, nextTimer: c.timer, links: []*link{{wakeAt: c.timer}}}
			e.links[0].endpoint = e
			a := &eager{endpoint: e, postFails: c.postFails}
			e.answerer, e.links[0].transport = a, a
			q := queue{endpoint: e, cq: &failingCQ{messages: c.messages}, polled: make([]verbs.Completion, 1), spins: true}
			q.Poll(1)

			answers := len(a.answeredAt)
			if answers < c.least || answers > c.most || a.booked != answers || (e.Trouble() != nil) != c.trouble {
				t.Errorf("%d answers, %d of them booked, and the trouble %v", answers, a.booked, e.Trouble())
			}
			if len(slices.Compact(slices.Clone(a.answeredAt))) < answers {
				t.Errorf("a policy would see a round trip of no time: %v", a.answeredAt)
			}
		})
	}
}
