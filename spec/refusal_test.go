package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func fault(kind, attrs string) string {
	return scenario(fmt.Sprintf("fault %q {; host = host.a; %s; }", kind, attrs), flow)
}

func TestRefusals(t *testing.T) {
	const (
		ring     = "from = host.n; to = host.n; messages = 1; "
		datagram = `pattern = "datagram"; `
	)
	other := func(settings string) string { return `profile "p" {;` + settings + ";};" }
	for _, test := range []struct{ src, want string }{
		{pair(`sizee = 1`), `Did you mean "size"?`},
		{pair(`window = 1`), "It belongs in a flow_control block"},
		{pair(`pattern = "strem"`), `Did you mean "stream"?`},
		{pair(`size = "4Mb"`), `"4MiB"`},
		{pair(`size = "2GiB"`), "from 0B to 1GiB"},
		{pair(`size = { "4K" = 1, "4096" = 2 }`), "the same size"},
		{pair(`size = { "4K" = -1 }`), `weight of "4K"`},
		{pair(`depth = 1.5`), "whole number"},
		{pair(`consume_time = 5`), "no unit"},
		{pair(`qp {}; qp {}`), "only one qp block"},
		{pair(`pattern = "raw_write"; qp { reconnect = true }`), "cannot reconnect, since raw_write posts bare verbs"},
		{pair(datagram + `qp { reconnect = true }`), "cannot reconnect, since the datagram pattern sends single packets"},
		{pair(`qp { reconnect_timeout = "1s" }`), "reconnect is not set"},
		{pair(`qp {; reconnect = true; reconnect_backoff = "1us"; }`), "at least 100us"},
		{pair(`qp {; reconnect = true; reconnect_backoff = "2s"; }`), "reconnect_max_backoff (1s) must be at least"},
		{other(`qp { reconnect = true }`) + pair(`to_profile = profile.p`), "different values of qp.reconnect"},
		{pair(`qp { mtu = 1500 }`), "path MTU"},
		{pair(`profile = "p"`), "such as profile.p"},
		{pair(`size = tolist(null)[0]`), "null value"},
		{pair(`size = 0 / 0`), "divide zero by zero"},
		{other(`qp { retry = 8 }`) + pair(""), "from 0 to 7"},
		{`host "server" {};` + scenario("", "from = host.a; to = host.sever; messages = 1"), `Did you mean "server"?`},
		{`host "a" {};` + pair(""), "already a host"},
		{`locals {; x = local.y; y = local.x; };` + pair("size = local.x"), "local.x -> local.y -> local.x"},
		{`locals {; size = 1; y = local.sise; };` + pair("size = local.y"), `Did you mean "size"?`},
		{scenario("", "from = host.a; messages = 1"), `"to" is required`},
		{scenario("", "from = host.a; to = null; messages = 1"), "cannot be null"},
		{scenario("", "from = host.a; to = host.b"), "never ends"},
		{scenario("", "from = host.a; to = host.a; messages = 1"), "no flow"},
		{scenario("", "from = [host.n, host.n[0]]; to = host.a; messages = 1"), "n[0] is named twice"},
		{scenario("", ring+`pairing = "zip"`), "n[0] with itself"},
		{scenario("", `from = host.n; to = host.a; messages = 1; pairing = "shift"`), "they have 4 and 1"},
		{scenario("enabled = false", flow), "No case to run"},
		{scenario("enabled = false", flow+"dept = 1"), `Did you mean "depth"?`},
		{scenario(`expect_failure = "no_credits"`, flow), `Did you mean "no_credit"?`},
		{scenario(`matrix { v = [] }`, flow+"size = matrix.v"), "one value or more"},
		{scenario(`matrix { v = [1, "1"] }`, flow), "appears twice"},
		{scenario(`matrix {; p = ["1,q=2", "1"]; q = ["3", "2,q=3"]; }`, flow), `Two cases would have the name "s[p=1,q=2,q=3]"`},
		{scenario(`matrix { p = [1] }`, flow) + `scenario "s[p=1]" {; traffic "t" {;` + flow + "}; }", "Duplicate case"},
		{scenario(`matrix { v = [{ a = "\u001b[2J" }] }`, flow), `"{a=\x1b[2J}" has a control character`},
		{scenario(`matrix {; size = [1]; exclude = [{ sise = 1 }]; }`, flow), `Did you mean "size"?`},
		{scenario(`matrix { v = [1, 0, -1] }`, flow+"depth = matrix.v"), "In case s[v=0]"},
		{hosts + `scenario "s" {}`, "at least one traffic"},
		{hosts, "No case to run"},
		{pair(`pattern = rpc`), "put it in quotes"},
		{`variable "v" {; type = object({ a = optional(any, [for x in [1] : x]) }); default = {}; };` + pair(""), "cannot hold a for"},

		{`lab "vm" "r" { latency = "1us" };` + pair(""), "no effect on a vm lab"},
		{`lab "sim" "r" {; place "n[4]" {}; };` + pair(""), `no host "n[4]"`},

		{pair(`flow_control {; policy = "none"; window = 4; }`), "window has no effect"},
		{pair(`flow_control { options = { gain = 1 } }`), "takes no options"},
		{pair(`flow_control {; policy = "tuned"; options = { gain = 10 }; }`), "gain is above 9"},
		{pair(`polling {; mode = "busy"; spin = "1us"; }`), "spin has no effect"},
		{pair(`segmentation { ring_size = "1MiB" }`), "ring_size has no effect"},
		{pair(`qp {; srq_depth = 64; recv_depth = 8; }`), "recv_depth has no effect"},
		{pair(`reply_size = 1`), "reply_size has no effect"},
		{pair(`persist_path = "f"`), "persist_path has no effect"},
		{pair(`arrivals = "poisson"`), "arrivals has no effect"},
		{pair(`offset = 2`), "offset has no effect"},
		{pair(datagram + `qp { connect = "tcp" }`), "connect has no effect"},

		{pair(`pattern = "pingpong"; depth = 2`), "one message outstanding"},
		{pair(`pattern = "write_flush"; size = 0`), "at least 1 byte"},
		{scenario(`traffic "u" {;`+flow+`pattern = "write_flush"; persist_path = "./f"; }`, flow+`pattern = "write_flush"; persist_path = "f"`), "its own file"},
		{pair(datagram + `size = 4097`), "above the path MTU"},
		{pair(datagram + `size = 2048; qp { mtu = 1024 }`), "at most 1024"},
		{pair(datagram + `connections = 2`), "must be 1"},
		{pair(datagram + `depth = 20000`), "at most 16384"},
		{other(`qp { connect = "tcp" }`) + pair("to_profile = profile.p"), "qp.connect"},
		{other(`polling { batch = 1 }`) + scenario("", ring+"to_profile = profile.p"), "on both sides"},
		{other(`qp { retry = 1 }`) + scenario("", ring+datagram+"to_profile = profile.p"), "on both sides"},
		{scenario("allow_unsafe = true", ring+"qp { srq_depth = 5 }"), "Set srq_depth to 18 or more"},

		{fault("dorp", ""), `Did you mean "drop"?`},
		{fault("drop", ""), `"ratio" is required`},
		{fault("drop", "ratio = 2"), "at most 1"},
		{fault("link_down", `by = "1s"`), "by has no effect"},
		{fault("qp_error", `duration = "1s"`), "does not heal"},
		{fault("kill_agent", `duration = "1s"`), "neither heals nor recurs"},
		{fault("qp_error", `every = "1s"`), "recurs only for traffic with reconnect = true"},
		{fault("link_down", `at = "1s"; after_messages = 1`), "Remove one"},
		{fault("link_down", `every = "1s"; duration = "1s"`), "heal before it recurs"},
		{fault("command", `start = ["true"]`), "sim lab cannot apply"},
		{`lab "local" "l" {};` + fault("link_down", ""), "bypasses netem"},
		{`lab "vm" "l" {};` + fault("command", `start = "ip link"`), "a program and its arguments"},
		{`lab "vm" "l" {};` + fault("command", `start = ["true"]; duration = "1s"`), "needs a stop"},

		{pair(`size = “4KiB”`), "curly quote"},
		{pair("size =\u00a04"), "non-breaking"},
		{pair("size = \u200b4"), "invisible character"},
		{pair("\x1b[0msize = 4"), "colour codes"},
		{pair(`rate = 1,5`), "decimal comma"},
		{pair(`rate = "1,5"`), "decimal comma"},
		{"# caf\xe9\n" + pair(""), "line 1 has a NUL or a byte that is not UTF-8"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := load(t, test.src, spec.Options{})
			wantErrors(t, err, test.want)
		})
	}
}

func TestUnsafeSettings(t *testing.T) {
	const incast = "from = host.n; to = host.a; messages = 1; "
	// Each is refused with the first value, and is safe with the second.
	for _, test := range []struct {
		traffic      string
		unsafe, safe any
		want         string
	}{
		{flow + "flow_control {; window = 4; threshold = %d; }", 5, 4, "above the window"},
		{flow + "flow_control { window = 14 }; qp { recv_depth = %d }", 15, 16, "Set recv_depth to 16 or more"},
		{flow + "qp { recv_depth = %d }", 1, 2, "Set recv_depth to 2 or more"},
		{incast + "flow_control { window = 14 }; qp { srq_depth = %d }", 63, 64, "Set srq_depth to 64 or more"},
		{flow + "qp {; send_depth = 8; signal_every = %d; }", 9, 8, "above send_depth"},
		{incast + "polling { cq_depth = %d }", 1023, 1024, "1024 completions that a can have"},
		{incast + `polling {; cq = "split"; cq_depth = %d; }; segmentation { transfer = "write_imm" }`, 519, 520, "520 completions"},
		{incast + `pattern = "datagram"; polling { cq_depth = %d }`, 255, 256, "256 completions"},
		{flow + `qp { rnr_delay = "655ms" }; flow_control { policy = %q }`, "none", "credit", "will crawl"},
	} {
		t.Run(test.want, func(t *testing.T) {
			unsafe := fmt.Sprintf(test.traffic, test.unsafe)
			_, err := load(t, scenario("", unsafe), spec.Options{})
			wantErrors(t, err, test.want)
			warnings := mustLoad(t, scenario("allow_unsafe = true", unsafe), spec.Options{}).Warnings
			if len(warnings) != 1 || !strings.Contains(warnings[0], test.want) || !strings.Contains(warnings[0], "main.hcl:") {
				t.Errorf("warnings: %q", warnings)
			}
			equal(t, mustLoad(t, scenario("", fmt.Sprintf(test.traffic, test.safe)), spec.Options{}).Warnings, nil)
		})
	}
}

func TestAllErrorsInOnePass(t *testing.T) {
	_, err := load(t, `variable "v" {}; host "m" { count = -1 };`+
		scenario(`matrix { i = range(9) }; warmup = 3; fault "drop" { host = host.m }`, flow+`size = var.v; dept = 1; polling { mode = "bussy" }`), spec.Options{})
	wantErrors(t, err, "No value for variable", "main.hcl line 2, in host \"m\":\n   2:  host \"m\" { count = -1 }", "no unit", `"ratio" is required`, `"depth"?`, `"busy"?`)
}

func TestLimits(t *testing.T) {
	local := func(expr string) string { return "locals { x = " + expr + " };" + pair("") }
	doubling := func(first, next string) string {
		src := "locals {; a0 = " + first + ";"
		for i := range 64 {
			src += fmt.Sprintf("a%d = "+next+";", i+1, i, i)
		}
		return src + "};" + pair("")
	}
	const thousand = "range(1000)"
	for name, test := range map[string]struct{ src, want string }{
		"count":       {`host "m" { count = 1e9 };` + pair(""), "from 0 to 4096"},
		"hosts":       {`host "m" { count = 4096 };` + pair(""), "at most 4096 hosts"},
		"cases":       {scenario(fmt.Sprintf("matrix {; a = %[1]s; b = %[1]s; c = %[1]s; d = %[1]s; }", thousand), flow), "1e+12 cases"},
		"flows":       {`host "m" { count = 4000 };` + scenario("", "from = host.m; to = host.m; messages = 1"), "Too many flows"},
		"file":        {strings.Repeat("#", 1<<20+1), "limit of 1 MiB"},
		"brackets":    {local(strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)), "at most 256 deep"},
		"operators":   {local(strings.Repeat("!", 1000) + "true"), "at most 256 deep"},
		"number":      {local("{ a = 1 }[1e99999999]"), "Number out of range"},
		"for":         {local(fmt.Sprintf("try([for a in %[1]s : [for b in %[1]s : [for c in %[1]s : c]]], 0)", thousand)), "values in all"},
		"setproduct":  {local(fmt.Sprintf("setproduct(%[1]s, %[1]s, %[1]s)", thousand)), "values in all"},
		"conversion":  {local("tolist(flatten([for a in range(20) : range(1000)]))"), "values in all"},
		"padding":     {local(`format("%9999999999d", 1)`), "values in all"},
		"long string": {doubling(`"x"`, `"${local.a%d}${local.a%d}"`), "values in all"},
		"shared tree": {doubling("1", "[local.a%d, local.a%d]"), "values in all"},
		"squaring":    {doubling("2", "local.a%d * local.a%d"), "outside the range"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := load(t, test.src, spec.Options{})
			wantErrors(t, err, test.want)
			if len(err.Error()) > 2000 {
				t.Errorf("the error is %d bytes long", len(err.Error()))
			}
		})
	}
}

// Load needs no help to know a result's names or the limits on memory.
func TestLoadMakesEveryCheckByItself(t *testing.T) {
	for want, src := range map[string]string{
		`Did you mean "throughput_bps"?`: asserting("traffic.t.throughput_bp > 0"),
		"the case s is too large":        pair("connections = 40000"),
	} {
		_, err := spec.Load(spec.Options{Paths: []string{writeFiles(t, map[string]string{"main.hcl": lines(src)})}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
