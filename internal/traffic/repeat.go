package traffic

import (
	"math"
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
)

// repeatable is how many messages the link may post by itself. The origin submits the
// last one, and all until the warm-up's have finished.
func (o *origin) repeatable() int64 {
	switch {
	case o.exhausted || o.meter.messages == 0:
		return 0
	case o.run.Messages > 0:
		return o.run.Messages - o.sent - 1
	}
	return math.MaxInt64
}

// Repeated is finish and next for measured messages of one size.
func (o *origin) Repeated(count int, now time.Duration) {
	for left := count; left > 0; {
		n := o.inOldestFlight(left)
		o.tally(now-o.land(o.finished, n), 0, n)
		left -= n
	}
	o.meter.note(now, &o.run.times)
	o.meter.messages += int64(count)
	o.meter.add(count*o.run.Sizes[0].Bytes, now, o.run.times.Measured)

	*o.flight(o.submitted) = flight{now, count}
	o.submitted += uint64(count)
	o.sent += int64(count)
}

// finishFlights is finish for the oldest messages, which may be of several flights.
func (o *origin) finishFlights(m messenger.Message, count int, now time.Duration) {
	for count > 0 {
		n := o.inOldestFlight(count)
		o.finish(&m, n, n*m.Length, now)
		m.Seq, count = m.Seq+uint64(n), count-n
	}
}

// inOldestFlight is how many of the oldest count messages were submitted together.
func (o *origin) inOldestFlight(count int) int { return min(count, o.flight(o.finished).count) }
