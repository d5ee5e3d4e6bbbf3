package connect

import (
	"bytes"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/internal/rdmacm"
)

// cmCourier carries a Call, its Answer and the Ready as rdma_cm's request, reply and
// ready-to-use. A Knock, or a note that has to go again, travels in a request of its own,
// which the peer reads and rejects.
type cmCourier struct {
	directory
	channel *rdmacm.Channel
	outbox  Relay
	closing atomic.Bool
	worker  sync.WaitGroup

	// The rest is the worker's. An end has at most one exchange in each direction.
	outgoing, incoming []*cmExchange
	byID               map[rdmacm.ID]*cmExchange
}

// cmExchange is a request, and what has come of it.
type cmExchange struct {
	Letter      // that the request carried
	id          rdmacm.ID
	since       time.Time // of its last step
	replied     bool
	established bool
}

func (x *cmExchange) isCall(epoch uint32) bool { return x != nil && x.Kind == Call && x.Epoch == epoch }
func (x *cmExchange) underWay() bool           { return !x.established && time.Since(x.since) < notePatience }

func newCMCourier(desk *Desk) (Courier, error) {
	channel, err := rdmacm.Open()
	if err != nil {
		return nil, err
	}
	c := &cmCourier{
		directory: directory{Desk: desk}, channel: channel, byID: map[rdmacm.ID]*cmExchange{},
		outgoing: make([]*cmExchange, len(desk.ends)), incoming: make([]*cmExchange, len(desk.ends)),
	}
	if err := c.listenAtEach(channel.Listen); err != nil {
		return nil, errors.Join(err, channel.Close())
	}
	return c, nil
}

func (c *cmCourier) Start(peers []uint16) {
	c.learn(peers)
	c.worker.Go(c.work)
}

func (c *cmCourier) Send(end int, note Note) {
	c.outbox.Send(end, note)
	c.channel.Interrupt()
}

func (c *cmCourier) work() {
	for !c.closing.Load() {
		for _, l := range c.outbox.Take() {
			if err := c.send(l); err != nil {
				c.setSetback(l.End, err)
			}
		}
		event, ok, err := c.channel.Next(time.Minute)
		if err != nil {
			for end := range c.ends {
				c.setSetback(end, err)
			}
			time.Sleep(retryPause)
		} else if ok {
			c.handle(event)
		}
	}
}

func (c *cmCourier) send(l Letter) error {
	out, in := c.outgoing[l.End], c.incoming[l.End]
	switch {
	case l.Kind == Answer && in.isCall(l.Epoch) && !in.replied:
		c.drop(out)
		in.replied, in.since = true, time.Now()
		return in.id.Accept(l.QP, c.Path(l.End), c.seal(l))
	case l.Kind == Ready && out.isCall(l.Epoch) && out.replied && !out.established:
		out.established = true
		return out.id.Establish()
	case l.Kind == Answer && in.isCall(l.Epoch) && in.underWay(), out != nil && out.Note == l.Note && out.underWay():
		return nil
	}
	// A kernel takes a request for stale while another exchange names the same queue pair.
	c.drop(out)
	c.drop(in)
	id, err := c.channel.Resolve(c.from[l.End], c.to[l.End])
	if id != (rdmacm.ID{}) {
		c.outgoing[l.End] = c.track(id, l)
	}
	return err
}

func (c *cmCourier) track(id rdmacm.ID, l Letter) *cmExchange {
	c.byID[id] = &cmExchange{Letter: l, id: id, since: time.Now()}
	return c.byID[id]
}

func (c *cmCourier) drop(x *cmExchange) {
	if x == nil {
		return
	}
	if c.outgoing[x.End] == x {
		c.outgoing[x.End] = nil
	} else {
		c.incoming[x.End] = nil
	}
	delete(c.byID, x.id)
	_ = c.channel.Destroy(x.id) // nothing more can be done with it
}

func (c *cmCourier) handle(event rdmacm.Event) {
	if event.Kind == rdmacm.Request {
		c.receive(event)
	} else if x := c.byID[event.ID]; x != nil {
		if err := c.advance(x, event); err != nil {
			c.setSetback(x.End, err)
			c.drop(x)
		}
	}
}

// receive keeps a Call for its Answer, and rejects any other request.
func (c *cmCourier) receive(request rdmacm.Event) {
	letter, err := c.unseal(request.Data)
	if err == nil && letter.Kind == Call {
		c.drop(c.incoming[letter.End])
		c.incoming[letter.End] = c.track(request.ID, letter)
	} else {
		_ = request.ID.Reject(noteMagic[:]) // a courtesy
		_ = c.channel.Destroy(request.ID)
	}
	if err == nil {
		c.Deliver(letter)
	}
}

func (c *cmCourier) advance(x *cmExchange, event rdmacm.Event) error {
	switch event.Kind {
	case rdmacm.AddrResolved:
		return x.id.ResolveRoute()
	case rdmacm.RouteResolved:
		return x.id.Connect(x.QP, c.Path(x.End), c.seal(x.Letter))
	case rdmacm.Response:
		answer, err := c.unseal(event.Data)
		if err == nil {
			x.replied = true
			c.setSetback(x.End, nil)
			c.Deliver(answer)
		}
		return err
	case rdmacm.Established:
		x.established = true
		c.setSetback(x.End, nil)
		c.Deliver(Letter{x.End, Note{Kind: Ready, Epoch: x.Epoch}})
		return nil
	}
	if x.established || bytes.HasPrefix(event.Data, noteMagic[:]) { // it has done its job
		c.drop(x)
		return nil
	}
	return event.Err()
}

func (c *cmCourier) Close() error {
	c.closing.Store(true)
	c.channel.Interrupt()
	c.worker.Wait()
	return c.channel.Close()
}
