package evidence

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/messenger"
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
	if f.Lossy {
		return from.Finished < from.Submitted || s.End(f.To).Held > 0
	}
	return from.Finished < from.Submitted || !f.Answered && s.End(f.To).Delivered < from.Submitted
}

// Missing reports whether a lossy flow has messages that are lost, or else late.
func (s Samples) Missing(f layout.Flow) bool {
	return f.Lossy && !s.Pending(f) && s.End(f.To).Delivered < s.End(f.From).Submitted
}

// Finished reports whether a flow has delivered all that it ever will, but for what is Missing.
func (s Samples) Finished(f layout.Flow) bool { return s.End(f.From).Exhausted && !s.Pending(f) }

// Troubled reports whether something has failed. A flush alone does not count:
// the error that explains it may be yet to come.
func (s Samples) Troubled() bool {
	return s.Spoilt() || slices.ContainsFunc(s, func(s control.Sample) bool {
		return slices.ContainsFunc(s.Trouble, func(t control.Trouble) bool { return !t.Flush })
	})
}

// Spoilt reports whether something has failed that is more than one flow's trouble.
func (s Samples) Spoilt() bool {
	return slices.ContainsFunc(s, func(s control.Sample) bool {
		return slices.ContainsFunc(s.Events, IsOverrun) || slices.ContainsFunc(s.Faults, func(f fault.Record) bool { return f.Error != "" })
	})
}

// Broken gives a test of whether an end has failed. Again, a flush alone does not count.
func (s Samples) Broken() func(layout.EndRef) bool { return s.troubledEnds(false) }

// Flushed gives a test of whether an end has had a request flushed, and no error of its own.
func (s Samples) Flushed() func(layout.EndRef) bool { return s.troubledEnds(true) }

func (s Samples) troubledEnds(flush bool) func(layout.EndRef) bool {
	type place struct{ host, part, link int }
	troubled := map[place]bool{}
	for host := range s {
		for _, t := range s[host].Trouble {
			if t.Flush == flush {
				troubled[place{host, t.Traffic, t.Link}] = true
			}
		}
	}
	return func(e layout.EndRef) bool {
		return troubled[place{e.Host, e.Part, e.Connection}] || troubled[place{e.Host, e.Part, messenger.NoLink}]
	}
}

// IsOverrun reports whether an event says that a CQ overflowed.
func IsOverrun(e control.Event) bool { return e.Kind == verbs.EventCQError }
