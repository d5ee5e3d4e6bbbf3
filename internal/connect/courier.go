package connect

import (
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

// notePatience is how long a courier stays with one note. TCP and rdma_cm wait ever longer
// between their own retries, so a fresh start finds a healed link sooner.
const notePatience = time.Second

// NewCourier makes the courier that goes with a manager. It follows the manager's Offer,
// which checks the ends' addresses.
func NewCourier(kind msgr.Manager, desk *Desk) (Courier, error) {
	switch kind {
	case msgr.ConnectTCP:
		return newTCPCourier(desk)
	case msgr.ConnectRDMACM:
		return newCMCourier(desk)
	default:
		return new(Relay), nil
	}
}

// portless is the part of a courier that listens nowhere.
type portless struct{}

func (portless) Port(int) uint16 { return 0 }
func (portless) Start([]uint16)  {}
func (portless) Close() error    { return nil }

// Relay keeps notes for the controller, which takes them with each sample.
type Relay struct {
	portless
	mu      sync.Mutex
	letters []Letter
}

// Send implements Courier.
func (r *Relay) Send(end int, note Note) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.letters = append(r.letters, Letter{end, note})
}

// Take gives the notes that were sent since it was last called.
func (r *Relay) Take() (letters []Letter) {
	r.mu.Lock()
	defer r.mu.Unlock()
	letters, r.letters = r.letters, nil
	return letters
}

// Switchboard stands for every manager on the simulator, where all desks belong to one goroutine.
type Switchboard struct {
	// Carry calls deliver when a note has arrived, if it does.
	Carry func(deliver func())
	lines map[lineName]line
}

type lineName struct {
	run uint64
	endName
}

type line struct {
	desk *Desk
	end  int
}

// Courier puts a desk on the switchboard.
func (s *Switchboard) Courier(desk *Desk) Courier {
	if s.lines == nil {
		s.lines = map[lineName]line{}
	}
	for name, end := range desk.byName {
		s.lines[lineName{desk.run, name}] = line{desk, end}
	}
	return switchedCourier{board: s, desk: desk}
}

type switchedCourier struct {
	portless
	board *Switchboard
	desk  *Desk
}

func (c switchedCourier) Send(end int, note Note) {
	from := &c.desk.ends[end]
	to := c.board.lines[lineName{c.desk.run, endName{from.ID, !from.Dial}}]
	c.board.Carry(func() { to.desk.Deliver(Letter{to.end, note}) })
}
