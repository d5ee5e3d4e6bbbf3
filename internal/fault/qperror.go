package fault

// QPError moves the queue pairs of the host's traffic to the error state. Traffic that
// reconnects makes new ones.
const QPError Kind = "qp_error"

type qpError struct{}

func (qpError) Traits() Traits { return Traits{Kind: QPError, Target: Queues, Momentary: true} }

func (qpError) Unfelt(on Host) string { return unfeltByPrograms(QPError, on) }

func (qpError) Impose(_ *Fault, e *Effects) { e.Broken = true }
