package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/spec"
)

const railHosts = `host "a" { rails = 2 };host "b" { rails = 2 };host "one" {};host "n" {;count = 2;rails = 4;};`

func onRails(outside, inScenario, inTraffic string) string {
	return railHosts + outside + `;scenario "s" {;` + inScenario + `;traffic "t" {;messages = 1;` + inTraffic + ";};};"
}

const aToB = "from = host.a; to = host.b"

func TestRailsArePaired(t *testing.T) {
	for wiring, want := range map[string]string{
		aToB: "a0>b0 a1>b1",
		"from = host.a.rail[1]; to = host.b.rail[0]":                           "a1>b0",
		"from = host.a.rail; to = host.b.rail":                                 "a0>b0 a0>b1 a1>b0 a1>b1",
		"from = host.a; to = host.one":                                         "a0>one0 a1>one0",
		"from = host.one.rail[0]; to = host.b":                                 "one0>b0 one0>b1",
		"from = host.a; to = host.n[1]":                                        "a0>n[1]0 a1>n[1]1 a0>n[1]2 a1>n[1]3",
		"from = host.a.rail[0]; to = host.a.rail[1]":                           "a0>a1",
		"from = host.a.rail[0]; to = [host.a, host.one]":                       "a0>one0",
		"from = [host.a, host.b]; to = [host.a, host.b]; bidirectional = true": "a0>b0 a1>b1",
		`from = host.n[*].rail[3]; to = host.n[*].rail[3]; pairing = "shift"`:  "n[0]3>n[1]3 n[1]3>n[0]3",
	} {
		p := mustLoad(t, onRails("", "", wiring), spec.Options{})
		var pairs []string
		for _, c := range p.Cases[0].Traffic[0].Connections {
			pairs = append(pairs, fmt.Sprintf("%s%d>%s%d", p.Hosts[c.From.Host].Name, c.From.Rail, p.Hosts[c.To.Host].Name, c.To.Rail))
		}
		if got := strings.Join(pairs, " "); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", wiring, got, want)
		}
	}
}

func TestRailsArePlaced(t *testing.T) {
	p := mustLoad(t, onRails(`host "k" {;for_each = { x = 1, y = 2 };rails = each.value;};lab "local" "l" {
		device = ["d0", "d1:2", "d2", "d3"]
		place "a.rail[1]" { port = 3 }
		place "a" { cpus = [0, 1, 2, 3] }
		place "b" { cpus = [4, 5] }
		place "b.rail[0]" { cpus = [9] }
		place "one.rail[0]" { device = "only:1" }
		place "n[1].rail[2]" { device = "single" }
		place "n.rail[2]" { device = "group${count.index}" }
		place "k.rail[1]" {;for_each = { y = "keyed" };device = each.value;}
	}`, "", aToB), spec.Options{})
	var got []string
	for _, nic := range plan.NICs(p) {
		rail := plan.Rail(&p.Hosts[nic.Host], nic.Rail)
		got = append(got, fmt.Sprintf("%s %s:%d %v", rail.Name, rail.Placement.Device, rail.Placement.Port, rail.Placement.CPUs))
	}
	want := "a.rail[0] d0:0 [0 1], a.rail[1] d1:3 [2 3], b.rail[0] d0:0 [9], b.rail[1] d1:2 [4 5], one only:1 [], " +
		"n[0].rail[0] d0:0 [], n[0].rail[1] d1:2 [], n[0].rail[2] group0:0 [], n[0].rail[3] d3:0 [], " +
		"n[1].rail[0] d0:0 [], n[1].rail[1] d1:2 [], n[1].rail[2] single:0 [], n[1].rail[3] d3:0 [], " +
		"k[x] d0:0 [], k[y].rail[0] d0:0 [], k[y].rail[1] keyed:0 []"
	if got := strings.Join(got, ", "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestMistakesWithRails(t *testing.T) {
	lab := func(body string) string { return onRails(`lab "local" "l" {;`+body+";}", "", aToB) }
	fault := func(kind, body string) string { return onRails("", `fault "`+kind+`" {;`+body+";}", aToB) }
	const planes = `switch "s" { count = 2 };link "l0" {;from = [host.a.rail[0], host.b.rail[0], host.one, host.n];to = switch.s[0];};` +
		`link "l1" {;from = [host.a.rail[1], host.b.rail[1]];to = switch.s[1];}`
	for _, c := range [][2]string{
		{onRails(`host "z" { rails = 0 }`, "", aToB), "from 1 to 16"},
		{onRails("", "", "from = host.a.rail[2]; to = host.b"), "Invalid index"},
		{onRails("", "", "from = [host.a, host.a.rail[1]]; to = host.b"), "a.rail[1] is named twice"},
		{onRails("", "", `from = host.a; to = host.a.rail[1]; pairing = "zip"`), "zip pairs a with a.rail[1]"},
		{onRails(planes, "", "from = host.a.rail[0]; to = host.b.rail[1]"), "no path from a.rail[0] to b.rail[1]"},
		{onRails(strings.Replace(planes, ", host.b.rail[1]", "", 1), "", aToB), "No link has a cable for b.rail[1]"},
		{lab(`place "a.rail[2]" { device = "x" }`), "There is no a.rail[2], since a has rails = 2"},
		{lab(`place "c.rail[0]" { device = "x" }`), `There is no host "c"`},
		{lab(`place "a.rail[1]" { share_device = true }`), "share_device belongs in the place of the host"},
		{lab(`place "a" { device = ["x", "y", "z"] }`), "This one has 3, for rails = 2"},
		{lab(`place "a" { device = [] }`), "This one has 0, for rails = 2"},
		{lab(`place "a" { cpus = [1] }`), "a has 1 cpus for 2 rails"},
		{lab(`place "one" { device = "mlx5_0:0" }`), `"mlx5_0:1" with a port from 1 to 255`},
		{lab(`place "one" { device = "mlx5_0,mlx5_1" }`), "one device"},
		{lab(`place "one" {;device = "mlx5_0:1";port = 2;}`), "device names a port already"},
		{fault("kill_agent", "host = host.a.rail[1]"), "acts on a whole host"},
		{fault("qp_error", "host = host.n[0].rail[1]"), "n[0].rail[1] has none"},
		{onRails(`lab "vm" "l" {}`, `program "p" {;host = host.a.rail[1];command = ["true"];}`, aToB), "a.rail[1] is a rail"},
	} {
		t.Run(c[1], func(t *testing.T) {
			_, err := load(t, c[0], spec.Options{})
			wantErrors(t, err, c[1])
		})
	}
}

func TestAProgramReadsEachRail(t *testing.T) {
	p := mustLoad(t, onRails(`lab "local" "l" {};locals { second = host.b.rail[1] }`,
		`program "p" {;host = host.a;command = concat([host.a.device, local.second.device], host.a.rail[*].address);}`, aToB), spec.Options{})
	bound, err := p.Cases[0].Programs[0].Bind(map[string]spec.Endpoint{
		"a": {Device: "x"}, "a.rail[0]": {Address: "192.0.2.1"}, "a.rail[1]": {Address: "192.0.2.2"}, "b.rail[1]": {Device: "y"},
	})
	if got := strings.Join(bound.Command, " "); err != nil || got != "x y 192.0.2.1 192.0.2.2" {
		t.Errorf("got %q, %v", got, err)
	}
}
