package messenger

import "github.com/rdmactl/rdmactl/msgr"

// MissingCredits is how many credits of the flow from sender to receiver are in
// neither ledger nor on the wire; below 0, how many were made up. It is exact if
// neither end stepped between the two ledgers. It is 0 for a policy that does
// not claim to conserve credits.
func MissingCredits(sender, receiver *msgr.Ledger) int {
	if receiver.Credits.Window == 0 {
		return 0
	}
	spent := sender.Totals.Segments - receiver.Totals.SegmentsFreed
	returning := receiver.Totals.GrantsSent - sender.Totals.GrantsReceived
	return receiver.Credits.Window - sender.Credits.Held - receiver.Credits.Owed - int(spent+returning)
}
