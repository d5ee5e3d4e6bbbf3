package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// rivals are flows whose rates can be compared: those of one traffic, or of all the
// traffics that have only one flow and ask the same of it.
type rivals struct {
	traffics []string
	flows    []*result.Flow
}

// rated is a host or a flow, with its rate.
type rated struct {
	name string
	bps  float64
}

// slowest has a sentence for the slowest host, rail and flow of each set of rivals.
func slowest(c *result.Case) (lines []string) {
	for _, r := range rivalsIn(c) {
		flows, hosts := r.byFlow(), r.byEnd(hostsOf)
		if len(flows) < 2 || flows[len(flows)-1].bps == 0 {
			continue
		}
		if len(hosts) > 2 && standsOut(hosts) { // two have the same flows
			name := hosts[0].name
			if h := c.Hosts[name]; h != nil && len(h.Labels) > 0 {
				name += " (" + labelText(h.Labels) + ")"
			}
			lines = append(lines, fmt.Sprintf("Slowest host in %s: %s, at %s a flow%s", list(r.traffics), name, quantity.FormatBitRate(hosts[0].bps), against(hosts)))
		}
		if len(hosts) > 2 && slices.ContainsFunc(r.flows, isOnRails) {
			if rails := r.byEnd(nicsOf); standsOut(rails) {
				lines = append(lines, fmt.Sprintf("Slowest rail in %s: %s, at %s a flow%s", list(r.traffics), rails[0].name, quantity.FormatBitRate(rails[0].bps), against(rails)))
			}
		}
		if standsOut(flows) {
			lines = append(lines, fmt.Sprintf("Slowest flow in %s: %s, at %s%s", list(r.traffics), flows[0].name, quantity.FormatBitRate(flows[0].bps), against(flows)))
		}
	}
	return lines
}

// against ends a sentence about the first of a ranking with how the rest compare.
func against(ranking []rated) (ending string) {
	var tied []string
	for _, r := range ranking[1:] {
		if r.bps == ranking[0].bps {
			tied = append(tied, r.name)
		}
	}
	switch n := len(tied); {
	case n == 1:
		ending = ", tied with " + tied[0]
	case n > 1:
		ending = fmt.Sprintf(", tied with %d more", n)
	}
	return ending + ". The median is " + medianRate(ranking) + "."
}

func medianRate(ranking []rated) string {
	return quantity.FormatBitRate((ranking[(len(ranking)-1)/2].bps + ranking[len(ranking)/2].bps) / 2)
}

// standsOut reports whether a reader could tell the first of a ranking from the median.
func standsOut(ranking []rated) bool {
	return quantity.FormatBitRate(ranking[0].bps) != medianRate(ranking)
}

func rivalsIn(c *result.Case) (all []rivals) {
	var singles []rivals
	for _, name := range slices.Sorted(maps.Keys(c.Traffic)) {
		t := c.Traffic[name]
		// A collective's flows all go at the pace of its slowest, so their rates tell nothing.
		if t == nil || len(t.Flows) == 0 || t.Operations != nil {
			continue
		}
		r := rivals{traffics: []string{name}}
		for i := range t.Flows {
			r.flows = append(r.flows, &t.Flows[i])
		}
		if len(t.Flows) > 1 {
			all = append(all, r)
		} else if at := slices.IndexFunc(singles, func(s rivals) bool { return sameLoad(c.Settings, s.traffics[0], name) }); at >= 0 {
			singles[at].traffics, singles[at].flows = append(singles[at].traffics, name), append(singles[at].flows, r.flows...)
		} else {
			singles = append(singles, r)
		}
	}
	return append(all, singles...)
}

// sameLoad reports whether two traffics offer the same load. One that is paced, or has small
// messages, is slower than another by design.
func sameLoad(s *result.Settings, one, other string) bool {
	if s == nil || s.Traffic[one] == nil || s.Traffic[other] == nil {
		return true
	}
	a, b := s.Traffic[one], s.Traffic[other]
	return a.Pattern == b.Pattern && a.Rate == b.Rate && a.Depth == b.Depth && a.ConsumeTime == b.ConsumeTime &&
		maps.Equal(a.Size, b.Size) && maps.Equal(a.ReplySize, b.ReplySize)
}

// flowRate counts a flow that never moved as the slowest of all.
func flowRate(f *result.Flow) float64 { return *cmp.Or(f.ThroughputBPS, new(0.0)) }

func (r rivals) byFlow() []rated {
	ranking := make([]rated, len(r.flows))
	for i, f := range r.flows {
		ends := nicsOf(f)
		ranking[i] = rated{ends[0] + " → " + ends[1], flowRate(f)}
	}
	return slowestFirst(ranking)
}

// byEnd ranks hosts or rails by the mean rate of their flows. Their totals would not do: those
// depend on how many flows each has, and in an all-to-all every host ends with the slowest.
func (r rivals) byEnd(endsOf func(*result.Flow) [2]string) (ranking []rated) {
	sums, counts := map[string]float64{}, map[string]float64{}
	for _, f := range r.flows {
		for _, host := range endsOf(f) {
			sums[host] += flowRate(f)
			counts[host]++
		}
	}
	for _, host := range inHostOrder(slices.Collect(maps.Keys(sums))) {
		ranking = append(ranking, rated{host, sums[host] / counts[host]})
	}
	return slowestFirst(ranking)
}

func slowestFirst(ranking []rated) []rated {
	slices.SortStableFunc(ranking, func(a, b rated) int { return cmp.Compare(a.bps, b.bps) })
	return ranking
}

func labelText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, termtext.Line(name+"="+labels[name]))
	}
	return strings.Join(pairs, ", ")
}
