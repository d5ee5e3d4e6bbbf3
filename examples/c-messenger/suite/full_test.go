//go:build full

package suite

import (
	"slices"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/rdmatest"
)

func TestMessengerInFull(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "The C messenger, in full")
}

var _ = Describe("The messenger, with its other bugs,", Ordered, ContinueOnFailure, func() {
	describeBugs([]bug{
		{"BATCH_ABOVE_WINDOW", msgr.CauseMutualWait, "server has never sent"},
		{"MISSED_REPOST", msgr.CauseReceiverNotReady, "server (has no receive posted|keeps running out of receives)"},
		{"SOLICITED_ONLY", msgr.CauseLostWakeup, "only for solicited messages"},
		{"NEVER_SIGNALS", msgr.CauseUnsignalledQueue, "client has 12 sends in flight on a send queue of 12"},
		{"QUITS_EARLY", msgr.CausePeerUnreachable, "server"},
		{"SHORT_RECEIVE", msgr.CauseWorkRequestError, "failed with"},
		{"SMALL_SEND_QUEUE", msgr.CauseVerbsMisuse, "client has 9 sends in flight on a queue for which it asked 8"},
		{"EARLY_DEREGISTER", msgr.CauseVerbsMisuse, "deregistered a region"},
		{"UNACKNOWLEDGED", msgr.CauseVerbsMisuse, `ibv_destroy_cq with \d+ events? unacknowledged`},
		{"UNDEFINED_LENGTH", msgr.CauseProgramFailed, "a send was cut short"},
	})
})

var _ = Describe("The messenger's race", func() {
	const race = "NO_POLL_AFTER_ARMING"

	// The race is real, so on a busy machine a plain run sometimes meets it.
	It("is missed by 20 plain runs", FlakeAttempts(3), func(ctx SpecContext) {
		Expect(rdmatest.Apply(ctx, append(builds(ctx, race), rdmatest.Var("runs", "20"))...)).To(rdmatest.Pass())
	})

	It("is found by explore, which finds nothing in the sound messenger", func(ctx SpecContext) {
		options := builds(ctx, sound, race)
		found := rdmatest.Explore(ctx, options...)
		Expect(found[:1].Err()).To(Succeed())
		Expect(found[1].Failure).To(HaveField("Cause", msgr.CauseLostWakeup))
		Expect(found[1].Failure.Message).To(ContainSubstring("did not then poll it empty"))

		// Timing decides which window meets the race first. A long pause before every arming holds it open.
		const heldOpen = "seed=1,windows=arm,pause=100ms,odds=1"
		again := rdmatest.Explore(ctx, slices.Concat(options, []rdmatest.Option{rdmatest.Target(found[1].Case), rdmatest.Replay(heldOpen)})...)
		Expect(again[0].Failure).To(HaveField("Cause", msgr.CauseLostWakeup))
		Expect(again[0].Summary).To(ContainSubstring("before a CQ is armed"))
	})
})
