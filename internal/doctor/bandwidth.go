package doctor

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// rate is 0 for a transfer that failed.
func (s *sighting) rate() float64 { return *cmp.Or(s.BandwidthBPS[s.from], new(0.0)) }

// medianRates gives, for each class, the median of what each NIC sends at its best. A NIC's
// best leaves out its slow peers and paths, which among few hosts are most of them.
func medianRates(transfers []*sighting) map[float64]float64 {
	best := map[float64]map[int]float64{}
	for _, s := range transfers {
		if best[s.class] == nil {
			best[s.class] = map[int]float64{}
		}
		sender := s.course.ends[s.from]
		best[s.class][sender] = max(best[s.class][sender], s.rate())
	}
	medians := map[float64]float64{}
	for class := range best {
		medians[class] = median(slices.Collect(maps.Values(best[class])))
	}
	return medians
}

// linkRate is that of the slowest port or cable that a transfer may cross, or 0 if none is known.
func (d *doctor) linkRate(s *sighting) float64 {
	rate, _ := d.cabling.rates(s.course.ways[s.from])
	for _, nic := range s.course.ends {
		rate = min(rate, cmp.Or(d.NICs[nic].portRate, rate))
	}
	if math.IsInf(rate, 1) {
		return 0
	}
	return rate
}

func (d *doctor) findLowBandwidth(ctx context.Context, probes []*Probe) {
	q := &inquest{symptom: lowBandwidth}
	for _, p := range probes {
		for from, w := range p.course.ways {
			// The second transfer is not tried if the first fails.
			if from == 0 || p.BandwidthBPS[0] != nil {
				_, class := d.cabling.rates(w)
				q.sightings = append(q.sightings, &sighting{Probe: p, from: from, class: class})
			}
		}
	}
	medians := medianRates(q.sightings)
	isLow := func(s *sighting, median float64) bool {
		return s.BandwidthBPS[s.from] == nil || s.rate() < max(d.regime.medianShare*median, d.regime.linkShare*d.linkRate(s))
	}
	if !d.cabling.declared() && !d.regime.inTurn {
		d.transferThinly(ctx, q.sightings, func(s *sighting) bool { return isLow(s, medians[s.class]) })
		medians = medianRates(q.sightings)
	}
	for _, s := range q.sightings {
		s.bad, s.severity = isLow(s, medians[s.class]), -s.rate()
	}
	q.persists = func(suspect, sound *sighting) bool {
		// If the sound pair is slow now too, the machine is busy, and less is to be expected.
		median, soundBest := medians[suspect.class], 0.0
		for try := 0; try < retests && isLow(suspect, median); try++ {
			if suspect.keepBest(suspect.from, d.transferAgain(ctx, suspect)); sound != nil && isLow(suspect, median) {
				soundBest = max(soundBest, *cmp.Or(d.transferAgain(ctx, sound), &median))
			}
		}
		return isLow(suspect, min(median, cmp.Or(soundBest, median)))
	}
	q.detail = func(p *Probe) string {
		ofProbe := slices.DeleteFunc(slices.Clone(q.sightings), func(s *sighting) bool { return s.Probe != p })
		s := slices.MinFunc(ofProbe, func(a, b *sighting) int { return cmp.Compare(a.rate(), b.rate()) })
		return d.describeTransfer(s, medians[s.class])
	}
	d.noteLimits(medians)
	d.hold(q)
}

// transferThinly repeats the low transfers a few at once. With no topology, those of
// one round may have shared an uplink, and there may be too many to repeat alone.
func (d *doctor) transferThinly(ctx context.Context, transfers []*sighting, isLow func(*sighting) bool) {
	const atOnce = 4
	byRound := map[int][]*Probe{}
	for _, s := range transfers {
		if isLow(s) {
			byRound[s.Round] = slices.Compact(append(byRound[s.Round], s.Probe))
		}
	}
	for _, n := range slices.Sorted(maps.Keys(byRound)) {
		round := slices.DeleteFunc(byRound[n], func(p *Probe) bool { return !d.canProbe(p.course) })
		if len(round) > 1 && ctx.Err() == nil {
			d.transferAll(ctx, round, atOnce)
			for _, p := range round {
				d.noteLosses(p)
			}
		}
	}
}

func (d *doctor) transferAgain(ctx context.Context, s *sighting) (bps *float64) {
	d.again(ctx, s.Probe, func(p *Probe) { bps = d.transfer(ctx, p, s.from) })
	return bps
}

func (d *doctor) describeTransfer(s *sighting, median float64) string {
	flow := s.NICs[s.from] + " → " + s.NICs[1-s.from]
	if s.BandwidthBPS[s.from] == nil {
		return fmt.Sprintf("The transfer %s failed. %s", flow, s.Error)
	}
	text := fmt.Sprintf("%s moved %s, which is %.0f%% of the median", flow, quantity.FormatBitRate(s.rate()), 100*s.rate()/median)
	if link := d.linkRate(s); link > 0 && d.regime.linkShare > 0 {
		text += fmt.Sprintf(" and %.0f%% of the link's %s", 100*s.rate()/link, quantity.FormatBitRate(link))
	}
	return text + "."
}

func (d *doctor) noteLimits(medians map[float64]float64) {
	var rates []string
	for _, class := range slices.Sorted(maps.Keys(medians)) {
		rates = append(rates, quantity.FormatBitRate(medians[class]))
	}
	if len(rates) > 0 && d.regime.medianShare > 0 {
		d.notef("A transfer must reach %.4g%% of the median NIC's rate (%s).", 100*d.regime.medianShare, some(rates))
	}
	if len(rates) > 0 && d.regime.linkShare > 0 {
		d.notef("A transfer must reach %.4g%% of its link's rate.", 100*d.regime.linkShare)
	}
}
