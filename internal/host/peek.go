package host

import (
	"context"
	"errors"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/traffic"
)

func (h *host) Peek(context.Context) (report control.Report, err error) {
	// Peeks come by the wall clock, so they must not decide when a doomed agent dies.
	r := h.run
	if r == nil || h.doomed {
		return report, errors.New("no case is running")
	}
	parts := make([]func() (traffic.Report, error), len(r.traffic))
	for p, d := range r.running() {
		d.do(func() {
			for _, i := range r.pollers[p].parts {
				parts[i] = r.traffic[i].Peek(h.platform.now())
			}
		})
	}
	report.Sample, _ = h.sample(r)
	for _, finish := range parts {
		part, err := finish()
		if err != nil {
			return report, err
		}
		report.Traffic = append(report.Traffic, part)
	}
	report.Outputs, report.Ledgers = r.programs.Outputs(), r.programs.Ledgers()
	report.Counters, err = h.counterChanges(r)
	return report, err
}
