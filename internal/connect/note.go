package connect

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Note is what one end tells the other while they rebuild a broken connection.
// A Courier may lose, repeat or reorder notes.
type Note struct {
	Kind NoteKind
	// Epoch counts the queue pairs that the dialling end has made since its first.
	Epoch   uint32
	QP, PSN uint32
	// Received counts the sends that have arrived, on all the connection's queue pairs.
	Received uint64
}

// NoteKind is a note's place in the handshake.
type NoteKind uint8

// The kinds of note, in the order in which they pass.
const (
	Knock  NoteKind = iota + 1 // from the accepting end: its queue pair of this epoch broke
	Call                       // from the dialling end: it has a new queue pair
	Answer                     // the accepting end has connected its own to that
	Ready                      // the dialling end has connected too
)

// Letter is a note with the place, among a desk's ends, of the one that it is from or for.
type Letter struct {
	End int
	Note
}

// Courier carries the notes of the ends that one traffic has on one host.
type Courier interface {
	// Port is where the peer of an end reaches it, or 0 if the courier needs none.
	Port(end int) uint16
	// Start takes each peer's Port. It comes before the first Send.
	Start(peers []uint16)
	// Send does not wait. The note may never arrive.
	Send(end int, note Note)
	Close() error
}

// Desk is where a courier leaves notes for a poller. Any goroutine may use it.
type Desk struct {
	run    uint64
	ends   []Joint
	byName map[endName]int
	wake   func()

	waiting  atomic.Bool
	mu       sync.Mutex
	letters  []Letter
	setbacks []error // by end
}

// endName tells an end from all the others of its traffic.
type endName struct {
	id   uint32
	dial bool
}

// NewDesk makes one for the ends of a run. It calls wake when a note arrives.
func NewDesk(run uint64, ends []*Joint, wake func()) *Desk {
	d := &Desk{run: run, byName: map[endName]int{}, wake: wake, setbacks: make([]error, len(ends))}
	for i, end := range ends {
		d.ends, d.byName[endName{end.ID, end.Dial}] = append(d.ends, Joint{ID: end.ID, Dial: end.Dial, Path: end.Path}), i
	}
	return d
}

// Dials reports whether an end is the one that calls.
func (d *Desk) Dials(end int) bool { return d.ends[end].Dial }

// Path is that of an end, but for the peer's queue pair and the packet numbers.
func (d *Desk) Path(end int) verbs.Path { return d.ends[end].Path }

// Deliver leaves a note for an end.
func (d *Desk) Deliver(l Letter) {
	d.mu.Lock()
	d.letters = append(d.letters, l)
	d.waiting.Store(true)
	d.mu.Unlock()
	d.wake()
}

// Collect takes the notes that have come. If there is none, it takes no lock.
func (d *Desk) Collect() (letters []Letter) {
	if !d.waiting.Load() {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.waiting.Store(false)
	letters, d.letters = d.letters, nil
	return letters
}

// Setback is why the courier could not carry an end's latest note, if it knows.
func (d *Desk) Setback(end int) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.setbacks[end]
}

func (d *Desk) setSetback(end int, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.setbacks[end] = err
}

// envelope is a note on the wire: these fields in order, big-endian and unpadded.
type envelope struct {
	Magic [4]byte
	Run   uint64
	ID    uint32
	Note
}

var (
	envelopeSize = binary.Size(envelope{})
	noteMagic    = [4]byte{'R', 'D', 'M', 'N'}
	errStranger  = errors.New("it is not a note of this run")
)

func (d *Desk) seal(l Letter) []byte {
	wire, _ := binary.Append(nil, binary.BigEndian, envelope{noteMagic, d.run, d.ends[l.End].ID, l.Note}) // its size is fixed
	return wire
}

// unseal finds the end that a note is for. It ignores what follows, because rdma_cm pads its private data.
func (d *Desk) unseal(wire []byte) (Letter, error) {
	var e envelope
	_, err := binary.Decode(wire, binary.BigEndian, &e)
	end, known := d.byName[endName{e.ID, e.Kind == Knock || e.Kind == Answer}]
	if err != nil || e.Magic != noteMagic || e.Run != d.run || !known || e.Kind < Knock || e.Kind > Ready || max(e.QP, e.PSN) > max24Bits {
		return Letter{}, errStranger
	}
	return Letter{end, e.Note}, nil
}

// directory has the addresses of a courier that listens. Either end may be the first
// to learn of a break, so both listen.
type directory struct {
	*Desk
	ports []uint16
	from  []netip.Addr
	to    []netip.AddrPort
}

// listenAtEach calls listen once for each local address.
func (d *directory) listenAtEach(listen func(netip.Addr) (uint16, error)) (err error) {
	ports := map[netip.Addr]uint16{}
	for i := range d.ends {
		ip := d.ends[i].Path.Local.IP.Addr()
		if ip = ip.WithZone(zoneOf(ip)); ports[ip] == 0 {
			if ports[ip], err = listen(ip); err != nil {
				return err
			}
		}
		d.from, d.ports = append(d.from, ip), append(d.ports, ports[ip])
	}
	return nil
}

func (d *directory) Port(end int) uint16 { return d.ports[end] }

func (d *directory) learn(peers []uint16) {
	for i, port := range peers {
		d.to = append(d.to, netip.AddrPortFrom(d.ends[i].Path.Peer.IP.Addr().WithZone(d.from[i].Zone()), port))
	}
}
