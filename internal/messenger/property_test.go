package messenger

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// The properties are seeded. -rapid.seed and -rapid.checks try others.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type combination struct {
	transfer msgr.Transfer
	mode     msgr.PollMode
	cq       msgr.CQLayout
	srq      bool
}

func everyCombination(t *testing.T, property func(*rapid.T, combination)) {
	for _, transfer := range []msgr.Transfer{msgr.TransferSend, msgr.TransferWriteImm} {
		for _, mode := range []msgr.PollMode{msgr.PollBusy, msgr.PollEvent, msgr.PollAdaptive} {
			for _, cq := range []msgr.CQLayout{msgr.CQShared, msgr.CQSplit} {
				for _, srq := range []bool{false, true} {
					t.Run(fmt.Sprintf("%s/%s/%s/srq=%t", transfer, mode, cq, srq), rapid.MakeCheck(func(t *rapid.T) {
						property(t, combination{transfer, mode, cq, srq})
					}))
				}
			}
		}
	}
}

func drawSettings(t *rapid.T, c combination, policy msgr.PolicyName, connections int) (settings [2]msgr.Settings) {
	for side := range settings {
		window := rapid.IntRange(1, 9).Draw(t, "window")
		s := creditSettings(rapid.IntRange(1, 9).Draw(t, "send_depth"), window, rapid.IntRange(1, window).Draw(t, "threshold"),
			rapid.SampledFrom([]int{64, 65, 100, 1024, 4096, 20000}).Draw(t, "segment"))
		s.FlowControl.Policy = policy
		s.QP.MaxSGE = rapid.IntRange(0, 5).Draw(t, "max_sge")
		s.QP.Inline = rapid.SampledFrom([]int{0, 64, 200}).Draw(t, "inline")
		s.QP.SignalEvery = rapid.IntRange(0, s.QP.SendDepth).Draw(t, "signal_every")
		s.Polling = msgr.Polling{Mode: c.mode, CQ: c.cq, Spin: 3 * time.Microsecond, Batch: rapid.IntRange(1, 8).Draw(t, "batch")}
		if s.Segmentation.Transfer = c.transfer; c.transfer == msgr.TransferWriteImm {
			segments := rapid.SampledFrom([]float64{0.5, 1, 2, 2.5, 4}).Draw(t, "ring segments")
			s.Segmentation.RingSize = max(2*rules.MinSegmentSize, int(segments*float64(s.Segmentation.Size))+rapid.SampledFrom([]int{0, 0, -1, 1, headerSize, headerSize + 1}).Draw(t, "ring slack"))
		}
		settings[side] = s
	}
	for side := range settings {
		qp := &settings[side].QP
		qp.RecvDepth = rules.ReceivesNeeded(settings[side].FlowControl, settings[1-side].FlowControl) // and not one more
		if c.srq {
			qp.SRQDepth = connections * qp.RecvDepth
		}
	}
	return settings
}

// drawSizes favours messages that end at, just before or just after the end of a
// segment or of the ring. Some come in runs of one size.
func drawSizes(t *rapid.T, sender, receiver *msgr.Settings) []int {
	segment, ring := min(sender.Segmentation.Size, receiver.Segmentation.Size), receiver.Segmentation.RingSize
	payload := segment - headerSize
	boundaries := []int{0, copyLimit, payload, payload - headerSize, segment, 2 * payload, 12 * payload, maxStageSize - headerSize}
	if ring > 0 {
		boundaries = append(boundaries, ring, ring/2-headerSize, ring-headerSize*((ring+segment-1)/segment), ring%segment-headerSize, 3*ring)
	}
	size := rapid.Custom(func(t *rapid.T) int {
		near := rapid.SampledFrom(boundaries).Draw(t, "boundary") + rapid.IntRange(-1, 1).Draw(t, "off by")
		return min(max(0, near), 40*payload)
	})
	var sizes []int
	for _, s := range rapid.SliceOfN(rapid.OneOf(size, size, rapid.IntRange(0, 2*segment)), 0, 24).Draw(t, "sizes") {
		sizes = append(sizes, slices.Repeat([]int{s}, rapid.SampledFrom([]int{1, 1, 2, 9}).Draw(t, "run"))...)
	}
	return sizes
}

// drawPair has random settings and traffic both ways, under a random schedule.
func drawPair(t *rapid.T, c combination, policy msgr.PolicyName) *pair {
	connections := rapid.IntRange(1, 3).Draw(t, "connections")
	config := pairConfig{
		settings: drawSettings(t, c, policy, connections), connections: connections, depth: rapid.IntRange(1, 12).Draw(t, "depth"),
		sim: sim.Config{
			Seed: rapid.Uint64().Draw(t, "seed"), Latency: time.Microsecond,
			Jitter: rapid.SampledFrom([]time.Duration{0, 300, 10 * time.Microsecond}).Draw(t, "jitter"),
		},
	}
	if policy != msgr.PolicyCredit {
		config.settings[0].QP.RNRRetry, config.settings[1].QP.RNRRetry = 7, 7
	}
	p := newPair(t, config)
	random := rand.New(rand.NewPCG(config.sim.Seed, 0))
	sometimes := func() time.Duration { return time.Duration(max(0, random.IntN(60_000)-40_000)) }
	for side, h := range p.hosts {
		if rapid.Bool().Draw(t, "host dawdles") {
			h.dawdle = sometimes
		}
		for _, app := range h.apps {
			app.sizes = drawSizes(t, &config.settings[side], &config.settings[1-side])
			if rapid.Bool().Draw(t, "consumer is slow") {
				app.think = sometimes
			}
		}
	}
	return p
}

const restEvents = 5_000_000

func TestCreditsLoseNothingAndFallSilent(t *testing.T) {
	everyCombination(t, func(t *rapid.T, c combination) {
		p := drawPair(t, c, msgr.PolicyCredit)
		p.afterStep = func() {
			for i := range p.hosts[0].apps {
				a, b := p.ledger(0, i), p.ledger(1, i)
				if there, back := MissingCredits(&a, &b), MissingCredits(&b, &a); there != 0 || back != 0 {
					t.Fatalf("link %d is missing %d credits one way and %d the other", i, there, back)
				}
			}
		}
		if !p.run(restEvents) {
			t.Fatalf("the connections never fell silent")
		}
		p.checkDelivered()
		if n := p.rnrEvents(); n > 0 {
			t.Fatalf("%d RNR events", n)
		}
		for side, h := range p.hosts {
			for i := range h.apps {
				l := p.ledger(side, i)
				if l.SendsInFlight > 0 || l.Credits.Owed >= l.Credits.Threshold || l.Totals.Updates > l.Totals.SegmentsFreed/int64(l.Credits.Threshold) {
					t.Fatalf("host %d, link %d came to rest with %+v", side, i, l)
				}
			}
		}
	})
}

func TestNoPolicyLosesNothingEither(t *testing.T) {
	everyCombination(t, func(t *rapid.T, c combination) {
		c.srq = false // with no credits, one slow consumer may hold every shared buffer
		p := drawPair(t, c, msgr.PolicyNone)
		if !p.run(restEvents) {
			t.Fatalf("the connections never fell silent")
		}
		p.checkDelivered()
	})
}

// The property above would be empty if one receive fewer did as well.
func TestOneReceiveFewerMeetsRNR(t *testing.T) {
	s := creditSettings(8, 4, 1, 64)
	s.QP.RecvDepth--
	s.QP.RNRRetry = 7
	found := false
	for seed := range uint64(20) {
		p := newPair(t, pairConfig{settings: [2]msgr.Settings{s, s}, connections: 1, depth: 8, sim: sim.Config{Seed: seed, Latency: time.Microsecond}})
		random := rand.New(rand.NewPCG(seed, 0))
		for _, h := range p.hosts {
			h.apps[0].sizes = slices.Repeat([]int{48}, 200)
			h.apps[0].think = func() time.Duration { return time.Duration(random.IntN(3000)) }
			h.dawdle = func() time.Duration { return time.Duration(max(0, random.IntN(100_000)-80_000)) }
		}
		p.run(restEvents)
		found = found || p.rnrEvents() > 0
	}
	if !found {
		t.Error("no schedule met an empty receive queue")
	}
}
