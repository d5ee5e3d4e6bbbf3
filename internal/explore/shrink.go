package explore

import (
	"context"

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

// shrinkTraffic counts up, since small runs are cheap and the first to fail is the best.
func (s *shrinker) shrinkTraffic(ctx context.Context, i int) {
	for n := 0; n < s.best.shares[i].connections; n += 1 + n/4 {
		s.try(ctx, func(c *schedule) { c.shares[i].connections = n })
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
		failure, steps, err := s.run(ctx, candidate)
		s.runs, s.steps = s.runs+1, s.steps+steps
		if err == nil && failure != nil && failure.Cause == s.failure.Cause {
			s.best, s.failure = candidate, failure
			return
		}
		candidate.seed++
	}
}
