package spec_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestANICRefusesWhatTheRealOneWould(t *testing.T) {
	for _, c := range []struct{ nic, traffic, refusal string }{
		{"connectx5", "qp {; send_depth = 4681; max_sge = 16; }", ""},
		{"connectx5", "qp {; send_depth = 4682; max_sge = 16; }", "qp.send_depth is 4682, and its connectx5 allows at most 4681 with a gather list of 16"},
		{"connectx5", "qp { send_depth = 8192 }", ""},
		{"connectx5", `pattern = "raw_write"; qp { send_depth = 8193 }`, "allows at most 8192"},
		{"connectx5", `pattern = "datagram"; size = 8; qp { send_depth = 16384 }`, ""},
		{"connectx5", "qp { inline = 828 }", ""},
		{"connectx5", "qp { inline = 829 }", "qp.inline is 829"},
		{"connectx5", "qp { max_rd_atomic = 17 }", "allows at most 16"},
		{"netxtreme", `pattern = "raw_send_lat"; size = 97`, ""},
		{"netxtreme", `pattern = "raw_send_lat"; size = 97; qp { inline = 97 }`, "qp.inline is 97"},
		{"netxtreme", "qp { max_sge = 7 }", "its netxtreme allows at most 6"},
		{"netxtreme", "qp { recv_depth = 4352 }", "qp.recv_depth is 4352"},
		{"e810", `pattern = "raw_atomic"`, "its e810 has none"},
		{"e810", `pattern = "raw_compare_swap"`, "its e810 has none"},
		{"e810", `pattern = "raw_send"; qp { transport = "uc" }`, "its e810 has no UC"},
		{"ideal", `pattern = "raw_write_lat"; qp { relaxed_ordering = true }`, "must land in order"},
		{"erdma", "qp { srq_depth = 64 }", "no shared receive queues"},
		{"ideal", "qp {; send_depth = 40000; max_sge = 32; }", ""},
		{"connectx9", "", `"connectx5"`},
	} {
		t.Run(c.nic+" "+c.traffic, func(t *testing.T) {
			_, err := load(t, fmt.Sprintf(`lab "sim" "l" { nic = %q };`, c.nic)+pair(c.traffic), spec.Options{})
			if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
				t.Errorf("got %v, want %q", err, c.refusal)
			}
		})
	}
}

func TestAPlaceHasItsOwnNIC(t *testing.T) {
	_, err := load(t, `lab "sim" "l" {; nic = "connectx5"; place "b" { nic = "e810" }; };`+pair("qp { max_sge = 7 }"), spec.Options{})
	equal(t, fmt.Sprint(err), `the case s does not suit a NIC: on the host b, in the traffic "t", qp.max_sge is 7, and its e810 allows at most 6`)
}

func TestPKeysAreHexadecimal(t *testing.T) {
	equal(t, mustLoad(t, `lab "local" "l" { pkey = "0x80aB" };`+pair(""), spec.Options{}).Hosts[0].Placement.PKey, 0x80ab)
	for _, wrong := range []string{`8001`, `"0x8000"`, `"0x18001"`, `"0x"`, `["0x1", true]`} {
		_, err := load(t, `lab "local" "l" { pkey = `+wrong+` };`+pair(""), spec.Options{})
		wantErrors(t, err, "pkey")
	}
}
