//go:build vm

package suite

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/rdmactl/rdmactl/msgr"
)

func TestMessenger(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The C messenger")
}

// One bug for each cause. The others are in full_test.go.
var _ = Describe("The messenger", Ordered, ContinueOnFailure, func() {
	describeBugs([]bug{
		{"LOST_CREDIT", msgr.CauseMutualWait, `client has sent \d+ messages and server has taken them all\. Both wait(?s:.*)next_completion`},
		{"NO_CREDIT_RECEIVES", msgr.CauseReceiverNotReady, "client had no receive posted, and an rnr_retry of 0 ran out"},
		{"ARMS_ONCE", msgr.CauseLostWakeup, "has not armed the CQ since its last event|no CQ on that channel is armed"},
		{"SMALL_CQ", msgr.CauseCQOverrun, "A CQ of server"},
		{"UNSIGNALLED_CREDITS", msgr.CauseUnsignalledQueue, "server posted to a send queue of 12"},
		{"LAST_BATCH_KEPT", msgr.CausePeerUnreachable, "waits for server, which has"},
		{"WRONG_KEY", msgr.CauseWorkRequestError, "A request of client failed|queue pair of client is in the error state"},
		{"DEADLOCK", msgr.CauseReceiverPaused, "server has stopped polling: it has taken 39 messages"},
		{"REUSED_BUFFER", msgr.CauseVerbsMisuse, "client changed a buffer of 1024 bytes"},
	})
})
