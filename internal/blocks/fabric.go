package blocks

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// readFabric gives the case the settings of its packet network, if it has one, and returns its routing.
func (r *caseReader) readFabric() topology.Routing {
	l, config, given := r.loader, new(network.Config), setting.Given{}
	setting.Fabric.SetDefaults(config)
	kind := l.plan.Lab.Kind
	for _, s := range r.Nested("fabric") {
		switch given = setting.Fabric.Read(s, config); {
		case !l.declared:
			s.Errorf(s.At, "No effect", "A fabric block sets up switches, and the spec has none.")
		case kind != plan.LabSim && kind != "":
			s.Errorf(s.At, "The lab cannot apply a fabric block",
				"Only the simulator models PFC, ECN and buffers, and a %s lab cannot set them. A scenario's enabled can depend on lab.kind.", kind)
		case config.ECNMax > 0 && config.ECNMin > config.ECNMax:
			s.Errorf(s.PlaceOf("ecn_min"), "Invalid ecn_min", "ecn_min must be at most ecn_max.")
		}
	}
	setting.Fabric.DropIdle(r.Evaluator, config, given)
	if l.graph != nil && kind == plan.LabSim {
		plan.SetFabric(r.result, config)
	}
	return config.Routing
}

// checkPaths refuses a flow that has no path. Either routing gives a way back wherever it gives a way there.
func (r *caseReader) checkPaths(routing topology.Routing) {
	l := r.loader
	if l.graph == nil {
		return
	}
	if l.routes[routing] == nil {
		l.routes[routing] = topology.NewRoutes(l.graph, routing)
	}
	why := "a host forwards nothing"
	if routing == topology.UpDown {
		why += `, and under routing = "up_down" a path never climbs once it has descended`
	}
	for _, t := range r.result.Traffic {
		if i := slices.IndexFunc(t.Connections, func(c plan.Connection) bool {
			return !l.routes[routing].Reaches(l.graph.Node(c.From.Host, c.From.Rail), l.graph.Node(c.To.Host, c.To.Rail))
		}); i >= 0 {
			c := t.Connections[i]
			r.Errorf(r.At, "Flow with no path", "The traffic %q has no path from %s to %s, since %s.", t.Name, plan.EndName(&l.plan, c.From), plan.EndName(&l.plan, c.To), why)
		}
	}
}

// faultSite is a link, a switch, a host or one of its rails.
type faultSite struct {
	link, switchName string
	host             int
	rail             *int
}

// readSites returns where a fault block acts.
func (l *loader) readSites(s hcleval.Scope, traits fault.Traits) (sites []faultSite) {
	before := s.Failures
	hosts := setting.FaultHost.GetWith(s, l.partyList)
	links := hcleval.Get(s, setting.FaultLink.Name, namesOf("link", func(v cty.Value, _ string) bool { return v.Type().Equals(hcleval.LinkHandle) }))
	switches := hcleval.Get(s, setting.FaultSwitch.Name, namesOf("switch", func(v cty.Value, name string) bool {
		_, known := l.switchIndex[name]
		return known && v.Type().Equals(hcleval.CountedHandle)
	}))
	for _, index := range hosts.Value {
		site := faultSite{host: l.parties[index].host}
		if l.isRail(index) {
			site.rail = new(l.nics[l.parties[index].nodes[0]].Rail)
		}
		sites = append(sites, site)
	}
	for _, name := range links.Value {
		sites = append(sites, faultSite{link: name})
	}
	for _, name := range switches.Value {
		sites = append(sites, faultSite{switchName: name})
	}
	switch onFabric := links.Given() || switches.Given(); {
	case s.Failures > before || s.Damaged:
	case onFabric && (traits.Target != fault.Link || traits.Pauses):
		s.Errorf(s.At, "Fault in the wrong place", "A %s fault acts on a host, and not on a link or a switch.", traits.Kind)
	case onFabric && s.Attrs["after_messages"] != nil:
		s.Errorf(s.PlaceOf("after_messages"), "No effect", "A link or a switch counts no messages. Use at.")
	case onFabric && len(sites) == 0:
		s.Errorf(s.At, "Fault with no place", "The list of links or switches is empty.")
	case !onFabric && !hosts.Given():
		s.Errorf(s.PlaceOf("host"), "Missing host", `The attribute "host" is required here, unless the fault names a link or a switch.`)
	case len(sites) == 0:
		s.Errorf(hosts.Attr.At, "Fault with no host", "The list of hosts is empty.")
	case !traits.OfOneNIC() && slices.ContainsFunc(hosts.Value, l.isRail):
		s.Errorf(hosts.Attr.At, "Fault in the wrong place", "A %s fault acts on a whole host, and not on one of its rails.", traits.Kind)
	case traits.NeedsSwitches && !l.declared:
		s.Errorf(s.At, "The fault needs switches", "A %s fault acts on the cables of a topology, and the spec has no switch.", traits.Kind)
	}
	return sites
}

func namesOf(root string, is func(v cty.Value, name string) bool) hcleval.Parser[[]string] {
	return func(v cty.Value) ([]string, error) {
		names, err := flatten(v, func(v cty.Value) (string, error) {
			if name, ok := hcleval.HandleName(v); ok && is(v, name) {
				return name, nil
			}
			return "", expectedReference(root, v)
		})
		if name, found := hcleval.FirstRepeat(names); found {
			err = hcleval.Expected("a list that names "+name+" once", v)
		}
		return names, err
	}
}

// checkFabricFault refuses a fault that the case's fabric would not feel, or that a guest could not keep apart from another.
func (r *caseReader) checkFabricFault(s hcleval.Scope, faults []plan.Fault) {
	g := r.loader.graph
	if g == nil || len(faults) == 0 {
		return
	}
	traits := fault.Of(faults[0].Kind).Traits()
	if config := plan.Fabric(r.result); traits.Pauses && config != nil && !config.PFC {
		r.Warnf(s.At, "with pfc = false, the switches ignore a %s fault", traits.Kind)
	}
	if r.loader.plan.Lab.Kind != plan.LabVM || traits.Target != fault.Link {
		return
	}
	sites := map[int]topology.Site{} // by cable
	for i := range r.result.Faults {
		f := &r.result.Faults[i]
		if fault.Of(f.Kind).Traits().Target != fault.Link {
			continue
		}
		for _, site := range plan.SitesOf(&r.loader.plan, f) {
			for _, p := range g.Into(site) {
				if other, taken := sites[p.Cable()]; taken && other != site {
					r.Errorf(s.At, "The lab cannot apply this fault", "Faults in two places would act on the cable %s, and the vm lab takes only one. Name the links.", g.Cables[p.Cable()].Name)
					return
				}
				sites[p.Cable()] = site
			}
		}
	}
}

// assignFabricFaults leaves the faults on links and switches to the first agent that no fault kills.
func assignFabricFaults(c *plan.Case, hosts int) {
	doomed := map[int]bool{}
	for _, f := range c.Faults {
		doomed[f.Host] = doomed[f.Host] || fault.Of(f.Kind).Traits().Target == fault.Agent
	}
	keeper := 0
	for keeper < hosts-1 && doomed[keeper] {
		keeper++
	}
	for i := range c.Faults {
		if f := &c.Faults[i]; fault.OnFabric(&f.Fault) {
			f.Host = keeper
		}
	}
}
