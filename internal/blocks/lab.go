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
		l.plan.Lab, l.labUnnamed = plan.Lab{Kind: plan.LabSim, Name: string(plan.LabSim)}, true
	}
	return nil
}

// readLabs checks every lab, and applies the chosen one to the plan.
func (l *loader) readLabs(labs []*hcleval.Block, chosen *hcleval.Block) {
	uses := l.usesOfLabs()
	if chosen == nil && l.plan.Lab.Kind != "" {
		chosen = &hcleval.Block{Labels: []string{string(l.plan.Lab.Kind), l.plan.Lab.Name}}
		labs, uses[chosen] = append(labs, chosen), l.spec
	}
	for _, b := range labs {
		if uses[b] == nil {
			if b == chosen && l.Failures == 0 {
				l.Errorf(b.At, "Lab in an unused module", "The module that declares the lab %q has no instance. Choose another with -lab NAME.", b.Name())
			}
			continue
		}
		if !l.Spend(len(l.nics), b.At) {
			return
		}
		s, before := l.In(b, uses[b].Globals), l.Failures
		lab, hosts := l.readLab(s, uses[b].Prefix, b == chosen)
		machines := setting.Machines.Get(s).Value
		l.Spend(len(machines), b.At) // a short range can stand for many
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

// usesOfLabs finds the one use that declares each lab. A lab's name takes no prefix, since
// it is chosen before any module is evaluated.
func (l *loader) usesOfLabs() map[*hcleval.Block]*hcleval.Use {
	uses := map[*hcleval.Block]*hcleval.Use{}
	for d := range l.spec.All(labSchema.Kind) {
		if uses[d.Written] != nil {
			l.Errorf(d.At, "Duplicate lab", "The module that declares the lab %q is used more than once. Move the lab to a module of its own.", d.Written.Name())
		}
		uses[d.Written] = d.Use
	}
	return uses
}

// readLab is given the prefix of the hosts that the lab's places name.
func (l *loader) readLab(s hcleval.Scope, prefix string, chosen bool) (lab plan.Lab, hosts []plan.Host) {
	kind := labKindOf(s.Labels)
	lab = plan.Lab{Kind: kind, Name: s.Name()}
	own := setting.Lab.Where(setting.TakenBy(kind))
	own.SetDefaults(&lab)
	own.Read(s, &lab)

	place := newPlaceReader(kind, chosen)
	hosts = place.applyToAll(s, l.plan.Hosts)
	refused := map[hcl.Range]bool{} // a suggestion is too slow to find for each instance of a block
	for _, p := range l.placesIn(s, prefix) {
		group, _ := plan.SplitKey(p.hosts)
		members, isGroup := l.hostGroups[p.hosts]
		if host, isHost := l.hostIndex[p.hosts]; isHost {
			members = []int{host}
		} else if chosen && !isGroup && !l.unsoundHosts[group] && !refused[p.At] {
			names := slices.Concat(hcleval.SortedKeys(l.hostGroups), hcleval.SortedKeys(l.hostIndex))
			slices.Sort(names)
			s.Errorf(p.At, "Unknown host", "There is no host %q.%s", p.hosts, hcleval.Suggest(p.hosts, slices.Compact(names)))
			refused[p.At] = true
		}
		for _, host := range members {
			place.applyToRails(p.WithCountIndex(host-l.hostGroups[group][0]), &hosts[host], p.rail)
		}
	}
	for i := range hosts {
		place.settleRails(s, &hosts[i])
	}
	return lab, hosts
}

// placeBlock is a place, with what its label names.
type placeBlock struct {
	hcleval.Scope
	hosts string // one host, or a host block
	rail  int    // or allRails
}

// placesIn lists a lab's places so that each refines those before it: first those for all
// of a block's hosts, then the instances of each for_each, and then those for one host.
// Within each of these, a place for a rail follows those for whole hosts.
func (l *loader) placesIn(lab hcleval.Scope, prefix string) []placeBlock {
	var groups, keyed, singles []placeBlock
	for _, p := range lab.Nested("place") {
		hosts, rail := splitRail(prefix + p.Name())
		if _, isHost := l.hostIndex[prefix+p.Name()]; isHost { // a module's host may be named rail
			hosts, rail = prefix+p.Name(), allRails
		}
		switch _, isGroup := l.hostGroups[hosts]; {
		case p.Attrs[hcleval.ForEach] != nil:
			instances, _ := p.Instances()
			for _, instance := range instances {
				keyed = append(keyed, placeBlock{instance.Scope, hosts + "[" + instance.Key + "]", rail})
			}
		case isGroup:
			groups = append(groups, placeBlock{p, hosts, rail})
		default:
			singles = append(singles, placeBlock{p, hosts, rail})
		}
	}
	var all []placeBlock
	for _, places := range [][]placeBlock{groups, keyed, singles} {
		places = hcleval.Distinct(l.Evaluator, places)
		slices.SortStableFunc(places, func(a, b placeBlock) int { return a.rail - b.rail })
		all = append(all, places...)
	}
	return all
}
