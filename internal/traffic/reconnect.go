package traffic

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/msgr"
)

// Post is how a host's traffic reaches its peers once it is running.
type Post struct {
	// NewCourier makes the one that stands for a manager.
	NewCourier func(msgr.Manager, *connect.Desk) (connect.Courier, error)
	// Wake causes a step. Any goroutine may call it.
	Wake func()
}

const portSize = 2

// offerCourier makes the courier of a traffic that reconnects, and puts its port before each offer.
func (r *Run) offerCourier(post Post, kind msgr.Manager, run uint64, offers []connect.Offer) (err error) {
	r.desk = connect.NewDesk(run, r.joints, post.Wake)
	if r.courier, err = post.NewCourier(kind, r.desk); err != nil {
		return err
	}
	r.closers = append(r.closers, r.courier.Close)
	r.Endpoint.SetCourier(r.courier, r.desk)
	for i, offer := range offers {
		offers[i] = append(binary.BigEndian.AppendUint16(nil, r.courier.Port(i)), offer...)
	}
	return nil
}

// startCourier takes the peers' ports off their offers, and returns the rest.
func (r *Run) startCourier(offers []connect.Offer) ([]connect.Offer, error) {
	ports, rest := make([]uint16, len(offers)), slices.Clone(offers)
	for i, offer := range offers {
		if len(offer) < portSize {
			return nil, errors.New("an offer does not say where to reconnect")
		}
		ports[i], rest[i] = binary.BigEndian.Uint16(offer), offer[portSize:]
	}
	r.courier.Start(ports)
	return rest, nil
}

// TakeLetters gives the notes that wait for the controller to carry them. Any goroutine may call it.
func (r *Run) TakeLetters() []connect.Letter {
	if relay, ok := r.courier.(*connect.Relay); ok {
		return relay.Take()
	}
	return nil
}

// Deliver takes a note that the controller has carried. Any goroutine may call it.
func (r *Run) Deliver(l connect.Letter) error {
	if r.desk == nil || l.End < 0 || l.End >= len(r.Connections) {
		return errors.New("a note came for a connection that does not reconnect")
	}
	r.desk.Deliver(l)
	return nil
}
