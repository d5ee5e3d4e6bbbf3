package counters

import (
	"fmt"
	"maps"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestCommonFigures(t *testing.T) {
	ice := verbs.Counters{"link_xoff_rx.nic": 1, "link_xoff_tx.nic": 2, "rx_priority_3_xon.nic": 99}
	for priority := range 8 {
		ice[fmt.Sprintf("rx_priority_%d_xoff.nic", priority)], ice[fmt.Sprintf("tx_priority_%d_xoff.nic", priority)] = 1, 0
	}
	for _, c := range []struct {
		driver, want string
		counters     verbs.Counters
	}{
		{"rxe", "3 4 null", verbs.Counters{"rcvd_rnr_err": 1, "send_rnr_err": 2, "completer_retry_err": 4, "sent_pkts": 99}},
		{"mlx5", "0 19 12", verbs.Counters{
			"out_of_buffer": 0, "rnr_nak_retry_err": 0, "packet_seq_err": 1, "implied_nak_seq_err": 0, "roce_adp_retrans": 16,
			"local_ack_timeout_err": 2, "rx_pause_ctrl_phy": 4, "tx_pause_ctrl_phy": 8,
		}},
		{"mlx5 with only the basic set", "null null null", verbs.Counters{"out_of_buffer": 0}},
		{"mlx4", "3 12 48", verbs.Counters{
			"rq_num_rnr": 1, "sq_num_rnr": 2, "sq_num_to": 4, "sq_num_oos": 8, "rx_pause_prio_3": 16, "tx_pause": 32, "rx_pause_duration_prio_3": 99,
		}},
		{"bnxt_re", "5 0 7", verbs.Counters{
			"rnr_naks_rcvd": 0, "rx_out_of_buffer": 5, "to_retransmits": 0, "seq_err_naks_rcvd": 0,
			"rx_pause_frames": 0, "tx_pause_frames": 0, "rx_pfc_frames": 3, "tx_pfc_frames": 4,
		}},
		{"bnxt_re on an older chip", "null null null", verbs.Counters{"rnr_naks_rcvd": 0}},
		{"irdma", "null null 11", ice},
		{"none", "null null null", verbs.Counters{}},
	} {
		show := func(n uint64, known bool) string {
			if !known {
				return "null"
			}
			return fmt.Sprint(n)
		}
		if got := show(RNREvents(c.counters)) + " " + show(Retransmits(c.counters)) + " " + show(PauseFrames(c.counters)); got != c.want {
			t.Errorf("%s gave %s, want %s", c.driver, got, c.want)
		}
	}
}

func TestChangeWrapsOrIsUnknown(t *testing.T) {
	before := verbs.Counters{"out_of_buffer": 1<<32 - 2, "packet_seq_err": 5, "rx_pause_ctrl_phy": 9, "symbol_error": 65535, "link_downed": 1}
	after := verbs.Counters{"out_of_buffer": 3, "packet_seq_err": 6, "rx_pause_ctrl_phy": 2, "symbol_error": 65535, "link_downed": 1, "new": 7}
	for driver, want := range map[string]verbs.Counters{
		"mlx5": {"out_of_buffer": 5, "packet_seq_err": 1, "link_downed": 0},
		"":     {"packet_seq_err": 1, "link_downed": 0},
	} {
		if got := Change(driver, before, after); !maps.Equal(got, want) {
			t.Errorf("on %q got %v, want %v", driver, got, want)
		}
	}
}

func TestNoStandardCounterIsStillAtItsCeiling(t *testing.T) {
	stuck := verbs.Counters{"port_xmit_wait": 1<<32 - 1, "port_rcv_data": 1<<32 - 1, "VL15_dropped": 65535, "port_rcv_switch_relay_errors": 65535}
	if got := Change("mlx5", stuck, stuck); len(got) > 0 {
		t.Errorf("got %v, and none of them can be known", got)
	}
	if got := Change("mlx5", verbs.Counters{"port_xmit_data": 1}, verbs.Counters{"port_xmit_data": 1<<40 + 1}); got["port_xmit_data"] != 1<<40 {
		t.Errorf("a counter of 64 bits gave %v", got)
	}
}

func TestErrors(t *testing.T) {
	for name, want := range map[string]bool{"symbol_error": true, "sq_num_to": true, "rx_roce_discards": true, "rx_roce_errors": true, "req_cqe_flush_error": false, "out_of_buffer": false, "port_xmit_data": false} {
		if IsError(name) != want {
			t.Errorf("IsError(%q) is %t", name, !want)
		}
	}
}
