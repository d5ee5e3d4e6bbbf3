package result

import "github.com/rdmactl/rdmactl/msgr"

// FailedFlow is a flow that failed or stalled in a case with keep_going, while the others went on.
type FailedFlow struct {
	Traffic string     `json:"traffic"`
	From    string     `json:"from"`
	To      string     `json:"to"`
	Cause   msgr.Cause `json:"cause"`
	Message string     `json:"message"`
	AtNS    int64      `json:"at_ns"` // when it was noticed, from the start
	// ResumedNS is when a flow that had stalled was seen to move again. It is nil if it never did.
	ResumedNS *int64 `json:"resumed_ns"`
}
