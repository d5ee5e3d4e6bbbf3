package layout

import (
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/traffic"
)

// seating deals out the connections of a collective. A rank is a host's place in the order in which the
// connections name the hosts, and a pair's k-th connection belongs to group k, so each rail has
// groups of its own. A group is one part on each host, so that one poller sees all that a step waits for.
type seating struct {
	ranks  map[int]int // by host
	groups []int       // by connection
	count  int         // of groups
	parts  map[seatKey]int
}

type seatKey struct{ host, group int }

// newSeating is nil unless the traffic is a collective.
func newSeating(t *plan.Traffic) *seating {
	if pattern.CollectiveOf(t.Pattern) == nil {
		return nil
	}
	s := &seating{ranks: map[int]int{}, parts: map[seatKey]int{}}
	joined := map[[2]int]int{}
	for _, c := range t.Connections {
		hosts := [2]int{c.From.Host, c.To.Host}
		for _, host := range hosts {
			if _, seated := s.ranks[host]; !seated {
				s.ranks[host] = len(s.ranks)
			}
		}
		s.groups = append(s.groups, joined[hosts])
		joined[hosts]++
		s.count = max(s.count, joined[hosts])
	}
	return s
}

// Ranks is the number of hosts in a collective.
func Ranks(t *plan.Traffic) int { return len(newSeating(t).ranks) }

// seatEnd is addEnd for a collective.
func (l *Layout) seatEnd(index int, s *seating, end plan.End, conn traffic.Connection) EndRef {
	t, job := &l.Case.Traffic[index], &l.Jobs[end.Host]
	key := seatKey{end.Host, s.groups[conn.ID]}
	at, seated := s.parts[key]
	if !seated {
		seat := &pattern.Seat{Rank: s.ranks[end.Host], Ranks: len(s.ranks), Group: key.group}
		_, seat.Bytes = pattern.Share(t.Sizes.Largest(), key.group, s.count)
		part := traffic.Part{Workload: t.Workload, Index: index, Rail: end.Rail, Seat: seat}
		part.Sizes = pattern.Sizes{{Bytes: seat.Bytes, Weight: 1}}
		at, job.Traffic = len(job.Traffic), append(job.Traffic, part)
		s.parts[key] = at
	}
	peer := t.Connections[conn.ID].From
	if conn.From {
		peer = t.Connections[conn.ID].To
	}
	conn.Local, conn.PeerRank = end.Settings, s.ranks[peer.Host]
	part := &job.Traffic[at]
	part.Connections = append(part.Connections, conn)
	return EndRef{Host: end.Host, Rail: end.Rail, Part: at, Connection: len(part.Connections) - 1}
}

// reducedBytes is the size of all the buffers that a case's collectives work in.
func reducedBytes(c *plan.Case) (bytes int64) {
	for i := range c.Traffic {
		t := &c.Traffic[i]
		if shape := pattern.CollectiveOf(t.Pattern); shape != nil {
			bytes += int64(Ranks(t)) * int64(shape.Memory(&t.Workload).Landing)
		}
	}
	return bytes
}
