package messenger

import (
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

var sideNames = [2]string{"a", "b"}

// stageRNRDelay is also how long a delivery lasts: far longer than anything
// takes to arrive, and just long enough for one retry of a refused send.
const stageRNRDelay verbs.RNRDelay = 20

// stage is a pair in which nothing moves until a transcript says so.
type stage struct {
	pair      *pair
	apps      [2]*scriptedApp
	story     story
	imbalance error // the first time that credits did not add up
}

func newStage(t tester, settings msgr.Settings) *stage {
	s := &stage{}
	unnamed := sideNames[:]
	s.pair = newPair(t, pairConfig{
		settings: [2]msgr.Settings{settings, settings}, connections: 1, sim: sim.Config{Latency: time.Microsecond},
		depth: 1024, // so deep that it never prompts a signal
		wrap: func(device verbs.Device) verbs.Device {
			narrated := &narratedDevice{Device: device, narrator: narrator{&s.story, unnamed[0]}}
			unnamed = unnamed[1:]
			return narrated
		},
	})
	for side, h := range s.pair.hosts {
		h.timer.Stop()
		h.device.Watch(func() {}, func() {})
		s.apps[side] = &scriptedApp{testApp: h.apps[0], narrator: narrator{&s.story, sideNames[side]}}
		h.endpoint.Attach(0, s.apps[side], s.apps[side])
	}
	s.checkCredits()
	return s
}

func (s *stage) send(side, count, size int) {
	app := s.apps[side]
	app.sizes = append(app.sizes, slices.Repeat([]int{size}, count)...)
	s.prompt(side)
}

func (s *stage) consume(side, count int) {
	s.apps[side].mayConsume = count
	s.prompt(side)
	s.apps[side].mayConsume = 0
}

func (s *stage) drain(side int) {
	s.apps[side].draining = true
	s.prompt(side)
}

// prompt steps an end whose application has something new to do. Other steps
// wake nothing, so that a transcript shows a wake-up that the endpoint misses.
func (s *stage) prompt(side int) {
	s.pair.hosts[side].endpoint.Wake()
	s.step(side)
}

func (s *stage) step(side int) {
	endpoint := s.pair.hosts[side].endpoint
	before := endpoint.Trouble()
	endpoint.Step(s.pair.fabric.Now())
	if trouble := endpoint.Trouble(); trouble != before {
		s.apps[side].tell(fmt.Sprintf("fails as %s: %s", trouble.Cause, trouble.Message))
	}
	s.checkCredits()
}

// deliver runs the devices and the wire, and neither endpoint.
func (s *stage) deliver() {
	before := [2]wireCounts{s.wireCounts(0), s.wireCounts(1)}
	until := s.pair.fabric.Now() + stageRNRDelay.Duration()
	for moving := true; moving; {
		moving = s.pair.fabric.Step(until)
	}
	for side, name := range sideNames {
		after := s.wireCounts(side)
		if arrived := after.arrived - before[side].arrived; arrived > 0 {
			s.story.add(fmt.Sprintf("wire delivers %d to %s", arrived, name))
		}
		for range after.refused - before[side].refused {
			s.story.add(fmt.Sprintf("wire finds no receive at %s: RNR", name))
		}
	}
}

type wireCounts struct{ arrived, refused uint64 }

func (s *stage) wireCounts(side int) wireCounts {
	c := must(s.pair.hosts[side].device.Counters())(s.pair.t)
	return wireCounts{arrived: c["rdma_recvs"], refused: c["send_rnr_err"]}
}

// settle delivers and steps both ends until a round passes with nothing to tell.
func (s *stage) settle(rounds int) {
	for range rounds {
		told := len(s.story.events)
		s.deliver()
		s.step(0)
		s.step(1)
		if len(s.story.events) == told {
			s.story.add("quiet")
			return
		}
	}
	s.story.add(fmt.Sprintf("not quiet after %d rounds", rounds))
}

// checkCredits is apart from the expected output, so that -rewrite cannot accept a leak.
func (s *stage) checkCredits() {
	for side, name := range sideNames {
		sender, receiver := s.pair.ledger(side, 0), s.pair.ledger(1-side, 0)
		if missing := MissingCredits(&sender, &receiver); missing != 0 && s.imbalance == nil {
			s.imbalance = fmt.Errorf("credits for the data that %s sends do not add up: %d missing", name, missing)
		}
	}
}

// report is what happened since the last report, and then both ledgers.
func (s *stage) report() string {
	text := s.story.take()
	for side, name := range sideNames {
		text += ledgerLine(name, s.pair.ledger(side, 0))
	}
	return text
}

// scriptedApp is a testApp that consumes only when it is told to.
type scriptedApp struct {
	*testApp
	narrator
	mayConsume int // fragments, in this step
	draining   bool
}

func (a *scriptedApp) Advance(time.Duration) time.Duration {
	if count := len(a.sizes) - a.submitted; count > 0 {
		a.link.(Sender).Send(Message{Kind: Request, Seq: uint64(a.submitted), Length: a.sizes[a.submitted]}, count)
		a.submitted += count
	}
	for ; a.draining || a.mayConsume > 0; a.mayConsume-- {
		f := a.link.Peek()
		if f == nil {
			break
		}
		a.check(f)
		a.tell("consumes " + describeFragment(f))
		a.link.Consume()
	}
	return msgr.Never
}
