package sim

import "github.com/rdmactl/rdmactl/msgr/verbs"

// datagram is a UD or UC packet. It holds a copy of its payload, because its send
// completes before it arrives.
type datagram struct {
	fragment // for UC
	peerQP   uint32
	hasImm   bool
	imm      verbs.Immediate
	length   int
	payload  [portMTU]byte
}

// transmitDatagram sends the oldest request, which then is complete.
func (q *queuePair) transmitDatagram(w *sendWork) {
	if !q.checkDatagram(w) {
		return
	}
	peer := w.ah.peer
	cleared := q.book(peer, 1, int(w.length))
	if !q.device.link.cut() {
		in := &peer.link
		in.lastDatagram = max(in.lastDatagram, cleared+peer.flight())
		q.fillDatagram(q.device.fabric.launch(frameDatagram, q, peer, in.lastDatagram), w)
	}
	q.completeSend(verbs.Success)
}

// checkDatagram fails a request that cannot be sent.
func (q *queuePair) checkDatagram(w *sendWork) bool {
	switch {
	case w.length > portMTU:
		q.failSend(verbs.LocalLengthError)
	case !q.readable(w):
		q.failSend(verbs.LocalProtectionError)
	default:
		return true
	}
	return false
}

func (q *queuePair) fillDatagram(fr *frame, w *sendWork) {
	if fr.datagram == nil {
		fr.datagram = new(datagram)
	}
	g := fr.datagram
	g.peerQP, g.hasImm, g.imm, g.length = w.peerQP, w.hasImm(), w.imm, int(w.length)
	q.read(g.payload[:g.length], w, 0)
}

func (q *queuePair) receiveDatagram(g *datagram) {
	if !q.takeReceive() {
		return
	}
	buffer, status := q.receiveBuffer(verbs.GRHSize + g.length)
	if status != verbs.Success {
		q.fail()
		return
	}
	// What the header holds depends on the link layer, so nothing may rely on it.
	for i := range verbs.GRHSize {
		buffer[i] = poisonByte
	}
	copy(buffer[verbs.GRHSize:], g.payload[:g.length])
	q.completeReceive(verbs.Received, uint32(len(buffer)), g.hasImm, g.imm)
}
