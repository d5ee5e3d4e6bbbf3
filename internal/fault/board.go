package fault

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// maxSpans bounds the record of a fault that recurs.
const maxSpans = 256

// Machine is the part of a host that faults act on from outside its pollers.
type Machine interface {
	Impair(Place, Impairment) error
	// Impaired is a count that grows with each packet that meets an effect of the sort
	// that this impairment has, for as long as the link has it.
	Impaired(Place, Impairment) (uint64, error)
	// StartCommand also sees that the fault's stop runs if the agent is killed before StopCommand.
	StartCommand(*Fault) error
	StopCommand(*Fault) error
}

// Board starts and heals one host's faults, on whichever poller gets there
// first. A nil board has no faults, and costs the data path one comparison.
type Board struct {
	machine Machine
	changed func() // tells the pollers and the programs

	// What the pollers read without the lock.
	effects    atomic.Pointer[Effects]   // of the faults on the whole host
	onRail     []atomic.Pointer[Effects] // of those, and of the faults on each rail
	nextChange atomic.Int64              // a time
	deliveries atomic.Int64
	watchFrom  atomic.Int64 // the count of deliveries from which one matters

	mu       sync.Mutex
	faults   []state
	start    time.Duration // Never until the case starts
	commands sync.WaitGroup
	tallies  []linkTally
}

type state struct {
	Fault
	momentary bool
	places    []Place
	record    Record
	active    bool
	began     time.Duration
	fireAt    time.Duration // Never while it waits for messages, or has fired for good
	healAt    time.Duration
	healed    time.Duration // Never unless it waits for a delivery, to time the recovery
	inForce   time.Duration
	waiting   bool          // for AfterMessages
	dueAt     int64         // the count of deliveries that it waits for
	firstAt   int64         // the count of deliveries when it first fired
	command   chan struct{} // closed when its latest command has ended
}

// NewBoard is nil if there are no faults. It calls changed when their effects or times change.
func NewBoard(faults []Fault, rails int, m Machine, changed func()) *Board {
	if len(faults) == 0 {
		return nil
	}
	b := &Board{machine: m, changed: changed, start: msgr.Never, onRail: make([]atomic.Pointer[Effects], rails)}
	for _, f := range faults {
		b.faults = append(b.faults, state{
			Fault: f, momentary: Of(f.Kind).Traits().Momentary, places: placesOf(&f, rails), fireAt: msgr.Never, healAt: msgr.Never, healed: msgr.Never,
			waiting: f.AfterMessages > 0 && len(f.After) == 0, dueAt: f.AfterMessages,
		})
	}
	b.tallies = newTallies(b.faults)
	// A link's first impairment stops it for a moment, and rxe breaks a queue pair that
	// sends just then. So it gets an empty one now, while nothing is sent.
	for _, t := range b.tallies {
		if slices.ContainsFunc(b.faults, func(f state) bool { return f.impairs(t.place) }) {
			b.impair(t.place, Impairment{})
		}
	}
	b.publish()
	return b
}

// PausesReceiver reports whether the application must consume nothing from a rail now.
func (b *Board) PausesReceiver(rail int) bool { return b != nil && b.EffectsOn(rail).Paused }

// Effects are those in force on the whole host. Each change gives a new pointer.
func (b *Board) Effects() *Effects { return b.effects.Load() }

// EffectsOn is the same for what runs on one rail.
func (b *Board) EffectsOn(rail int) *Effects { return b.onRail[rail].Load() }

// MayBreak reports whether any of the faults breaks all the host's queue pairs, now or later.
func (b *Board) MayBreak() bool {
	return b != nil && slices.ContainsFunc(b.faults, func(f state) bool { return f.Rail == nil && effectsOf(&f.Fault).Broken })
}

// effectsOf gives those of a fault that is in force alone.
func effectsOf(f *Fault) *Effects {
	var alone Effects
	Of(f.Kind).Impose(f, &alone)
	return &alone
}

// update runs change under the lock, then puts the new state into effect.
func (b *Board) update(change func(f *state)) {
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

// Arm fires the faults that must be in force before any host's first post.
// A kill waits for the start itself, or the case would have no figures to show it.
func (b *Board) Arm(warmup, now time.Duration) {
	b.update(func(f *state) {
		if warmup == 0 && f.At == 0 && !f.waiting && len(f.After) == 0 && Of(f.Kind).Traits().Target != Agent {
			b.fire(f, now)
			f.fireAt, f.healAt = msgr.Never, msgr.Never
		}
	})
}

// Begin sets the faults' clocks going. The warm-up lies between the two times.
func (b *Board) Begin(start, measured time.Duration) {
	b.update(func(f *state) {
		b.start = start
		switch {
		case f.AfterMessages > 0, len(f.After) > 0:
		case f.active:
			f.schedule(start)
		default:
			f.fireAt = measured + f.At
		}
	})
}

// Cue sets going the clock of a fault that has waited for programs. If the fault is
// due at once, it is in force on return.
func (b *Board) Cue(fault int, now time.Duration) {
	b.update(func(f *state) {
		switch {
		case f != &b.faults[fault]:
		case f.AfterMessages > 0:
			f.waiting, f.dueAt = true, b.deliveries.Load()+f.AfterMessages
		case f.At == 0:
			b.fire(f, now)
		default:
			f.fireAt = now + f.At
		}
	})
}

// Tick makes the changes that are due, and says when the next one is.
func (b *Board) Tick(now time.Duration) time.Duration {
	if now >= time.Duration(b.nextChange.Load()) {
		b.update(func(f *state) {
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

// Delivered counts messages to or from this host, or a program's progress.
func (b *Board) Delivered(n int64, now time.Duration) {
	if b != nil {
		b.countDeliveries(n, now)
	}
}

func (b *Board) countDeliveries(n int64, now time.Duration) {
	count := b.deliveries.Add(n)
	if count < b.watchFrom.Load() {
		return
	}
	b.update(func(f *state) {
		if f.healed != msgr.Never {
			if took := max(0, now-f.healed); f.record.Recovery == nil || took > *f.record.Recovery {
				f.record.Recovery = &took
			}
			f.healed = msgr.Never
		}
		if f.waiting && count >= f.dueAt {
			f.waiting = false
			b.fire(f, now)
		}
	})
}

func (f *state) schedule(began time.Duration) {
	f.began, f.fireAt, f.healAt = began, msgr.Never, msgr.Never
	if f.Duration > 0 {
		f.healAt = began + f.Duration
	}
	if f.Every > 0 {
		f.fireAt = began + f.Every
	}
}

func (b *Board) fire(f *state, now time.Duration) {
	f.record.Spans, f.active = b.spans(f, now), true // a momentary fault recurs without healing
	if f.record.Fired++; f.record.Fired == 1 {
		f.firstAt = b.deliveries.Load()
	}
	f.schedule(now)
	if len(f.Start) > 0 {
		b.runCommand(f, b.machine.StartCommand)
	}
}

func (b *Board) heal(f *state, now time.Duration) {
	f.record.Spans = b.spans(f, now)
	f.inForce += max(0, now-f.began)
	f.active, f.healAt, f.healed = false, msgr.Never, min(f.healed, now)
	if OnFabric(&f.Fault) {
		f.healed = msgr.Never // this host's next delivery says nothing of that place
	}
	if len(f.Stop) > 0 {
		b.runCommand(f, b.machine.StopCommand)
	}
}

// spans is the record's spans and, if the fault is in force, the current one.
func (b *Board) spans(f *state, now time.Duration) []timeline.Span {
	if !f.active || b.start == msgr.Never || len(f.record.Spans) == maxSpans {
		return f.record.Spans
	}
	return append(slices.Clip(f.record.Spans), timeline.Span{From: max(0, f.began-b.start), To: max(0, now-b.start)})
}

// runCommand runs a fault's commands one after another, off the poller.
func (b *Board) runCommand(f *state, run func(*Fault) error) {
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

func (f *state) fail(err error) {
	if f.record.Error == "" {
		f.record.Error = err.Error()
	}
}

func (b *Board) publish() {
	nextChange, watchFrom := msgr.Never, int64(math.MaxInt64)
	for i := range b.faults {
		f := &b.faults[i]
		nextChange = min(nextChange, f.fireAt, f.healAt)
		if f.waiting {
			watchFrom = min(watchFrom, f.dueAt)
		}
		if f.healed != msgr.Never {
			watchFrom = 0
		}
	}
	b.watchFrom.Store(watchFrom)
	rescheduled := b.nextChange.Swap(int64(nextChange)) != int64(nextChange)

	for i := range b.tallies {
		b.changeLink(&b.tallies[i])
	}
	changed := b.sumUp(&b.effects, func(f *Fault) bool { return !OnFabric(f) && f.Rail == nil })
	for rail := range b.onRail {
		changed = b.sumUp(&b.onRail[rail], func(f *Fault) bool { return OnRail(f, rail) }) || changed
	}
	if changed || rescheduled {
		b.changed()
	}
}

// sumUp stores the effects of some of the faults in force, if they have changed.
func (b *Board) sumUp(stored *atomic.Pointer[Effects], counts func(*Fault) bool) (changed bool) {
	var effects Effects
	for i := range b.faults {
		if f := &b.faults[i]; f.active && counts(&f.Fault) {
			Of(f.Kind).Impose(&f.Fault, &effects)
			if f.momentary {
				effects.Breaks += f.record.Fired
			}
		}
	}
	if before := stored.Load(); before != nil && *before == effects {
		return false
	}
	stored.Store(&effects)
	return true
}

// hasCaused reports whether a fault has fired, and has an effect of some sort.
func (f *state) hasCaused(sort func(*Effects) bool) bool {
	return f.record.Fired > 0 && sort(effectsOf(&f.Fault))
}

// blame puts an error down to the faults that have had an effect of some sort.
func (b *Board) blame(err error, sort func(*Effects) bool) {
	for i := range b.faults {
		if f := &b.faults[i]; f.hasCaused(sort) {
			f.fail(err)
		}
	}
}

// BreakFailed records that a poller could not put its queue pairs in the error state.
func (b *Board) BreakFailed(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.blame(err, func(e *Effects) bool { return e.Broken })
}

// Account is what a host's faults have done so far.
type Account struct {
	Records []Record // by fault
	// Excused is the time spent under faults that heal by themselves.
	Excused time.Duration
	Fatal   bool // one that kills the agent has fired
}

// Account gives it at a time.
func (b *Board) Account(now time.Duration) (a Account) {
	if b == nil {
		return a
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for i := range b.faults {
		f := &b.faults[i]
		record := f.record
		record.Spans, record.InForce = b.spans(f, now), f.active
		record.Followed = record.Fired > 0 && b.deliveries.Load() > f.firstAt
		a.Records = append(a.Records, record)
		a.Fatal = a.Fatal || f.hasCaused(func(e *Effects) bool { return e.Dead })
		if f.Duration > 0 {
			a.Excused += f.inForce
			if f.active {
				a.Excused += max(0, now-f.began)
			}
		}
	}
	return a
}

// Close heals whatever is in force, and waits for the commands.
func (b *Board) Close(now time.Duration) {
	if b == nil {
		return
	}
	b.update(func(f *state) {
		if f.active {
			b.heal(f, now)
		}
		f.fireAt, f.waiting = msgr.Never, false
	})
	b.commands.Wait()
}
