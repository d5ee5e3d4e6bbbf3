package apply

import (
	"slices"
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

// forecast works out the time left from the plan, and from the runs so far.
type forecast struct {
	plan      *plan.Plan
	now       func() time.Time
	made      []int           // runs begun, by case
	took      []time.Duration // the latest run, by case
	run, runs int
	current   int // a case
	began     time.Time
	spent     time.Duration // on the runs that have ended
	lastTold  time.Time
}

func newForecast(p *plan.Plan) *forecast {
	f := &forecast{plan: p, now: time.Now, made: make([]int, len(p.Cases)), took: make([]time.Duration, len(p.Cases))}
	for i := range p.Cases {
		f.runs += p.Cases[i].Repeat
	}
	return f
}

func (f *forecast) begin(index int) {
	f.made[index]++
	f.run, f.current, f.began = f.run+1, index, f.now()
}

func (f *forecast) end() {
	f.took[f.current] = f.now().Sub(f.began)
	f.spent += f.took[f.current]
}

// tally is what a run had delivered at some time.
type tally struct {
	elapsed         time.Duration
	messages, bytes int64
}

// leastMessagesInRate keeps a rate from starting afresh after only a few messages. A message
// counts all at once when it arrives, so a large one in a short stretch would outrun the link.
const leastMessagesInRate = 100

// follow gives the current run's trial.Hooks.Progress.
func (f *forecast) follow(tell func(Progress)) func(time.Duration, int64, int64) {
	c := &f.plan.Cases[f.current]
	var told, base tally
	unmeasured := len(c.Traffic) == 0 && !slices.ContainsFunc(c.Programs, func(p plan.Program) bool { return p.Observe })
	return func(elapsed time.Duration, messages, bytes int64) {
		now := f.now()
		if now.Sub(f.lastTold) < progressInterval || elapsed <= told.elapsed {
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
			Case: c.Name, Run: f.run, Runs: f.runs, WarmingUp: elapsed < c.Warmup, Unmeasured: unmeasured,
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

func (f *forecast) left(running time.Duration, share float64) time.Duration {
	const leastShare = 0.001 // below it, a guess is mostly set-up
	whole := f.took[f.current]
	if whole == 0 || whole < running {
		if share < leastShare {
			return 0
		}
		whole = time.Duration(float64(running) / share)
	}
	left, mean := whole-running, (f.spent+whole)/time.Duration(f.run)
	for i := range f.plan.Cases {
		c, each := &f.plan.Cases[i], mean
		switch {
		case i == f.current:
			each = whole
		case f.took[i] > 0:
			each = f.took[i]
		case c.Duration > 0 && f.plan.Lab.Kind != plan.LabSim:
			each = c.Warmup + c.Duration
		}
		left += each * time.Duration(c.Repeat-f.made[i])
	}
	return left
}
