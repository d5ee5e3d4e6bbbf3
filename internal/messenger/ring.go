package messenger

// ring is one end's view of a receiver's ring under TransferWriteImm. Segments
// lie back to back and never wrap: the sender cuts one at the end of the ring.
// Both ends advance by the same rule, so no position is ever sent.
type ring struct {
	size int
	next int // where the next segment starts
	// used is, at the sender, the bytes not known to be free, and at the
	// receiver, the bytes freed and not yet reported.
	used int
}

// advance steps over a segment and returns the bytes it takes up. That includes
// a tail of the ring too short for a frame.
func (r *ring) advance(length int) (cost int) {
	if tail := r.size - r.next; tail-length <= headerSize {
		r.next = 0
		return tail
	}
	r.next += length
	return length
}

// room is the longest segment that may be written now. It is 0 if the sender,
// which has want bytes to write, should wait rather than write a sliver. Half
// the ring is always enough, and a drained receiver has reported more than that.
func (r *ring) room(want int) int {
	free, tail := r.size-r.used, r.size-r.next
	if free < min(want, tail, r.size/2) {
		return 0
	}
	return min(free, tail)
}

// reportDue says that the receiver has freed half the ring. So at most two
// reports are in flight, which is what ExtraReceives sets aside.
func (r *ring) reportDue() bool { return r.size > 0 && 2*r.used >= r.size }
