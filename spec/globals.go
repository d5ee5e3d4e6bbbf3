package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
)

// The types of host.NAME and profile.NAME.
var (
	hostType    = cty.Object(map[string]cty.Type{"name": cty.String, "index": cty.Number})
	profileType = cty.Object(map[string]cty.Type{"profile_name": cty.String})
)

// referenceName returns the name of the host or profile that a value stands for.
func referenceName(v cty.Value) (string, bool) {
	name := unknown
	switch {
	case !isPresent(v):
	case v.Type().Equals(hostType):
		name = v.GetAttr("name")
	case v.Type().Equals(profileType):
		name = v.GetAttr("profile_name")
	}
	if !isString(name) {
		return "", false
	}
	return name.AsString(), true
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// constants is the context for what is read before any variable: the functions and the lab.
func (l *loader) constants() *hcl.EvalContext {
	if l.base == nil {
		lab := unknown
		if l.plan.Lab.Kind != "" {
			lab = cty.ObjectVal(map[string]cty.Value{"kind": cty.StringVal(string(l.plan.Lab.Kind)), "name": cty.StringVal(l.plan.Lab.Name)})
		}
		l.base = &hcl.EvalContext{Functions: functions(l.meter), Variables: map[string]cty.Value{"lab": lab}}
	}
	return l.base
}

// definition is a local value or a host. Each may depend on others of either kind.
type definition struct {
	attr    *attribute // the local, or the host's count if it has one
	host    *block
	value   cty.Value
	started bool
	done    bool
}

// resolver evaluates definitions in the order that their references demand.
type resolver struct {
	*loader
	ctx   *hcl.EvalContext
	defs  map[string]map[string]*definition // under "local" and "host"
	stack []string
	hosts int
}

// defineGlobals evaluates what every expression can read, and fills in the plan's hosts.
func (l *loader) defineGlobals(root *block, vars cty.Value) {
	profiles := map[string]cty.Value{}
	for _, b := range distinct(l, root.childrenOf("profile")) {
		l.profiles[b.name()] = b
		profiles[b.name()] = cty.ObjectVal(map[string]cty.Value{"profile_name": cty.StringVal(b.name())})
	}
	r := resolver{
		loader: l,
		ctx:    withNames(l.constants(), map[string]cty.Value{"var": vars, "profile": cty.ObjectVal(profiles)}),
		defs:   map[string]map[string]*definition{"local": {}, "host": {}},
	}
	for _, b := range root.childrenOf("locals") {
		for _, attr := range b.attrsInOrder() {
			if earlier := r.defs["local"][attr.name]; earlier != nil {
				l.duplicate(attr.at, earlier.attr.at, "local", attr.name)
				continue
			}
			r.defs["local"][attr.name] = &definition{attr: attr}
		}
	}
	hosts := distinct(l, root.childrenOf("host"))
	for _, b := range hosts {
		r.defs["host"][b.name()] = &definition{attr: b.attrs["count"], host: b}
	}
	l.globals = withNames(r.ctx, map[string]cty.Value{"local": r.all("local"), "host": r.all("host")})

	for _, b := range hosts {
		l.hostGroups[b.name()] = nil
		for _, name := range namesIn(r.defs["host"][b.name()].value) {
			l.hostIndex[name] = len(l.plan.Hosts)
			l.hostNames = append(l.hostNames, name)
			l.hostGroups[b.name()] = append(l.hostGroups[b.name()], len(l.plan.Hosts))
			l.plan.Hosts = append(l.plan.Hosts, Host{Name: name})
		}
	}
}

func namesIn(v cty.Value) (names []string) {
	if name, ok := referenceName(v); ok {
		return []string{name}
	}
	if isSequence(v) {
		for _, element := range v.Elements() {
			names = append(names, namesIn(element)...)
		}
	}
	return names
}

func (r *resolver) all(root string) cty.Value {
	values := map[string]cty.Value{}
	for _, name := range sortedKeys(r.defs[root]) {
		values[name] = r.resolve(root, name)
	}
	return cty.ObjectVal(values)
}

func (r *resolver) resolve(root, name string) cty.Value {
	def, path := r.defs[root][name], root+"."+name
	switch {
	case def.done:
		return def.value
	case r.stopped:
		return unknown
	case def.started:
		cycle := r.stack[slices.Index(r.stack, path):]
		r.errorf(def.attr.at, "Cycle", "These depend on each other: %s -> %s.", strings.Join(cycle, " -> "), path)
		return unknown
	}
	def.started, r.stack = true, append(r.stack, path)
	ctx := r.ctx
	if def.attr != nil {
		ctx = withNames(ctx, r.dependencies(def.attr))
	}
	if def.host != nil {
		def.value = r.hostValue(scope{r.loader, def.host, ctx})
	} else {
		def.value = r.eval(def.attr.expr, ctx)
	}
	def.done, r.stack = true, r.stack[:len(r.stack)-1]
	return def.value
}

// dependencies resolves just the locals and hosts that an attribute reads.
func (r *resolver) dependencies(attr *attribute) map[string]cty.Value {
	read := map[string]map[string]cty.Value{"local": {}, "host": {}}
	for _, path := range attr.expr.Variables() {
		root := path.RootName()
		if read[root] == nil || !r.spend(1, attr.at) {
			continue
		}
		name, named := "", false
		if len(path) > 1 {
			name, named = stepName(path[1])
		}
		switch {
		case !named:
			r.spend(len(r.defs[root]), attr.at)
			maps.Copy(read[root], r.all(root).AsValueMap())
		case r.defs[root][name] == nil:
			r.spend(len(r.defs[root])*errorWork, attr.at)
			r.add(unknownName(path[1].SourceRange(), root, name, sortedKeys(r.defs[root])))
			read[root][name] = unknown
		default:
			read[root][name] = r.resolve(root, name)
		}
	}
	return map[string]cty.Value{"local": cty.ObjectVal(read["local"]), "host": cty.ObjectVal(read["host"])}
}

func (r *resolver) hostValue(s scope) cty.Value {
	one := func(name string, index int) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{"name": cty.StringVal(name), "index": cty.NumberIntVal(int64(index))})
	}
	before := r.failures
	if strings.ContainsAny(s.name(), "[]") {
		r.errorf(s.at, "Invalid name", "A host's name cannot hold brackets. For several hosts, set count.")
	}
	count := get(s, "count", integer(0, maxHosts))
	if r.hosts += count.or(1); r.hosts > maxHosts {
		r.stopf(s.at, "Too many hosts", "A spec may have at most %d hosts.", maxHosts)
	}
	switch {
	case r.failures > before || s.damaged:
		return unknown
	case !count.given():
		return one(s.name(), 0)
	case count.value == 0:
		return cty.ListValEmpty(hostType)
	}
	hosts := make([]cty.Value, count.value)
	for i := range hosts {
		hosts[i] = one(fmt.Sprintf("%s[%d]", s.name(), i), i)
	}
	return cty.ListVal(hosts)
}

// hostList parses a host, a counted host, or lists of these, into indexes of Plan.Hosts.
func (l *loader) hostList(v cty.Value) ([]int, error) {
	hosts, err := l.flattenHosts(v)
	if host, found := firstRepeat(hosts); found {
		return nil, fmt.Errorf("the host %s is named twice", l.plan.Hosts[host].Name)
	}
	return hosts, err
}

func (l *loader) flattenHosts(v cty.Value) ([]int, error) {
	if isSequence(v) {
		groups, err := listOf(l.flattenHosts)(v)
		return slices.Concat(groups...), err
	}
	name, _ := referenceName(v)
	if index, ok := l.hostIndex[name]; ok && v.Type().Equals(hostType) {
		return []int{index}, nil
	}
	return nil, expectedReference("host", v)
}

func (l *loader) profileReference(v cty.Value) (*block, error) {
	if name, _ := referenceName(v); l.profiles[name] != nil && v.Type().Equals(profileType) {
		return l.profiles[name], nil
	}
	return nil, expectedReference("profile", v)
}

func expectedReference(root string, v cty.Value) error {
	name := "NAME"
	if isString(v) {
		name = shorten(v.AsString(), 40)
	}
	return expected(fmt.Sprintf("a reference such as %s.%s, with no quotes", root, name), v)
}
