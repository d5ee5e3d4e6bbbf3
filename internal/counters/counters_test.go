package counters

import (
	"fmt"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestCommonFigures(t *testing.T) {
	for want, counters := range map[string]verbs.Counters{
		"3 true, 4 true, 0 false":   {"rcvd_rnr_err": 1, "send_rnr_err": 2, "completer_retry_err": 4, "sent_pkts": 99},
		"0 true, 19 true, 12 true":  {"out_of_buffer": 0, "packet_seq_err": 1, "roce_adp_retrans": 16, "local_ack_timeout_err": 2, "rx_pause_ctrl_phy": 4, "tx_pause_ctrl_phy": 8},
		"0 false, 0 false, 0 false": {},
	} {
		got := fmt.Sprint(RNREvents(counters)) + ", " + fmt.Sprint(Retransmits(counters)) + ", " + fmt.Sprint(PauseFrames(counters))
		if got != want {
			t.Errorf("%v gave %s, want %s", counters, got, want)
		}
	}
}
