package host

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/keeper"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/ibv"
)

const (
	// pulseInterval is how often the process checks that it is being run.
	pulseInterval = 250 * time.Millisecond
	drainInterval = 2 * time.Millisecond
)

// process is the platform of a real agent.
type process struct {
	epoch        time.Time
	setups       []control.Setup // by rail
	ports        []verbs.Info    // likewise
	longestPause atomic.Int64
	undoer       keeper.Undoer
}

func (p *process) now() time.Duration { return time.Since(p.epoch) }

func (p *process) manager(named msgr.Manager) msgr.Manager { return named }

func (p *process) courier(kind msgr.Manager, desk *connect.Desk) (connect.Courier, error) {
	return connect.NewCourier(kind, desk)
}

func (p *process) open(setup control.Setup) (verbs.Device, error) {
	place := setup.Placement
	selector := ibv.Selector{Device: place.Device, Port: place.Port, Subnet: place.Subnet, GIDIndex: place.GIDIndex, PKey: place.PKey}
	allowed, err := ibv.Find(selector)
	if err != nil {
		return nil, err
	}
	port, err := choosePort(allowed, p.ports, &setup)
	if err != nil {
		return nil, err
	}
	selector.Device, selector.Port = port.Name, port.Port
	device, err := ibv.Open(selector)
	if err != nil {
		return nil, err
	}
	if err := claim.Take(device.Info().Name); err != nil {
		return nil, errors.Join(err, device.Close())
	}
	p.setups, p.ports = append(p.setups, setup), append(p.ports, port)
	return device, nil
}

func (p *process) keepDraining(drain func()) {
	go func() {
		for range time.Tick(drainInterval) {
			drain()
		}
	}()
}

// watchPauses notices when the whole process does not run: it was stopped or
// swapped out, or its virtual machine was.
func (p *process) watchPauses() {
	for {
		before := p.now()
		time.Sleep(pulseInterval)
		if late := int64(p.now() - before - pulseInterval); late > p.longestPause.Load() {
			p.longestPause.Store(late)
		}
	}
}

func (p *process) forgetPauses() { p.longestPause.Store(0) }

func (p *process) describe(s *control.Sample) {
	s.LongestPause = time.Duration(p.longestPause.Load())
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		s.Kernel = unix.ByteSliceToString(system.Release[:])
	}
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) == nil {
		cpu := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		s.CPU = &cpu
	}
}

func (p *process) StartCommand(f *fault.Fault) error {
	if len(f.Stop) > 0 {
		if err := p.undoer.Owe(f.Stop); err != nil {
			return err
		}
	}
	return fault.RunCommand(f.Start)
}

func (p *process) StopCommand(f *fault.Fault) error {
	defer p.undoer.Settle(f.Stop)
	return fault.RunCommand(f.Stop)
}

func (p *process) die() {
	_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	os.Exit(128 + int(syscall.SIGKILL)) // the first process of a container cannot signal itself
}
