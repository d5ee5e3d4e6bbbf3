package blocks

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// defineLab lets every expression read which lab was chosen.
func (l *loader) defineLab() {
	lab := hcleval.Unknown
	if chosen := &l.plan.Lab; chosen.Kind != "" {
		lab = cty.ObjectVal(map[string]cty.Value{"kind": cty.StringVal(string(chosen.Kind)), "name": cty.StringVal(chosen.Name)})
	}
	l.DefineConstant("lab", lab)
}

// define adds a use's profiles, hosts, switches and links to its definitions. A host's count
// may read a local, and a local may read a host, so each waits until another needs it.
func (l *loader) define(u *hcleval.Use) {
	u.Declare(labSchema.Kind)
	u.Declare(scenarioSchema.Kind)
	for _, root := range []string{"profile", "host", "switch"} {
		u.DefineRoot(root)
	}
	for _, d := range u.Declare("profile") {
		u.Define(d.Kind, d.Written.Name(), nil, func(*hcl.EvalContext) cty.Value {
			return cty.ObjectVal(map[string]cty.Value{"profile_name": cty.StringVal(d.Name())})
		})
	}
	switches := u.Declare("switch")
	if len(switches) > 0 {
		u.DefineRoot("link")
	}
	for _, d := range slices.Concat(u.Declare("host"), switches, u.Declare("link")) {
		u.Define(d.Kind, d.Written.Name(), d.AttrsInOrder(), func(ctx *hcl.EvalContext) cty.Value {
			s := l.In(d.Block, ctx)
			switch {
			case strings.ContainsAny(d.Written.Name(), "[]"):
				s.Errorf(s.At, "Invalid name", "A %s's name cannot hold brackets. For several, set %s.", s.Kind, repeaters[s.Kind])
				return hcleval.Unknown
			case s.Kind == "host":
				return l.offerSockets(nodeValue(s, "hosts", &l.hosts, plan.MaxHosts))
			case s.Kind == "switch":
				return l.offerSockets(nodeValue(s, "switches", &l.switches, plan.MaxSwitches))
			}
			return l.readLinks(s)
		})
	}
}

// repeaters are the attributes that make several of a block.
var repeaters = map[string]string{"host": "count or for_each", "switch": "count or for_each", "link": "for_each"}

// defineGlobals evaluates what expressions can read, and fills in the plan's hosts and its topology.
func (l *loader) defineGlobals(module *hcleval.Module) {
	l.spec = l.Evaluate(module, l.define)
	for d := range l.spec.All("profile") {
		l.profiles[d.Name()] = d
	}
	for d := range l.spec.All("host") {
		l.hostGroups[d.Name()] = nil
		l.unsoundHosts[d.Name()] = !d.Value().IsKnown()
		for _, handle := range handlesIn(d.Value()) {
			name := hcleval.Describe(handle)
			l.hostIndex[name] = len(l.plan.Hosts)
			l.hostNames = append(l.hostNames, name)
			l.hostGroups[d.Name()] = append(l.hostGroups[d.Name()], len(l.plan.Hosts))
			host := plan.Host{Name: name, Labels: labelsOf(handle)}
			plan.SetRails(&host, handle.GetAttr("rail").LengthInt())
			l.plan.Hosts = append(l.plan.Hosts, host)
		}
	}
	l.indexRails()
	l.readTopology(module.Damaged)
}

func (l *loader) hostReference(v cty.Value) (int, error) {
	name, _ := hcleval.HandleName(v)
	if index, ok := l.hostIndex[name]; ok && v.Type().Equals(hcleval.CountedHandle) {
		return index, nil
	}
	return 0, expectedReference("host", v)
}

func (l *loader) profileReference(v cty.Value) (hcleval.Declared, error) {
	name, _ := hcleval.HandleName(v)
	if profile, ok := l.profiles[name]; ok && v.Type().Equals(hcleval.ProfileHandle) {
		return profile, nil
	}
	return hcleval.Declared{}, expectedReference("profile", v)
}

// withMatrix is the scope of a scenario or a profile in one case.
func withMatrix(s hcleval.Scope, matrix cty.Value) hcleval.Scope {
	return s.In(s.Block, hcleval.WithNames(s.Ctx, map[string]cty.Value{"matrix": matrix}))
}

func expectedReference(root string, v cty.Value) error {
	name := "NAME"
	if hcleval.IsString(v) {
		name = hcleval.Shorten(v.AsString(), 40)
	}
	return hcleval.Expected(fmt.Sprintf("a reference such as %s.%s, with no quotes", root, name), v)
}
