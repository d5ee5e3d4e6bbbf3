//go:build vm

package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var (
	// partitioned has only a limited membership at index 0, and a hole before the key that works.
	partitioned = []uint16{0x7fff, 0, 0x8001}
	mlx5        = NIC{Driver: "mlx5"}
	quickstart  = func() string { return string(must(os.ReadFile("../../examples/quickstart/main.hcl"))) }
)

func TestQuickstartAndDoctorPassOnEveryStandIn(t *testing.T) {
	for name, n := range map[string]NIC{
		"mlx5 on InfiniBand": {Driver: "mlx5", PKeys: partitioned}, "mlx5 on RoCE": mlx5, "mlx4": {Driver: "mlx4", PKeys: []uint16{0xffff}},
		"bnxt_re": {Driver: "bnxt_re"}, "irdma": {Driver: "irdma"}, "erdma": {Driver: "erdma"},
	} {
		t.Run(name, func(t *testing.T) {
			l := labOf(t, n, n, n)
			l.apply(quickstart()).is(passed, "2 passed")
			l.doctor(quickstart()).is(passed)
			l.apply(pair(`matrix { pattern = ["raw_send_lat", "raw_write_lat", "raw_read_lat"] }`, "pattern = matrix.pattern")).is(passed, "3 passed")
		})
	}
}

// The other verbs and queues, which is also all of the library's data path.
func TestPatternsUnderTheSanitizers(t *testing.T) {
	l := twoOf(t, NIC{Driver: "mlx5", PKeys: partitioned})
	l.library = t.TempDir()
	if err := Build(t.Context(), l.library, "-fsanitize=address,undefined", "-fno-sanitize-recover=all"); err != nil {
		t.Fatal(err)
	}
	runtime := must(exec.CommandContext(t.Context(), "cc", "-print-file-name=libasan.so").Output())
	l.env = []string{"STANDIN_PRELOAD=" + strings.TrimSpace(string(runtime)), "ASAN_OPTIONS=detect_leaks=0"}
	l.apply(pair(`matrix { pattern = ["raw_write", "raw_read", "raw_send", "raw_atomic", "raw_compare_swap", "datagram"] }`,
		"pattern = matrix.pattern;size = 8;verify = true")).is(passed, "6 passed")
	l.apply(pair("", `size = 256;segmentation {;size = "1KiB";transfer = "write_imm";};qp {;srq_depth = 64;inline = 512;};polling { mode = "event" }`)).is(passed)
}

func TestTheSubnetChoosesTheDevice(t *testing.T) {
	l := labOf(t, mlx5, mlx5, mlx5)
	l.apply(pair("", small) + `lab "local" "local" { subnet = "192.0.2.2/31" }`).is(passed)
	if hosts := l.firstCase().Hosts; hosts["a"].Address != "192.0.2.2" || hosts["b"].Address != "192.0.2.3" {
		t.Errorf("the hosts have the addresses %s and %s", hosts["a"].Address, hosts["b"].Address)
	}
}

func TestAnOrdinaryUserIsToldTheSettingsThatFit(t *testing.T) {
	l := twoOf(t, mlx5)
	l.launcher = []string{"prlimit", "--memlock=8388608"}
	refused := l.apply(pair("", ""))
	refused.is(errored, "The memlock limit is 8MiB")
	_, advice, _ := strings.Cut(refused.text, "which fit:")
	setting := regexp.MustCompile(`(\w+)\.(\w+ = [\w"]+)`).FindStringSubmatch(strings.Join(strings.Fields(advice), " "))
	if setting == nil {
		t.Fatalf("the defaults do not fit, and no setting is given that would:\n%s", refused.text)
	}
	l.apply(pair("", fmt.Sprintf("%s { %s }", setting[1], setting[2]))).is(passed)
}

func TestRelaxedOrdering(t *testing.T) {
	const writes = `pattern = "raw_write";verify = true;size = 64;`
	for _, c := range []struct {
		name, traffic, want string
		nic                 NIC
	}{
		{"is the default", writes, "region relaxed", mlx5},
		{"can be turned off", writes + "qp { relaxed_ordering = false }", "region strict", mlx5},
		{"is off where memory is watched", `pattern = "raw_write_lat"`, "region strict", mlx5},
		{"is done without if it is refused", writes, "region strict", NIC{Driver: "mlx5", RefusesRelaxedOrdering: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := twoOf(t, c.nic)
			l.apply(pair("", c.traffic)).is(passed)
			if got := slices.Compact(l.Calls()); !slices.Equal(got, []string{c.want}) {
				t.Errorf("got %q, want only %q", got, c.want)
			}
		})
	}
}

// Without it, doctor would blame the link of a server on which apply and perftest reach its rate.
func TestDoctorMeasuresWithRelaxedOrdering(t *testing.T) {
	l := twoOf(t, mlx5)
	l.doctor(pair("", small)).is(passed)
	if got := slices.Compact(l.Calls()); !slices.Equal(got, []string{"region relaxed"}) {
		t.Errorf("got %q, want only relaxed regions", got)
	}
}

func TestUnusableDevicesAreRefusedWithTheReason(t *testing.T) {
	for name, c := range map[string]struct {
		nic      NIC
		why, fix string
	}{
		"iWARP": {NIC{Driver: "irdma", IWARP: true}, "it is iWARP, which has no send with immediate data", "enable_roce"},
		"EFA":   {NIC{Driver: "efa"}, "it is an AWS EFA, which has no reliable connections", "No setting makes an EFA one"},
	} {
		t.Run(name, func(t *testing.T) {
			l := labOf(t, c.nic)
			l.apply(pair("", small)).is(errored, c.why)
			l.doctor(pair("", small)).is(errored, c.why, c.fix)
			labOf(t, c.nic, mlx5).apply(pair("", small)).is(passed)
		})
	}
}

func TestPartitions(t *testing.T) {
	with := func(keys ...uint16) NIC { return NIC{Driver: "mlx5", PKeys: keys} }
	inLab := func(pkey string) string {
		return pair("", small) + fmt.Sprintf(`lab "local" "local" { pkey = %q }`, pkey)
	}
	for _, c := range []struct {
		name, spec, want string
		a, b             NIC
	}{
		{"at different indexes", pair("", small), "LID 1 with P_Key 0x8002", with(0x7fff, 0x8001, 0x8002), with(0, 0x8003, 0x7fff, 0x0002)},
		{"a full and a limited member", pair("", small), "LID 1", with(0xffff), with(0x7fff, 0x8001)},
		{"chosen by pkey", inLab("0x0002"), "LID 1 with P_Key 0x8002", with(0xffff, 0x8002), with(0xffff, 0x8002)},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := labOf(t, c.a, c.b)
			l.apply(c.spec).is(passed)
			if got := l.firstCase().Traffic["t"].Flows[0].FromQP.Address; got != c.want {
				t.Errorf("the address is %s, want %s", got, c.want)
			}
		})
	}
	t.Run("two limited members", func(t *testing.T) {
		twoOf(t, with(0x7fff)).doctor(pair("", small)).is(errored, "share no partition in which one is a full member")
	})
	t.Run("a pkey that the port lacks", func(t *testing.T) {
		twoOf(t, with(partitioned...)).doctor(inLab("0x8002")).is(errored, "it has no P_Key 0x8002, only 0x7fff, 0x8001", "Set pkey in the lab")
		twoOf(t, mlx5).apply(inLab("0x8002")).is(errored, "only InfiniBand has partitions")
	})
	t.Run("datagrams in two", func(t *testing.T) {
		spec := strings.Replace(pair("", `pattern = "datagram";size = 8`), `host "b" {}`, `host "b" { count = 2 }`, 1)
		labOf(t, with(0x8001, 0x8002), with(0x8001), with(0x8002)).apply(spec).is(errored, "would need the P_Keys 0x8001 and 0x8002")
	})
}

func TestAnRNRFailsTheAssertionThatThereIsNone(t *testing.T) {
	spec := pair(assert("hosts.b.rnr_events == 0"), small+`consume_time = "1ms";flow_control { policy = "none" };qp { recv_depth = 2 }`)
	nearlyFull := verbs.Counters{"out_of_buffer": 1<<32 - 1}
	for _, c := range []struct {
		name, counter string // the counter is empty if the sum cannot be known
		nic           NIC
	}{
		{"bnxt_re", "rx_out_of_buffer", NIC{Driver: "bnxt_re"}},
		{"mlx4", "rq_num_rnr", NIC{Driver: "mlx4", PKeys: []uint16{0xffff}}},
		{"mlx5 as it wraps", "out_of_buffer", NIC{Driver: "mlx5", Counters: nearlyFull}},
		{"a virtual bnxt_re", "", NIC{Driver: "bnxt_re", Virtual: true}},
		{"irdma", "", NIC{Driver: "irdma"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := twoOf(t, c.nic)
			l.apply(spec).is(failed, "rnr_events")
			switch b := l.firstCase().Hosts["b"]; {
			case c.counter == "":
				if b.RNREvents != nil {
					t.Errorf("rnr_events is %d, and cannot be known", *b.RNREvents)
				}
			case b.RNREvents == nil || *b.RNREvents == 0 || *b.RNREvents > 20 || *b.RNREvents != b.Counters[c.counter]:
				t.Errorf("rnr_events is not the count of 1 to 20 in %s: %v", c.counter, b.Counters)
			}
		})
	}
}

func TestWhatADriverDoesNotReportIsNull(t *testing.T) {
	given := map[string]string{
		"mtu": "512", "ack_timeout_ns": "268435456", "retry": "6", "rnr_retry": "0", "rnr_delay_ns": "640000", "traffic_class": "96", "service_level": "3",
	}
	for _, c := range []struct {
		name string
		nic  NIC
		null []string
	}{
		{"mlx5 on InfiniBand", NIC{Driver: "mlx5", PKeys: []uint16{0xffff}}, nil},
		{"mlx5 on RoCE", mlx5, []string{"service_level"}},
		{"irdma", NIC{Driver: "irdma"}, []string{"ack_timeout_ns", "rnr_delay_ns", "traffic_class", "service_level"}},
		{"erdma", NIC{Driver: "erdma"}, []string{"mtu", "ack_timeout_ns", "retry", "rnr_retry", "rnr_delay_ns"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := twoOf(t, c.nic)
			l.apply(pair("", small+"qp {;service_level = 3;traffic_class = 96;mtu = 512;}")).is(passed)
			var fromQP map[string]json.RawMessage
			_, rest, _ := bytes.Cut(l.resultFile(), []byte(`"from_qp":`))
			if err := json.NewDecoder(bytes.NewReader(rest)).Decode(&fromQP); err != nil {
				t.Fatal(err)
			}
			for name, want := range given {
				if slices.Contains(c.null, name) {
					want = "null"
				}
				if got := string(fromQP[name]); got != want {
					t.Errorf("%s is %s, want %s", name, got, want)
				}
			}
		})
	}
}

func TestLimitsThatNoDeviceReports(t *testing.T) {
	const tiny = `size = 8;depth = 4;segmentation { size = "128B" };`
	for _, c := range []struct {
		name, driver, traffic, refusal string
	}{
		{"an automatic gather list gives way", "mlx5", tiny + "qp { send_depth = 4800 }", ""},
		{"16 gather pieces", "mlx5", tiny + "qp {;send_depth = 4682;max_sge = 16;}", "takes at most 4681 sends"},
		{"inline data", "irdma", tiny + "qp { inline = 102 }", "takes at most 101 bytes inline"},
		{"a queue pair with no receives", "erdma", `pattern = "raw_write";size = 8`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			if o := twoOf(t, NIC{Driver: c.driver}).apply(pair("", c.traffic)); c.refusal == "" {
				o.is(passed)
			} else {
				o.is(errored, c.refusal)
			}
		})
	}
}

func TestTheDefaultInlineSizeFitsTheDevice(t *testing.T) {
	for _, c := range []struct {
		driver, traffic string
		inline          int // at that driver's end
	}{
		{"bnxt_re", `pattern = "raw_send_lat";size = 97`, 0},
		{"irdma", `pattern = "raw_send_lat";size = { "8" = 1, "101" = 1, "102" = 1, "200" = 1 }`, 101},
		{"erdma", `pattern = "raw_write_lat";size = 200`, 0},
	} {
		t.Run(c.driver, func(t *testing.T) {
			l := labOf(t, NIC{Driver: c.driver}, mlx5)
			l.apply(pair("", c.traffic)).is(passed)
			asked, flow := l.firstCase().Settings.Traffic["t"].To[0].QP.Inline, l.firstCase().Traffic["t"].Flows[0]
			if got := string(must(json.Marshal([]*int{flow.FromQP.Inline, flow.ToQP.Inline}))); got != fmt.Sprintf("[%d,%d]", c.inline, asked) {
				t.Errorf("the ends have %s bytes inline, want %d and %d", got, c.inline, asked)
			}
			l.apply(pair("", c.traffic+";qp { inline = 200 }")).is(errored, "bytes inline, so lower qp.inline")
		})
	}
}

func TestWhatADeviceLacks(t *testing.T) {
	t.Run("is not asked for", func(t *testing.T) {
		twoOf(t, NIC{Driver: "mlx5", NoAtomics: true}).apply(pair("", small)).is(passed)
	})
	t.Run("is refused by name", func(t *testing.T) {
		l := twoOf(t, NIC{Driver: "irdma"})
		l.apply(pair("", `pattern = "raw_atomic"`)).is(errored, "needs atomics, and irdma_0 has none")
		l.apply(pair("", small+"qp { srq_depth = 64 }")).is(errored, "irdma_0 has no shared receive queues")
		l.apply(pair("", `pattern = "raw_write";qp { transport = "uc" }`)).is(errored, "its driver has no UC")
	})
}
