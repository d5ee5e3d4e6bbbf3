package agent

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr"
)

// maxFaultSpans bounds the record of a fault that recurs.
const maxFaultSpans = 256

// faultBoard starts and heals one host's faults, on whichever poller gets there
// first. A nil board has no faults, and costs the data path one comparison.
type faultBoard struct {
	platform platform
	changed  func() // tells the pollers and the programs

	// What the pollers read without the lock.
	effects    atomic.Pointer[faultEffects]
	nextChange atomic.Int64 // a time
	deliveries atomic.Int64
	watchFrom  atomic.Int64 // the count of deliveries from which one matters

	mu       sync.Mutex
	faults   []faultState
	start    time.Duration // Never until the case starts
	commands sync.WaitGroup
}

// faultEffects is what the faults in force ask of the pollers.
type faultEffects struct {
	paused, broken, dead bool
	completionDelay      time.Duration
	link                 impairment
}

// impairment is the state of a host's link.
type impairment struct {
	dropRatio float64
	delay     time.Duration
}

type faultState struct {
	task.Fault
	record  control.FaultRecord
	active  bool
	began   time.Duration
	fireAt  time.Duration // Never while it waits for messages, or has fired for good
	healAt  time.Duration
	healed  time.Duration // Never unless it waits for a delivery, to time the recovery
	inForce time.Duration
	waiting bool          // for AfterMessages
	command chan struct{} // closed when its latest command has ended
}

func newFaultBoard(faults []task.Fault, p platform, changed func()) *faultBoard {
	if len(faults) == 0 {
		return nil
	}
	b := &faultBoard{platform: p, changed: changed, start: msgr.Never}
	for _, f := range faults {
		b.faults = append(b.faults, faultState{
			Fault: f, fireAt: msgr.Never, healAt: msgr.Never, healed: msgr.Never, waiting: f.AfterMessages > 0,
		})
	}
	b.effects.Store(new(faultEffects))
	b.publish()
	return b
}

func (b *faultBoard) pausesReceiver() bool { return b != nil && b.effects.Load().paused }

// update runs change under the lock, then puts the new state into effect.
func (b *faultBoard) update(change func(f *faultState)) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.faults {
		change(&b.faults[i])
	}
	b.publish()
}

// arm fires the faults that must be in force before any host's first post.
// A kill waits for the start itself, or the case would have no figures to show it.
func (b *faultBoard) arm(warmup, now time.Duration) {
	b.update(func(f *faultState) {
		if warmup == 0 && f.At == 0 && !f.waiting && f.Kind != task.FaultKillAgent {
			b.fire(f, now)
			f.fireAt, f.healAt = msgr.Never, msgr.Never
		}
	})
}

// begin sets the faults' clocks going.
func (b *faultBoard) begin(t times) {
	b.update(func(f *faultState) {
		b.start = t.start
		switch {
		case f.AfterMessages > 0:
		case f.active:
			f.schedule(t.start)
		default:
			f.fireAt = t.measured + f.At
		}
	})
}

// tick makes the changes that are due, and says when the next one is.
func (b *faultBoard) tick(now time.Duration) time.Duration {
	if now >= time.Duration(b.nextChange.Load()) {
		b.update(func(f *faultState) {
			if now >= f.healAt {
				b.heal(f, now)
			}
			if now >= f.fireAt {
				b.fire(f, now)
			}
		})
	}
	return time.Duration(b.nextChange.Load())
}

// delivered counts messages to or from this host, or a program's progress.
func (b *faultBoard) delivered(n int64, now time.Duration) {
	if b != nil {
		b.countDeliveries(n, now)
	}
}

func (b *faultBoard) countDeliveries(n int64, now time.Duration) {
	count := b.deliveries.Add(n)
	if count < b.watchFrom.Load() {
		return
	}
	b.update(func(f *faultState) {
		if f.healed != msgr.Never {
			if took := max(0, now-f.healed); f.record.Recovery == nil || took > *f.record.Recovery {
				f.record.Recovery = &took
			}
			f.healed = msgr.Never
		}
		if f.waiting && count >= f.AfterMessages {
			f.waiting = false
			b.fire(f, now)
		}
	})
}

func (f *faultState) schedule(began time.Duration) {
	f.began, f.fireAt, f.healAt = began, msgr.Never, msgr.Never
	if f.Duration > 0 {
		f.healAt = began + f.Duration
	}
	if f.Every > 0 {
		f.fireAt = began + f.Every
	}
}

func (b *faultBoard) fire(f *faultState, now time.Duration) {
	f.active = true
	f.record.Fired++
	f.schedule(now)
	if len(f.Start) > 0 {
		b.runCommand(f, b.platform.startCommand)
	}
}

func (b *faultBoard) heal(f *faultState, now time.Duration) {
	f.record.Spans = b.spans(f, now)
	f.inForce += max(0, now-f.began)
	f.active, f.healAt, f.healed = false, msgr.Never, min(f.healed, now)
	if len(f.Stop) > 0 {
		b.runCommand(f, b.platform.stopCommand)
	}
}

// spans is the record's spans and, if the fault is in force, the current one.
func (b *faultBoard) spans(f *faultState, now time.Duration) []control.Span {
	if !f.active || b.start == msgr.Never || len(f.record.Spans) == maxFaultSpans {
		return f.record.Spans
	}
	return append(slices.Clip(f.record.Spans), control.Span{From: max(0, f.began-b.start), To: max(0, now-b.start)})
}

// runCommand runs a fault's commands one after another, off the poller.
func (b *faultBoard) runCommand(f *faultState, run func(*task.Fault) error) {
	previous, done := f.command, make(chan struct{})
	f.command = done
	b.commands.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if err := run(&f.Fault); err != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			f.fail(err)
		}
	})
}

func (f *faultState) fail(err error) {
	if f.record.Error == "" {
		f.record.Error = err.Error()
	}
}

func (b *faultBoard) publish() {
	var effects faultEffects
	nextChange, watchFrom := msgr.Never, int64(math.MaxInt64)
	for i := range b.faults {
		f := &b.faults[i]
		nextChange = min(nextChange, f.fireAt, f.healAt)
		if f.waiting {
			watchFrom = min(watchFrom, f.AfterMessages)
		}
		if f.healed != msgr.Never {
			watchFrom = 0
		}
		if f.active {
			effects.add(&f.Fault)
		}
	}
	b.watchFrom.Store(watchFrom)
	rescheduled := b.nextChange.Swap(int64(nextChange)) != int64(nextChange)

	before := *b.effects.Load()
	if effects.link != before.link {
		b.impair(effects.link)
	}
	if effects != before {
		b.effects.Store(&effects)
	}
	if effects != before || rescheduled {
		b.changed()
	}
}

func (b *faultBoard) impair(link impairment) {
	if err := b.platform.impair(link); err != nil {
		b.blame(err, task.FaultDrop, task.FaultDelay, task.FaultLinkDown)
	}
}

// blame puts an error down to the faults of those kinds that have fired.
func (b *faultBoard) blame(err error, kinds ...task.FaultKind) {
	for i := range b.faults {
		if f := &b.faults[i]; f.record.Fired > 0 && slices.Contains(kinds, f.Kind) {
			f.fail(err)
		}
	}
}

func (b *faultBoard) breakFailed(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.blame(err, task.FaultQPError)
}

func (e *faultEffects) add(f *task.Fault) {
	switch f.Kind {
	case task.FaultPauseReceiver:
		e.paused = true
	case task.FaultDelayCompletions:
		e.completionDelay += f.By
	case task.FaultDrop:
		e.link.dropRatio = 1 - (1-e.link.dropRatio)*(1-f.Ratio)
	case task.FaultDelay:
		e.link.delay += f.By
	case task.FaultLinkDown:
		e.link.dropRatio = 1
	case task.FaultQPError:
		e.broken = true
	case task.FaultKillAgent:
		e.dead = true
	}
}

// describe fills in a sample's account of the faults.
func (b *faultBoard) describe(s *control.Sample) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.faults {
		f := &b.faults[i]
		record := f.record
		record.Spans = b.spans(f, s.Clock)
		s.Faults = append(s.Faults, record)
		if f.Duration > 0 {
			s.Excused += f.inForce
			if f.active {
				s.Excused += max(0, s.Clock-f.began)
			}
		}
	}
}

// close heals whatever is in force, and waits for the commands.
func (b *faultBoard) close(now time.Duration) {
	if b == nil {
		return
	}
	b.update(func(f *faultState) {
		if f.active {
			b.heal(f, now)
		}
		f.fireAt, f.waiting = msgr.Never, false
	})
	b.commands.Wait()
}
