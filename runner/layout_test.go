package runner

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
	"github.com/rdmactl/rdmactl/spec"
)

func TestAutomaticReadsSuitBothDevices(t *testing.T) {
	for limits, want := range map[[2]int]int{{128, 128}: 16, {4, 128}: 4, {128, 4}: 4} {
		fabric, plan := sim.New(sim.Config{}), &spec.Plan{Hosts: make([]spec.Host, 2)}
		hosts := make([]lab.Host, 2)
		for i := range hosts {
			hosts[i].Device = fabric.AddDevice(1e9).Info()
			hosts[i].Device.MaxRdAtomic = limits[i]
		}
		l := newLayout(plan, probeCase(64))
		if err := l.route(plan, hosts); err != nil {
			t.Fatal(err)
		}
		for host, job := range l.jobs {
			if got := job.Traffic[0].Connections[0].RdAtomic; got != want {
				t.Errorf("with limits of %v, host %d has %d, want %d", limits, host, got, want)
			}
		}
	}
}
