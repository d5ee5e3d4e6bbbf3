// Package fastclock tells the time to a poller, which asks too often for the real clock.
package fastclock

import (
	"math"
	"time"
)

const (
	// A Clock trusts the counter for this long after it has read the real clock.
	trustFor = time.Millisecond
	// It measures the counter's rate over this long, and uses a rate that is this near to the one before.
	rateOver      = 10 * time.Millisecond
	rateTolerance = 1e-4
	// A reading of the real clock that took more ticks than this was interrupted, or emulated.
	longestReading = 1000
	scaleBits      = 32
)

// Clock follows a real clock for less than it costs to read that. Between two readings it counts
// the processor's ticks. It never goes back. One goroutine at a time may use it.
type Clock struct {
	real  func() time.Duration
	ticks func() uint64 // nil if the processor has no counter to trust

	anchor  reading
	trusted uint64 // ticks from the anchor on; 0 while the rate is unknown
	scale   uint64 // nanoseconds a tick, shifted by scaleBits
	last    time.Duration

	rateFrom reading
	rate     float64
	retryAt  time.Duration // while the rate is unknown
}

// reading is the two clocks at one instant.
type reading struct {
	ticks uint64
	at    time.Duration
}

// New makes a Clock that follows a monotonic one.
func New(monotonic func() time.Duration) Clock { return Clock{real: monotonic, ticks: counter()} }

// Now is the time on the real clock.
func (c *Clock) Now() time.Duration {
	if c.trusted > 0 {
		if elapsed := c.ticks() - c.anchor.ticks; elapsed < c.trusted {
			c.last = max(c.last, c.anchor.at+time.Duration(elapsed*c.scale>>scaleBits))
			return c.last
		}
	}
	c.last = max(c.last, c.read())
	return c.last
}

func (c *Clock) read() time.Duration {
	c.trusted = 0
	if now := c.real(); c.ticks == nil || now < c.retryAt {
		return now
	}
	before := c.ticks()
	now := c.real()
	took := c.ticks() - before
	if took > longestReading {
		c.retryAt = now + trustFor
		return now
	}
	c.anchor = reading{before + took/2, now}
	if now-c.rateFrom.at >= rateOver {
		c.measureRate()
	}
	if c.scale == 0 {
		c.retryAt = c.rateFrom.at + rateOver
		return now
	}
	c.trusted = uint64(float64(trustFor) / c.rate)
	return now
}

// measureRate takes two rates that agree, since either clock may have jumped: the machine slept, or moved.
func (c *Clock) measureRate() {
	rate := float64(c.anchor.at-c.rateFrom.at) / float64(max(1, c.anchor.ticks-c.rateFrom.ticks))
	if c.scale = 0; math.Abs(rate-c.rate) < rate*rateTolerance {
		c.scale = uint64(rate * (1 << scaleBits))
	}
	c.rate, c.rateFrom = rate, c.anchor
}
