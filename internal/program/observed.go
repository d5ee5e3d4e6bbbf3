package program

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/observe"
)

// Launch is a program with what only one run knows about it.
type Launch struct {
	Program
	Disturbance observe.Disturbance // only if it is observed
}

// countInterval is how late a fault that waits for a count of completions may fire.
const countInterval = 10 * time.Millisecond

// observe gives the program a ledger, before it is launched.
func (p *running) observe(disturbance observe.Disturbance, faults *fault.Board) (err error) {
	p.ledger, err = observe.New(observe.Orders{Strict: p.Strict, MayBreak: faults.MayBreak(), Disturbance: disturbance})
	if err == nil {
		p.Env = p.ledger.Environment(p.Env)
	}
	return err
}

// countCompletions tells the faults of each completion, until the program has ended.
func (p *running) countCompletions(faults *fault.Board, now func() time.Duration) {
	ticker := time.NewTicker(countInterval)
	defer ticker.Stop()
	for told, ended := int64(0), false; !ended; {
		select {
		case <-p.done:
			ended = true
		case <-ticker.C:
		}
		if count := p.ledger.Summary().Completions; count > told && !p.stopped.Load() {
			faults.Delivered(count-told, now())
			told = count
		}
	}
}

// Ledgers reads those of the observed programs that were launched, by name.
func (s *Set) Ledgers() (ledgers map[string]*observe.Snapshot) {
	for _, p := range s.launched {
		if p.ledger == nil {
			continue
		}
		if ledgers == nil {
			ledgers = map[string]*observe.Snapshot{}
		}
		ledgers[p.Name] = p.ledger.Snapshot()
	}
	return ledgers
}
