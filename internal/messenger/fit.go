package messenger

import (
	"cmp"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// The automatic gather limit is the first, where the device allows it, and gives way to a
// deep send queue as far as the second: a header and a payload.
const defaultMaxSGE, leastMaxSGE = 16, 2

func gatherLimit(device *verbs.Info, s *msgr.QPSettings) int {
	if s.MaxSGE > 0 {
		return s.MaxSGE
	}
	qp := verbs.QPConfig{MaxSGE: min(defaultMaxSGE, device.MaxSGE), MaxInline: s.Inline}
	for qp.MaxSGE > leastMaxSGE && nic.SendDepth(device, &qp) < s.SendDepth {
		qp.MaxSGE--
	}
	return qp.MaxSGE
}

// Fits refuses what is beyond the limits that a device reports.
func (c *Config) Fits(device *verbs.Info) error {
	if c.Access&verbs.RemoteAtomic != 0 && device.NoAtomics {
		return fmt.Errorf("the pattern needs atomics, and %s has none", device.Name)
	}
	if shared, _ := c.sharedPool(); c.shared().QP.SRQDepth > 0 {
		if device.MaxSRQDepth == 0 {
			return fmt.Errorf("qp.srq_depth is set, and %s has no shared receive queues", device.Name)
		}
		if err := withUpdates(device, "qp.srq_depth", c.shared().QP.SRQDepth, shared, device.MaxSRQDepth); err != nil {
			return err
		}
	}
	for i := range c.Links {
		qp := &c.Links[i].Local.QP
		err := cmp.Or(
			within(device, "qp.send_depth", qp.SendDepth, device.MaxQueueDepth),
			within(device, "qp.max_sge", qp.MaxSGE, device.MaxSGE),
			within(device, "qp.max_rd_atomic", qp.MaxRdAtomic, device.MaxRdAtomic))
		if err == nil && qp.SRQDepth == 0 {
			err = withUpdates(device, "qp.recv_depth", qp.RecvDepth, c.Links[i].receives(), device.MaxQueueDepth)
		}
		if err != nil {
			return err
		}
	}
	what := "the CQ depth that these queues and connections need"
	if c.shared().Polling.CQDepth > 0 {
		what = "polling.cq_depth"
	}
	for _, depth := range c.CQDepths() {
		if err := within(device, what, depth, device.MaxCQDepth); err != nil {
			return err
		}
	}
	return nil
}

// FitsRequests refuses what is beyond the limits that no device reports. It is for a model:
// a real device is left to speak for itself.
func (c *Config) FitsRequests(device *verbs.Info, maxInline int) error {
	for i := range c.Links {
		s := new(c.Links[i].Local.QP)
		if len(c.Links[i].SmallerInlines) > 0 {
			s.Inline = 0
		}
		if err := within(device, "qp.inline", s.Inline, maxInline); err != nil {
			return err
		}
		qp := verbs.QPConfig{MaxSGE: 1, MaxInline: s.Inline}
		switch c.Carrier {
		case Connections:
			qp.MaxSGE = gatherLimit(device, s)
		case Datagrams:
			qp.Transport = verbs.UD
		}
		if err := within(device, "qp.send_depth", s.SendDepth, nic.SendDepth(device, &qp)); err != nil {
			return fmt.Errorf("%w with a gather list of %d and %d bytes inline", err, qp.MaxSGE, qp.MaxInline)
		}
	}
	return nil
}

func within(device *verbs.Info, what string, value, limit int) error {
	if value > limit {
		return fmt.Errorf("%s is %d, and %s allows at most %d", what, value, device.Name, limit)
	}
	return nil
}

// withUpdates is within for receives, of which more are posted than the setting says.
func withUpdates(device *verbs.Info, what string, value, posted, limit int) error {
	return within(device, what, value, limit-(posted-value))
}
