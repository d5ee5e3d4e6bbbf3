package layout

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/simlimit"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// CheckSimDevices refuses what a simulated device would, in a case that is within CheckLimits.
// The limits of a real one are not known until it is open. Any other error comes before a QueueError.
func CheckSimDevices(p *plan.Plan, c *plan.Case) (queueError error) {
	if p.Lab.Kind != plan.LabSim || len(c.Traffic) == 0 {
		return nil
	}
	l := New(p, c)
	for host := range l.Jobs {
		for i := range l.Jobs[host].Traffic {
			part := &l.Jobs[host].Traffic[i]
			model := plan.Rail(&l.Plan.Hosts[host], part.Rail).Model
			if err := fitsModel(part, model); err != nil {
				return ModelError{fmt.Errorf("on the host %s, in the traffic %q, %w", l.Name(host), part.Name, err)}
			}
			if err := fitsSimDevice(part, cmp.Or(nic.OfModel(model).Model.Inline, simlimit.Inline)); err != nil {
				if err = fmt.Errorf("on the host %s, the traffic %q %w", l.Name(host), part.Name, err); !errors.As(err, new(QueueError)) {
					return err
				}
				queueError = cmp.Or(queueError, err)
			}
		}
	}
	return queueError
}

// ModelError is the refusal of a NIC that a simulated host imitates.
type ModelError struct{ error }

// QueueError is the simulator's refusal of a queue that a real NIC may take.
type QueueError struct{ error }

func fitsModel(part *traffic.Part, name string) error {
	driver := nic.OfModel(name)
	if driver.Name == "" {
		return nil
	}
	device := verbs.Info{Name: "its " + name, MaxCQDepth: simlimit.CQDepth, MaxSRQDepth: math.MaxInt}
	driver.Limit(&device)
	return part.FitsModel(&device, &driver.Model)
}

func fitsSimDevice(part *traffic.Part, maxInline int) error {
	region, cqDepth := part.Demands()
	if region > simlimit.RegionBytes {
		return fmt.Errorf("needs %s of memory in one region, and the simulator takes at most %s. Each connection has room for its whole depth of %d, "+
			"or for its whole queues. Use a smaller size or depth, fewer connections, shallower queues or smaller segments",
			quantity.FormatBytes(int64(region)), quantity.FormatBytes(simlimit.RegionBytes), part.Depth)
	}
	if cqDepth > simlimit.CQDepth {
		return QueueError{fmt.Errorf("needs a CQ of %d entries, and the simulator takes at most %d. Use a smaller cq_depth, fewer connections or shallower queues", cqDepth, simlimit.CQDepth)}
	}
	for i := range part.Connections {
		qp := part.Connections[i].Local.QP
		if part.Connections[i].DefaultInline { // it gives way
			qp.Inline = 0
		}
		for _, s := range [...]struct {
			name        string
			value, most int
		}{{"inline", qp.Inline, maxInline}, {"max_sge", qp.MaxSGE, simlimit.SGE}, {"max_rd_atomic", qp.MaxRdAtomic, simlimit.RdAtomic}} {
			if s.value > s.most {
				return QueueError{fmt.Errorf("has a qp.%s of %d, and the simulator takes at most %d", s.name, s.value, s.most)}
			}
		}
	}
	return nil
}
