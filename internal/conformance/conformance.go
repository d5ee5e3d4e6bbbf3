// Package conformance has the experiments that show how a verbs device behaves. Each says what
// it saw, in a few words, and reads nothing that is particular to a driver. The tests hold the
// simulator and Soft-RoCE to known answers, and rdmactl selftest puts the same questions to a NIC.
package conformance

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

// Experiment is one question to a device.
type Experiment struct {
	Name    string
	observe func(*rig) string
}

// Experiments lists them all, the simplest first.
func Experiments() []Experiment {
	return slices.Concat(transfers, fetches, failures, queues, unreliable, latitude)
}

// Bench is two open devices that reach each other, or one device twice, and their clock.
type Bench struct {
	Devices [2]verbs.Device
	Now     func() time.Duration
	Sleep   func(time.Duration)
}

// Real is a bench on the wall clock.
func Real(a, b verbs.Device) Bench {
	start := time.Now()
	return Bench{Devices: [2]verbs.Device{a, b}, Now: func() time.Duration { return time.Since(start) }, Sleep: time.Sleep}
}

// Simulated is a bench of two new simulated devices.
func Simulated(jitter time.Duration) Bench {
	f := sim.New(sim.Config{Seed: 1, Latency: time.Microsecond, Jitter: jitter})
	return Bench{
		Devices: [2]verbs.Device{f.AddDevice(100e9), f.AddDevice(100e9)},
		Now:     f.Now,
		Sleep: func(d time.Duration) {
			for until := f.Now() + d; f.Step(until); {
				continue
			}
		},
	}
}

// Run says what the experiment saw. A call that the device refuses, or a wait that runs out, is
// what it saw. Everything that it made is closed again.
func (e Experiment) Run(b Bench) (seen string) {
	r := &rig{Bench: b}
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case stop:
			seen = "stopped: " + cause.Error()
		default:
			panic(cause)
		}
		var errs []error
		for _, closer := range slices.Backward(r.closers) {
			errs = append(errs, closer())
		}
		if err := errors.Join(errs...); err != nil {
			seen += fmt.Sprintf("; cleaning up failed: %v", err)
		}
	}()
	for _, d := range b.Devices {
		takeEvents(d) // they are an earlier experiment's
	}
	return e.observe(r)
}

// stop is the panic that ends an experiment early. It spares each step of each one a check.
type stop struct{ error }

func check(err error) {
	if err != nil {
		panic(stop{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
