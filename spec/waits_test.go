package spec_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestWaitsThatOutlastTheWatchdog(t *testing.T) {
	// Each gets one warning with the first value, and none with the second.
	for _, test := range []struct{ src, long, short, want string }{
		{pair(`qp { ack_timeout = %q }`), "17s", "4s", "ack_timeout (17.2s) is longer than stall_after (5s)"},
		{scenario(`stall_after = %q`, flow), "200ms", "300ms", "ack_timeout (268ms) is longer than stall_after (200ms)"},
		{pair(`pattern = "datagram"; qp { ack_timeout = %q }`), "134ms", "67ms", "doubled for each retry (8.59s)"},
		{scenario(`stall_after = "300ms"`, flow+`pattern = "raw_send"; qp { rnr_delay = %q }`), "490ms", "245ms", "rnr_delay (492ms)"},
		{scenario(`stall_after = "300ms"`, flow+`qp { rnr_delay = "490ms" }; flow_control { policy = %q }`), "none", "credit", "rnr_delay (492ms)"},
		{pair(`consume_time = %q`), "6s", "4s", "consume_time (6s)"},
		{fault("delay", `by = %q`), "6s", "4s", "by (6s)"},
		{fault("delay_completions", `by = %q`), "1h", "1s", "by (1h)"},
		{`lab "sim" "far" { latency = %q };` + pair(""), "3s", "2s", "latency (6s)"},
	} {
		t.Run(test.want, func(t *testing.T) {
			warnings := func(value string) []string { return mustLoad(t, fmt.Sprintf(test.src, value), spec.Options{}).Warnings }
			if got := warnings(test.long); len(got) != 1 || !strings.Contains(got[0], test.want) {
				t.Errorf("%s gave %q", test.long, got)
			}
			if got := warnings(test.short); len(got) != 0 {
				t.Errorf("%s gave %q", test.short, got)
			}
		})
	}
}

func TestATimerOutsideItsRangeGetsAWarning(t *testing.T) {
	for setting, want := range map[string]string{
		`rnr_delay = "14s"`:   "rnr_delay cannot be 14s, since the verbs API encodes only 10us to 655ms. It will be 655ms.",
		`rnr_delay = "1us"`:   "It will be 10us.",
		`ack_timeout = "1ns"`: "It will be 8.19us.",
		`ack_timeout = "8us"`: "",
		`rnr_delay = "660ms"`: "",
	} {
		got := strings.Join(mustLoad(t, pair("qp { "+setting+" }"), spec.Options{}).Warnings, "\n")
		if !strings.HasSuffix(got, want) || want == "" && got != "" {
			t.Errorf("%s gave %q, want %q", setting, got, want)
		}
	}
}

func TestAComparisonWithOnlyItsBaselineEnabledGetsAWarning(t *testing.T) {
	const block = `matrix { n = [1, 2] }; enabled = matrix.n <= %d;
		compare {; axis = "n"; baseline = 1; fail_on = "worse"; metrics = { "hosts.a.rnr_events" = "lower" }; }`
	for enabled, want := range map[int]int{1: 1, 2: 0} {
		got := mustLoad(t, scenario(fmt.Sprintf(block, enabled), flow), spec.Options{}).Warnings
		if len(got) != want || want > 0 && !strings.Contains(got[0], "nothing is compared") {
			t.Errorf("with %d enabled, the warnings are %q", enabled, got)
		}
	}
}

func TestCodesAreTranslated(t *testing.T) {
	for setting, want := range map[string]string{
		`ack_timeout = 14`:   `Code 14 is "67ms"`,
		`ack_timeout = "20"`: `Code 20 is "4.29s"`,
		`ack_timeout = 0`:    `Code 0 never expires`,
		`ack_timeout = 500`:  `it has no unit`,
		`rnr_delay = 12`:     `Code 12 is "640us"`,
		`rnr_delay = 0`:      `Code 0 is "655ms"`,
		`mtu = 3`:            `Code 3 is IBV_MTU_1024, so write 1024`,
	} {
		_, err := load(t, pair("qp { "+setting+" }"), spec.Options{})
		wantErrors(t, err, want)
	}
}

func TestFollowingATranslationGivesTheCode(t *testing.T) {
	advice := regexp.MustCompile(`Code \d+ is ("[^"]+")`)
	for code := 1; code < 32; code++ {
		const timers = "qp {; ack_timeout = %v; rnr_delay = %v; }"
		_, err := load(t, pair(fmt.Sprintf(timers, code, code)), spec.Options{})
		advised := advice.FindAllStringSubmatch(fmt.Sprint(err), -1)
		if len(advised) != 2 {
			t.Fatalf("code %d gave %v", code, err)
		}
		qp := firstTraffic(t, pair(fmt.Sprintf(timers, advised[0][1], advised[1][1]))).Connections[0].From.Settings.QP
		equal(t, [2]int{int(qp.AckTimeout), int(qp.RNRDelay)}, [2]int{code, code})
	}
}

func TestWhatTheSimulatorWouldRefuseIsRefusedAtOnce(t *testing.T) {
	for traffic, want := range map[string]string{
		`pattern = "write_flush"; size = "1GiB"`:                             "needs 128GiB of memory in one region, and the simulator takes at most 64GiB",
		`pattern = "raw_read"; size = "1GiB"; verify = true`:                 "needs 129GiB",
		`pattern = "raw_send"; size = "1GiB"`:                                "needs 128GiB",
		`segmentation { size = "1GiB" }`:                                     "needs 128GiB",
		`pattern = "write_flush"; size = "1GiB"; depth = 8; connections = 9`: "needs 72GiB",
		`polling { cq_depth = 5000000 }`:                                     "a CQ of 5000000 entries",
		`qp { inline = 513 }`:                                                "qp.inline of 513",
		`qp { max_sge = 33 }`:                                                "qp.max_sge of 33",
		`qp { max_rd_atomic = 129 }`:                                         "qp.max_rd_atomic of 129",
	} {
		if _, err := load(t, pair(traffic), spec.Options{Lab: "sim"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", traffic, err, want)
		}
		mustLoad(t, `lab "local" "l" {};`+pair(traffic), spec.Options{})
	}
}

func TestAnOpenLoopThatCannotFinishInTimeGetsAWarning(t *testing.T) {
	const first = `traffic "first" {; from = host.a; to = host.b; rate = 10; messages = 7; };`
	for _, test := range []struct{ scenario, traffic, want string }{
		{`timeout = "1s"`, `rate = 10; messages = 100`, "due about 9.9s into the case, so it cannot finish within the timeout (1s)"},
		{`timeout = "1s"`, `rate = 10; messages = 11`, "about 1s"},
		{`timeout = "1s"`, `rate = 10; messages = 10`, ""},
		{``, `rate = 1; messages = 1000`, "timeout (10m"},
		{``, `rate = 1e-9; messages = 1000`, "over a year"},
		{`timeout = "1s"; warmup = "500ms"`, `rate = 10; messages = 10`, "about 1.4s"},
		{`timeout = "1s"`, `rate = 10; messages = 10; start_at = "200ms"`, "about 1.1s"},
		{first + `timeout = "1s"`, `rate = 10; messages = 7; after = "first"`, "about 1.2s"},
		{`timeout = "1s"`, `rate = 10; messages = 16; arrivals = "bursts"`, ""},
		{`timeout = "1s"`, `rate = 10; messages = 17; arrivals = "bursts"`, "about 1.6s"},
		{`timeout = "1s"`, `rate = 10; messages = 20; arrivals = "poisson"`, "about 2s"},
		{`timeout = "1s"; duration = "500ms"`, `rate = 10; messages = 100`, ""},
		{`timeout = "1s"; expect_failure = "timeout"`, `rate = 10; messages = 100`, ""},
	} {
		got := mustLoad(t, scenario(test.scenario, "from = host.a; to = host.b; "+test.traffic), spec.Options{}).Warnings
		if test.want == "" && len(got) > 0 || test.want != "" && (len(got) != 1 || !strings.Contains(got[0], test.want)) {
			t.Errorf("%+v gave %q", test, got)
		}
	}
}
