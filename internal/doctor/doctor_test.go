package doctor

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/lab"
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

func TestAdviceSuitsTheLinkLayer(t *testing.T) {
	for _, infiniBand := range []bool{false, true} {
		d := &doctor{plan: &plan.Plan{Hosts: make([]plan.Host, 2)}, hosts: make([]lab.Host, 2)}
		for i, mtu := range []int{1024, 4096} {
			d.hosts[i].Device.InfiniBand = infiniBand
			d.Hosts = append(d.Hosts, HostCheckup{Chosen: &ChosenPort{MTU: mtu}})
		}
		d.compareMTUs()
		for _, s := range []symptom{unreachable, losesLargePackets} {
			d.blame(s, []Probe{{pair: pair{0, 1}}}, func(Probe) bool { return true })
		}
		if len(d.Findings) != 3 {
			t.Fatalf("the findings are %+v", d.Findings)
		}
		for _, f := range d.Findings {
			if forRoCE := strings.Contains(f.Fix, "ip link") || strings.Contains(f.Fix, "UDP"); forRoCE == infiniBand {
				t.Errorf("with InfiniBand %v, the fix is %q", infiniBand, f.Fix)
			}
		}
	}
}
