package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Condition is what one end knows of its queue pair and its timers, beyond its ledger.
type Condition struct {
	// InError is the device's word that the queue pair is in the error state.
	InError bool `json:",omitempty"`
	// Failed says that the link met an error of its own. A flush is not one.
	Failed bool `json:",omitempty"`
	// Flushed says that a request was flushed, and FlushedAt when the first was.
	Flushed   bool          `json:",omitempty"`
	FlushedAt time.Duration `json:",omitempty"`
	// RetryIn is the time until an unanswered datagram next times out, or 0.
	RetryIn time.Duration `json:",omitempty"`

	// Reconnects says that the link rebuilds a broken queue pair.
	Reconnects    bool          `json:",omitempty"`
	Reconnections Reconnections `json:",omitzero"`
	// Repair says, of a reconnection that is under way, what broke and how far it has come.
	Repair string `json:",omitempty"`
}

// Condition is that of link i. It asks the device, so it is not for the data path.
func (e *Endpoint) Condition(i int, now time.Duration) Condition {
	l := e.links[i]
	// A device that cannot answer is no evidence either way, and must not cost the case its report.
	held, err := l.qp.Query()
	c := Condition{InError: err == nil && held.State == verbs.StateError, Failed: l.failed, Flushed: l.flushed, FlushedAt: l.flushedAt}
	if x, ok := l.transport.(*exchange); ok {
		c.RetryIn = x.retryIn(now)
	}
	if r := e.reconnector(i); r != nil {
		if c.Reconnects, c.Reconnections = true, e.Reconnections(i, now); c.Reconnections.UnderWay {
			c.Repair = r.account()
		}
	}
	return c
}
