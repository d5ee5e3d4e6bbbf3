package blocks

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// labTraits is what one kind of lab can do. The attributes that it takes are in package setting.
type labTraits struct {
	linkFaults bool
	commands   bool
}

var labKinds = map[plan.LabKind]labTraits{
	plan.LabSim:       {linkFaults: true},
	plan.LabVM:        {linkFaults: true, commands: true},
	plan.LabLocal:     {commands: true},
	plan.LabSSH:       {commands: true},
	plan.LabContainer: {commands: true},
	plan.LabSlurm:     {commands: true},
	plan.LabCommand:   {commands: true},
}

var undeclaredLabs = []string{string(plan.LabSim), string(plan.LabVM), string(plan.LabLocal)}

func labKindOf(labels []string) plan.LabKind { return plan.LabKind(strings.ToLower(labels[0])) }

func checkLabKind(labels []string, at hcl.Range) *hcl.Diagnostic {
	kind := labKindOf(labels)
	if _, known := labKinds[kind]; known {
		return nil
	}
	return hcleval.Diagnostic(at, "Unknown kind of lab", "There is no lab of kind %q.%s", kind, hcleval.Suggest(string(kind), slices.Sorted(maps.Keys(labKinds))))
}

// chooseLab sets the plan's lab, and returns its block if it has one. If no lab
// can be chosen the kind stays empty. Incomplete says that a lab's block may
// have been refused already.
func (l *loader) chooseLab(labs []*hcleval.Block, wanted string, incomplete bool) *hcleval.Block {
	wanted = cty.NormalizeString(wanted)
	var names []string
	for _, b := range labs {
		if b.Name() == wanted || wanted == "" && len(labs) == 1 {
			l.plan.Lab = plan.Lab{Kind: labKindOf(b.Labels), Name: b.Name()}
			return b
		}
		names = append(names, b.Name())
	}
	switch builtIn := strings.ToLower(wanted); {
	case slices.Contains(undeclaredLabs, builtIn):
		if builtIn != wanted {
			return l.chooseLab(labs, builtIn, incomplete)
		}
		l.plan.Lab = plan.Lab{Kind: plan.LabKind(wanted), Name: wanted}
	case incomplete:
	case wanted != "":
		l.Errorf(hcleval.Nowhere, "Unknown lab", "There is no lab named %q.%s", wanted, hcleval.Suggest(wanted, slices.Compact(slices.Sorted(slices.Values(append(names, undeclaredLabs...))))))
	case len(labs) > 1:
		l.Errorf(labs[1].At, "Several labs", "The spec declares the labs %s. Choose one with -lab NAME.", hcleval.QuoteAll(names))
	default:
		l.plan.Lab = plan.Lab{Kind: plan.LabSim, Name: string(plan.LabSim)}
	}
	return nil
}

// readLabs checks every lab, and applies the chosen one to the plan.
func (l *loader) readLabs(labs []*hcleval.Block, chosen *hcleval.Block) {
	if chosen == nil && l.plan.Lab.Kind != "" {
		chosen = &hcleval.Block{Labels: []string{string(l.plan.Lab.Kind), l.plan.Lab.Name}}
		labs = append(labs, chosen)
	}
	for _, b := range labs {
		if !l.Spend(len(l.plan.Hosts), b.At) {
			return
		}
		s, before := l.In(b, l.globals), l.Failures
		lab, hosts := l.readLab(s, b == chosen)
		machines := setting.Machines.Get(s).Value
		if l.Failures == before && !b.Damaged {
			checkLaunches(s, hosts)
			// A lab that does not fit these hosts is no reason not to run them on another.
			if b == chosen {
				requireLaunch(s, lab.Kind, hosts)
			}
			if b == chosen && lab.Kind == plan.LabSSH {
				dealMachines(s, machines, hosts)
			}
		}
		if b == chosen {
			l.plan.Lab, l.plan.Hosts = lab, hosts
		}
	}
}

func (l *loader) readLab(s hcleval.Scope, chosen bool) (lab plan.Lab, hosts []plan.Host) {
	kind := labKindOf(s.Labels)
	lab = plan.Lab{Kind: kind, Name: s.Name()}
	own := setting.Lab.Where(setting.TakenBy(kind))
	own.SetDefaults(&lab)
	own.Read(s, &lab)

	var common plan.Host
	place := newPlaceReader(kind)
	place.table.SetDefaults(&common)
	place.apply(s, &common)
	for _, host := range l.plan.Hosts {
		common.Name = host.Name
		hosts = append(hosts, common)
	}

	// A place for one of a counted host refines the place for them all.
	var groups, singles []hcleval.Scope
	for _, p := range hcleval.Distinct(l.Evaluator, s.Nested("place")) {
		if _, isGroup := l.hostGroups[p.Name()]; isGroup {
			groups = append(groups, p)
		} else {
			singles = append(singles, p)
		}
	}
	for _, p := range slices.Concat(groups, singles) {
		group, _, _ := strings.Cut(p.Name(), "[")
		members := l.hostGroups[group]
		if _, known := l.hostIndex[p.Name()]; chosen && !known && !slices.Contains(groups, p) {
			names := slices.Concat(hcleval.SortedKeys(l.hostGroups), hcleval.SortedKeys(l.hostIndex))
			slices.Sort(names)
			s.Errorf(p.At, "Unknown host", "There is no host %q.%s", p.Name(), hcleval.Suggest(p.Name(), slices.Compact(names)))
		}
		for index, host := range members {
			if p.Name() == group || p.Name() == hosts[host].Name {
				count := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(index))})
				place.apply(l.In(p.Block, hcleval.WithNames(p.Ctx, map[string]cty.Value{"count": count})), &hosts[host])
			}
		}
	}
	return lab, hosts
}
