package host

import (
	"context"
	"errors"

	"github.com/rdmactl/rdmactl/internal/fault"
)

func (h *host) Plant(_ context.Context, faults []fault.Fault) (err error) {
	board := fault.NewBoard(faults, len(h.rails), h.platform, func() {})
	board.Arm(0, h.platform.now())
	for _, record := range board.Account(h.platform.now()).Records {
		if record.Error != "" {
			err = errors.Join(err, errors.New(record.Error))
		}
	}
	return err
}
