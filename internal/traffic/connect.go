package traffic

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Offer gets ready for the peers, and gives what each needs to find this end.
// run tells this run's peers from any other's.
func (r *Run) Offer(device verbs.Device, kind msgr.Manager, run, seed uint64, post Post) (offers []connect.Offer, err error) {
	if pattern.Unconnected(r.Pattern) {
		offer := binary.BigEndian.AppendUint32(nil, r.Endpoint.QP(0).Number())
		return slices.Repeat([]connect.Offer{offer}, len(r.Connections)), nil
	}
	run = pattern.Mix(run, uint64(r.Index))
	if r.manager, err = connect.New(kind, device, run); err != nil {
		return nil, err
	}
	r.closers = append(r.closers, r.manager.Close)
	for i := range r.Connections {
		c, qp := &r.Connections[i], r.Endpoint.QP(i)
		joint := &connect.Joint{ID: c.ID, Dial: c.From, QP: qp, Memory: r.Endpoint.Memory(i), Path: c.Path}
		joint.Path.SendPSN = uint32(pattern.Mix(seed, uint64(qp.Number())) >> 40)
		r.joints = append(r.joints, joint)
	}
	if offers, err = r.manager.Offer(r.joints); err == nil && r.Connections[0].Local.QP.Reconnect {
		err = r.offerCourier(post, kind, run, offers)
	}
	return offers, err
}

// Connect takes the peers' offers, one for each connection.
func (r *Run) Connect(ctx context.Context, offers []connect.Offer) (err error) {
	if len(offers) != len(r.Connections) {
		return fmt.Errorf("%d offers came for %d connections", len(offers), len(r.Connections))
	}
	if r.manager == nil {
		return r.addressDatagrams(offers)
	}
	if r.courier != nil {
		if offers, err = r.startCourier(offers); err != nil {
			return err
		}
	}
	if err := r.manager.Connect(ctx, offers); err != nil {
		return err
	}
	for i, joint := range r.joints {
		r.Endpoint.SetPeerMemory(i, joint.PeerMemory)
	}
	r.joints = nil
	return nil
}

// addressDatagrams needs only the number of each peer's queue pair.
func (r *Run) addressDatagrams(offers []connect.Offer) error {
	for i, offer := range offers {
		if len(offer) != 4 {
			return errors.New("an offer does not name a datagram queue pair")
		}
		if err := r.Endpoint.SetDatagramPeer(i, r.Connections[i].Path.Route, binary.BigEndian.Uint32(offer)); err != nil {
			return err
		}
	}
	return nil
}

// QueuePairs asks the device what each connection's queue pair holds. MaxInline is the
// size up to which the end sends inline, since a device may grant more than is used.
func (r *Run) QueuePairs() ([]verbs.QPAttributes, error) {
	attributes := make([]verbs.QPAttributes, len(r.Connections))
	for i := range attributes {
		held, err := r.Endpoint.QP(i).Query()
		if err != nil {
			return nil, err
		}
		held.MaxInline = r.Connections[i].Local.QP.Inline
		if r.Connections[i].DefaultInline {
			held.MaxInline = r.Endpoint.BareInline(i)
		}
		attributes[i] = held
	}
	return attributes, nil
}
