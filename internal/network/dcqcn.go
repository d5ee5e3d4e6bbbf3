package network

import (
	"cmp"
	"time"
)

const (
	noticeBytes = 98 // a CNP on the wire
	// recoverySteps is how many increases only return to the rate before the cut.
	recoverySteps = 5
	// hyperStep is how many times as large a step is once both the timer and the bytes are past that.
	hyperStep = 10
	// leastShare is the part of the line's rate that no cut goes below.
	leastShare = 1e-3
	// leastAlpha is too small to change a rate, so alpha need not decay further.
	leastAlpha = 1e-18
)

// dcqcn is the congestion control of one flow, as in sections 3.1 and 5 of the paper. The
// sender's timers are not events: it catches up with them whenever it needs its rate.
type dcqcn struct {
	config *Config

	// At the sender. Rates are in bits per second.
	line, rate, target, step float64
	alpha                    float64
	cut                      bool // it has had a notice, so its timers run
	alphaDue, increaseDue    time.Duration
	byteCounter, bytes       int
	timerSteps, byteSteps    int
	nextSend                 float64 // nanoseconds

	// At the receiver.
	event      // a notice is due
	back       *Flow
	quietUntil time.Duration
}

func newDCQCN(c *Config, line float64, back *Flow) *dcqcn {
	d := &dcqcn{
		config: c, line: line, rate: line, target: line, alpha: 1, back: back,
		step: cmp.Or(c.Increase, referenceStep*line/referenceRate), byteCounter: cmp.Or(c.ByteCounter, scaled(referenceCounter, line, MaxPacket)),
	}
	d.handler = d
	return d
}

// noteMark answers a marked packet at once, or else at the end of the last notice's interval.
func (d *dcqcn) noteMark() { d.back.first.net.calendar.add(&d.event, d.quietUntil) }

func (d *dcqcn) fire() {
	p := d.back.first
	d.quietUntil = p.net.now() + d.config.CNPInterval
	p.count.Notices++
	p.enqueue(p.net.newPacket(d.back, noticeLane, noticeBytes, d))
}

// Arrived cuts the rate: the cargo of a notice is the control that it is for.
func (d *dcqcn) Arrived() {
	now, g := d.back.first.net.now(), d.config.Gain
	d.catchUp(now)
	d.target, d.rate = d.rate, max(d.rate*(1-d.alpha/2), d.line*leastShare)
	d.alpha = float64((1-g)*d.alpha) + g
	d.cut, d.bytes, d.timerSteps, d.byteSteps = true, 0, 0, 0
	d.alphaDue, d.increaseDue = now+d.config.AlphaTimer, now+d.config.IncreaseTimer
}

func (*dcqcn) Lost() {}

func (d *dcqcn) catchUp(now time.Duration) {
	for ; d.cut && d.alphaDue <= now && d.alpha > leastAlpha; d.alphaDue += d.config.AlphaTimer {
		d.alpha *= 1 - d.config.Gain
	}
	for ; d.increaseDue <= now && d.rate < d.line; d.increaseDue += d.config.IncreaseTimer {
		d.timerSteps++
		d.increase()
	}
}

func (d *dcqcn) increase() {
	switch {
	case min(d.timerSteps, d.byteSteps) > recoverySteps:
		d.target += float64(hyperStep * d.step)
	case max(d.timerSteps, d.byteSteps) >= recoverySteps:
		d.target += d.step
	}
	d.target = min(d.target, d.line)
	if d.rate = (d.rate + d.target) / 2; d.line-d.rate < 1 {
		d.rate = d.line
	}
}

// sent books the gap that a packet takes at the flow's rate.
func (d *dcqcn) sent(now time.Duration, size int) {
	d.catchUp(now)
	d.nextSend = float64(now) + float64(size)*8e9/d.rate
	if d.bytes += size; d.bytes >= d.byteCounter {
		d.bytes = 0
		d.byteSteps++
		d.increase()
	}
}
