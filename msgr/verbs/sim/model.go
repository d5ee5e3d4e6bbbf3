package sim

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func (d *Device) inlineLimit() int {
	if d.nic == nil {
		return maxInline
	}
	return d.nic.Model.Inline
}

func (d *Device) admitToModel(config *verbs.QPConfig) error {
	if d.nic == nil {
		return nil
	}
	if config.Transport == verbs.UC && d.nic.Model.NoUC {
		return fmt.Errorf("create QP on %s: %s has no UC", d.name, d.nic.Model.Name)
	}
	info := d.limits()
	return d.admit("create QP",
		limit{"the send depth", config.SendDepth, 0, nic.SendDepth(&info, config)},
		limit{"the receive depth", config.RecvDepth, 0, info.MaxQueueDepth},
		limit{"the gather limit", config.MaxSGE, 0, info.MaxSGE})
}

// pace limits a queue pair's message rate. Its requests are prepared one after another, each
// no sooner than nic.RequestTime after the last, and only then can they be sent.
type pace struct {
	next  time.Duration // when a request that is posted now could be prepared, at the earliest
	timer *Timer
}

func (p *pace) add(now time.Duration) { p.next = max(p.next, now) + nic.RequestTime }

// isPrepared is about the request at the cursor. If it is not, the queue pair wakes when it is.
// Those that are not prepared yet are evenly spaced, so its time follows from the newest one's.
func (q *queuePair) isPrepared() bool {
	at := q.pace.next - time.Duration(q.sq.work.len-q.cursor)*nic.RequestTime
	if at <= q.device.fabric.now {
		return true
	}
	q.pace.timer.Set(at)
	return false
}
