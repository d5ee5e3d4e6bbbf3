package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/doctor/blame"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// report adds a finding for each verdict, and one for each pair that no part explains.
func (d *doctor) report(q *inquest, verdicts []blame.Verdict) {
	told := map[pair]bool{}
	var blamed []blame.Part
	for _, v := range verdicts {
		var nics []int
		worst := q.sightings[v.Explains[0]]
		for _, i := range v.Explains {
			s := q.sightings[i]
			if nics = append(nics, s.course.ends[:]...); s.confirmed && (!worst.confirmed || s.severity > worst.severity) {
				worst = s
			}
		}
		slices.Sort(nics)
		nics = slices.Compact(nics)
		affected, suspects := d.hostsOf(nics), d.cabling.sort(d.likeliest(v.Suspects))
		evidence := fmt.Sprintf(" It shows in %d of the %d measurements that may have crossed there.", v.Spoilt, v.Crossed)

		var where string
		hosts := affected
		switch {
		case len(nics) == 2 && (len(suspects.nics) > 0 || len(v.Suspects) == 0):
			if told[worst.course.ends] {
				continue
			}
			told[worst.course.ends] = true
			where, evidence, suspects = "on the link between these two", "", d.cabling.sort(partsOf(d.routeOf(worst)))
			if d.cabling.declared() {
				evidence = " No other pair shows it, so any part of their path may be the cause."
			}
		case suspects.whole && len(v.Explains) == len(q.sightings):
			where, evidence = "between any two of these hosts", ""
		case suspects.whole && len(v.Suspects) == 1:
			where = "between many of these hosts, with no one part in common"
		default:
			where, hosts = "through "+d.describe(suspects), d.hostsOf(suspects.nics)
		}
		f := q.Finding
		f.Message = fmt.Sprintf("%s %s.%s %s", q.says, where, evidence, q.detail(worst.Probe))
		f.Fix, f.Suspects = d.byLinkLayer(affected, q.Fix, cmp.Or(q.onInfiniBand, q.Fix)), d.cabling.names(suspects)
		d.add(f, hosts...)
		blamed = append(blamed, v.Suspects...)
	}
	d.blamed = append(d.blamed, blamed...)
}

// likeliest keeps the suspects that another symptom points at too, if there are any.
func (d *doctor) likeliest(suspects []blame.Part) []blame.Part {
	if again := slices.DeleteFunc(slices.Clone(suspects), func(p blame.Part) bool { return !slices.Contains(d.blamed, p) }); len(again) > 0 {
		return again
	}
	return suspects
}

func partsOf(route []blame.Crossing) (parts []blame.Part) {
	for _, c := range route {
		parts = append(parts, c.Part)
	}
	return parts
}

// lineup is suspects by their kind.
type lineup struct {
	nics, switches []int // nodes
	cables         []int
	whole          bool
}

func (c *cabling) sort(parts []blame.Part) (l lineup) {
	for _, part := range parts {
		switch node := int(part); {
		case part == c.whole():
			l.whole = true
		case node >= len(c.Nodes):
			l.cables = append(l.cables, node-len(c.Nodes))
		case c.IsHost(node):
			l.nics = append(l.nics, node)
		default:
			l.switches = append(l.switches, node)
		}
	}
	return l
}

func (c *cabling) names(l lineup) (names []string) {
	for _, node := range l.nics {
		names = append(names, c.Nodes[node])
	}
	for _, cable := range l.cables {
		names = append(names, c.Cables[cable].Name)
	}
	for _, node := range l.switches {
		names = append(names, c.Nodes[node])
	}
	return names
}

// describe says how far a fault is narrowed down.
func (d *doctor) describe(l lineup) string {
	c := d.cabling
	var choices []string
	for _, nic := range l.nics {
		choices = append(choices, fmt.Sprintf("the NIC of %s (%s)", c.Nodes[nic], d.device(nic).Name))
	}
	if len(l.nics) > 0 && !c.declared() {
		choices = append(choices, "its cable")
	}
	cables, switches := c.names(lineup{cables: l.cables}), c.names(lineup{switches: l.switches})
	if len(cables) == 1 {
		cable := &c.Cables[l.cables[0]]
		choices = append(choices, fmt.Sprintf("the cable %s, from %s to %s", cable.Name, c.Nodes[cable.From], c.Nodes[cable.To]))
	} else if len(cables) > 1 {
		choices = append(choices, fmt.Sprintf("one of %s (%s)", c.describeCables(l.cables), some(cables)))
	}
	if len(switches) == 1 {
		choices = append(choices, "the switch "+switches[0])
	} else if len(switches) > 1 {
		choices = append(choices, fmt.Sprintf("one of %d switches (%s)", len(switches), some(switches)))
	}
	return strings.Join(choices, " or ")
}

func (c *cabling) describeCables(cables []int) string {
	lowerEnd := func(cable int) int {
		ends := []int{c.Near(topology.Forward(cable)), c.Far(topology.Forward(cable))}
		return slices.MinFunc(ends, func(a, b int) int { return c.tiers[a] - c.tiers[b] })
	}
	below := lowerEnd(cables[0])
	if slices.ContainsFunc(cables, func(cable int) bool { return lowerEnd(cable) != below }) {
		return quantity.FormatCount(len(cables), "cable")
	}
	return fmt.Sprintf("%s of %s", quantity.FormatCount(len(cables), "uplink"), c.Nodes[below])
}

// some lists the first few of many names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
