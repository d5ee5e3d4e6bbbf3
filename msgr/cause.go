package msgr

// Cause is the reason that a case failed, spelt as in specs and results.
type Cause string

// The causes.
const (
	CauseAssertion        Cause = "assertion"
	CauseNoCredit         Cause = "no_credit"
	CauseReceiverNotReady Cause = "receiver_not_ready"
	CauseReceiverPaused   Cause = "receiver_paused"
	CauseSendQueueFull    Cause = "send_queue_full"
	CauseUnsignalledQueue Cause = "unsignalled_queue"
	CauseRingFull         Cause = "ring_full"
	CauseLostWakeup       Cause = "lost_wakeup"
	CauseLivelock         Cause = "livelock"
	CauseCQOverrun        Cause = "cq_overrun"
	CausePeerUnreachable  Cause = "peer_unreachable"
	CausePauseStorm       Cause = "pause_storm"
	CausePFCDeadlock      Cause = "pfc_deadlock"
	CauseWorkRequestError Cause = "work_request_error"
	CauseCorruption       Cause = "corruption"
	CauseAgentLost        Cause = "agent_lost"
	CauseFaultNotApplied  Cause = "fault_not_applied"
	CauseProgramFailed    Cause = "program_failed"
	CauseMutualWait       Cause = "mutual_wait"
	CauseVerbsMisuse      Cause = "verbs_misuse"
	CauseRegression       Cause = "regression"
	CauseTimeout          Cause = "timeout"
	CauseUnexplainedStall Cause = "unexplained_stall"
)

// Causes lists every cause.
func Causes() []Cause {
	return []Cause{
		CauseAssertion, CauseNoCredit, CauseReceiverNotReady, CauseReceiverPaused, CauseSendQueueFull,
		CauseUnsignalledQueue, CauseRingFull, CauseLostWakeup, CauseLivelock, CauseCQOverrun,
		CausePauseStorm, CausePFCDeadlock,
		CausePeerUnreachable, CauseWorkRequestError, CauseCorruption, CauseAgentLost, CauseFaultNotApplied,
		CauseProgramFailed, CauseRegression, CauseTimeout, CauseUnexplainedStall, CauseMutualWait, CauseVerbsMisuse,
	}
}
