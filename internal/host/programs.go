package host

import (
	"context"
	"errors"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/program"
)

// programs are those of the current case.
func (h *host) programs() (*program.Set, error) {
	r, err := h.current()
	if err != nil {
		return nil, err
	}
	if !h.isProcess() {
		return nil, errors.New("the simulator runs no programs")
	}
	return &r.programs, nil
}

func (h *host) Ship(_ context.Context, piece program.FilePiece) error {
	set, err := h.programs()
	if err != nil {
		return err
	}
	return set.Ship(piece)
}

func (h *host) Launch(_ context.Context, p program.Launch) error {
	set, err := h.programs()
	if err != nil {
		return err
	}
	return set.Launch(p, h.platform.now, h.run.faults)
}

func (h *host) Inspect(context.Context) (found control.Inspection, err error) {
	set, err := h.programs()
	if err != nil {
		return found, err
	}
	found.Ledgers = set.Ledgers()
	byRail, err := h.readCounters()
	found.Counters = counters.Total(byRail)
	return found, err
}

func (h *host) Collect(_ context.Context, name string) (program.Collected, error) {
	set, err := h.programs()
	if err != nil {
		return program.Collected{}, err
	}
	return set.Collect(name)
}

func (h *host) Cue(_ context.Context, fault int) error {
	r, err := h.current()
	if err == nil {
		r.faults.Cue(fault, h.platform.now())
	}
	return err
}

func (h *host) EndPrograms(_ context.Context, services bool) error {
	r, err := h.current()
	if err == nil {
		r.programs.End(services)
	}
	return err
}
