package spec_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

const keyed = `
locals { racks = { g2 = "r1", g10 = "r2", g1 = "r1" } }
host "k" {; for_each = local.racks; labels = { rack = each.value, slots = 8, absent = null }; }
`

func hostNames(plan *spec.Plan) (names []string) {
	for _, h := range plan.Hosts {
		names = append(names, h.Name)
	}
	return names
}

func keyedTraffic(inScenario, inTraffic string) string {
	return keyed + `scenario "s" {;` + inScenario + `; traffic "t" {; messages = 1;` + inTraffic + `; }; };`
}

const allToAll = "from = host.k; to = host.k"

func TestKeyedHostsGoWhereCountedOnesDo(t *testing.T) {
	plan := mustLoad(t, keyedTraffic(`
		matrix { sink = [host.k.g10] }
		fault "drop" {; host = { for key, h in host.k : key => h if h.labels.rack == "r1" }; ratio = 0.1; }
		assert {; condition = hosts["k[g1]"].rnr_events == hosts[host.k["g2"].name].rnr_events; error_message = "x"; }`,
		`from = [host.k]; to = matrix.sink`), spec.Options{})
	equal(t, hostNames(plan), []string{"k[g1]", "k[g10]", "k[g2]"})
	equal(t, plan.Hosts[1].Labels, map[string]string{"rack": "r2", "slots": "8"})
	c := plan.Cases[0]
	equal(t, c.Name, "s[sink=k[g10]]")
	equal(t, len(c.Traffic[0].Connections), 2)
	equal(t, []int{c.Faults[0].Host, c.Faults[1].Host}, []int{0, 2})
}

func TestLabelsOfCountedHosts(t *testing.T) {
	plan := mustLoad(t, pair("")+`host "c" {; count = 2; labels = { slot = count.index }; }`, spec.Options{})
	equal(t, plan.Hosts[7].Labels, map[string]string{"slot": "1"})
}

func TestKeyedSwitchesAndLinks(t *testing.T) {
	plan := mustLoad(t, keyedTraffic(`fault "link_down" {; link = [link.up["r2"], link.down.g1[0]]; switch = switch.leaf; }`, allToAll)+`
		switch "leaf" { for_each = toset(values(local.racks)) }
		switch "spine" { count = 2 }
		link "down" {; for_each = host.k; from = each.value; to = switch.leaf[each.value.labels.rack]; }
		link "up" {; for_each = switch.leaf; from = each.value; to = switch.spine; }`, spec.Options{})
	var sites []string
	for _, f := range plan.Cases[0].Faults {
		sites = append(sites, f.Link+f.Switch)
	}
	equal(t, sites, []string{"up[r2][0]", "up[r2][1]", "down[g1][0]", "leaf[r1]", "leaf[r2]"})
}

func TestMachinesOfKeyedHosts(t *testing.T) {
	for inLab, want := range map[string]string{
		`machines = "m[08-10]"`:                                 "m08 m09 m10",
		`machines = ["a,b", "ssh://me@[2001:db8::1]:22"]`:       "a b ssh://me@[2001:db8::1]:22",
		`machines = "me@g[1-12]"`:                               "me@g1 me@g10 me@g2",
		`machines = "x,g1,y"`:                                   "g1 x y",
		`place "k" { machine = "m${count.index}" }`:             "m0 m1 m2",
		`place "k" {; for_each = host.k; machine = each.key; }`: "g1 g10 g2",
		`place "k[g2]" { machine = "one" }
		 place "k" {; for_each = toset(["g1", "g2"]); machine = "each-${each.value}"; }
		 place "k" { machine = "all" }`: "each-g1 all one",
	} {
		var machines []string
		for _, h := range mustLoad(t, keyedTraffic("", allToAll)+`lab "ssh" "l" {;`+inLab+`;}`, spec.Options{}).Hosts {
			machines = append(machines, h.Launch.Machine)
		}
		equal(t, strings.Join(machines, " "), want)
	}
}

func TestForEachRefusals(t *testing.T) {
	for src, want := range map[string]string{
		`host "x" { for_each = ["a"] }`:                                                               "toset(LIST)",
		`host "x" { for_each = toset([1]) }`:                                                          "a set of strings",
		`host "x" { for_each = host.k.g1 }`:                                                           "a set of strings",
		`host "x" { for_each = null }`:                                                                "cannot be null",
		`host "x" { for_each = { for n in ["a", "a"] : n => n } }`:                                    "Duplicate object key",
		`host "x" { for_each = { "" = { rack = "r1" } } }`:                                            "key of {rack=r1} is empty",
		`host "x" { for_each = toset(["a\tb"]) }`:                                                     "control characters",
		`host "x" { for_each = toset(["n[1-2]"]) }`:                                                   "use hostlist",
		`host "x" { for_each = toset(hostlist("n[1-4094]")) }`:                                        "at most 4096 hosts",
		`host "x" {; for_each = {}; count = 1; }`:                                                     "either count or for_each",
		`host "x" { for_each = host.x }`:                                                              "depend on each other",
		`host "x" { labels = { a = each.key } }`:                                                      `Nothing is named "each"`,
		`host "x" { labels = { a = [] } }`:                                                            `label "a"`,
		`host "x" { labels = ["a"] }`:                                                                 "Expected a map",
		`locals { x = host.k["g3"] }`:                                                                 `no "g3" in host.k`,
		`lab "ssh" "l" { machines = "m[1-2" }`:                                                        "do not pair up",
		`lab "ssh" "l" { machines = "m[1-3] -oProxyCommand=x" }`:                                      "Expected a machine",
		`lab "ssh" "l" { machines = ["m[1-65536]", "n"] }`:                                            "more than 65536",
		`lab "sim" "l" {; place "k" { for_each = toset(["g3"]) }; }`:                                  `no host "k[g3]"`,
		`lab "sim" "l" {; place "k" { for_each = toset(["g1"]) }; place "k" { for_each = host.k }; }`: `already a place named "k[g1]"`,
		`host "x" { for_each = 1 }; lab "sim" "l" {; place "x" { for_each = host.k }; }`:              "a set of strings",
	} {
		t.Run(src, func(t *testing.T) {
			_, err := load(t, keyedTraffic("", allToAll)+src, spec.Options{})
			wantErrors(t, err, want)
		})
	}
}

func TestTheExampleTakesTheLargestInventory(t *testing.T) {
	table := "host,machine,rack,serial\n"
	for i := range 4096 {
		table += fmt.Sprintf("gpu%04d,gpu%04[1]d.example.net,r%d,SN-%06[1]d\n", i, i/32)
	}
	inventory := filepath.Join(writeFiles(t, map[string]string{"i.csv": table}), "i.csv")
	plan, err := spec.Load(spec.Options{Paths: []string{"../examples/acceptance"}, Lab: "ssh", Vars: []spec.Var{{Assignment: "inventory=" + inventory}}})
	if err != nil {
		t.Fatal(err)
	}
	last := plan.Hosts[4095]
	equal(t, []string{last.Name, last.Launch.Machine, last.Labels["rack"]}, []string{"node[gpu4095]", "gpu4095.example.net", "r127"})
}

func TestProgramsReadKeyedHosts(t *testing.T) {
	plan := mustLoad(t, keyed+`scenario "s" {; dynamic "program" {; for_each = host.k; labels = [program.key]
		content {; host = program.value; command = ["echo", program.value.labels.rack, host.k["g1"].address]; }; }; }`, spec.Options{Lab: "local"})
	programs := plan.Cases[0].Programs
	equal(t, []any{len(programs), programs[1].Name, programs[1].Host}, []any{3, "g10", 1})
}
