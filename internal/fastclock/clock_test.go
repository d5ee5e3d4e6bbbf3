package fastclock

import (
	"testing"
	"time"
)

// machine has a counter of 2.5 ticks a nanosecond.
type machine struct {
	now      time.Duration
	skew     uint64
	readings int
	reading  time.Duration // how long one takes
}

func (m *machine) clock() Clock {
	return Clock{
		real: func() time.Duration {
			m.readings++
			m.now += m.reading
			return m.now
		},
		ticks: func() uint64 { return uint64(m.now)*5/2 + m.skew },
	}
}

// follow reads the clock every microsecond, and gives its largest error.
func (m *machine) follow(t *testing.T, c *Clock, length time.Duration) (worst time.Duration) {
	t.Helper()
	m.readings = 0
	for last, end := c.last, m.now+length; m.now < end; m.now += time.Microsecond {
		now := c.Now()
		if now < last {
			t.Fatalf("it went back from %v to %v", last, now)
		}
		last, worst = now, max(worst, (now-m.now).Abs())
	}
	return worst
}

func TestClockFollowsTheRealOneAndSeldomReadsIt(t *testing.T) {
	m := machine{now: time.Hour, skew: 1 << 50, reading: 20}
	c := m.clock()
	for _, jump := range []int64{0, 1e12, -1e13} {
		m.skew += uint64(jump)
		if worst := m.follow(t, &c, 50*time.Millisecond); worst > m.reading {
			t.Errorf("after a jump of %d ticks it was %v out", jump, worst)
		}
		if worst := m.follow(t, &c, 50*time.Millisecond); worst > m.reading || m.readings > 110 {
			t.Errorf("later it was %v out, with %d readings", worst, m.readings)
		}
	}
}

func TestClockTrustsNoSlowReading(t *testing.T) {
	m := machine{reading: 2 * time.Microsecond}
	c := m.clock()
	if worst := m.follow(t, &c, 100*time.Millisecond); worst != 0 {
		t.Errorf("it was %v out", worst)
	}
}

func TestClockOnThisMachine(t *testing.T) {
	const slack = 5 * time.Microsecond
	epoch := time.Now()
	c := New(func() time.Duration { return time.Since(epoch) })
	for after := time.Duration(0); after < 100*time.Millisecond; {
		before := time.Since(epoch)
		now := c.Now()
		if after = time.Since(epoch); now < before-slack || now > after+slack {
			t.Fatalf("it gave %v between %v and %v", now, before, after)
		}
	}
}
