package traffic

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/timeline"
)

// meter is the measured part of a flow, as one of its ends sees it.
type meter struct {
	messages, bytes int64
	addedAt         time.Duration
	active          timeline.Span
	curve           *timeline.Recorder // only at the end that counts the flow's deliveries

	// The last two instants at which the flow moved, or 0. The warm-up counts too.
	last, beforeLast time.Duration
	longestGap       time.Duration
}

func newMeter(counts bool) meter {
	m := meter{active: timeline.NoSpan()}
	if counts {
		m.curve = new(timeline.Recorder)
	}
	return m
}

// note says that the flow has moved.
func (m *meter) note(now time.Duration, t *Times) {
	if now != m.last {
		m.longestGap = max(m.longestGap, m.gap(now, t))
		m.beforeLast, m.last = m.last, now
	}
}

// noteLoss says that the flow has moved without closing a gap.
func (m *meter) noteLoss(now time.Duration) {
	if now != m.last {
		m.beforeLast, m.last = m.last, now
	}
}

// gap is the time since the flow last moved, or since the warm-up. It is negative before that ends.
func (m *meter) gap(now time.Duration, t *Times) time.Duration { return now - max(m.last, t.Measured) }

func (m *meter) add(bytes int, now, measuredFrom time.Duration) {
	if now != m.addedAt {
		m.plot(measuredFrom)
	}
	m.bytes += int64(bytes)
	m.active.To, m.addedAt = now, now
}

// plot puts all that has been added on the curve. Once for each instant is enough.
func (m *meter) plot(measuredFrom time.Duration) {
	if m.curve != nil {
		m.curve.Add(timeline.Point{At: max(0, m.addedAt-measuredFrom), Bytes: m.bytes})
	}
}

func (m *meter) progress(now time.Duration, t *Times) Progress {
	p := Progress{Messages: m.messages, Bytes: m.bytes, Active: m.active.Length(), LongestGap: m.longestGap, OpenGap: max(0, m.gap(now, t))}
	if m.active.To > t.Zero {
		p.End = m.active.To - t.Zero
	}
	if m.curve != nil {
		m.plot(t.Measured)
		p.Curve = m.curve.Curve()
	}
	return p
}
