package blocks

import (
	"fmt"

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

// defineGlobals evaluates what every expression can read, and fills in the plan's hosts.
func (l *loader) defineGlobals(module *hcleval.Module) {
	variables, profiles := l.Variables(module), map[string]cty.Value{}
	for _, b := range hcleval.Distinct(l.Evaluator, module.ChildrenOf("profile")) {
		l.profiles[b.Name()] = b
		profiles[b.Name()] = cty.ObjectVal(map[string]cty.Value{"profile_name": cty.StringVal(b.Name())})
	}

	// A host's count may read a local, and a local may read a host.
	definitions := l.Definitions(module, hcleval.WithNames(variables, map[string]cty.Value{"profile": cty.ObjectVal(profiles)}), "host", "switch")
	hosts := hcleval.Distinct(l.Evaluator, module.ChildrenOf("host"))
	for _, b := range hosts {
		definitions.Define("host", b.Name(), b.AttrsInOrder(), func(ctx *hcl.EvalContext) cty.Value {
			return nodeValue(l.In(b, ctx), "hosts", &l.hosts, plan.MaxHosts)
		})
	}
	switches := hcleval.Distinct(l.Evaluator, module.ChildrenOf("switch"))
	for _, b := range switches {
		definitions.Define("switch", b.Name(), b.AttrsInOrder(), func(ctx *hcl.EvalContext) cty.Value {
			return nodeValue(l.In(b, ctx), "switches", &l.switches, plan.MaxSwitches)
		})
	}
	l.globals = definitions.Context()

	for _, b := range hosts {
		l.hostGroups[b.Name()] = nil
		l.unsoundHosts[b.Name()] = !definitions.Value("host", b.Name()).IsKnown()
		for _, handle := range handlesIn(definitions.Value("host", b.Name())) {
			name := hcleval.Describe(handle)
			l.hostIndex[name] = len(l.plan.Hosts)
			l.hostNames = append(l.hostNames, name)
			l.hostGroups[b.Name()] = append(l.hostGroups[b.Name()], len(l.plan.Hosts))
			host := plan.Host{Name: name, Labels: labelsOf(handle)}
			plan.SetRails(&host, handle.GetAttr("rail").LengthInt())
			l.plan.Hosts = append(l.plan.Hosts, host)
		}
	}
	l.indexRails()
	l.readTopology(module, switches, definitions)
}

func (l *loader) hostReference(v cty.Value) (int, error) {
	name, _ := hcleval.HandleName(v)
	if index, ok := l.hostIndex[name]; ok && v.Type().Equals(hcleval.CountedHandle) {
		return index, nil
	}
	return 0, expectedReference("host", v)
}

func (l *loader) profileReference(v cty.Value) (*hcleval.Block, error) {
	if name, _ := hcleval.HandleName(v); l.profiles[name] != nil && v.Type().Equals(hcleval.ProfileHandle) {
		return l.profiles[name], nil
	}
	return nil, expectedReference("profile", v)
}

func expectedReference(root string, v cty.Value) error {
	name := "NAME"
	if hcleval.IsString(v) {
		name = hcleval.Shorten(v.AsString(), 40)
	}
	return hcleval.Expected(fmt.Sprintf("a reference such as %s.%s, with no quotes", root, name), v)
}
