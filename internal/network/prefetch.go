package network

// prefetch reads what some events are about to need, and changes nothing. A large network does not fit
// the processor's cache. Events that fire one by one wait for each miss in turn, but these reads
// do not depend on each other, so their misses overlap. Each loop follows one more pointer.
func prefetch(events []*event) (sum int) {
	for _, e := range events {
		if e.handler == nil {
			sum++
		}
	}
	for _, e := range events {
		switch h := e.handler.(type) {
		case *packet:
			sum += h.via.prefetchAccount()
			if len(h.ahead) > 0 {
				sum += h.via.net.ports[h.ahead[0]].prefetch()
			}
		case *port:
			sum += h.prefetch()
		}
	}
	for _, e := range events {
		if p, ok := e.handler.(*port); ok && p.firstLane.first != nil {
			if via := p.firstLane.first.via; via != nil {
				sum += via.prefetchAccount()
			}
		}
	}
	return sum
}

func (p *port) prefetchAccount() int { return int(p.firstOf) + p.firstLane.overflow }

// prefetch reads a field from each cache line that a packet uses.
func (p *port) prefetch() int {
	return int(p.firstOf) + p.firstLane.queued + int(p.turn) + int(p.latency) + p.depths.latest + int(p.count.Bytes)
}
