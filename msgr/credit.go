package msgr

import "time"

// credit is PolicyCredit. A data segment costs a credit, which is owed back once
// its buffer is reposted. An update costs none and earns none: each carries at
// least a threshold of credits, which bounds how many can be in flight, and
// a spec is checked to set receives aside for them.
type credit struct{ ledger Credits }

func newCredit(t Terms) Controller {
	return &credit{Credits{Held: t.Peer.Window, Window: t.Local.Window, Threshold: t.Local.Threshold}}
}

func (c *credit) MaySend(Segment, time.Duration) bool { return c.ledger.Held > 0 }

func (c *credit) Send(time.Duration) uint32 {
	c.ledger.Held--
	return c.ledger.settle()
}

func (c *credit) Update(bool, time.Duration) (uint32, bool) {
	if c.ledger.Owed < c.ledger.Threshold {
		return 0, false
	}
	return c.ledger.settle(), true
}

func (c *credit) Granted(grant uint32, _ time.Duration) { c.ledger.Held += int(grant) }

func (c *credit) Reposted(heldUpdate bool, _ time.Duration) {
	if !heldUpdate {
		c.ledger.Owed++
	}
}

func (c *credit) Credits() Credits { return c.ledger }

// settle returns everything that is owed as a grant.
func (c *Credits) settle() uint32 {
	grant := c.Owed
	c.Owed = 0
	return uint32(grant)
}
