package host

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// platform is what differs between a real host and a simulated one.
type platform interface {
	fault.Machine
	open(control.Setup) (verbs.Device, error)
	// keepDraining has drain called often, for as long as the agent lives.
	keepDraining(drain func())
	now() time.Duration
	// manager is the connection manager that stands for the one a spec names.
	manager(msgr.Manager) msgr.Manager
	// courier carries the notes of a traffic that reconnects.
	courier(msgr.Manager, *connect.Desk) (connect.Courier, error)
	// drive steps a poller until it is stopped.
	drive(*poller) (driver, error)
	// describe fills in what a sample says about the process.
	describe(*control.Sample)
	// forgetPauses starts the watch for pauses of the process afresh.
	forgetPauses()
	// die ends the agent without a word. It returns only on the simulator.
	die()
}

const anyCPU = -1

// driver is a poller's thread, or what stands for it in virtual time.
type driver interface {
	// do runs f between two steps, and does not cause one.
	do(f func())
	// wake causes a step. Any goroutine may call it.
	wake()
	// stop returns after the last step. do still works afterwards.
	stop()
}
