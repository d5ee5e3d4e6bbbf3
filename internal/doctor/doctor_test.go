package doctor

import (
	"fmt"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/plan"
)

func TestRoundsHaveEveryPairOnce(t *testing.T) {
	for hosts := []int{0, 1}; len(hosts) < 12; hosts = append(hosts, len(hosts)) {
		n, all, seen := len(hosts), rounds(hosts), map[pair]int{}
		for _, round := range all {
			busy := map[int]bool{}
			for _, p := range round {
				seen[p]++
				busy[p[0]], busy[p[1]] = true, true
			}
			if len(busy) != 2*(n/2) {
				t.Errorf("%d hosts have the round %v", n, round)
			}
		}
		if len(all) != n-1+n%2 || len(seen) != n*(n-1)/2 {
			t.Errorf("%d hosts have %d pairs in %d rounds", n, len(seen), len(all))
		}
	}
}

func TestDoctorNamesASlowSimulatedHost(t *testing.T) {
	for bandwidth, want := range map[float64]string{100e9: "", 10e9: "slow[h2]"} {
		p := &plan.Plan{Lab: plan.Lab{Kind: plan.LabSim, Latency: time.Microsecond}}
		for i := range 5 {
			p.Hosts = append(p.Hosts, plan.Host{Name: fmt.Sprint("h", i), Bandwidth: 100e9})
		}
		p.Hosts[2].Bandwidth = bandwidth
		checkup, err := Examine(t.Context(), p, nil)
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, f := range checkup.Findings {
			got += fmt.Sprintf("%s%v", f.Kind, f.Hosts)
		}
		if got != want || len(checkup.Probes) != 10 {
			t.Errorf("at %g bit/s: %d probes, and %+v", bandwidth, len(checkup.Probes), checkup.Findings)
		}
	}
}
