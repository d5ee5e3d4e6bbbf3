package runner

import (
	"context"
	"io"

	"github.com/rdmactl/rdmactl/internal/lab"
)

// Destroy removes the processes, containers, Slurm jobs and Soft-RoCE devices that
// this user's crashed runs from this machine have left, and writes a line for each.
// It leaves alone a run that is still going, and whatever no run made.
// If labName is not empty, it takes only the runs on that lab.
func Destroy(ctx context.Context, labName string, out io.Writer) error {
	return lab.Destroy(ctx, labName, out)
}
