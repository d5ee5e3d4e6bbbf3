package spec_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/spec"
)

// tree is files by their paths. A semicolon stands for a line end, and "-> PATH" for a symbolic link.
type tree map[string]string

// enter writes the files, and makes their directory the current one.
func (files tree) enter(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range files {
		err := os.MkdirAll(filepath.Dir(path), 0o700)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(lines(text)), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (files tree) mustLoad(t *testing.T, opts spec.Options) *spec.Plan {
	t.Helper()
	files.enter(t)
	p, err := spec.Load(opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func call(name, source, arguments string) string {
	return fmt.Sprintf("module %q {;source = %q;%s;};", name, source, arguments)
}

const rackModule = `variable "nodes" { default = 2 }
variable "spine" {}
host "node" { count = var.nodes }
switch "leaf" {}
link "down" {;from = host.node;to = switch.leaf;}
link "up" {;from = switch.leaf;to = var.spine;}
output "nodes" { value = host.node }
output "up" { value = link.up }
`

func TestModulesBringATopology(t *testing.T) {
	p := tree{
		"rack/main.hcl": rackModule,
		"pod/main.hcl": `switch "spine" {};` + call("rack", "../rack", "count = 2;nodes = count.index + 1;spine = switch.spine") +
			`output "racks" { value = module.rack };output "spine" { value = switch.spine }`,
		"main.hcl": `host "first" {};` + call("pod", "./pod", "") + `host "last" { count = length(local.nodes) - 2 }
			locals { nodes = flatten(module.pod.racks[*].nodes) }
			link "own" {;from = [host.first, host.last];to = module.pod.spine;}
			scenario "s" {
				traffic "t" {;from = local.nodes;to = host.last;messages = 1;}
				fault "link_down" { link = module.pod.racks[1].up }
			}`,
	}.mustLoad(t, spec.Options{})
	equal(t, hostNames(p), []string{"first", "pod.rack[0].node[0]", "pod.rack[1].node[0]", "pod.rack[1].node[1]", "last[0]"})
	var cables []string
	g := plan.Topology(p)
	for _, c := range g.Cables {
		cables = append(cables, c.Name+" "+g.Nodes[c.From]+" "+g.Nodes[c.To])
	}
	equal(t, cables, []string{
		"pod.rack[0].down[0] pod.rack[0].node[0] pod.rack[0].leaf", "pod.rack[0].up[0] pod.rack[0].leaf pod.spine",
		"pod.rack[1].down[0] pod.rack[1].node[0] pod.rack[1].leaf", "pod.rack[1].down[1] pod.rack[1].node[1] pod.rack[1].leaf",
		"pod.rack[1].up[0] pod.rack[1].leaf pod.spine", "own[0] first pod.spine", "own[1] last[0] pod.spine",
	})
	equal(t, p.Cases[0].Faults[0].Link, "pod.rack[1].up[0]")
	here, _ := os.Getwd()
	here, _ = filepath.EvalSymlinks(here)
	equal(t, plan.ModuleDirs(p), []string{filepath.Join(here, "rack"), filepath.Join(here, "pod")})
}

const smokeModule = `variable "pair" {}
variable "size" {;type = string;default = "1KiB";}
scenario "ping" {
	matrix { n = [1, 2] }
	traffic "t" {;from = var.pair[0];to = var.pair[1];size = var.size;messages = matrix.n;}
}`

func TestModulesBringScenarios(t *testing.T) {
	t.Setenv("RDMACTL_VAR_size", "7") // only the spec's own variables take it
	p := tree{
		"smoke/main.hcl": smokeModule, "smoke/x.auto.vars.hcl": "size = 9",
		"main.hcl": hosts + call("smoke", "./smoke", "pair = [host.a, host.b]") +
			call("each", "./smoke", `for_each = { big = "1MiB" };pair = [host.n[2], host.a];size = each.value`),
	}.mustLoad(t, spec.Options{Targets: []string{"smoke.ping", "each[big].ping[n=2]"}})
	equal(t, caseNames(p), []string{"smoke.ping[n=1]", "smoke.ping[n=2]", "each[big].ping[n=2]"})
	equal(t, p.Cases[0].Traffic[0].Sizes[0].Bytes, 1<<10)
	equal(t, p.Cases[2].Traffic[0].Sizes[0].Bytes, 1<<20)
	equal(t, p.Cases[2].Traffic[0].Connections[0].From.Host, 4)
	equal(t, spec.ListNames(nil).Scenarios, []string{"smoke.ping"})
}

func TestProfilesAreLayeredInOrderAndReadTheirOwnModule(t *testing.T) {
	p := tree{
		"m/main.hcl": `variable "depth" {}
			profile "p" {;qp {;send_depth = var.depth;retry = matrix.retry;rnr_retry = 1;};polling { spin = "1us" };}
			output "p" { value = profile.p }`,
		"main.hcl": `variable "depth" { default = 99 };` + call("m", "./m", "depth = 5") +
			`profile "p" {;qp { rnr_retry = 2 };polling { mode = "busy" };};profile "q" {;qp { send_depth = 7 };};` +
			scenario("matrix { retry = [3] }", flow+"profile = [module.m.p, profile.p];to_profile = [profile.q]"),
	}.mustLoad(t, spec.Options{})
	c := p.Cases[0].Traffic[0].Connections[0]
	from, to := c.From.Settings.QP, c.To.Settings.QP
	equal(t, []int{from.SendDepth, from.Retry, from.RNRRetry, to.SendDepth}, []int{5, 3, 2, 7})
}

func TestPathsInAModule(t *testing.T) {
	p := tree{
		"lib/m/main.hcl": `variable "list" {};host "own" { for_each = toset([file("name.txt"), file("${path.module}/../up.txt"), file(var.list)]) };` +
			call("inner", "../inner", ""),
		"lib/inner/main.hcl": `host "h" { for_each = toset([file("${path.root}/name.txt")]) }`,
		"lib/m/name.txt":     "module", "lib/up.txt": "above", "s/name.txt": "spec", "s/linked": "-> ../lib/m",
		"s/main.hcl": call("m", "./linked", `list = "${path.module}/name.txt"`) + pair(""),
	}.mustLoad(t, spec.Options{Paths: []string{"s"}})
	equal(t, hostNames(p)[:4], []string{"m.own[above]", "m.own[module]", "m.own[spec]", "m.inner.h[spec]"})
}

func TestLabsAndModules(t *testing.T) {
	files := tree{
		"m/main.hcl": `host "node" { for_each = toset(["y", "x"]) };host "rail" { count = 2 };` +
			`lab "ssh" "theirs" {;machines = ["m[1-7]", "y", "x"];place "rail[1]" { machine = "z" };}`,
		"r/main.hcl": `host "node" { for_each = toset(["x"]) }`,
		"main.hcl": call("m", "./m", "") + call("r", "./r", "count = 0") + pair("") +
			`lab "local" "ours" {;place "m.node" { device = "mlx5_${count.index}" };}`,
	}
	p := files.mustLoad(t, spec.Options{Lab: "theirs"})
	equal(t, []string{p.Hosts[0].Launch.Machine, p.Hosts[1].Launch.Machine, p.Hosts[3].Launch.Machine}, []string{"x", "y", "z"})
	equal(t, files.mustLoad(t, spec.Options{Lab: "ours"}).Hosts[1].Placement.Device, "mlx5_1")
}

func TestModuleRefusals(t *testing.T) {
	const needsSize = `variable "size" {;type = number;validation {;condition = var.size > 0;error_message = "Too small.";};};output "o" { value = 1 }`
	for name, test := range map[string]struct {
		main   string
		others tree
		want   []string // of the one error
	}{
		"itself": {call("m", "./", ""), nil, []string{"Module includes itself", "on main.hcl line 2"}},
		"itself, lower down": {call("m", "./m", ""), tree{"m/a.hcl": call("again", "../m", "")},
			[]string{`The directory m includes itself, through module "again" (m/a.hcl:1).`}},
		"through others": {call("m", "./m", ""), tree{"m/a.hcl": call("n", "../n", ""), "n/b.hcl": ";" + call("back", "../m", "count = 0")},
			[]string{`through module "n" (m/a.hcl:1) -> module "back" (n/b.hcl:2).`, "on n/b.hcl line 3"}},
		"through a link":  {call("m", "./m", ""), tree{"m/a.hcl": call("l", "./link", ""), "m/link": "-> ."}, []string{"The directory m includes itself"}},
		"a loop of links": {call("m", "./m", ""), tree{"m": "-> m"}, []string{"too many levels of symbolic links"}},
		"missing": {call("m", "./m", ""), tree{"m/a.hcl": call("n", "../gone", "")},
			[]string{`The module "n" cannot be read: there is no directory gone.`, "on m/a.hcl line 2"}},
		"remote":           {call("m", "git::https://example.com/m", ""), nil, []string{"A source is a local path"}},
		"a file":           {call("m", "./m/a.hcl", ""), tree{"m/a.hcl": ""}, []string{"m/a.hcl is a file"}},
		"empty":            {call("m", "./m", ""), tree{"m/a.txt": ""}, []string{"the directory m has no .hcl"}},
		"no source":        {`module "m" {};`, nil, []string{"Missing source"}},
		"computed source":  {call("m", "${lab.kind}", ""), nil, []string{"A source is plain text"}},
		"name":             {call("a.b", "./m", ""), nil, []string{"A module's name starts with a letter"}},
		"syntax":           {call("m", "./m", ""), tree{"m/a.hcl": ";host {"}, []string{"on m/a.hcl line 2"}},
		"misspelt":         {call("m", "./m", "sise = 1"), tree{"m/a.hcl": needsSize}, []string{`no variable "sise". Did you mean "size"?`, "on main.hcl line 3"}},
		"no value":         {call("m", "./m", ""), tree{"m/a.hcl": needsSize}, []string{`needs a value for "size"`, "on main.hcl line 1"}},
		"wrong type":       {call("m", "./m", "size = []"), tree{"m/a.hcl": needsSize}, []string{`does not suit "size"`, "on main.hcl line 3"}},
		"invalid":          {call("m", "./m", "count = 2;size = 1 - count.index"), tree{"m/a.hcl": needsSize}, []string{"Too small. (In module m[1], from main.hcl:1.)", "on m/a.hcl line 4"}},
		"unknown output":   {call("m", "./m", "size = 1") + "locals { x = module.m.oo };", tree{"m/a.hcl": needsSize}, []string{`no "oo" in module.m. Did you mean "o"?`}},
		"the caller's":     {call("m", "./m", ""), tree{"m/a.hcl": `output "o" { value = host.a }`}, []string{`no "a" in host`, "on m/a.hcl line 1"}},
		"in its scenario":  {call("m", "./m", ""), tree{"m/a.hcl": pair("size = -1")}, []string{"Invalid size", "(In module m, from main.hcl:1.)"}},
		"own output":       {call("m", "./m", "size = module.m.o"), tree{"m/a.hcl": needsSize}, []string{"module.m -> module.m"}},
		"reserved":         {call("m", "./m", ""), tree{"m/a.hcl": `variable "count" { default = 1 }`}, []string{`cannot be named "count"`}},
		"both":             {call("m", "./m", "count = 1;for_each = {}"), tree{"m/a.hcl": ""}, []string{"either count or for_each"}},
		"twice":            {call("m", "./m", "") + call("m", "./m", ""), tree{"m/a.hcl": ""}, []string{"Duplicate module"}},
		"a host's name":    {call("m", "./m", "") + `host "m.x" {};`, tree{"m/a.hcl": `host "x" {}`}, []string{`already a host named "m.x", at m/a.hcl:1`}},
		"a lab twice":      {call("m", "./m", "count = 2"), tree{"m/a.hcl": `lab "sim" "l" {}`}, []string{"used more than once"}},
		"a lab never":      {call("m", "./m", "count = 0"), tree{"m/a.hcl": `lab "sim" "l" {}`}, []string{"has no instance"}},
		"too many hosts":   {call("m", "./m", "count = 5"), tree{"m/a.hcl": `host "h" { count = 1000 }`}, []string{"Too many hosts"}},
		"too much work":    {call("m", "./m", "count = 1000"), tree{"m/a.hcl": "#" + strings.Repeat("x", 500_000)}, []string{"more than 2000000 values"}},
		"a diamond":        {call("m", "./0", ""), nested(30, "a", "b"), []string{"Too many modules"}},
		"too deep":         {call("m", "./0", ""), nested(40, "a"), []string{"Too many modules"}},
		"too many bytes":   {call("m", "./0", ""), padded(nested(5, "a"), 900_000), []string{"limit of 4 MiB in all"}},
		"not in a profile": {`profile "p" {};scenario "x" {;traffic "t" {;` + flow + `profile = [profile.p, "q"];};};`, nil, []string{"a reference such as profile.q"}},
	} {
		t.Run(name, func(t *testing.T) {
			files := tree{"main.hcl": test.main + pair("")}
			maps.Copy(files, test.others)
			files.enter(t)
			spec.ListNames(nil) // it must end, whatever is wrong
			_, err := spec.Load(spec.Options{})
			for _, phrase := range test.want {
				wantErrors(t, err, phrase)
			}
		})
	}
}

// nested is a chain of modules, each of which calls the next under each name.
func nested(depth int, names ...string) tree {
	files := tree{fmt.Sprintf("%d/main.hcl", depth): ""}
	for i := range depth {
		for _, name := range names {
			files[fmt.Sprintf("%d/main.hcl", i)] += call(name, fmt.Sprintf("../%d", i+1), "")
		}
	}
	return files
}

func padded(files tree, bytes int) tree {
	for path := range files {
		files[path] += "#" + strings.Repeat("x", bytes)
	}
	return files
}
