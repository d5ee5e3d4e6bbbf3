package fault

import "fmt"

// PauseReceiver stops the host's application from consuming, and freezes its programs.
const PauseReceiver Kind = "pause_receiver"

type pauseReceiver struct{}

func (pauseReceiver) Traits() Traits { return Traits{Kind: PauseReceiver, Target: Application} }

func (pauseReceiver) Unfelt(on Host) string {
	switch {
	case on.HasProgram || on.Consumes:
		return ""
	case on.HasTraffic:
		return fmt.Sprintf("A %s fault has nothing to pause: the application on %s consumes nothing.", PauseReceiver, on.Name)
	}
	return fmt.Sprintf("A %s fault has nothing to pause: there is no program, and %s has no traffic.", PauseReceiver, on.Name)
}

func (pauseReceiver) Impose(_ *Fault, e *Effects) { e.Paused = true }
