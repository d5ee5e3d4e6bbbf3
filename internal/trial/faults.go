package trial

import (
	"context"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
)

// cueFaults sets going the clocks of the faults whose programs have become ready.
func (c *crew) cueFaults(ctx context.Context, s evidence.Samples) error {
	var due []layout.FaultRef
	for i, ref := range c.run.Faults {
		f, watched := &c.run.Case.Faults[i].Fault, &c.run.Watched[i]
		if len(f.After) > 0 && !watched.Cued && len(c.run.Awaited(f, s)) == 0 {
			watched.Cued, due = true, append(due, ref)
		}
	}
	if len(due) == 0 {
		return nil
	}
	return c.each(ctx, starting, func(ctx context.Context, host int) error {
		for _, ref := range due {
			if ref.Host != host {
				continue
			}
			if err := c.hosts[host].Cue(ctx, ref.Index); err != nil {
				return err
			}
		}
		return nil
	})
}
