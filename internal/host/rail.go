package host

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/trace"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// maxEvents bounds the asynchronous events that a case keeps.
const maxEvents = 64

// rail is one of the host's NICs, open.
type rail struct {
	setup  control.Setup
	device verbs.Device
	trace  *traceBuffer // nil unless the device is traced
	near   []int        // the CPUs on its NUMA node, if the host has several rails
}

func (h *host) Open(_ context.Context, setup control.Setup) (info verbs.Info, err error) {
	if setup.Rail < len(h.rails) {
		return info, errors.New("the device is already open")
	} else if setup.Rail > len(h.rails) {
		return info, fmt.Errorf("rail %d must be opened before rail %d", len(h.rails), setup.Rail)
	}
	wrap, err := lookupWrapper(setup.Wrapper)
	if err != nil {
		return info, err
	}
	device, err := h.platform.open(setup)
	if err != nil {
		return info, err
	}
	r := rail{setup: setup, device: wrap(setup.Host, device)}
	if setup.Rails > 1 && h.isProcess() {
		r.near = cpusNear(os.DirFS("/sys"), device.Info().Name)
	}
	if setup.Trace {
		r.trace = &traceBuffer{host: setup.NIC}
		r.device, r.trace.log = trace.Wrap(r.device, h.platform.now)
		h.platform.keepDraining(r.trace.drain)
	}
	h.rails = append(h.rails, r)
	return r.device.Info(), nil
}

// deviceOf is that of a rail which a call names.
func (h *host) deviceOf(rail int) (verbs.Device, error) {
	if rail < 0 || rail >= len(h.rails) {
		return nil, fmt.Errorf("the device of rail %d is not open", rail)
	}
	return h.rails[rail].device, nil
}

// readCounters gives each rail's totals.
func (h *host) readCounters() (all []verbs.Counters, err error) {
	all = make([]verbs.Counters, len(h.rails))
	for i := range h.rails {
		if all[i], err = h.rails[i].device.Counters(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (h *host) takeEvents(r *caseRun) {
	for i := range h.rails {
		device := h.rails[i].device
		for raised, ok := device.NextEvent(); ok; raised, ok = device.NextEvent() {
			event := control.Event{Event: raised, Rail: i}
			if len(r.events) < maxEvents || event.Kind == verbs.EventCQError && !slices.Contains(r.events, event) {
				r.events = append(r.events, event)
			}
		}
	}
}

func (h *host) Trace(context.Context) (lines []byte, err error) {
	for i := range h.rails {
		if buffer := h.rails[i].trace; buffer != nil {
			lines = append(lines, buffer.take()...)
		}
	}
	return lines, nil
}

// dealPollers gives each rail pollers of its own, and deals its traffic among them.
func (h *host) dealPollers(r *caseRun) (pollers []*poller) {
	for rail, cpus := range pollerCPUs(h.rails) {
		var parts []int
		for i, t := range r.traffic {
			if t.Rail == rail {
				parts = append(parts, i)
			}
		}
		if len(cpus) == 0 {
			cpus = []int{anyCPU}
		}
		wanted := len(parts)
		if len(r.traffic) == 0 && rail == 0 {
			wanted = 1 // a host with no traffic still needs a poller, for its faults
		}
		first := len(pollers)
		for _, cpu := range cpus[:min(len(cpus), wanted)] {
			pollers = append(pollers, &poller{faults: r.faults, rail: rail, cpu: cpu, near: h.rails[rail].near})
		}
		for turn, part := range parts {
			p := pollers[first+turn%len(cpus)]
			p.traffic, p.parts = append(p.traffic, r.traffic[part]), append(p.parts, part)
		}
	}
	return pollers
}
