package sim

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// poison fills whatever the contract leaves undefined.
const (
	poisonByte = 0xA5
	poisonWord = 0xA5A5A5A5
)

// poisoned is a completion in which only the fields that every completion has
// are meaningful.
func poisoned(id uint64, qp uint32, status verbs.Status) verbs.Completion {
	return verbs.Completion{
		ID: id, QP: qp, Status: status,
		Kind:        poisonByte,
		HasImm:      true,
		Imm:         verbs.Immediate{poisonByte, poisonByte, poisonByte, poisonByte},
		Length:      poisonWord,
		VendorError: poisonWord,
	}
}

func failure(id uint64, qp uint32, status verbs.Status) verbs.Completion {
	c := poisoned(id, qp, status)
	c.VendorError = 0
	return c
}

type completionQueue struct {
	device  *Device
	entries ring[cqEntry]
	visible int // entries at the front that a poll may take
	reveal  *Timer
	armed   bool
	events  int
	overrun bool
	users   int
	closed  bool
}

type cqEntry struct {
	completion verbs.Completion
	visibleAt  time.Duration
	// Polling the entry gives slots back to its work queue's count of free ones.
	free  *int
	slots int
}

// CreateCQ implements [verbs.Device].
func (d *Device) CreateCQ(depth int) (verbs.CQ, error) {
	if err := d.admit("create CQ", limit{"the depth", depth, 1, d.limits().MaxCQDepth}); err != nil {
		return nil, err
	}
	cq := &completionQueue{device: d, entries: newRing[cqEntry](depth)}
	cq.reveal = d.fabric.NewTimer(cq.revealDue)
	d.open++
	return cq, nil
}

// add queues a completion, which is visible no sooner than due. A queue that has overrun takes no more, ever.
func (cq *completionQueue) add(c verbs.Completion, free *int, slots int, due time.Duration) {
	if !cq.overrun && cq.entries.full() {
		cq.overrun = true
		cq.device.raise(verbs.EventCQError, 0)
	}
	if cq.overrun {
		return
	}
	f := cq.device.fabric
	*cq.entries.push() = cqEntry{c, max(f.now, due) + f.jitter(), free, slots}
	if !cq.reveal.pending() {
		cq.revealDue()
	}
}

func (cq *completionQueue) revealDue() {
	d := cq.device
	for cq.visible < cq.entries.len {
		if at := cq.entries.at(cq.visible).visibleAt; at > d.fabric.now {
			cq.reveal.Set(at)
			return
		}
		cq.visible++
		if d.onCompletion != nil {
			d.onCompletion()
		}
		if cq.armed {
			cq.armed = false
			cq.events++
			if d.onEvent != nil {
				d.onEvent()
			}
		}
	}
}

func (cq *completionQueue) Poll(dst []verbs.Completion) (int, error) {
	if cq.closed {
		return 0, fmt.Errorf("poll CQ: %w", errClosed)
	}
	n := min(len(dst), cq.visible)
	for i := range n {
		entry := cq.entries.pop()
		dst[i] = entry.completion
		*entry.free += entry.slots
	}
	cq.visible -= n
	return n, nil
}

func (cq *completionQueue) Arm() error {
	if cq.closed {
		return fmt.Errorf("arm CQ: %w", errClosed)
	}
	cq.armed = true
	return nil
}

func (cq *completionQueue) TakeEvent() bool {
	if cq.events == 0 {
		return false
	}
	cq.events--
	return true
}

func (cq *completionQueue) FD() int { return -1 }

func (cq *completionQueue) Close() error {
	switch {
	case cq.closed:
		return fmt.Errorf("close CQ: %w", errClosed)
	case cq.users > 0:
		return fmt.Errorf("close CQ on %s: a queue pair still uses it", cq.device.name)
	}
	cq.closed = true
	cq.reveal.Stop()
	cq.device.open--
	return nil
}
