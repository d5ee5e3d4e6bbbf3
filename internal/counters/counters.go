// Package counters finds the common figures among each driver's own counters.
package counters

import "github.com/rdmactl/rdmactl/msgr/verbs"

// RNREvents is how often a message met no receive, at either end of this port's
// connections, if the driver counts that.
func RNREvents(c verbs.Counters) (uint64, bool) {
	return sum(c,
		"rcvd_rnr_err", "send_rnr_err", // rxe: as sender, as receiver
		"rnr_nak_retry_err", "out_of_buffer", // mlx5: likewise
		"requester_rnr_nak", "responder_rnr_nak", // mana
		"rnr_naks_rcvd", // bnxt_re: as sender
	)
}

// Retransmits is how often this port had to send again because packets or their
// acknowledgements were lost, if the driver counts that.
func Retransmits(c verbs.Counters) (uint64, bool) {
	return sum(c,
		"completer_retry_err",                                            // rxe
		"local_ack_timeout_err", "packet_seq_err", "implied_nak_seq_err", // mlx5
		"roce_adp_retrans",                                                 // mlx5 on RoCE, which may send again before the ack timeout
		"requester_timeout", "requester_oos_nak", "requester_implicit_nak", // mana
		"to_retransmits", "seq_err_naks_rcvd", // bnxt_re
	)
}

// PauseFrames is how many Ethernet pause frames the port sent and received, if
// the driver counts them.
func PauseFrames(c verbs.Counters) (uint64, bool) {
	return sum(c, "rx_pause_ctrl_phy", "tx_pause_ctrl_phy") // mlx5
}

func sum(c verbs.Counters, names ...string) (total uint64, counted bool) {
	for _, name := range names {
		value, ok := c[name]
		total, counted = total+value, counted || ok
	}
	return total, counted
}
