package explore

import (
	"context"
	"slices"

	"github.com/rdmactl/rdmactl/runner/result"
)

// Shrinking is bounded in work and not in time, so that it always ends the same.
const (
	shrinkRuns  = 2000
	shrinkSteps = 20_000_000
	// Any change moves the timing, so a race gets a few seeds to show itself again.
	shrinkSeeds = 8
	// mostMessages bounds the search in a traffic that runs for a duration.
	mostMessages = 1 << 16
)

// shrinker looks for a smaller schedule that fails with the same cause.
type shrinker struct {
	*explorer
	best        schedule
	failure     *result.Failure
	runs, steps int
}

func (s *shrinker) shrink(ctx context.Context) {
	for before := ""; before != s.best.String(); {
		before = s.best.String()
		s.shrinkBreaks(ctx)
		for i := range s.best.shares {
			s.shrinkTraffic(ctx, i)
		}
		for i := range s.best.faults {
			s.try(ctx, func(c *schedule) { c.faults[i] = false })
		}
		s.try(ctx, func(c *schedule) { c.pause = 0 })
		s.try(ctx, func(c *schedule) { c.jitter = 0 })
		s.try(ctx, func(c *schedule) { c.batch = 0 })
	}
}

// shrinkBreaks drops those that it can, and brings the rest forward, so that less traffic reaches them.
func (s *shrinker) shrinkBreaks(ctx context.Context) {
	for i := len(s.best.lostNotes) - 1; i >= 0; i-- {
		s.try(ctx, func(c *schedule) { c.lostNotes = slices.Delete(c.lostNotes, i, i+1) })
	}
	for i := len(s.best.breaks) - 1; i >= 0; i-- {
		s.try(ctx, func(c *schedule) { c.breaks = slices.Delete(c.breaks, i, i+1) })
	}
	for i := range s.best.breaks {
		for step := 1; step < s.best.breaks[i].step; step += 1 + step/2 {
			s.try(ctx, func(c *schedule) {
				earlier := c.breaks[i].step - step
				for later := i; later < len(c.breaks); later++ {
					c.breaks[later].step -= earlier
				}
			})
		}
	}
}

// shrinkTraffic counts up, since small runs are cheap and the first to fail is the best.
func (s *shrinker) shrinkTraffic(ctx context.Context, i int) {
	for n := 0; n < s.best.shares[i].connections; n += 1 + n/4 {
		s.try(ctx, func(c *schedule) { c.keepConnections(i, n) })
	}
	if s.best.shares[i].connections == 0 {
		return
	}
	for n := int64(1); n < s.best.shares[i].messages || s.best.shares[i].messages == 0 && n < mostMessages; n += 1 + n/8 {
		s.try(ctx, func(c *schedule) { c.shares[i].messages = n })
	}
}

// try keeps a change if the failure survives it.
func (s *shrinker) try(ctx context.Context, change func(*schedule)) {
	candidate := s.best.clone()
	if change(&candidate); candidate.String() == s.best.String() || candidate.fits(s.c) != nil {
		return
	}
	for range shrinkSeeds {
		if s.runs >= shrinkRuns || s.steps >= shrinkSteps || ctx.Err() != nil {
			return
		}
		failure, took, err := s.run(ctx, candidate)
		s.runs, s.steps = s.runs+1, s.steps+took.steps
		if err == nil && failure != nil && failure.Cause == s.failure.Cause {
			s.best, s.failure = candidate, failure
			return
		}
		candidate.seed++
	}
}
