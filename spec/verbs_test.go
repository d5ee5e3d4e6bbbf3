package spec_test

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestVerbsThatCannotWorkAreRefused(t *testing.T) {
	const uc, send = `qp { transport = "uc" };`, `pattern = "raw_send";`
	for traffic, phrase := range map[string]string{
		uc:                                  "relies on every segment arriving",
		uc + `pattern = "raw_read"`:         "UC has no reads or atomics",
		uc + `pattern = "raw_compare_swap"`: "UC has no reads or atomics",
		uc + `pattern = "raw_write"; verify = true`:              "reads each write back",
		uc + `pattern = "datagram"`:                              "transport has no effect",
		send + `qp {; transport = "uc"; connect = "rdma_cm"; }`:  "rdma_cm does not connect UC",
		send + `qp {; transport = "uc"; srq_depth = 64; }`:       "only to RC and UD",
		send + `qp {; transport = "uc"; retry = 3; }`:            "UC acknowledges nothing",
		send + `qp {; transport = "uc"; ack_timeout = "none"; }`: "UC acknowledges nothing",
		send + `qp { transport = "xrc" }`:                        "not one of the choices",
		`pattern = "raw_write"; qp { srq_depth = 64 }`:           "uses no receives",
		`pattern = "datagram"; qp { ack_timeout = "none" }`:      "needs a timeout",
		`pattern = "raw_compare_swap"; size = 4`:                 "always 8 bytes",
		`pattern = "raw_write_lat"; polling { mode = "event" }`:  "spins on memory",
		`pattern = "raw_write_lat"; size = 0`:                    "at least 1 byte",
		`pattern = "raw_write_lat"; verify = true`:               "need not have placed",
		`pattern = "raw_write_lat"; qp { recv_depth = 4 }`:       "uses no receives",
		`pattern = "raw_send_lat"; bidirectional = true`:         "times one direction",
		`pattern = "raw_read_lat"; depth = 2`:                    "one message outstanding",
		`qp { huge_pages = true }`:                               "translates no addresses",
	} {
		_, err := load(t, pair(traffic), spec.Options{})
		wantErrors(t, err, phrase)
	}
	_, err := load(t, `profile "p" {;`+uc+`};`+pair(send+"to_profile = profile.p"), spec.Options{})
	wantErrors(t, err, "The ends differ in transport")
}

func TestNoAckTimeoutIsWarnedOf(t *testing.T) {
	plan := mustLoad(t, pair(`qp { ack_timeout = "none" }`), spec.Options{})
	if len(plan.Warnings) != 1 || !strings.Contains(plan.Warnings[0], "fails the case as a stall") {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}
