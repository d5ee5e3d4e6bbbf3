package trial

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/figures"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/verdict"
	"github.com/rdmactl/rdmactl/runner/result"
)

// sleep waits on the lab's clock, and takes the snapshots that fall due by the wall
// clock. The simulator can need minutes for the time between two samples.
func (w *watcher) sleep(ctx context.Context, d time.Duration) error {
	if w.hooks.Snapshot == nil {
		return w.lab.Sleep(ctx, d)
	}
	if w.snapshotDue.IsZero() {
		w.snapshotDue = time.Now().Add(w.hooks.SnapshotEvery)
	}
	for until := w.lab.Now() + d; ; {
		untilDue, cancel := context.WithDeadline(ctx, w.snapshotDue)
		err := w.lab.Sleep(untilDue, max(0, until-w.lab.Now()))
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) || ctx.Err() != nil {
			return err
		}
		if run, ok := w.snapshot(ctx); ok {
			w.hooks.Snapshot(run)
		}
		w.snapshotDue = time.Now().Add(w.hooks.SnapshotEvery)
	}
}

// snapshot gives the figures so far, and leaves the evidence as it is. If a host does not
// answer, the next sample finds out why.
func (w *watcher) snapshot(ctx context.Context) (result.Run, bool) {
	ctx, cancel := context.WithTimeout(ctx, sampling.timeout)
	defer cancel()
	soFar := *w.run
	soFar.Reports, soFar.AtEnd = make([]*control.Report, len(w.hosts)), make(evidence.Samples, len(w.hosts))
	soFar.Ended = max(0, w.lab.Now()-w.start)
	err := errors.Join(w.lab.Each(func(i int) error {
		report, err := w.hosts[i].Peek(ctx)
		soFar.Reports[i], soFar.AtEnd[i] = &report, report.Sample
		return err
	})...)
	run := draft.Run(w.seed, result.Interrupted)
	run.Warnings = []string{fmt.Sprintf("It had not ended. These are the figures of its first %s.", quantity.FormatDuration(soFar.Ended))}
	if err == nil {
		verdict.ListCasualties(&soFar, &run)
	}
	return run, err == nil && figures.Fill(&run.Figures, &soFar, w.lab.ModelledSetup) == nil
}
