package blocks

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// allRails stands for a rail's index where a place names none.
const allRails = -1

var railSuffix = regexp.MustCompile(`^(.+)\.rail\[(0|[1-9][0-9]{0,5})\]$`)

// splitRail parts the label of a place, such as "node[0].rail[1]".
func splitRail(label string) (host string, rail int) {
	match := railSuffix.FindStringSubmatch(label)
	if match == nil {
		return label, allRails
	}
	rail, _ = strconv.Atoi(match[2])
	return match[1], rail
}

// applyToAll is for the lab's own block. It reads that once for each rail, however many hosts there are.
func (r *placeReader) applyToAll(s hcleval.Scope, declared []plan.Host) (hosts []plan.Host) {
	most := 1
	for i := range declared {
		most = max(most, plan.RailCount(&declared[i]))
	}
	var common plan.Host
	r.table.SetDefaults(&common)
	plan.SetRails(&common, most)
	r.applyToRails(s, &common, allRails)
	for i := range declared {
		h := *plan.Rail(&common, 0)
		h.Name, h.Labels = declared[i].Name, declared[i].Labels
		plan.SetRails(&h, plan.RailCount(&declared[i]))
		for rail := 1; rail < plan.RailCount(&h); rail++ {
			*plan.Rail(&h, rail) = *plan.Rail(&common, rail)
			plan.Rail(&h, rail).Name, plan.Rail(&h, rail).Labels = plan.RailName(h.Name, rail), h.Labels
		}
		hosts = append(hosts, h)
	}
	return hosts
}

// applyToRails overrides one rail of a host, or the host with all its rails.
func (r *placeReader) applyToRails(s hcleval.Scope, h *plan.Host, rail int) {
	count := plan.RailCount(h)
	if rail != allRails {
		r.applyToOneRail(s, h, rail)
		return
	}
	scopes := r.dealLists(s, count)
	for i := range count {
		r.apply(scopes[i], plan.Rail(h, i))
		if s.Attrs[setting.CPUs.Name] != nil {
			delete(r.ownCPUs, plan.Rail(h, i).Name)
		}
	}
	h.Launch = plan.Rail(h, 0).Launch
}

func (r *placeReader) applyToOneRail(s hcleval.Scope, h *plan.Host, rail int) {
	for _, d := range r.table.Describe() {
		if attr := s.Attrs[d.Name]; attr != nil && d.WholeHost {
			s.Errorf(attr.At, "No effect", "A host's rails share one agent, so %s belongs in the place of the host.", d.Name)
		}
	}
	if count := plan.RailCount(h); rail < count {
		r.apply(s, plan.Rail(h, rail))
		r.ownCPUs[plan.Rail(h, rail).Name] = r.ownCPUs[plan.Rail(h, rail).Name] || s.Attrs[setting.CPUs.Name] != nil
	} else if r.chosen {
		s.Errorf(s.At, "Unknown rail", "There is no %s, since %s has rails = %d. They count from 0.", plan.RailName(h.Name, rail), h.Name, count)
	}
}

// dealLists gives each rail its view of a block, in which a list of one value for each rail is that rail's value.
func (r *placeReader) dealLists(s hcleval.Scope, rails int) []hcleval.Scope {
	scopes := slices.Repeat([]hcleval.Scope{s}, rails)
	for _, attr := range s.AttrsInOrder() {
		if !slices.Contains(r.byRail, attr.Name) {
			continue
		}
		list := s.Eval(attr.Expr, s.Ctx)
		if !hcleval.IsSequence(list) {
			continue
		}
		values := list.AsValueSlice()
		if len(values) != rails && r.chosen {
			s.Errorf(attr.At, "Invalid "+attr.Name, "A list here has one value for each rail. This one has %d, for rails = %d.", len(values), rails)
		}
		for rail := range scopes {
			block := *scopes[rail].Block
			block.Attrs = maps.Clone(block.Attrs)
			if delete(block.Attrs, attr.Name); rail < len(values) {
				own := *attr
				own.Expr = &hclsyntax.LiteralValueExpr{Val: values[rail], SrcRange: attr.Expr.Range()}
				block.Attrs[attr.Name] = &own
			}
			scopes[rail].Block = &block
		}
	}
	return scopes
}

// settleRails finishes a host once every place has had its say.
func (r *placeReader) settleRails(s hcleval.Scope, h *plan.Host) {
	var sharing []*plan.Host
	for i := range plan.RailCount(h) {
		rail := plan.Rail(h, i)
		if device, port := setting.SplitDevice(rail.Placement.Device); port != 0 {
			rail.Placement.Device, rail.Placement.Port = device, port
		}
		if !r.ownCPUs[rail.Name] {
			sharing = append(sharing, rail)
		}
	}
	if plan.RailCount(h) == 1 {
		return
	}
	r.dealCPUs(s, h, sharing)
	h.Placement, h.Bandwidth = plan.Rail(h, 0).Placement, plan.Rail(h, 0).Bandwidth
}

// dealCPUs parts the host's cpus among the rails that have none of their own.
func (r *placeReader) dealCPUs(s hcleval.Scope, h *plan.Host, sharing []*plan.Host) {
	if len(sharing) == 0 || len(sharing[0].Placement.CPUs) == 0 {
		return
	}
	cpus := sharing[0].Placement.CPUs
	if len(cpus) < len(sharing) && r.chosen {
		s.Errorf(s.PlaceOf(setting.CPUs.Name), "Too few cpus", "Each rail has pollers of its own, and %s has %d cpus for %d rails.", h.Name, len(cpus), len(sharing))
	}
	for i, rail := range sharing {
		rail.Placement.CPUs = cpus[i*len(cpus)/len(sharing) : (i+1)*len(cpus)/len(sharing)]
		plan.SetCPUsDealt(rail)
	}
}
