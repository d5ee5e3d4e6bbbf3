package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestCollectivesRefuseWhatMakesNoSense(t *testing.T) {
	const all = "from = host.n; to = host.n; "
	const railed = `host "r" { rails = 2 }; profile "p" {};`
	for _, pattern := range []string{"all_reduce", "all_to_all"} {
		for body, want := range map[string]string{
			"from = host.a; to = host.a":                     "at least two hosts",
			"from = host.n; to = host.a":                     "to must list the same hosts",
			"from = [host.a, host.b]; to = [host.b, host.a]": "in the same order",
			"from = [host.a, host.r]; to = [host.a, host.r]": "a has 1 where r has 2",
			"from = host.r.rail; to = host.r.rail":           "are on one host",
			all + `pairing = "shift"`:                        "pairing has no effect",
			all + "bidirectional = true":                     "bidirectional has no effect",
			all + "rate = 5":                                 "rate has no effect",
			all + "reply_size = 5":                           "reply_size has no effect",
			all + "to_profile = profile.p":                   "to_profile has no effect",
			all + `size = { "1KiB" = 1, "2KiB" = 1 }`:        "no mix",
			all + "size = 7; connections = 2":                "at least 8 bytes",
		} {
			t.Run(pattern+" "+want, func(t *testing.T) {
				_, err := load(t, railed+scenario("", fmt.Sprintf("pattern = %q; messages = 1; %s", pattern, body)), spec.Options{})
				wantErrors(t, err, want)
			})
		}
	}
	_, err := load(t, scenario("", all+`pattern = "all_to_all"; messages = 1; depth = 2`), spec.Options{})
	wantErrors(t, err, "one chunk outstanding")
	_, err = load(t, `host "m" { count = 9 };`+scenario("", `from = host.m; to = host.m; pattern = "all_reduce"; messages = 1; size = "1GiB"`), spec.Options{})
	if err == nil || !strings.Contains(err.Error(), "reduce 9GiB in all") {
		t.Errorf("sums too large for the simulator gave %v", err)
	}
}

func TestTrafficThatCouldNeverStartIsRefused(t *testing.T) {
	other := func(body string) string { return `traffic "u" {; from = host.a; to = host.b;` + body + ";};" }
	program := func(name, body string) string {
		return fmt.Sprintf(`program %q {; host = host.a; command = ["true"]; %s;};`, name, body)
	}
	for _, test := range []struct{ inScenario, inTraffic, want string }{
		{"", `after = "t"`, "leads in a circle"},
		{other(`messages = 1; after = "t"`), `after = "u"`, "leads in a circle"},
		{"", `after = "nobody"`, `no traffic or program "nobody"`},
		{`duration = "1s";` + other(""), `after = "u"`, "runs until the duration ends"},
		{`duration = "1s"`, `start_at = "1s"`, "duration has passed"},
		{"", `start_at = "10m"`, "timeout has passed"},
		{`duration = "1s";` + other(`messages = 1; start_at = "600ms"`), `after = "u"; start_at = "600ms"`, "starts 1.2s after"},
		{program("p", "service = true"), `after = "p"`, "needs a ready pattern"},
		{other("messages = 1") + program("u", ""), `after = "u"`, "both a traffic and a program"},
		{"", "rate = 5; burst_messages = 4", "burst_messages has no effect"},
		{"", `arrivals = "bursts"`, "arrivals has no effect"},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := load(t, `lab "vm" "guest" {};`+scenario(test.inScenario, flow+test.inTraffic), spec.Options{})
			wantErrors(t, err, test.want)
		})
	}
}
