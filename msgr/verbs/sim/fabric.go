// Package sim is a model of RDMA devices and the links between them. It moves
// real bytes in virtual time, and the same seed and calls replay the same run.
// Where Soft-RoCE is more lenient than the verbs contract, it keeps to the
// contract. docs/simulator.md says what is modelled and what is not.
//
// A fabric and everything made from it belong to one goroutine. Nothing moves
// until that goroutine calls [Fabric.Step].
package sim

import (
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/ondemand"
)

// Config describes a fabric.
type Config struct {
	Seed uint64
	// Latency is the one-way delay between any two devices.
	Latency time.Duration
	// Jitter bounds a random extra delay on each delivery, and on each
	// completion becoming visible. It never reorders a queue. Zero is exact.
	Jitter time.Duration
}

// Fabric is a switch, the devices attached to it, and their clock.
type Fabric struct {
	config  Config
	random  *rand.Rand
	now     time.Duration
	agenda  agenda
	devices map[netip.Addr]*Device // by GID
	added   int                    // devices, each of which may have two addresses
	spare   *frame
	network *network.Network // nil unless it is wired
	socket

	deregistered uint32 // regions so far
	blocks       ondemand.Pool
	constants    map[constant][]byte
}

// New returns a fabric with no devices, at time zero. It panics if a duration
// is negative.
func New(config Config) *Fabric {
	if config.Latency < 0 || config.Jitter < 0 {
		panic("sim: latency and jitter must not be negative")
	}
	f := &Fabric{
		config:    config,
		random:    rand.New(rand.NewPCG(config.Seed, 0)),
		devices:   map[netip.Addr]*Device{},
		constants: map[constant][]byte{},
	}
	f.socket = network.NewSocket(&f.network)
	return f
}

// Now is the virtual time since the fabric was made.
func (f *Fabric) Now() time.Duration { return f.now }

// Step runs the next event that is due at or before until. If there is none it
// moves the clock forward to until and returns false.
func (f *Fabric) Step(until time.Duration) bool {
	if f.network != nil && f.stepNetwork(until) {
		return true
	}
	if len(f.agenda.heap) == 0 || f.agenda.heap[0].at > until {
		f.now = max(f.now, until)
		return false
	}
	next := f.agenda.heap[0]
	f.now = next.at
	f.agenda.remove(next.timer)
	next.timer.fire()
	return true
}

// stepNetwork runs the network's next event, unless a timer is due before it.
func (f *Fabric) stepNetwork(until time.Duration) (ran bool) {
	if len(f.agenda.heap) > 0 {
		until = min(until, f.agenda.heap[0].at)
	}
	return f.network.Step(until, &f.now)
}

func (f *Fabric) jitter() time.Duration {
	if f.config.Jitter == 0 {
		return 0
	}
	return time.Duration(f.random.Uint64N(uint64(f.config.Jitter) + 1))
}
