package verdict

import (
	"github.com/rdmactl/rdmactl/internal/diagnose"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// noticeableLoad is the least part of a port's load that others must send for a flow to be slow because of them.
const noticeableLoad = 0.25

// load is the payload that goes through a full port.
type load struct {
	flows     int
	bytes     int64
	byTraffic map[int]int64
}

// crowds is the load of each full port.
type crowds map[topology.Port]*load

func findCrowds(r *evidence.Run) crowds {
	ports, full := portsOf(r), crowds{}
	for p := range ports.Graph.Ports() {
		if ports.Full(p) {
			full[p] = &load{byTraffic: map[int]int64{}}
		}
	}
	if len(full) == 0 {
		return nil
	}
	for index, flows := range r.Flows {
		for _, f := range flows {
			bytes := r.EndReport(f.From).Outbound.Bytes
			for _, p := range dataPath(r, f) {
				if l := full[p]; l != nil {
					l.flows++
					l.bytes += bytes
					l.byTraffic[index] += bytes
				}
			}
		}
	}
	return full
}

// worst is the port that a traffic's flows share with the most others. Its own flows count as
// others only if they collide: a traffic that fills the only way there is is nobody's victim.
func (full crowds) worst(r *evidence.Run, index int) (worst diagnose.Crowd, found bool) {
	if len(full) == 0 {
		return worst, false
	}
	for _, f := range r.Flows[index] {
		path, own := dataPath(r, f), r.EndReport(f.From).Outbound.Bytes
		if portsOf(r).FillsAHostCable(path) {
			continue
		}
		for at, p := range path {
			l := full[p]
			if l == nil || l.flows <= max(1, worst.Flows) || !l.noticeable(l.bytes-own) {
				continue
			}
			c := diagnose.Crowd{At: p, Flows: l.flows, Rival: l.rival(r, index), Spare: portsOf(r).Spare(path, at)}
			if c.Rival != "" || c.Spare != topology.NoPort {
				worst, found = c, true
			}
		}
	}
	return worst, found
}

func (l *load) noticeable(bytes int64) bool { return float64(bytes) > noticeableLoad*float64(l.bytes) }

func (l *load) rival(r *evidence.Run, of int) (name string) {
	if !l.noticeable(l.bytes - l.byTraffic[of]) {
		return ""
	}
	var most int64
	for index := range r.Flows {
		if bytes := l.byTraffic[index]; index != of && bytes > most {
			name, most = r.Case.Traffic[index].Name, bytes
		}
	}
	return name
}
