package layout

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/msgr/verbs/sim"
)

func TestAutomaticReadsSuitBothDevices(t *testing.T) {
	for limits, want := range map[[2]int]uint8{{128, 128}: 16, {4, 128}: 4, {128, 4}: 4} {
		fabric, devices := sim.New(sim.Config{}), make([][]verbs.Info, 2)
		for i := range devices {
			devices[i] = []verbs.Info{fabric.AddDevice(1e9).Info()}
			devices[i][0].MaxRdAtomic = limits[i]
		}
		settings := setting.DefaultEnd()
		l := New(&plan.Plan{Hosts: make([]plan.Host, 2)}, &plan.Case{Traffic: []plan.Traffic{{
			Connections: []plan.Connection{{From: plan.End{Host: 0, Settings: &settings}, To: plan.End{Host: 1, Settings: &settings}}},
		}}})
		if err := l.Route(devices); err != nil {
			t.Fatal(err)
		}
		for host, job := range l.Jobs {
			if path := job.Traffic[0].Connections[0].Path; path.MaxRdAtomic != want || path.PeerRdAtomic != want {
				t.Errorf("with limits of %v, host %d has %d and %d, want %d", limits, host, path.MaxRdAtomic, path.PeerRdAtomic, want)
			}
		}
	}
}
