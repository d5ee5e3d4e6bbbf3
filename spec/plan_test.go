package spec_test

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/spec"
)

func init() {
	credit, _ := msgr.LookupPolicy(msgr.PolicyCredit)
	credit.Name = "tuned"
	credit.CheckOptions = func(fc msgr.FlowControl) error {
		var options struct{ Gain int }
		if err := fc.DecodeOptions(&options); err != nil || options.Gain <= 9 {
			return err
		}
		return errors.New("gain is above 9")
	}
	msgr.RegisterPolicy(credit)
}

func TestFixturesLoad(t *testing.T) {
	for name, cases := range map[string]int{"incast": 4, "tight-window": 6, "mechanisms": 10, "diagnosis": 10} {
		for _, lab := range []string{"sim", "vm"} {
			plan, err := spec.Load(spec.Options{Paths: []string{"../fixtures/specs/" + name + ".hcl"}, Lab: lab, Figures: []byte(exampleFigures)})
			if err != nil {
				t.Fatal(err)
			}
			equal(t, len(plan.Cases), cases)
		}
	}
}

func TestDefaults(t *testing.T) {
	plan := mustLoad(t, pair(""), spec.Options{})
	equal(t, plan.Lab, spec.Lab{Kind: spec.LabSim, Name: "sim", Latency: time.Microsecond})
	equal(t, plan.Hosts[3], spec.Host{Name: "n[1]", Bandwidth: 100e9})
	settings := &msgr.Settings{
		QP:           msgr.QPSettings{SendDepth: 128, RecvDepth: 128, AckTimeout: 16, Retry: 6, RNRDelay: 12, OnFull: "wait", Connect: "controller", RelaxedOrdering: true},
		FlowControl:  msgr.FlowControl{Policy: "credit", Window: 126, Threshold: 63},
		Segmentation: msgr.Segmentation{Size: 128 << 10, Transfer: "send"},
		Polling:      msgr.Polling{Mode: "adaptive", Spin: 50 * time.Microsecond, CQ: "shared", Batch: 32},
	}
	equal(t, plan.Cases, []spec.Case{{
		Scenario: "s", Name: "s", Matrix: []byte("{}"), Enabled: true, StallAfter: 5 * time.Second, Timeout: 10 * time.Minute, Repeat: 1,
		Traffic: []spec.Traffic{{
			Workload: task.Workload{
				Name: "t", Pattern: "stream", Sizes: task.Sizes{{Label: "4KiB", Bytes: 4096, Weight: 1}}, Messages: 1, Depth: 128, Verify: true,
			},
			Connections: []spec.Connection{{From: spec.End{Host: 0, Settings: settings}, To: spec.End{Host: 1, Settings: settings}}},
		}},
	}})
}

func TestScenarioAttributes(t *testing.T) {
	c := mustLoad(t, scenario(`duration = "1h"; warmup = "1m"; repeat = 3; expect_failure = ["No_Credit", "timeout"]
		fault "drop" {; host = [host.a, host.n[2]]; ratio = 0.5; at = "1s"; duration = "1ms"; every = "1s"; }`, flow), spec.Options{}).Cases[0]
	equal(t, c.Timeout, 62*time.Minute)
	equal(t, c.Repeat, 3)
	equal(t, c.ExpectFailure, []msgr.Cause{msgr.CauseNoCredit, msgr.CauseTimeout})
	drop := task.Fault{Kind: task.FaultDrop, Ratio: 0.5, At: time.Second, Duration: time.Millisecond, Every: time.Second}
	equal(t, c.Faults, []spec.Fault{{Fault: drop, Host: 0}, {Fault: drop, Host: 4}})
}

func TestWorkload(t *testing.T) {
	got := firstTraffic(t, pair(`pattern = "RPC"; size = { "1MiB" = 1, "4K" = 9, "8" = 0 }; rate = 100; consume_time = "2us"; verify = false`))
	equal(t, got.Workload, task.Workload{
		Name: "t", Pattern: "rpc", Messages: 1, Depth: 128, Rate: 100, Arrivals: "uniform", ConsumeTime: 2 * time.Microsecond,
		Sizes:      task.Sizes{{Label: "4K", Bytes: 4096, Weight: 9}, {Label: "1MiB", Bytes: 1 << 20, Weight: 1}},
		ReplySizes: task.Sizes{{Label: "64", Bytes: 64, Weight: 1}},
	})
}

func TestSettingsThatDoNotApplyAreZero(t *testing.T) {
	s := firstTraffic(t, pair(`pattern = "datagram"; polling { mode = "busy" }`)).Connections[0].From.Settings
	equal(t, *s, msgr.Settings{
		QP:      msgr.QPSettings{SendDepth: 128, RecvDepth: 128, AckTimeout: 16, Retry: 6, OnFull: "wait", RelaxedOrdering: true},
		Polling: msgr.Polling{Mode: "busy", CQ: "shared", Batch: 32},
	})
	cases := mustLoad(t, scenario(`matrix { p = ["none", "tuned"] }`,
		flow+`flow_control {; policy = matrix.p; window = 4; options = { gain = 2 }; }; segmentation { transfer = "write_imm" }`), spec.Options{}).Cases
	none, tuned := cases[0].Traffic[0].Connections[0].To.Settings, cases[1].Traffic[0].Connections[0].To.Settings
	equal(t, none.FlowControl, msgr.FlowControl{Policy: "none"})
	equal(t, tuned.FlowControl, msgr.FlowControl{Policy: "tuned", Window: 4, Threshold: 2, Options: `{"gain":2}`})
	equal(t, []int{none.QP.RNRRetry, tuned.QP.RNRRetry, none.Segmentation.RingSize}, []int{7, 0, 1 << 20})
}

func TestReceives(t *testing.T) {
	const profiles = `profile "wide" {; flow_control {; window = 20; threshold = 2; }; };`
	// Each end is its receives, window and threshold.
	for src, want := range map[string]string{
		pair(`qp { recv_depth = 16 }`):                                 "16/14/7 16/14/7",
		pair(`qp { recv_depth = 2 }`):                                  "2/1/1 2/1/1",
		pair(`flow_control { window = 5 }`):                            "6/5/3 6/5/3",
		pair(`flow_control { threshold = 1 }`):                         "252/126/1 252/126/1",
		pair(`to_profile = profile.wide`):                              "136/126/63 22/20/2",
		pair(`profile = profile.wide; flow_control { window = 8 }`):    "12/8/2 12/8/2",
		pair(`to_profile = profile.wide; flow_control { window = 8 }`): "18/8/4 22/20/2",

		scenario("", `from = host.n; to = host.a; messages = 1; connections = 2; qp { srq_depth = 64 }`): "32/30/15 8/6/3",
	} {
		c := firstTraffic(t, profiles+src).Connections[0]
		var got []string
		for _, s := range []*msgr.Settings{c.From.Settings, c.To.Settings} {
			got = append(got, fmt.Sprintf("%d/%d/%d", s.QP.RecvDepth, s.FlowControl.Window, s.FlowControl.Threshold))
		}
		equal(t, strings.Join(got, " "), want)
	}
}

func TestTimersRoundToTheNearestCode(t *testing.T) {
	for given, want := range map[string][2]int{"1ns": {1, 1}, "1ms": {8, 13}, "67ms": {14, 25}, "100h": {31, 0}} {
		qp := firstTraffic(t, pair(fmt.Sprintf("qp {; ack_timeout = %[1]q; rnr_delay = %[1]q; }", given))).Connections[0].From.Settings.QP
		equal(t, [2]int{int(qp.AckTimeout), int(qp.RNRDelay)}, want)
	}
}

func pairsOf(traffic spec.Traffic) (pairs string) {
	for _, c := range traffic.Connections {
		pairs += fmt.Sprintf("%d%d ", c.From.Host, c.To.Host)
	}
	return strings.TrimSpace(pairs)
}

func TestPairings(t *testing.T) {
	const ring = "from = host.n; to = host.n; "
	for attrs, want := range map[string]string{
		`from = [host.a, host.b]; to = [host.b, host.n[0]]`:                  "01 02 12",
		`from = host.a; to = host.b; connections = 2`:                        "01 01",
		`from = [host.a, host.b]; to = slice(host.n, 0, 2); pairing = "zip"`: "02 13",

		ring + `bidirectional = true`:                                "23 24 25 34 35 45",
		ring + `pairing = "shift"`:                                   "23 34 45 52",
		ring + `pairing = "shift"; offset = -1`:                      "25 32 43 54",
		ring + `pairing = "shift"; offset = 2; bidirectional = true`: "24 35",
	} {
		equal(t, pairsOf(firstTraffic(t, scenario("", "messages = 1;"+attrs))), want)
	}
}

func TestPermutationIsAFixedDerangement(t *testing.T) {
	src := hosts + `scenario "s" {; matrix { i = range(3) }; dynamic "traffic" {; for_each = range(200); labels = ["t${traffic.value}"]
		content {; from = host.n; to = host.n; messages = 1; pairing = "permutation"; }; }; }`
	plan, seen := mustLoad(t, src, spec.Options{}), map[string]bool{}
	for i, traffic := range plan.Cases[0].Traffic {
		receivers := map[int]bool{}
		for _, conn := range traffic.Connections {
			receivers[conn.To.Host] = conn.To.Host != conn.From.Host
		}
		equal(t, receivers, map[int]bool{2: true, 3: true, 4: true, 5: true})
		seen[pairsOf(traffic)] = true
		equal(t, pairsOf(plan.Cases[1].Traffic[i]), pairsOf(traffic))
	}
	equal(t, len(seen), 9) // all the derangements of four
	equal(t, mustLoad(t, src, spec.Options{Targets: []string{"s[i=2]"}}).Cases, plan.Cases[2:])
}

func TestAllToAllSharesSettings(t *testing.T) {
	connections := firstTraffic(t, `host "m" { count = 128 };`+scenario("", "from = host.m; to = host.m; messages = 1")).Connections
	distinct := map[*msgr.Settings]bool{}
	for _, c := range connections {
		distinct[c.From.Settings], distinct[c.To.Settings] = true, true
	}
	equal(t, []int{len(connections), len(distinct)}, []int{16256, 1})
}

func TestMatrixAndTargets(t *testing.T) {
	src := scenario(`matrix {; z = ["4KiB", 8]; on = [host.a, { k = [1, true] }]; exclude = [{ z = 8, on = host.a }]; }`, flow)
	all := []string{"s[z=4KiB,on=a]", "s[z=4KiB,on={k=[1,true]}]", "s[z=8,on={k=[1,true]}]"}
	plan := mustLoad(t, src, spec.Options{})
	equal(t, caseNames(plan), all)
	equal(t, string(plan.Cases[0].Matrix)+string(plan.Cases[2].Matrix), `{"z":"4KiB","on":"a"}{"z":8,"on":{"k":[1,true]}}`)
	for target, want := range map[string][]string{"s": all, all[1]: all[1:2], "s[z=4KiB]": all[:2], "s[on={k=[1,true]}, z=8]": all[2:]} {
		equal(t, caseNames(mustLoad(t, src, spec.Options{Targets: []string{target}})), want)
	}
	_, err := load(t, src, spec.Options{Targets: []string{"s", "s[z=4]"}})
	wantErrors(t, err, `matches -target "s[z=4]"`)
}

func TestAnEffectElsewhereIsEnough(t *testing.T) {
	for _, enabled := range []string{"true", `matrix.p == "none"`} {
		src := scenario(`matrix { p = ["none", "credit"] }; enabled = `+enabled, flow+"flow_control {; policy = matrix.p; window = 4; }")
		equal(t, caseNames(mustLoad(t, src, spec.Options{Targets: []string{"s[p=none]"}})), []string{"s[p=none]"})
	}
}

func TestDisabledCasesAreNotChecked(t *testing.T) {
	plan := mustLoad(t, scenario(`matrix { i = [0, 9] }; enabled = matrix.i < 4`, "from = host.n[matrix.i]; to = host.a; messages = 1"), spec.Options{})
	equal(t, plan.Cases[1], spec.Case{Scenario: "s", Name: "s[i=9]", Matrix: []byte(`{"i":9}`)})
}

func TestLabs(t *testing.T) {
	src := `lab "sim" "slow" {; latency = "5us"; bandwidth = "1Gbps"; place "a" { bandwidth = "2Gbps" }; }
		lab "LOCAL" "rack" {; device = "mlx5_0"; subnet = "192.0.2.7/24"; gid_index = 0
			place "n[1]" { device = "special" }
			place "n" {; device = "mlx5_${count.index}"; cpus = [count.index + 2]; port = 2; }
		};` + pair("")
	slow := mustLoad(t, src, spec.Options{Lab: "slow"})
	equal(t, slow.Lab, spec.Lab{Kind: "sim", Name: "slow", Latency: 5 * time.Microsecond})
	equal(t, slow.Hosts[:2], []spec.Host{{Name: "a", Bandwidth: 2e9}, {Name: "b", Bandwidth: 1e9}})

	rack := mustLoad(t, src, spec.Options{Lab: "rack"})
	equal(t, rack.Hosts[3].Placement, task.Placement{Device: "special", Port: 2, Subnet: netip.MustParsePrefix("192.0.2.0/24"), GIDIndex: new(0), CPUs: []int{3}})
	equal(t, []string{rack.Hosts[0].Placement.Device, rack.Hosts[5].Placement.Device}, []string{"mlx5_0", "mlx5_3"})
	equal(t, mustLoad(t, src, spec.Options{Lab: "vm"}).Lab, spec.Lab{Kind: "vm", Name: "vm"})

	_, err := load(t, src, spec.Options{})
	wantErrors(t, err, "Choose one with -lab")
	_, err = load(t, src, spec.Options{Lab: "rak"})
	wantErrors(t, err, `Did you mean "rack"?`)
}

func TestDynamicBlocks(t *testing.T) {
	c := mustLoad(t, `locals { senders = { for h in host.m : "t${h.index}" => h } }; host "m" { count = local.n }; locals { n = length(host.n) / 2 };`+
		scenario(`dynamic "traffic" {; for_each = local.senders; iterator = sender; labels = [sender.key]
			content {; from = sender.value; to = host.a; messages = 1
				dynamic "qp" {; for_each = sender.value.index == 1 ? [7] : []; content { send_depth = qp.value }; }
			}
		}
		dynamic "fault" {; for_each = toset(["link_down", "qp_error"]); labels = [fault.value]; content { host = host.a }; }`, flow), spec.Options{}).Cases[0]
	var got []string
	for _, traffic := range c.Traffic {
		got = append(got, fmt.Sprint(traffic.Name, " ", pairsOf(traffic), " ", traffic.Depth))
	}
	equal(t, got, []string{"t0 02 128", "t1 12 7", "t 23 128"})
	equal(t, []task.FaultKind{c.Faults[0].Kind, c.Faults[1].Kind}, []task.FaultKind{"link_down", "qp_error"})
}

func TestFunctions(t *testing.T) {
	for expr, want := range map[string]string{
		`[bytes("4K"), bytes(7), bps("1.5Gbps"), ns("2.9s")]`:                       `[4096,7,1500000000,2900000000]`,
		`[length("é1"), length({ a = 1 }), length([]), sum([1, 2.5])]`:              `[2,1,0,3.5]`,
		`[coalesce(null, "", "x"), lookup({ a = 1 }, "b", null), index([4, 5], 5)]`: `["x",null,1]`,
		`[one([]), one([1]), alltrue([]), anytrue([false, true])]`:                  `[null,1,true,true]`,
		`[replace("a.b", ".", "-"), replace("a12", "/[0-9]+/", "n")]`:               `["a-b","an"]`,
		`[format("%03d", 7), join("-", [1, 2]), startswith("ab", "a")]`:             `["007","1-2",true]`,
		`[try(host.x, 1), can(bytes("4Mb")), setproduct([1], ["a", "b"])]`:          `[1,false,[[1,"a"],[1,"b"]]]`,
		`[{ (lab.kind) = 1, null = 2 }, "%{for i in [1, 2]}${i}%{endfor}"]`:         `[{"null":2,"sim":1},"12"]`,
	} {
		plan := mustLoad(t, scenario("matrix { v = ["+expr+"] }", flow), spec.Options{})
		equal(t, string(plan.Cases[0].Matrix), `{"v":`+want+"}")
	}
}

// A shared profile's srq_depth does nothing for datagrams, and so cannot cost them their receives.
func TestAnIdleSettingMakesNoOtherIdle(t *testing.T) {
	plan := mustLoad(t, scenario(`matrix { p = ["stream", "datagram"] }`, flow+"pattern = matrix.p; qp { srq_depth = 256 }"), spec.Options{})
	equal(t, plan.Cases[1].Traffic[0].Connections[0].To.Settings.QP.RecvDepth, 128)
}
