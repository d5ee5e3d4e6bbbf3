package control

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// Simulation says how to run an agent in virtual time.
type Simulation struct {
	Fabric *sim.Fabric
	Device *sim.Device
	// MaxPause, if above 0, has the host now and then lose its processor for up
	// to that long, as Seed decides.
	MaxPause time.Duration
	Seed     uint64
	// AfterStep, if set, is called after each of the host's steps.
	AfterStep func()
}

// Simulated is a Host in virtual time.
type Simulated interface {
	Host
	// Ledger is that of a connection of the current job, between two steps.
	Ledger(traffic, connection int) msgr.Ledger
}

// Simulate makes a simulated agent, which belongs to the fabric's goroutine. Package
// agent sets it, and so does not have to export it.
var Simulate func(Simulation) Simulated
