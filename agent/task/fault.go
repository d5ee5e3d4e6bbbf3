package task

import "time"

// Fault is a disturbance that a host brings on itself during a case.
type Fault struct {
	Kind FaultKind
	// It starts At a time after the warm-up or, if AfterMessages is above 0,
	// once that many have been delivered to or from the host.
	At            time.Duration
	AfterMessages int64
	Duration      time.Duration // 0 if it never heals
	Every         time.Duration // from one start to the next; 0 if it does not recur

	By          time.Duration // for FaultDelay and FaultDelayCompletions
	Ratio       float64       // for FaultDrop
	Start, Stop []string      // for FaultCommand
}

// FaultKind is the label of a fault block.
type FaultKind string

// The kinds of fault.
const (
	FaultPauseReceiver    FaultKind = "pause_receiver"
	FaultDelayCompletions FaultKind = "delay_completions"
	FaultDrop             FaultKind = "drop"
	FaultDelay            FaultKind = "delay"
	FaultLinkDown         FaultKind = "link_down"
	FaultQPError          FaultKind = "qp_error"
	FaultKillAgent        FaultKind = "kill_agent"
	FaultCommand          FaultKind = "command"
)
