package connect

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// New makes a manager for queue pairs of the device. Every host of a run passes
// the same run, and peers with another are turned away.
//
// The controller kind does no I/O and is deterministic, so it alone can serve a
// simulated device.
func New(kind msgr.Manager, device verbs.Device, run uint64) (Manager, error) {
	r := roster{kind: kind, device: device, run: run}
	switch kind {
	case msgr.ConnectController:
		return &controllerManager{r}, nil
	case msgr.ConnectTCP:
		return &tcpManager{roster: r, patience: handshakeTimeout}, nil
	case msgr.ConnectRDMACM:
		return &cmManager{roster: r}, nil
	default:
		return nil, fmt.Errorf("no connection manager is named %q: choose %q, %q or %q",
			kind, msgr.ConnectController, msgr.ConnectTCP, msgr.ConnectRDMACM)
	}
}

// maxDialling bounds the connections that one manager has under way, so that
// many of them overflow neither a listener's backlog nor the descriptor limit.
const maxDialling = 32

// roster is the part that all managers share: whom they connect, and for what.
type roster struct {
	kind   msgr.Manager
	device verbs.Device
	run    uint64
	ends   []*Joint
}

// makeOffers enrols the ends. An offer is the manager's name, a colon and a body.
func (r *roster) makeOffers(ends []*Joint, body func(*Joint) ([]byte, error)) ([]Offer, error) {
	r.ends = ends
	offers := make([]Offer, len(ends))
	for i, end := range ends {
		content, err := body(end)
		if err != nil {
			return nil, r.failure(end, err)
		}
		offers[i] = append(Offer(r.kind+":"), content...)
	}
	return offers, nil
}

// openOffers returns the body of each end's offer.
func (r *roster) openOffers(offers []Offer) ([][]byte, error) {
	if len(offers) != len(r.ends) {
		return nil, fmt.Errorf("%d offers came for %d connections", len(offers), len(r.ends))
	}
	bodies := make([][]byte, len(offers))
	for i, offer := range offers {
		var ok bool
		if bodies[i], ok = bytes.CutPrefix(offer, []byte(r.kind+":")); !ok {
			return nil, r.failure(r.ends[i], errors.New("the peer uses another connection manager"))
		}
	}
	return bodies, nil
}

// offerPorts is Offer for a manager that listens. It calls listen once for each
// local address that accepts, and offers the port that it returns.
func (r *roster) offerPorts(ends []*Joint, listen func(netip.Addr) (uint16, error)) ([]Offer, error) {
	ports := map[netip.Addr]uint16{}
	return r.makeOffers(ends, func(end *Joint) ([]byte, error) {
		ip := end.Path.Local.IP.Addr()
		if !ip.IsValid() {
			return nil, fmt.Errorf("%s has no IP address at %s: give it one (IPoIB on InfiniBand), or use connect = %q",
				r.device.Info().Name, end.Path.Local, msgr.ConnectController)
		}
		if end.Dial {
			return nil, nil
		}
		if ports[ip] == 0 {
			port, err := listen(ip.WithZone(zoneOf(ip)))
			if err != nil {
				return nil, err
			}
			ports[ip] = port
		}
		return binary.BigEndian.AppendUint16(nil, ports[ip]), nil
	})
}

// call is an end that dials, with the addresses to do it by.
type call struct {
	*Joint
	from netip.Addr
	to   netip.AddrPort
}

// sortEnds reads the offers of offerPorts. It returns the ends that dial, and
// by their IDs those that accept.
func (r *roster) sortEnds(offers []Offer) ([]call, map[uint32]*Joint, error) {
	bodies, err := r.openOffers(offers)
	if err != nil {
		return nil, nil, err
	}
	var calls []call
	awaited := map[uint32]*Joint{}
	for i, end := range r.ends {
		from, to := end.Path.Local.IP.Addr(), end.Path.Peer.IP.Addr()
		switch {
		case !end.Dial && len(bodies[i]) == 0:
			awaited[end.ID] = end
		case !end.Dial || len(bodies[i]) != 2:
			return nil, nil, r.failure(end, errors.New("exactly one of its two ends must dial"))
		case !to.IsValid():
			return nil, nil, r.failure(end, errors.New("the peer has no IP address"))
		default:
			zone := zoneOf(from)
			calls = append(calls, call{end, from.WithZone(zone), netip.AddrPortFrom(to.WithZone(zone), binary.BigEndian.Uint16(bodies[i]))})
		}
	}
	return calls, awaited, nil
}

// zoneOf is the index of the interface that has ip, if ip means nothing without.
func zoneOf(ip netip.Addr) string {
	if !ip.Is6() || !ip.IsLinkLocalUnicast() {
		return ""
	}
	links, _ := net.Interfaces() // without a zone, the socket call says what is wrong
	for _, link := range links {
		addresses, _ := link.Addrs()
		for _, address := range addresses {
			if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr() == ip {
				return fmt.Sprint(link.Index)
			}
		}
	}
	return ""
}

func (r *roster) failure(end *Joint, err error) error {
	return fmt.Errorf("%s connection %d with %s: %w", r.kind, end.ID, end.Path.Peer, err)
}

// unfinished words the end of ctx for the ends that are not yet joined, if any.
// turnedAway is why the last stranger was refused, which is often the cause.
func (r *roster) unfinished(ctx context.Context, joined map[*Joint]bool, turnedAway error) error {
	for _, end := range r.ends {
		if joined[end] {
			continue
		}
		err := fmt.Errorf("still waiting, with %d of %d connections made: %w", len(joined), len(r.ends), context.Cause(ctx))
		if turnedAway != nil {
			err = fmt.Errorf("%w (a caller was turned away: %w)", err, turnedAway)
		}
		return r.failure(end, err)
	}
	return nil
}

// controllerManager has the controller carry the hellos themselves.
type controllerManager struct{ roster }

func (m *controllerManager) Offer(ends []*Joint) ([]Offer, error) {
	return m.makeOffers(ends, func(end *Joint) ([]byte, error) { return helloFrom(m.run, end).encode(), nil })
}

func (m *controllerManager) Connect(ctx context.Context, offers []Offer) error {
	bodies, err := m.openOffers(offers)
	if err != nil {
		return err
	}
	for i, end := range m.ends {
		if ctx.Err() != nil {
			return m.failure(end, context.Cause(ctx))
		}
		peer, err := decodeHello(bodies[i], m.run)
		if err == nil {
			err = end.join(peer)
		}
		if err != nil {
			return m.failure(end, err)
		}
	}
	m.ends = nil // a large simulation has a million
	return nil
}

func (*controllerManager) Close() error { return nil }
