package messenger

import (
	"errors"
	"slices"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// renewableQP is a connection's queue pair of the moment.
type renewableQP struct {
	verbs.QP
	config verbs.QPConfig
	closed bool
	// broken says that it is in the error state, though no completion may tell.
	broken bool
}

func (q *renewableQP) PostSend(requests []verbs.SendRequest) (int, error) {
	n, err := q.QP.PostSend(requests)
	return n, q.excuse(err)
}

func (q *renewableQP) PostRecv(requests []verbs.RecvRequest) (int, error) {
	n, err := q.QP.PostRecv(requests)
	return n, q.excuse(err)
}

// excuse is for a driver that refuses a post to a broken queue pair, where others flush it.
func (q *renewableQP) excuse(err error) error {
	if err == nil {
		return nil
	}
	if held, queryErr := q.Query(); queryErr != nil || held.State != verbs.StateError {
		return err
	}
	q.broken = true
	return nil
}

// Break leaves word if receives are shared, since then there may be none to flush. A device
// would raise an event.
func (q *renewableQP) Break() error {
	if q.closed {
		return nil
	}
	q.broken = q.broken || q.config.SRQ != nil
	return q.QP.Break()
}

func (q *renewableQP) Close() error {
	if q.closed {
		return nil
	}
	q.closed = true
	return q.QP.Close()
}

// createFences gives each CQ a queue pair that is never connected. A receive that is flushed
// from it marks a place in the CQ: once that is polled, so is all that came before.
func (b *builder) createFences() error {
	for _, q := range b.queues {
		fence, err := b.device.CreateQP(verbs.QPConfig{SendCQ: q.cq, RecvCQ: q.cq, SendDepth: 1, RecvDepth: len(b.config.Links), MaxSGE: 1})
		if err != nil {
			return err
		}
		b.closers, b.fences = append(b.closers, fence.Close), append(b.fences, fence)
	}
	return nil
}

// fence puts a mark in each CQ, and awaits them all.
func (r *reconnector) fence() (err error) {
	for _, fence := range r.endpoint.fences {
		_, postErr := fence.PostRecv([]verbs.RecvRequest{{ID: idFence | uint64(r.index)}})
		err = errors.Join(err, postErr, fence.Break()) // Soft-RoCE flushes only when it is told again
		r.fencesDue++
	}
	return err
}

// passFence reports whether a completion is a mark.
func (e *Endpoint) passFence(wc *verbs.Completion) bool {
	i := wc.ID &^ idFence
	if e.fences == nil || wc.ID&idFence == 0 || i >= uint64(len(e.links)) {
		return false
	}
	r := e.reconnector(int(i))
	r.fencesDue--
	r.wake()
	return true
}

// unbrand takes the brand off a shared buffer that the device has handed back.
func (r *reconnector) unbrand(buffer uint64) {
	if memory := &r.pool.memory; memory.size > 0 && buffer < uint64(cap(r.pool.freed)) {
		brand(0).put(memory.bytes(int(buffer)*memory.size, brandSize))
	}
}

// takeBack frees a shared buffer that will bring no segment.
func (r *reconnector) takeBack(buffer uint64) {
	if buffer >= uint64(cap(r.pool.freed)) {
		r.Fail(Failf(msgr.CauseWorkRequestError, "the device flushed a receive that was not posted"))
		return
	}
	r.unbrand(buffer)
	r.pool.posted--
	r.pool.free(uint32(buffer))
}

// recoverReceives frees the buffers that a closed queue pair had.
func (r *reconnector) recoverReceives() {
	pool := r.pool
	if r.sharesReceives() {
		r.recoverAbandoned()
		return
	}
	held := make([]bool, cap(pool.freed))
	for i := range r.inbox.Len() {
		held[r.inbox.At(i).buffer] = true
	}
	pool.posted, pool.freed = 0, pool.freed[:0]
	for buffer, isHeld := range held {
		if !isHeld {
			pool.free(uint32(buffer))
		}
	}
}

// recoverAbandoned finds the shared buffer, if any, that was left half filled and never flushed.
// It leaves it if another connection has the same brand, and may be filling it.
func (r *reconnector) recoverAbandoned() {
	memory := &r.pool.memory
	isTwin := func(l *link) bool { return l != &r.link && r.endpoint.reconnector(l.index).brand == r.brand }
	if memory.size == 0 || memory.onDemand != nil || slices.ContainsFunc(r.endpoint.links, isTwin) {
		return
	}
	for buffer := range cap(r.pool.freed) {
		if r.brand.isOn(memory.bytes(buffer*memory.size, brandSize)) {
			r.takeBack(uint64(buffer))
		}
	}
}
