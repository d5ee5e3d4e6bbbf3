package apply

import (
	"slices"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// Progress is how far Apply has come.
type Progress struct {
	Case      string
	Run, Runs int // this one, from 1, and those of all cases together
	// ThroughputBPS is the payload delivered since the last Progress, by the lab's clock.
	// If that was only a few messages, it reaches further back.
	ThroughputBPS float64
	WarmingUp     bool
	Unmeasured    bool          // the case has no traffic and no observed program, and so no rate
	Left          time.Duration // an estimate for all the runs, by the wall clock; 0 if there is none yet
}

const progressInterval = 100 * time.Millisecond

// forecast works out the time left from the plans, and from the runs so far.
type forecast struct {
	now       func() time.Time
	simulated bool
	parallel  int

	mu        sync.Mutex
	cases     []caseForecast // of all the plans
	run, runs int
	ended     int           // runs, in this process
	spent     time.Duration // on those
	leader    *timedRun     // the one whose progress is told, of those that go side by side
	lastTold  time.Time
}

type caseForecast struct {
	*plan.Case
	toBegin int           // runs
	took    time.Duration // the latest
}

func (b *Batch) newForecast() *forecast {
	f := &forecast{now: time.Now, simulated: b.Result.Lab.Simulated, parallel: max(1, b.Parallel)}
	for _, a := range b.specs {
		for i := range a.plan.Cases {
			if f.cases = append(f.cases, caseForecast{Case: &a.plan.Cases[i]}); a.outcomes[i] != nil {
				f.runs += len(a.runs[i])
			}
		}
	}
	for _, j := range b.jobs {
		f.cases[j.first+j.index].toBegin++
	}
	f.run = f.runs - len(b.jobs)
	return f
}

// timedRun is one that is under way.
type timedRun struct {
	*forecast
	of     *caseForecast
	number int
	began  time.Time
}

func (f *forecast) begin(place int) *timedRun {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.cases[place].toBegin--
	f.run++
	return &timedRun{forecast: f, of: &f.cases[place], number: f.run, began: f.now()}
}

func (f *timedRun) end() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.of.took = f.now().Sub(f.began)
	f.ended, f.spent = f.ended+1, f.spent+f.of.took
	if f.leader == f {
		f.leader = nil
	}
}

// tally is what a run had delivered at some time.
type tally struct {
	elapsed         time.Duration
	messages, bytes int64
}

// leastMessagesInRate keeps a rate from starting afresh after only a few messages. A message
// counts all at once when it arrives, so a large one in a short stretch would outrun the link.
const leastMessagesInRate = 100

// follow gives the run's trial.Hooks.Progress.
func (f *timedRun) follow(tell func(Progress)) func(time.Duration, int64, int64) {
	c := f.of.Case
	var told, base tally
	unmeasured := len(c.Traffic) == 0 && !slices.ContainsFunc(c.Programs, func(p plan.Program) bool { return p.Observe })
	return func(elapsed time.Duration, messages, bytes int64) {
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.leader == nil {
			f.leader = f
		}
		now := f.now()
		if f.leader != f || now.Sub(f.lastTold) < progressInterval || elapsed <= told.elapsed {
			return
		}
		current := tally{elapsed, messages, bytes}
		var rate float64
		if bytes > told.bytes {
			rate = 8 * float64(bytes-base.bytes) / (elapsed - base.elapsed).Seconds()
		}
		if bytes == 0 && elapsed < c.Warmup || messages-base.messages >= leastMessagesInRate {
			base = current
		}
		tell(Progress{
			Case: c.Name, Run: f.number, Runs: f.runs, WarmingUp: elapsed < c.Warmup, Unmeasured: unmeasured,
			ThroughputBPS: rate,
			Left:          f.left(now.Sub(f.began), shareDone(c, elapsed, messages)),
		})
		f.lastTold, told = now, current
	}
}

// shareDone is how much of a run is over, by its time or by its messages.
func shareDone(c *plan.Case, elapsed time.Duration, messages int64) (share float64) {
	if c.Duration > 0 {
		share = float64(elapsed) / float64(c.Warmup+c.Duration)
	}
	var due float64
	for i := range c.Traffic {
		t := &c.Traffic[i]
		flows := len(t.Connections)
		if t.Bidirectional {
			flows *= 2
		}
		if t.Messages == 0 {
			return min(share, 1)
		}
		each := float64(t.Messages)
		if shape := pattern.CollectiveOf(t.Pattern); shape != nil {
			ranks := layout.Ranks(t)
			each *= float64(shape.Steps(ranks) / shape.Reach(ranks))
		}
		due += float64(flows) * each
	}
	if due > 0 && c.Warmup == 0 { // the count includes the warm-up's messages
		share = max(share, float64(messages)/due)
	}
	return min(share, 1)
}

func (f *timedRun) left(running time.Duration, share float64) time.Duration {
	const leastShare = 0.001 // below it, a guess is mostly set-up
	whole := f.of.took
	if whole == 0 || whole < running {
		if share < leastShare {
			return 0
		}
		whole = time.Duration(float64(running) / share)
	}
	var later time.Duration
	mean, toBegin := (f.spent+whole)/time.Duration(f.ended+1), 0
	for i := range f.cases {
		c, each := &f.cases[i], mean
		switch {
		case c == f.of:
			each = whole
		case c.took > 0:
			each = c.took
		case c.Duration > 0 && !f.simulated:
			each = c.Warmup + c.Duration
		}
		later, toBegin = later+each*time.Duration(c.toBegin), toBegin+c.toBegin
	}
	return whole - running + later/time.Duration(max(1, min(f.parallel, toBegin)))
}
