package observe

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Unsafe lists what the program set that plan would refuse in a spec, each kind once.
func (s *Snapshot) Unsafe() (found []string) {
	for _, cq := range s.CQs {
		if cq.Demand > cq.Size {
			found = append(found, fmt.Sprintf("a CQ has room for %d, and its queues can have %d completions outstanding, so it can overrun", cq.Size, cq.Demand))
			break
		}
	}
	if at := slices.IndexFunc(s.QPs, func(qp QP) bool { return qp.Deepest > int64(qp.Attributes.SendDepth) }); at >= 0 {
		found = append(found, fmt.Sprintf("it had %d sends in flight on a queue for which it asked %d slots, which a NIC may refuse. strict = true finds the place",
			s.QPs[at].Deepest, s.QPs[at].Attributes.SendDepth))
	}
	const longestRNRDelay = verbs.RNRDelay(0)
	if slices.ContainsFunc(s.QPs, func(qp QP) bool {
		return qp.Transport == RC && qp.Attributes.RNRDelay == longestRNRDelay && qp.Receives.Refilled
	}) {
		found = append(found, "its RNR delay is 655ms and its receives ran out, so a send that comes at that moment waits that long")
	}
	return found
}
