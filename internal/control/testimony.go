package control

import (
	"context"

	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// End finds one end of a connection in a job.
type End struct{ Part, Connection int }

// Testimony is what a diagnosis needs of some ends, while the traffic goes on.
type Testimony struct {
	Ends     []traffic.EndReport // in the order of the question, and without figures
	Counters []verbs.Counters    // by rail: changes since Arm
}

// Testify implements Agent.
func (c *Client) Testify(ctx context.Context, ends []End) (Testimony, error) {
	return call[Testimony](ctx, c, "Testify", ends)
}
