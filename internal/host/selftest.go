package host

import (
	"context"
	"errors"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/conformance"
	"github.com/rdmactl/rdmactl/internal/control"
)

// Experiment puts both ends on the one device, so it needs no peer and sends nothing to one.
func (h *host) Experiment(_ context.Context, wanted control.Experiment) (string, error) {
	device, err := h.deviceOf(wanted.Rail)
	if err != nil {
		return "", err
	}
	if !h.isProcess() || h.run != nil {
		return "", errors.New("an experiment needs a real device with no case on it")
	}
	for _, e := range conformance.Experiments() {
		if e.Name == wanted.Name {
			return e.Run(conformance.Real(device, device)), nil
		}
	}
	return "", fmt.Errorf("there is no experiment %q", wanted.Name)
}
