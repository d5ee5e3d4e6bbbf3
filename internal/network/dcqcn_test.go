package network

import (
	"math"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// fluidPacket is a packet of 1,024 bytes on the wire.
const fluidPacket = 1106

var paperConfig = Config{
	PFC: true, Control: DCQCN, ECNProbability: 0.01, Gain: 1.0 / 256,
	CNPInterval: 50 * time.Microsecond, AlphaTimer: 55 * time.Microsecond, IncreaseTimer: 55 * time.Microsecond,
}

// fluidMarking is the chance of a mark at which an incast stands still in the
// paper's fluid model: its equations 7 to 9, with each left side zero. Rates are in packets a second.
func fluidMarking(senders int) float64 {
	const packetBits = 8 * fluidPacket
	rate, tau := referenceRate/packetBits/float64(senders), paperConfig.CNPInterval.Seconds()
	drift := func(p float64) float64 {
		unmarked := func(packets float64) float64 { return math.Pow(1-p, packets) }
		alpha, cuts := 1-unmarked(paperConfig.AlphaTimer.Seconds()*rate), (1-unmarked(tau*rate))/tau
		var increases, additive float64
		for _, period := range []float64{referenceCounter / fluidPacket, paperConfig.IncreaseTimer.Seconds() * rate} {
			each := rate * p / (unmarked(-period) - 1)
			increases, additive = increases+each, additive+each*unmarked(recoverySteps*period)
		}
		belowTarget := rate * alpha * cuts / increases
		return referenceStep/packetBits*additive - belowTarget*cuts
	}
	p := 1e-5
	for drift(p) > 0 {
		p *= 1.001
	}
	return p
}

// incastQueue is the mean and the deepest queue of the port to the receiver, once the senders have settled.
func incastQueue(senders int) (mean float64, deepest int64) {
	const settled, end, every = 100 * time.Millisecond, 150 * time.Millisecond, 5 * time.Microsecond
	g := &topology.Graph{Hosts: senders + 1, Nodes: make([]string, senders+2)}
	for host := range g.Hosts {
		g.Cables = append(g.Cables, topology.Cable{From: g.Hosts, To: host, Bandwidth: referenceRate, Latency: time.Microsecond})
	}
	n := New(g, paperConfig, 1)
	n.MeasureFrom(settled)
	for sender := range senders {
		start(n, Key{From: 1 + sender}, fluidPacket, math.MaxInt)
	}
	for at := settled; at < end; at += every {
		run(n, at)
		mean += float64(n.ports[0].queued) / float64((end-settled)/every)
	}
	return mean, n.Report().Ports[0].DeepestQueue
}

// With -v, this prints the table in docs/fabric.md.
func TestAnIncastSettlesWhereThePapersFluidModelDoes(t *testing.T) {
	for _, senders := range []int{2, 4, 8, 19} {
		p := fluidMarking(senders)
		want := referenceECNMin + p/paperConfig.ECNProbability*(referenceECNMax-referenceECNMin)
		mean, deepest := incastQueue(senders)
		t.Logf("%d senders need %.2f%% marked, at %.0f kB. The mean is %.0f kB, and the deepest %d kB", senders, 100*p, want/1e3, mean/1e3, deepest/1e3)
		// A queue that reaches Kmax has every packet marked, and swings.
		if swings := deepest >= referenceECNMax; swings && want < referenceECNMax/2 || !swings && math.Abs(mean/want-1) > 0.2 {
			t.Errorf("the queue of %d senders is not the fluid model's", senders)
		}
	}
}
