package trial

import (
	"context"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
)

// relay carries the notes of ends that reconnect through the controller.
func (w *watcher) relay(ctx context.Context, s evidence.Samples) error {
	var byHost [][]control.Letter
	for host := range s {
		for _, l := range s[host].Letters {
			part := &w.run.Jobs[host].Traffic[l.Traffic]
			end := &part.Connections[l.End]
			connection := w.run.Connections[part.Index][end.ID]
			if !end.From {
				connection = connection.Reversed()
			}
			if byHost == nil {
				byHost = make([][]control.Letter, len(s))
			}
			to := connection.To
			l.Traffic, l.End = to.Part, to.Connection
			byHost[to.Host] = append(byHost[to.Host], l)
		}
	}
	if byHost == nil {
		w.relayed = max(0, w.relayed-1)
		return nil
	}
	w.relayed = eagerSamples
	return w.each(ctx, sampling, func(ctx context.Context, host int) error {
		if byHost[host] == nil {
			return nil
		}
		return w.hosts[host].Relay(ctx, byHost[host])
	})
}

// After a note, so many samples come early, to fetch the answer.
const (
	eagerSamples  = 6
	eagerInterval = time.Millisecond
)

// awaitAnswer shortens the time to the next sample after a note. The time doubles while none comes.
func (w *watcher) awaitAnswer(interval time.Duration) time.Duration {
	if w.relayed == 0 {
		return interval
	}
	return min(interval, eagerInterval<<(eagerSamples-w.relayed))
}

// reconnected reports whether a connection was being rebuilt at some time between two samples.
func reconnected(f layout.Flow, before, after evidence.Samples) bool {
	return slices.ContainsFunc([]layout.EndRef{f.From, f.To}, func(e layout.EndRef) bool {
		return after.End(e).Reconnecting || after.End(e).ReconnectTime != before.End(e).ReconnectTime
	})
}
