package blocks

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// readFault returns one fault for each host, rail, link or switch that the block names.
func (l *loader) readFault(s hcleval.Scope) (faults []plan.Fault) {
	kind, err := hcleval.OneOf(fault.Kinds()...)(cty.StringVal(s.Name()))
	if err != nil {
		s.Errorf(s.At, "Unknown kind of fault", "%v", err)
		return nil
	}
	traits := fault.Of(kind).Traits()
	l.checkLabCanApply(s, traits)

	before, f := s.Failures, fault.Fault{Kind: kind}
	sites := l.readSites(s, traits)
	setting.Fault.SetDefaults(&f)
	given := setting.Fault.Read(s, &f, traits.Needs...)
	setting.Fault.DropIdle(s.Evaluator, &f, given)
	switch {
	case s.Failures > before || s.Damaged:
	case given["at"] != nil && f.AfterMessages > 0:
		s.Errorf(s.PlaceOf("after_messages"), "Two starts for a fault", "A fault starts either at a time or after_messages. Remove one.")
	case f.Every > 0 && !traits.Momentary && (f.Duration == 0 || f.Duration >= f.Every):
		s.Errorf(s.PlaceOf("every"), "Invalid every", "A fault must heal before it recurs. Give it a duration shorter than every.")
	case f.Duration > 0 && traits.HealedBy != "" && given[traits.HealedBy] == nil:
		s.Errorf(s.PlaceOf("duration"), "Missing "+traits.HealedBy, "A %s fault with a duration needs a %s command to heal it.", kind, traits.HealedBy)
	}
	for _, site := range sites {
		f.Link, f.Switch, f.Rail = site.link, site.switchName, site.rail
		faults = append(faults, plan.Fault{Fault: f, Host: site.host})
	}
	return faults
}

func (l *loader) checkLabCanApply(s hcleval.Scope, traits fault.Traits) {
	lab, chosen := labKinds[l.plan.Lab.Kind]
	var why string
	switch {
	case !chosen:
		return
	case traits.Pauses && l.plan.Lab.Kind != plan.LabSim:
		why = "only the simulator can make a host send pause frames"
	case traits.Target == fault.Link && !lab.linkFaults:
		why = "a hardware NIC bypasses netem. Use the sim or vm lab, or a command fault"
	case traits.Target == fault.Anything && !lab.commands:
		why = "its hosts run no programs. Use a real lab"
	default:
		return
	}
	s.Errorf(s.At, "The lab cannot apply this fault", "A %s lab cannot apply a %s fault, since %s. A scenario's enabled can depend on lab.kind.", l.plan.Lab.Kind, traits.Kind, why)
}

// checkFaultsAreFelt refuses a fault that nothing on its host would feel, or could start.
func (r *caseReader) checkFaultsAreFelt(s hcleval.Scope, faults []plan.Fault) {
	for _, f := range faults {
		r.checkFaultCanRecur(s, &f)
		on, counts := r.describeHost(f.Host)
		if f.AfterMessages > 0 && on.HasTraffic && !on.HasProgram && !counts {
			r.Errorf(s.PlaceOf("after_messages"), "No effect", "%s is only the target of one-sided verbs, so it cannot count messages. Use at.", on.Name)
		} else if why := r.unfeltOnRail(&f); why != "" {
			r.Errorf(s.At, "No effect", "%s", why)
		} else if why := fault.Of(f.Kind).Unfelt(on); why != "" {
			r.Errorf(s.At, "No effect", "%s", why)
		} else if there := r.programsOn(f.Host); f.Program != "" && !slices.Contains(there, f.Program) {
			r.Errorf(s.PlaceOf("program"), "Invalid program", "%s has no program %q.%s", on.Name, f.Program, hcleval.Suggest(f.Program, there))
		}
	}
}

// unfeltOnRail says why nothing on the rail that a fault names would feel it, or "" if something would.
func (r *caseReader) unfeltOnRail(f *plan.Fault) string {
	behaviour := fault.Of(f.Kind)
	if f.Rail == nil || behaviour.Traits().Target == fault.Link {
		return ""
	}
	on := fault.Host{Name: plan.SiteName(&r.loader.plan, f)}
	if r.describeTraffic(&on, func(e plan.End) bool { return e.Host == f.Host && e.Rail == *f.Rail }); !on.HasTraffic {
		return fmt.Sprintf("A %s fault on a rail reaches only traffic, and %s has none. To reach a program, name the host.", f.Kind, on.Name)
	}
	return behaviour.Unfelt(on)
}

// checkFaultCanStart refuses a fault that waits for a program which will never be ready.
func (r *caseReader) checkFaultCanStart(s hcleval.Scope, programs []string) {
	for _, i := range hcleval.Get(s, setting.FaultAfter.Name, programsAmong(programs)).Value {
		r.checkCanBeAwaited(s, &r.result.Programs[i], "the fault")
	}
}

func (r *caseReader) programsOn(host int) (names []string) {
	for i := range r.result.Programs {
		if p := &r.result.Programs[i]; p.Host == host {
			names = append(names, p.Name)
		}
	}
	return names
}

// describeHost also says whether the host's traffic sees any message being delivered.
func (r *caseReader) describeHost(host int) (on fault.Host, counts bool) {
	on.Name = r.loader.plan.Hosts[host].Name
	on.HasProgram = len(r.programsOn(host)) > 0
	on.HasObserved = slices.ContainsFunc(r.result.Programs, func(p plan.Program) bool { return p.Host == host && p.Observe })
	counts = r.describeTraffic(&on, func(e plan.End) bool { return e.Host == host })
	return on, counts
}

// describeTraffic is the part of describeHost that looks at some ends of connections.
func (r *caseReader) describeTraffic(on *fault.Host, here func(plan.End) bool) (counts bool) {
	for _, t := range r.result.Traffic {
		oneSided, answered := t.Pattern.OneSided(), t.Pattern.Answered()
		for _, c := range t.Connections {
			if !here(c.From) && !here(c.To) {
				continue
			}
			sends, receives := here(c.From) || t.Bidirectional, here(c.To) || t.Bidirectional
			on.HasTraffic = true
			on.Consumes = on.Consumes || !oneSided && (receives || answered)
			counts = counts || sends || !oneSided
		}
	}
	return counts
}
