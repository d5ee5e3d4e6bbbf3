package diagnose

import (
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
)

// A real end can begin to reconnect between the sample that shows a stall and the stop.
func TestAnEndThatIsReconnectingIsNotTakenForAStuckDevice(t *testing.T) {
	sender := Witness{Name: "a", Ledger: &msgr.Ledger{SendSlots: 4, SendsInFlight: 2, SignalPending: true, SendsStuckFor: time.Second}}
	sender.Condition = messenger.Condition{Reconnects: true, Reconnections: messenger.Reconnections{Count: 3, UnderWay: true}, Repair: "It broke"}
	d := Explain(Stall{From: sender, To: Witness{Name: "b", Ledger: &msgr.Ledger{ReceivesPosted: 4}}, Quiet: time.Second})
	const want = "a → b has delivered nothing for 1s. a is reconnecting. It broke. The connection has had 3 reconnections."
	if d.Cause != msgr.CausePeerUnreachable || d.Message != want {
		t.Errorf("%s: %s", d.Cause, d.Message)
	}
}
