package evidence

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/program"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Samples is one sample of each host.
type Samples []control.Sample

// End is the progress at one end of a connection.
func (s Samples) End(e layout.EndRef) *traffic.EndSample {
	return &s[e.Host].Traffic[e.Part][e.Connection]
}

// Program is what a program has done. It is empty until that is launched.
func (s Samples) Program(p *Program) program.Sample { return s[p.Host].Programs[p.Name] }

// Pending reports whether a flow has messages under way.
func (s Samples) Pending(f layout.Flow) bool {
	from := s.End(f.From)
	return from.Finished < from.Submitted || !f.Answered && s.End(f.To).Delivered < from.Submitted
}

// Finished reports whether a flow has delivered all that it ever will.
func (s Samples) Finished(f layout.Flow) bool { return s.End(f.From).Exhausted && !s.Pending(f) }

// Troubled reports whether something has failed. A flush alone does not count:
// the error that explains it may be yet to come.
func (s Samples) Troubled() bool {
	return slices.ContainsFunc(s, func(s control.Sample) bool {
		return slices.ContainsFunc(s.Events, IsOverrun) || slices.ContainsFunc(s.Trouble, func(t control.Trouble) bool { return !t.Flush }) ||
			slices.ContainsFunc(s.Faults, func(f fault.Record) bool { return f.Error != "" })
	})
}

// IsOverrun reports whether an event says that a CQ overflowed.
func IsOverrun(e control.Event) bool { return e.Kind == verbs.EventCQError }
