// Package connect brings the two ends of RC connections together. Each manager
// has its own way to exchange queue-pair numbers, and all of them leave a queue
// pair with the same timers.
//
// A Manager makes the first connection. If that may have to be rebuilt, a Courier of the
// same kind stays for the whole case, and carries the two ends' notes (note.go).
package connect

import (
	"context"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Joint is a queue pair that waits to be joined to its peer.
type Joint struct {
	ID   uint32 // the same at both ends, and unique within a Manager
	Dial bool   // true at exactly one of the two ends
	QP   verbs.QP
	// Path is complete but for PeerQP and RecvPSN, which come from the peer.
	// A manager whose protocol chooses the PSNs replaces SendPSN too.
	Path verbs.Path
	// Memory is what the peer may write to, if anything.
	Memory verbs.RemoteAddr
	// PeerMemory is filled in by Connect.
	PeerMemory verbs.RemoteAddr
}

// Offer is what the controller carries from one end to the other before they
// connect. Only the manager that made it can read it.
type Offer []byte

// Manager connects the ends that one traffic has on one host. Its methods are
// called once each, in order.
type Manager interface {
	// Offer gets ready for the peers and returns one offer for each end. It
	// does not wait for anyone.
	Offer(ends []*Joint) ([]Offer, error)
	// Connect takes the peers' offers, in the order of the ends, and returns
	// when every queue pair is ready to send, or when ctx ends. The peers call
	// it at about the same time.
	Connect(ctx context.Context, offers []Offer) error
	// Close releases what the manager holds, after the traffic has stopped.
	Close() error
}
