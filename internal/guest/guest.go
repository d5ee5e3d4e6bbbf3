// Package guest boots a throwaway QEMU guest that has Soft-RoCE devices, and runs processes in it.
//
// The guest's init is the running executable itself, so the host needs no userland image.
// Everything that QEMU is given is an open descriptor, so there is no temporary file to leave behind.
package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/rdmactl/rdmactl/internal/vmhost"
)

// MaxDevices is the most devices that one guest can have.
const MaxDevices = 64

// executablePath is where the guest's init publishes its own file.
const executablePath = "/run/rdmactl/rdmactl"

// Options describes a guest. The zero value is usable.
type Options struct {
	// Devices is the number of rxe devices. The default is 2.
	Devices int
	// Log receives a line for each slow or surprising step, such as fetching a kernel.
	Log io.Writer
}

func (o Options) resolve() (Options, error) {
	if o.Devices == 0 {
		o.Devices = 2
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	if o.Devices < 1 || o.Devices > MaxDevices {
		return o, fmt.Errorf("a guest has 1 to %d devices, not %d", MaxDevices, o.Devices)
	}
	return o, nil
}

// DeviceName is the name of a guest's rxe device, counted from 0.
func DeviceName(device int) string { return fmt.Sprintf("rxe%d", device) }

// BridgePort is the link that joins a device to the guest's bridge.
// A queueing discipline on it acts on the packets going to that device.
func BridgePort(device int) string { return fmt.Sprintf("p%d", device) }

// machine is what a guest runs on.
type machine interface {
	// stop ends the machine and waits until it has gone. It may be called more than once.
	stop() error
	// lastWords is what the machine printed that may explain a failure.
	lastWords() string
}

// Guest is a running guest. Its methods may be called concurrently.
type Guest struct {
	machine     machine
	session     *yamux.Session
	kernel      string
	accelerated bool

	opening sync.Mutex // keeps the streams of one process together

	closeOnce sync.Once
	closed    chan struct{}
}

// Boot starts a guest and returns once its devices can carry traffic.
// The context governs only the boot; after that the guest runs until Close or the end of this process.
func Boot(ctx context.Context, o Options) (*Guest, error) {
	o, err := o.resolve()
	if err != nil {
		return nil, err
	}
	if !vmhost.Able {
		return nil, errPlatform
	}
	return boot(ctx, o)
}

var errPlatform = errors.New("a Soft-RoCE guest needs a linux/amd64 host, and this is " + runtime.GOOS + "/" + runtime.GOARCH)

// connect takes over a machine whose init serves the other end of link.
func connect(m machine, link io.ReadWriteCloser) (*Guest, error) {
	session, err := yamux.Client(link, multiplexing())
	if err != nil {
		return nil, err
	}
	return &Guest{machine: m, session: session, closed: make(chan struct{})}, nil
}

// Kernel is the release of the guest's kernel, as uname -r prints it.
func (g *Guest) Kernel() string { return g.kernel }

// Accelerated reports whether the guest runs on KVM rather than under emulation.
func (g *Guest) Accelerated() bool { return g.accelerated }

// LastWords is what the guest printed that may explain a failure, as the end of a message.
func (g *Guest) LastWords() string { return g.machine.lastWords() }

// Executable is this program's path inside the guest.
func (g *Guest) Executable() string { return executablePath }

// Close ends the guest and every process in it. It may be called more than once.
// Writes to the shared directory are not cached in the guest, so none that has returned is lost.
func (g *Guest) Close() error {
	g.closeOnce.Do(func() { close(g.closed) })
	err := g.machine.stop()
	g.session.Close()
	return err
}

var errClosed = errors.New("the guest is closed")

// explain turns a failure of the link into what became of the guest.
func (g *Guest) explain(cause error) error {
	select {
	case <-g.closed:
		return errClosed
	default:
	}
	select {
	case <-g.session.CloseChan():
		return fmt.Errorf("the guest died%s", stopAndQuote(g.machine))
	case <-time.After(time.Second):
		return fmt.Errorf("the guest does not answer: %w%s", cause, g.machine.lastWords())
	}
}

// stopAndQuote stops the machine first, so that all it printed has been collected.
func stopAndQuote(m machine) string {
	if err := m.stop(); err != nil {
		return "; " + err.Error() + m.lastWords()
	}
	return m.lastWords()
}
