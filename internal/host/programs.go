package host

import (
	"context"
	"errors"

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

func (h *host) Launch(_ context.Context, p program.Program) error {
	set, err := h.programs()
	if err != nil {
		return err
	}
	return set.Launch(p, h.platform.now, h.run.faults.Delivered)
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
