package figures

import (
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/runner/result"
)

// reconnectionsOf counts a connection's once, though both its ends go through each.
func reconnectionsOf(r *evidence.Run, f layout.Flow) messenger.Reconnections {
	from, to := &r.EndReport(f.From).Condition.Reconnections, &r.EndReport(f.To).Condition.Reconnections
	return messenger.Reconnections{
		Count: max(from.Count, to.Count), Resent: from.Resent + to.Resent,
		Total: max(from.Total, to.Total), Longest: max(from.Longest, to.Longest),
	}
}

func addReconnections(figures *result.Traffic, r *evidence.Run, index int) {
	for _, f := range r.Connections[index] {
		of := reconnectionsOf(r, f)
		figures.Reconnections += of.Count
		figures.Resent += of.Resent
		figures.ReconnectNS.Total += int64(of.Total)
		figures.ReconnectNS.Max = max(figures.ReconnectNS.Max, int64(of.Longest))
	}
}
