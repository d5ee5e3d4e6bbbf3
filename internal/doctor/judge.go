package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/doctor/blame"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

const (
	// slowFactor is how many times the usual round trip of a large message makes a pair slow.
	slowFactor = 4
	// retests is how often a measurement must stay bad before it is believed.
	retests = 3
)

// judge takes the symptoms from the gravest down. Each leaves out the probes that a graver one has spoilt.
func (d *doctor) judge(ctx context.Context) {
	probes := make([]*Probe, len(d.Probes))
	for i := range probes {
		probes[i] = &d.Probes[i]
	}
	probes = d.findFailures(cannotBeSetUp, probes, func(p *Probe) bool { return p.notSetUp })
	probes = d.findFailures(unreachable, probes, func(p *Probe) bool { return p.SmallNS == nil })
	probes = d.findFailures(losesLargePackets, probes, func(p *Probe) bool { return p.LargeNS == nil })
	probes = d.findLoss(ctx, probes)
	d.findLowBandwidth(ctx, probes)
	d.findSlow(ctx, probes)
}

// findFailures returns the probes that did not fail in that way.
func (d *doctor) findFailures(s symptom, probes []*Probe, failed func(*Probe) bool) []*Probe {
	q := &inquest{symptom: s}
	for _, p := range probes {
		q.sightings = append(q.sightings, &sighting{Probe: p, from: bothWays, bad: failed(p)})
	}
	d.hold(q)
	return slices.DeleteFunc(probes, failed)
}

// findLoss returns the probes that keep clear of it. Those that cross a lossy part are slow by turns.
func (d *doctor) findLoss(ctx context.Context, probes []*Probe) (rest []*Probe) {
	const tries, enough = 12, 2 // a probe may well meet no loss where there is some
	loses := func(s *sighting) bool {
		p := d.again(ctx, s.Probe, func(p *Probe) {
			d.echo(ctx, p, largeProbe)
			d.transferAll(ctx, []*Probe{p}, 1)
		})
		return p != nil && p.Retransmits > 0
	}
	q := &inquest{symptom: losesPackets, persists: func(suspect, sound *sighting) bool {
		seen := 0
		for try := 0; try < tries && seen < enough; try++ {
			if loses(suspect) && (sound == nil || !loses(sound)) {
				seen++
			}
		}
		return seen == enough
	}}
	for _, p := range probes {
		q.sightings = append(q.sightings, &sighting{Probe: p, from: bothWays, bad: p.Retransmits > 0, severity: float64(p.Retransmits)})
	}
	var lossy []blame.Part
	for _, v := range d.hold(q) {
		lossy = append(lossy, v.Suspects...)
	}
	for _, s := range q.sightings {
		if !s.bad && !d.touches(s, lossy) {
			rest = append(rest, s.Probe)
		}
	}
	return rest
}

// usualTrips are those of the fastest quarter of the pairs that are as many cables apart, since one
// slow host among few is in half of them. A probe whose cables the spec makes longer gets that much more.
func (d *doctor) usualTrips(probes []*Probe) map[*Probe]roundTrips {
	byLength := map[int][]*Probe{}
	for _, p := range probes {
		byLength[p.course.ways[0].length] = append(byLength[p.course.ways[0].length], p)
	}
	usual := map[*Probe]roundTrips{}
	for _, alike := range byLength {
		var small, large, inCables []int64
		for _, p := range alike {
			small, large = append(small, *p.SmallNS), append(large, *p.LargeNS)
			inCables = append(inCables, int64(d.cabling.latency(p.course.ways[0])+d.cabling.latency(p.course.ways[1])))
		}
		fast, short := roundTrips{lowerQuartile(small), lowerQuartile(large)}, lowerQuartile(inCables)
		for i, p := range alike {
			extra := max(0, inCables[i]-short)
			usual[p] = roundTrips{fast.small + extra, fast.large + extra}
		}
	}
	return usual
}

func (d *doctor) findSlow(ctx context.Context, probes []*Probe) {
	usual := d.usualTrips(probes)
	smallFactor := d.regime.latencyFactor
	if !d.cabling.declared() {
		smallFactor *= 2 // some pairs may be further apart than others
	}
	slowWhenSmall := func(p *Probe, usual roundTrips) bool { return smallFactor > 0 && *p.SmallNS > smallFactor*usual.small }
	isSlow := func(p *Probe, usual roundTrips) bool {
		return *p.LargeNS > slowFactor*usual.large || slowWhenSmall(p, usual)
	}

	q := &inquest{symptom: slowRoundTrips, persists: func(suspect, sound *sighting) bool {
		against := usual[suspect.Probe]
		for try := 0; try < retests && isSlow(suspect.Probe, against); try++ {
			suspect.keepFastest(d.echoAgain(ctx, suspect.Probe))
			if sound != nil && isSlow(suspect.Probe, against) {
				now := d.echoAgain(ctx, sound.Probe)
				if try == 0 || now.large < against.large {
					against = roundTrips{max(usual[suspect.Probe].small, now.small), max(usual[suspect.Probe].large, now.large)}
				}
			}
		}
		return isSlow(suspect.Probe, against)
	}}
	q.detail = func(p *Probe) string {
		size, took, others := int64(largeProbe), *p.LargeNS, usual[p].large
		if slowWhenSmall(p, usual[p]) {
			size, took, others = smallProbe, *p.SmallNS, usual[p].small
		}
		return fmt.Sprintf("%s and %s took %s for %s, where %s is usual.", p.NICs[0], p.NICs[1],
			quantity.FormatDuration(time.Duration(took)), quantity.FormatBytes(size), quantity.FormatDuration(time.Duration(others)))
	}
	for _, p := range probes {
		q.sightings = append(q.sightings, &sighting{Probe: p, from: bothWays, class: float64(p.course.ways[0].length), bad: isSlow(p, usual[p]), severity: float64(*p.LargeNS)})
	}
	d.hold(q)
}

// roundTrips are those of a small message and of a large one, in nanoseconds.
type roundTrips struct{ small, large int64 }

// echoAgain gives the probe's earlier times where it gets no new ones.
func (d *doctor) echoAgain(ctx context.Context, p *Probe) roundTrips {
	fresh := cmp.Or(d.again(ctx, p, func(p *Probe) {
		if p.LargeNS = d.echo(ctx, p, largeProbe); d.regime.latencyFactor > 0 {
			p.SmallNS = d.echo(ctx, p, smallProbe)
		}
	}), p)
	return roundTrips{*cmp.Or(fresh.SmallNS, p.SmallNS), *cmp.Or(fresh.LargeNS, p.LargeNS)}
}

func (p *Probe) keepFastest(t roundTrips) {
	p.SmallNS, p.LargeNS = new(min(*p.SmallNS, t.small)), new(min(*p.LargeNS, t.large))
}

func lowerQuartile(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/4] }
