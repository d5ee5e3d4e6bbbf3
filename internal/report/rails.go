package report

import (
	"maps"
	"slices"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// hostsOf names a flow's ends.
func hostsOf(f *result.Flow) [2]string { return [2]string{f.From, f.To} }

// nicsOf names them by their rails, where their hosts have several.
func nicsOf(f *result.Flow) [2]string {
	ends := hostsOf(f)
	for i, rail := range [...]*int{f.FromRail, f.ToRail} {
		if rail != nil {
			ends[i] = plan.RailName(ends[i], *rail)
		}
	}
	return ends
}

func isOnRails(f *result.Flow) bool { return f.FromRail != nil || f.ToRail != nil }

// mostRails is the number that any host of a result has, or 0 if each has one NIC.
func mostRails(r *result.Result) (most int) {
	for i := range r.Cases {
		for _, h := range r.Cases[i].Hosts {
			if h != nil {
				most = max(most, len(h.Rails))
			}
		}
	}
	return most
}

// railsGrid has a row for each rail of the hosts that have several.
func railsGrid(c *result.Case) grid {
	rate := func(bps *float64) string {
		if bps == nil {
			return notMeasured
		}
		return quantity.FormatBitRate(*bps)
	}
	g := grid{Title: "Rails", Headings: []string{"Rail", "Device", "Address", "Outbound", "Inbound", "Retransmits"}}
	for _, name := range inHostOrder(slices.Collect(maps.Keys(c.Hosts))) {
		if c.Hosts[name] == nil {
			continue
		}
		for _, rail := range c.Hosts[name].Rails {
			retransmits := notMeasured
			if rail.Retransmits != nil {
				retransmits = strconv.FormatUint(*rail.Retransmits, 10)
			}
			g.Rows = append(g.Rows, []string{rail.Name, rail.Device + ":" + strconv.Itoa(rail.Port), rail.Address, rate(rail.OutboundBPS), rate(rail.InboundBPS), retransmits})
		}
	}
	return g
}
