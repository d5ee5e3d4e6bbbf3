package spec_test

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

const star = `switch "s" {}; link "l" {; from = [host.a, host.b, host.n]; to = switch.s; };`

func TestTopologyRefusals(t *testing.T) {
	link := func(attrs string) string { return `link "x" {;` + attrs + ";};" }
	with := func(inScenario string) string { return star + scenario(inScenario, flow) }
	// Two spines that only a leaf joins.
	const valley = `switch "leaf" { count = 3 }; switch "spine" { count = 2 };
		link "down" {; from = [host.a, host.n, host.b]; to = switch.leaf; pairing = "blocks"; };
		link "up" {; from = [slice(switch.leaf, 0, 2), slice(switch.leaf, 1, 3)]; to = switch.spine; pairing = "blocks"; };`
	const throughHost = `switch "s" { count = 2 }; link "x" {; from = [host.a, host.n]; to = switch.s[0]; }; link "y" {; from = [host.b, host.n[0]]; to = switch.s[1]; };`
	for _, test := range []struct{ lab, src, want string }{
		{"sim", `switch "alone" {};` + with(""), "No links lead from a to alone."},
		{"sim", `switch "s" {};` + pair(""), "No links lead from a to b, nor to 5 more"},
		{"sim", link("from = host.a; to = switch.t") + with(""), `no "t" in switch`},
		{"sim", link("from = host.a; to = []") + with(""), "Link to nothing"},
		{"sim", link(`from = host.a; to = "s"`) + with(""), "such as host.NAME or switch.NAME"},
		{"sim", link(`from = switch.s; to = switch.s; pairing = "zip"`) + with(""), "joins s to itself"},
		{"sim", link(`from = host.n; to = switch.s; pairing = "zip"`) + with(""), "have 4 and 1"},
		{"sim", link(`from = host.a; to = switch.s; offset = 2`) + with(""), "has an offset"},
		{"sim", link(`from = host.a; to = switch.s; bandwidth = "1bit/s"`) + with(""), "from 1kbit/s"},
		{"sim", link("from = host.a; to = host.b") + pair(""), "needs at least one switch"},
		{"sim", `switch "a" {};` + with(""), "a host named"},
		{"sim", `switch "big" { count = 1e9 };` + with(""), "from 0 to 4096"},
		{"sim", `switch "big" { count = 4000 };` + link("from = switch.big; to = switch.big") + with(""), "Too many cables"},
		{"sim", `lab "sim" "sim" { latency = "1ms" };` + with(""), "each link block gives its own latency"},
		{"sim", throughHost + pair(""), "no path from a to b, since a host forwards nothing"},
		{"sim", valley + scenario(`fabric { routing = "up_down" }`, flow), "never climbs"},
		{"sim", scenario("fabric {}", flow), "the spec has none"},
		{"sim", with(`fabric { ecn_min = 1 }`), `only for congestion_control = "dcqcn"`},
		{"sim", with(`fabric {; pfc = false; lossless_priorities = [3]; }`), "nothing is paused"},
		{"sim", with(`fabric { lossless_priorities = [] }`), "at least one priority"},
		{"sim", with(`fabric {; congestion_control = "dcqcn"; ecn_min = 9; ecn_max = 8; }`), "at most ecn_max"},
		{"sim", with(`fault "qp_error" { link = link.l[0] }`), "acts on a host"},
		{"sim", with(`fault "pause_storm" { switch = switch.s }`), "acts on a host"},
		{"sim", with(`fault "link_down" { link = host.a }`), "such as link."},
		{"sim", with(`fault "link_down" { switch = host.a }`), "such as switch."},
		{"sim", with(`fault "link_down" {}`), "Missing host"},
		{"sim", with(`fault "link_down" {; link = link.l; after_messages = 1; }`), "counts no messages"},
		{"sim", fault("slow", `bandwidth = "1G"`), "needs switches"},
		{"vm", with("fabric {}"), "cannot apply a fabric block"},
		{"vm", with(`fault "pause_storm" { host = host.a }`), "only the simulator"},
		{"vm", with(`fault "link_down" { host = host.a }; fault "link_down" { switch = switch.s }`), "the cable l[0]"},
		{"vm", link("from = host.a; to = switch.s") + with(""), "a has 2"},
		{"local", with(`fault "link_down" { link = link.l[0] }`), "cannot apply a link_down fault"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := load(t, test.src, spec.Options{Lab: test.lab})
			wantErrors(t, err, test.want)
		})
	}
	mustLoad(t, valley+pair(""), spec.Options{})
	mustLoad(t, with(""), spec.Options{Lab: "local"})
}

func TestCablesAreInTheOrderOfFromAndThenTo(t *testing.T) {
	const src = `switch "s" { count = 2 }; switch "t" { count = 2 };
		link "l" {; from = [host.a, host.b, host.n]; to = switch.s; pairing = "blocks"; };
		link "up" {; from = switch.s; to = switch.t; };
		link "mesh" {; from = switch.t; to = switch.t; };`
	const ends = `matrix { ends = [for c in concat(link.l, link.up, link.mesh) : "${c.from_name}-${c.to_name}"] }`
	got := strings.NewReplacer("s[ends=", "", "[", "", "]", "").Replace(strings.Join(caseNames(mustLoad(t, src+scenario(ends, flow), spec.Options{})), " "))
	equal(t, got, "a-s0 b-s0 n0-s0 n1-s1 n2-s1 n3-s1 s0-t0 s0-t1 s1-t0 s1-t1 t0-t1")
}
