package topology

import (
	"slices"
	"testing"
)

// Two hosts at the ends of a row of three switches, with two cables between neighbours.
func TestPolarisedSwitchesLeaveHalfThePathsUnused(t *testing.T) {
	g := &Graph{Hosts: 2, Nodes: make([]string, 5), Cables: []Cable{
		{From: 0, To: 2}, {From: 2, To: 3}, {From: 2, To: 3}, {From: 3, To: 4}, {From: 3, To: 4}, {From: 4, To: 1},
	}}
	for polarised, want := range map[bool][][2]int{false: {{1, 3}, {1, 4}, {2, 3}, {2, 4}}, true: {{1, 3}, {2, 4}}} {
		routes, taken := NewRoutes(g, Shortest), map[[2]int]bool{}
		routes.Polarised = polarised
		for flow := range uint64(100) {
			path := routes.Path(0, 1, Mix(0, flow))
			taken[[2]int{path[1].Cable(), path[2].Cable()}] = true
		}
		if len(taken) != len(want) || slices.ContainsFunc(want, func(cables [2]int) bool { return !taken[cables] }) {
			t.Errorf("with polarised = %v, the flows take the cables %v", polarised, taken)
		}
	}
}
