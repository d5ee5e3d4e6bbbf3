package draft

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

func caseSettings(p *plan.Plan, c *plan.Case) *result.Settings {
	if !c.Enabled {
		return nil
	}
	s := new(setting.Save[result.Settings](setting.Scenario, c))
	s.Traffic = map[string]*result.TrafficSettings{}
	for i := range c.Traffic {
		s.Traffic[c.Traffic[i].Name] = trafficSettings(p, &c.Traffic[i])
	}
	for _, f := range c.Faults {
		saved := setting.Save[result.FaultSettings](setting.Fault, &f.Fault)
		saved.Kind, saved.Host = string(f.Kind), plan.SiteName(p, &f)
		if fault.OnFabric(&f.Fault) {
			saved.Host, saved.Link, saved.Switch = "", f.Link, f.Switch
		}
		s.Faults = append(s.Faults, saved)
	}
	if config := plan.Fabric(c); config != nil {
		s.Fabric = new(setting.Save[result.FabricSettings](setting.Fabric, config))
	}
	if p.Lab.Kind == plan.LabSim {
		s.Latency, s.Bandwidth = p.Lab.Latency.String(), map[string]float64{}
		for i := range p.Hosts {
			for _, rail := range plan.Rails(&p.Hosts[i]) {
				s.Bandwidth[rail.Name] = rail.Bandwidth
			}
		}
		s.NIC = modelsOfNICs(p)
	}
	return s
}

func trafficSettings(p *plan.Plan, t *plan.Traffic) *result.TrafficSettings {
	s := new(setting.Save[result.TrafficSettings](setting.Traffic, &t.Workload))
	var from, to []plan.End
	for _, c := range t.Connections {
		from, to = append(from, c.From), append(to, c.To)
		if plan.NICOf(c.From) == plan.NICOf(from[0]) && plan.NICOf(c.To) == plan.NICOf(to[0]) {
			s.Connections++
		}
	}
	s.From, s.To = groupEnds(p, from), groupEnds(p, to)
	return s
}

// groupEnds gives each distinct set of settings once, with the hosts that have it.
func groupEnds(p *plan.Plan, ends []plan.End) (groups []result.EndSettings) {
	index := map[msgr.Settings]int{}
	for _, end := range ends {
		at, known := index[*end.Settings]
		if !known {
			at, groups = len(groups), append(groups, endSettings(end.Settings))
			index[*end.Settings] = at
		}
		if host := plan.EndName(p, end); !slices.Contains(groups[at].Hosts, host) {
			groups[at].Hosts = append(groups[at].Hosts, host)
		}
	}
	return groups
}

func endSettings(s *msgr.Settings) result.EndSettings {
	return result.EndSettings{
		QP:           setting.Save[result.QPSettings](setting.QP, s),
		FlowControl:  setting.Save[result.FlowControlSettings](setting.FlowControl, s),
		Segmentation: setting.Save[result.SegmentationSettings](setting.Segmentation, s),
		Polling:      setting.Save[result.PollingSettings](setting.Polling, s),
	}
}

// modelsOfNICs is nil if every NIC is ideal.
func modelsOfNICs(p *plan.Plan) map[string]string {
	models := map[string]string{}
	for _, n := range plan.NICs(p) {
		if h := plan.Rail(&p.Hosts[n.Host], n.Rail); h.Model != "" && h.Model != nic.Ideal {
			models[h.Name] = h.Model
		}
	}
	if len(models) == 0 {
		return nil
	}
	return models
}
