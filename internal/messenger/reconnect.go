package messenger

import (
	"errors"
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// reconnector is a connection that outlives its queue pair. After a break each end:
//
//	renew.go   polls all that the old queue pair completed, closes it, and makes another
//	here       tells its peer the new number, and how many sends have ever arrived
//	here       probes the new path with an empty write
//	replay.go  posts again, byte for byte, the requests that did not arrive
//
// So every send arrives once and in order, with the grant or the ring report that it
// carried. The policy, the ring and the application go on as if the network had been slow.
type reconnector struct {
	*conn
	live     *renewableQP
	log      *sentLog
	settings *msgr.QPSettings
	brand    brand
	arrivals uint64 // of the peer's sends, on all the queue pairs

	phase     phase
	epoch     uint32       // of the queue pair that was last offered or connected
	said      connect.Note // the latest, which goes again until the phase is over
	call      connect.Note // the newest from the peer; it waits if its epoch is above this end's
	fencesDue int
	due       time.Duration // the end of a rest, or the next repeat
	backoff   time.Duration

	brokeAt  time.Duration
	cause    string // of the break
	attempts int
	setback  string // what ended the latest of them
	record   Reconnections
}

// phase is how far an end has come with a reconnection.
type phase uint8

const (
	connected phase = iota
	draining        // the old queue pair is broken, and its completions are being polled
	closing         // it is closed, and any that came late are being polled
	resting         // between two attempts
	offering        // a new one waits for the peer's: the dialler calls, and the acceptor knocks
	answering       // the acceptor's is connected, and waits until the dialler's is
	probing
	abandoned // the deadline ran out
)

// Reconnections is what one end of a connection has been through.
type Reconnections struct {
	Count  int64 `json:",omitempty"` // that are complete
	Resent int64 `json:",omitempty"` // requests
	// Total and Longest run from when the end learnt of a break, and include one that is under way.
	Total   time.Duration `json:",omitempty"`
	Longest time.Duration `json:",omitempty"`
	// UnderWay says that the end has no working queue pair, and is still trying.
	UnderWay bool `json:",omitempty"`
}

func (r *Reconnections) addTime(d time.Duration) { r.Total, r.Longest = r.Total+d, max(r.Longest, d) }

func newReconnector(c *conn, qp *renewableQP, config *LinkConfig) *reconnector {
	r := &reconnector{conn: c, live: qp, settings: &config.Local.QP, brand: brandOf(config.ID)}
	if r.log = newSentLog(c, qp, 0); config.Peer.QP.SRQDepth > 0 {
		r.log.brand = r.brand
	}
	c.sends.qp = r.log
	return r
}

// SetCourier gives an endpoint that reconnects its way to the peers, before the first step.
func (e *Endpoint) SetCourier(courier connect.Courier, desk *connect.Desk) {
	e.courier, e.desk = courier, desk
}

// reconnector is nil unless link i is one.
func (e *Endpoint) reconnector(i int) *reconnector {
	r, _ := e.links[i].transport.(*reconnector)
	return r
}

// Reconnections are those of link i.
func (e *Endpoint) Reconnections(i int, now time.Duration) Reconnections {
	r := e.reconnector(i)
	if r == nil {
		return Reconnections{}
	}
	record := r.record
	if record.UnderWay = r.phase != connected && !r.failed; record.UnderWay {
		record.addTime(now - r.brokeAt)
	}
	return record
}

func (e *Endpoint) readNotes() {
	for _, letter := range e.desk.Collect() {
		if r := e.reconnector(letter.End); !r.failed {
			r.hear(letter.Note)
			r.wake()
		}
	}
}

func (r *reconnector) sharesReceives() bool { return r.live.config.SRQ != nil }
func (r *reconnector) dials() bool          { return r.endpoint.desk.Dials(r.index) }

// hasQueuePair reports whether the end has one that is not known to be broken.
func (r *reconnector) hasQueuePair() bool {
	return r.phase == connected || r.phase >= offering && r.phase <= probing
}

func (r *reconnector) received(wc *verbs.Completion) {
	r.arrivals++
	if r.sharesReceives() && wc.Length > 0 {
		r.unbrand(wc.ID)
	}
	r.conn.received(wc)
}

func (r *reconnector) completed(wc *verbs.Completion) {
	if wc.ID != r.probeID() {
		r.conn.completed(wc)
	} else if r.phase == probing {
		r.resume()
	}
}

// absorb reports whether a failed request is one that a new queue pair can cure. Any
// other shows a bug, such as a send that met no receive, which a reconnection would hide.
func (r *reconnector) absorb(wc *verbs.Completion) bool {
	switch wc.Status {
	case verbs.RetryExceeded:
		r.lose("the peer did not acknowledge a send, and retry ran out")
	case verbs.Flushed:
		r.lose(inErrorState)
	default:
		return false
	}
	if wc.ID&idSend == 0 && r.sharesReceives() {
		r.takeBack(wc.ID)
	}
	r.wake()
	return true
}

const inErrorState = "its queue pair went into the error state"

// lose gives up the queue pair, unless that has been done.
func (r *reconnector) lose(why string) {
	if !r.hasQueuePair() {
		return
	}
	if r.phase == connected {
		r.brokeAt, r.cause, r.attempts, r.backoff = r.endpoint.now, why, 0, r.settings.ReconnectBackoff
		r.waitFor(msgr.NoResource)
		why = ""
	}
	r.phase, r.setback = draining, why
	r.note(broke, r.sends.inFlight())
	r.mustWork(errors.Join(r.live.Break(), r.fence()))
}

func (r *reconnector) mustWork(err error) {
	if err != nil {
		r.Fail(Failf(msgr.CauseWorkRequestError, "a broken queue pair could not be taken down: %v", err))
	}
}

func (r *reconnector) flush() time.Duration {
	if r.phase == connected && !r.live.broken {
		if next := r.conn.flush(); !r.live.broken {
			return next
		}
	}
	if r.live.broken {
		r.lose(inErrorState)
	}
	deadline := r.brokeAt + min(r.settings.ReconnectTimeout, msgr.Never/2)
	if r.endpoint.now >= deadline {
		r.giveUp()
		return msgr.Never
	}
	r.advance()
	if r.sharesReceives() || r.hasQueuePair() {
		r.pool.repost()
	}
	if r.phase >= resting && r.phase <= answering {
		return min(deadline, r.due)
	}
	return deadline
}

// advance takes the steps that wait for no note.
func (r *reconnector) advance() {
	now := r.endpoint.now
	switch {
	case r.phase == draining && r.fencesDue == 0:
		// A NIC's driver discards the completions of a queue pair that is closed, so they were
		// polled first. Soft-RoCE may add one until then, so the CQs are fenced again.
		r.phase = closing
		r.mustWork(errors.Join(r.live.Close(), r.fence()))
	case r.phase == closing && r.fencesDue == 0:
		if number := r.live.Number(); r.endpoint.byQP[number] == &r.link {
			delete(r.endpoint.byQP, number)
		}
		r.recoverReceives()
		if r.phase = resting; r.attempts == 0 || r.isCalled() {
			r.attempt()
		} else {
			r.backOff()
		}
	case r.phase == resting && now >= r.due:
		r.attempt()
	case (r.phase == offering || r.phase == answering) && now >= r.due:
		r.say(r.said)
		r.backOff()
	}
}

func (r *reconnector) backOff() {
	r.due = r.endpoint.now + min(r.backoff, msgr.Never/2)
	r.backoff += min(r.backoff, r.settings.ReconnectMaxBackoff-r.backoff)
}

func (r *reconnector) isCalled() bool { return r.call.Epoch > r.epoch }

// attempt makes a new queue pair, posts its receives, and offers it.
func (r *reconnector) attempt() {
	r.attempts++
	qp, err := r.endpoint.device.CreateQP(r.live.config)
	if err != nil {
		r.setback = err.Error()
		r.backOff()
		return
	}
	*r.live = renewableQP{QP: qp, config: r.live.config}
	r.endpoint.byQP[qp.Number()] = &r.link
	r.pool.repost()
	switch r.phase = offering; {
	case r.dials():
		r.epoch++
		r.open(connect.Call)
	case r.isCalled():
		r.answer()
	default:
		r.open(connect.Knock)
	}
}

// open sends the first note of a phase that waits for the peer.
func (r *reconnector) open(kind connect.NoteKind) {
	r.say(r.compose(kind))
	r.due = r.endpoint.now + min(r.backoff, msgr.Never/2)
}

func (r *reconnector) compose(kind connect.NoteKind) connect.Note {
	return connect.Note{Kind: kind, Epoch: r.epoch, QP: r.live.Number(), PSN: r.firstPSN(), Received: r.arrivals}
}

// firstPSN differs from one epoch to the next, since a device may use a queue pair's number again.
func (r *reconnector) firstPSN() uint32 {
	const goldenRatio, psnMask = 0x9e3779, 1<<24 - 1
	return (r.endpoint.desk.Path(r.index).SendPSN + r.epoch*goldenRatio) & psnMask
}

func (r *reconnector) say(note connect.Note) {
	r.said = note
	r.endpoint.courier.Send(r.index, note)
}

// hear takes a note, which may be a repeat or out of date.
func (r *reconnector) hear(note connect.Note) {
	current := note.Epoch == r.epoch && r.hasQueuePair()
	switch {
	case note.Kind == connect.Call && note.Epoch > max(r.epoch, r.call.Epoch):
		switch r.call = note; r.phase {
		case resting:
			r.attempt()
		case offering:
			r.answer()
		default:
			r.lose(brokeAtPeer)
		}
	case !current:
	case note.Kind == connect.Knock:
		r.lose(brokeAtPeer)
	case note.Kind == connect.Answer && r.phase == offering:
		if r.join(note) {
			r.say(r.compose(connect.Ready))
			r.probe()
		}
	case note.Kind == connect.Ready && r.phase == answering:
		r.probe()
	case note.Kind == connect.Answer, note.Kind == connect.Call && r.phase == answering:
		r.say(r.said) // the peer has not heard it
	}
}

const brokeAtPeer = "the peer's queue pair broke"

func (r *reconnector) answer() {
	if r.epoch = r.call.Epoch; r.join(r.call) {
		r.phase = answering
		r.open(connect.Answer)
	}
}

// join connects the new queue pair to the peer's, and reports whether it could.
func (r *reconnector) join(peer connect.Note) bool {
	if failure := r.log.settle(peer.Received); failure != nil {
		r.Fail(failure)
		return false
	}
	r.pool.repost() // the peer may send as soon as it hears
	path := r.endpoint.desk.Path(r.index)
	path.PeerQP, path.RecvPSN, path.SendPSN = peer.QP, peer.PSN, r.firstPSN()
	if err := r.live.Connect(path); err != nil {
		r.lose(err.Error())
		return false
	}
	return true
}

func (r *reconnector) probeID() uint64 { return r.sends.id(0) | idProbe }

// probe takes no receive and touches no memory. It is needed because notes may travel
// another way than data, and prove nothing about the path.
func (r *reconnector) probe() {
	r.phase = probing
	_, err := r.live.PostSend([]verbs.SendRequest{{ID: r.probeID(), Op: verbs.OpWrite, Signal: true, Remote: r.peerMemory}})
	r.sends.afterPost(err)
}

func (r *reconnector) resume() {
	r.phase = connected
	r.pool.repost() // a grant that goes again may advertise the buffers
	resent := r.log.replay()
	r.record.Count++
	r.record.Resent += int64(resent)
	r.record.addTime(r.endpoint.now - r.brokeAt)
	r.note(reconnected, resent)
	if aware, ok := r.controller.(msgr.Reconnectable); ok {
		aware.Reconnected(r.endpoint.now)
	}
}

func (r *reconnector) giveUp() {
	r.Fail(Failf(msgr.CausePeerUnreachable, "the connection was not rebuilt within the reconnect_timeout of %s. %s",
		quantity.FormatDuration(r.settings.ReconnectTimeout), r.account()))
	r.record.addTime(r.endpoint.now - r.brokeAt)
	r.phase = abandoned
}

// account says why the connection broke, and how far its repair has come. It has no full stop.
func (r *reconnector) account() string {
	text := fmt.Sprintf("It broke because %s. After %s, this end ", r.cause, quantity.FormatCount(r.attempts, "attempt"))
	switch r.phase {
	case draining, closing:
		text += "has yet to poll the last completions of the old queue pair"
	case resting:
		text += "is waiting to try again"
	case offering, answering:
		text += fmt.Sprintf("has no answer from the peer through %s", r.settings.Connect)
		if err := r.endpoint.desk.Setback(r.index); err != nil {
			text += fmt.Sprintf(" (%v)", err)
		}
	default:
		text += "has a new queue pair, on which the peer has acknowledged nothing"
	}
	if r.setback != "" {
		text += ". The last attempt to fail did so because " + r.setback
	}
	return text
}
