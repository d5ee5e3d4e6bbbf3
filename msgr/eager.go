package msgr

import "time"

// eager is PolicyEager, a first attempt at credits that is kept with its faults.
// It is unlimited until the first grant, advertises every posted receive, and
// sends updates at any credit. An update takes a receive and so earns a grant,
// which is why two idle ends never fall silent.
type eager struct {
	ledger  Credits
	limited bool
}

func newEager(t Terms) Controller {
	return &eager{ledger: Credits{Owed: t.Receives, Threshold: 1}}
}

func (e *eager) MaySend(Segment, time.Duration) bool { return !e.limited || e.ledger.Held > 0 }

func (e *eager) Send(time.Duration) uint32 {
	e.ledger.Held--
	return e.ledger.settle()
}

func (e *eager) Update(_ bool, now time.Duration) (uint32, bool) {
	if e.ledger.Owed == 0 {
		return 0, false
	}
	return e.Send(now), true
}

func (e *eager) Granted(grant uint32, _ time.Duration) {
	e.ledger.Held += int(grant)
	e.limited = e.limited || grant > 0
}

func (e *eager) Reposted(bool, time.Duration) { e.ledger.Owed++ }

func (e *eager) Credits() Credits { return e.ledger }
