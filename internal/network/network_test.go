package network

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// stream is a source of equal packets, and the cargo of each.
type stream struct {
	net                       *Network
	key                       Key
	size, left, arrived, lost int
	last                      time.Duration
}

func (s *stream) Pull() (int, Cargo) {
	if s.left == 0 {
		return 0, nil
	}
	s.left--
	return s.size, s
}

func (s *stream) Arrived() { s.arrived, s.last = s.arrived+1, s.net.now() }
func (s *stream) Lost()    { s.lost++ }

// start returns nil if there is no path.
func start(n *Network, key Key, size, packets int) *stream {
	s := &stream{net: n, key: key, size: size, left: packets}
	f := n.Open(key, s)
	if f == nil {
		return nil
	}
	f.Wake()
	return s
}

func run(n *Network, until time.Duration) {
	for clock := new(time.Duration); n.Step(until, clock); {
		continue
	}
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// randomGraph is a tree of switches with more cables across it, and hosts with one cable or two.
func randomGraph(r *rand.Rand) *topology.Graph {
	switches := 1 + r.IntN(10)
	g := &topology.Graph{Hosts: 2 + r.IntN(12)}
	for i := range g.Hosts + switches {
		g.Nodes = append(g.Nodes, fmt.Sprint("n", i))
	}
	join := func(from, to int) {
		if from != to {
			g.Cables = append(g.Cables, topology.Cable{
				Name: fmt.Sprint("c", len(g.Cables)), From: from, To: to,
				Bandwidth: pick(r, 1e9, 25e9, 40e9, 400e9), Latency: pick(r, 0, 300*time.Nanosecond, time.Microsecond, 20*time.Microsecond),
			})
		}
	}
	for i := 1; i < switches; i++ {
		join(g.Hosts+i, g.Hosts+r.IntN(i))
	}
	for range r.IntN(switches + 1) {
		join(g.Hosts+r.IntN(switches), g.Hosts+r.IntN(switches))
	}
	for host := range g.Hosts {
		for range pick(r, 1, 1, 1, 2) {
			join(host, g.Hosts+r.IntN(switches))
		}
	}
	return g
}

func randomConfig(r *rand.Rand) Config {
	return Config{
		PFC: r.IntN(4) > 0, BufferSize: pick(r, MaxPacket, 50_000, 400_000), PauseThreshold: pick(r, 0, 0, MaxPacket, 30_000), Routing: topology.UpDown,
		Control: pick(r, NoControl, DCQCN), ECNProbability: 0.2, Gain: 1.0 / 256,
		CNPInterval: 50 * time.Microsecond, AlphaTimer: 55 * time.Microsecond, IncreaseTimer: 55 * time.Microsecond,
	}
}

const packetsEach = 100

func randomLoad(r *rand.Rand, n *Network) (streams []*stream) {
	for i := range 30 {
		key := Key{From: r.IntN(n.graph.Hosts), To: r.IntN(n.graph.Hosts), TrafficClass: pick[uint8](r, 0, 0, 96), FromQueue: uint32(i)}
		if key.From == key.To {
			continue
		}
		if s := start(n, key, pick(r, 86, 1106, MaxPacket, MaxPacket), packetsEach); s != nil {
			streams = append(streams, s)
		}
	}
	return streams
}

func TestPropertiesOfRandomGraphs(t *testing.T) {
	var pauses, drops, marks int64
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		g, config := randomGraph(r), randomConfig(r)
		n := New(g, config, seed)
		streams := randomLoad(r, n)
		for _, until := range []time.Duration{3 * time.Microsecond, 100 * time.Microsecond, time.Millisecond, time.Minute} {
			run(n, until)
			checkRates(t, seed, n)
		}
		lost := checkConservation(t, seed, n, streams)
		for _, p := range n.Report().Ports {
			pauses, drops, marks, lost = pauses+p.PauseFrames, drops+p.Drops, marks+p.Marks, lost-p.Drops
			if config.PFC && p.Drops > 0 {
				t.Fatalf("seed %d: %d packets were dropped under PFC", seed, p.Drops)
			}
		}
		if lost != 0 {
			t.Fatalf("seed %d: the ports' drops are %d off the packets that were lost", seed, lost)
		}
	}
	if pauses == 0 || drops == 0 || marks == 0 {
		t.Errorf("the load is too light to prove much: %d pauses, %d drops, %d marks", pauses, drops, marks)
	}
}

// checkRates allows for the packet that a port has begun to send.
func checkRates(t *testing.T, seed uint64, n *Network) {
	t.Helper()
	for i := range n.ports {
		if p := &n.ports[i]; float64(p.count.Bytes-MaxPacket) > p.cable.Bandwidth/8*n.now().Seconds() {
			t.Fatalf("seed %d: %s sent %d bytes in %v", seed, n.graph.PortName(p.id), p.count.Bytes, n.now())
		}
	}
}

// checkConservation also finds a deadlock, which leaves packets that neither arrived nor were lost.
func checkConservation(t *testing.T, seed uint64, n *Network, streams []*stream) (lost int64) {
	t.Helper()
	want := make([]int64, len(n.ports))
	for _, s := range streams {
		if s.arrived+s.lost != packetsEach {
			t.Fatalf("seed %d: of %d packets, %d arrived and %d were lost", seed, packetsEach, s.arrived, s.lost)
		}
		for _, p := range n.Path(s.key) {
			want[p] += int64(s.size * packetsEach)
		}
		lost += int64(s.lost)
	}
	idle := New(n.graph, n.config, seed)
	for i := range n.ports {
		p := &n.ports[i]
		if p.queued != 0 || p.paused != 0 || p.own != nil && *p.own != *idle.ports[i].own {
			t.Fatalf("seed %d: %s is not as it began", seed, n.graph.PortName(p.id))
		}
		if lost == 0 && n.config.Control == NoControl && p.count.Bytes != want[i] {
			t.Fatalf("seed %d: %s sent %d bytes of its flows' %d", seed, n.graph.PortName(p.id), p.count.Bytes, want[i])
		}
	}
	return lost
}

// The first packet is stored and forwarded at each hop, and the rest follow at the slowest link's rate.
func TestAnIdlePathTakesWhatArithmeticSays(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		g := randomGraph(r)
		n := New(g, Config{PFC: true}, seed)
		s := start(n, Key{From: 0, To: 1}, pick(r, 86, 1106, MaxPacket), pick(r, 1, 2, 20))
		run(n, time.Second)
		var want, slowest float64
		path := n.Path(s.key)
		for _, p := range path {
			cable := g.Cables[p.Cable()]
			each := float64(s.size) * 8e9 / cable.Bandwidth
			want, slowest = want+each+float64(cable.Latency), max(slowest, each)
		}
		if want += float64(s.arrived-1) * slowest; math.Abs(float64(s.last)-want) > float64(len(path)) {
			t.Fatalf("seed %d: %d packets took %v over %d cables, want %.0fns", seed, s.arrived, s.last, len(path), want)
		}
	}
}

func TestASeedReplays(t *testing.T) {
	for seed := range uint64(10) {
		var ends [2][]time.Duration
		for i := range ends {
			r := rand.New(rand.NewPCG(seed, 2))
			n := New(randomGraph(r), randomConfig(r), seed)
			streams := randomLoad(r, n)
			run(n, time.Minute)
			for _, s := range streams {
				ends[i] = append(ends[i], s.last)
			}
		}
		if !slices.Equal(ends[0], ends[1]) {
			t.Errorf("seed %d gave %v, and then %v", seed, ends[0], ends[1])
		}
	}
}

// Each switch of a ring has a host, which sends to the host two switches on.
func TestARingDeadlocksUnlessRoutedUpAndDown(t *testing.T) {
	const size, packets = 5, 2000
	g := &topology.Graph{Hosts: size, Nodes: make([]string, 2*size)}
	for i := range size {
		g.Cables = append(g.Cables,
			topology.Cable{From: i, To: size + i, Bandwidth: 40e9, Latency: time.Microsecond},
			topology.Cable{From: size + i, To: size + (i+1)%size, Bandwidth: 40e9, Latency: time.Microsecond})
	}
	for routing, deadlocks := range map[topology.Routing]bool{topology.Shortest: true, topology.UpDown: false} {
		n := New(g, Config{PFC: true, BufferSize: 400_000, Routing: routing}, 1)
		for i := range size {
			start(n, Key{From: i, To: (i + 2) % size}, MaxPacket, packets)
		}
		if run(n, time.Second); n.inFlight > 0 != deadlocks {
			t.Errorf("routed by %s, %d packets never arrive", routing, n.inFlight)
		}
	}
}

func TestSteadyTrafficAllocatesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	config := randomConfig(r)
	config.PFC, config.Control = true, DCQCN
	n := New(randomGraph(r), config, 1)
	for _, s := range randomLoad(r, n) {
		s.left = math.MaxInt
	}
	run(n, 10*time.Millisecond)
	clock := new(time.Duration)
	if each := testing.AllocsPerRun(100, func() {
		for range 1000 {
			n.Step(time.Hour, clock)
		}
	}); each > 0 {
		t.Errorf("a thousand events allocate %v times", each)
	}
}

func TestDepthsKeepTheDeepestOfEachInterval(t *testing.T) {
	var d depths
	d.note(5, 0, 700)
	d.note(6, 700, 100)
	d.note(8*mostDepths-1, 100, 0)
	all := append(slices.Clone(d.earlier), int64(d.latest))
	if len(all) != mostDepths || d.shift != 3 || all[0] != 700 || slices.Max(all[1:]) != 100 || slices.Min(all) != 100 {
		t.Errorf("got %+v", d)
	}
}
