package host

import (
	"reflect"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/traffic"
)

func TestCPUsNearADevice(t *testing.T) {
	sysfs := fstest.MapFS{
		"class/infiniband/mlx5_0/device/numa_node": {Data: []byte("1\n")},
		"class/infiniband/mlx5_1/device/numa_node": {Data: []byte("-1\n")},
	}
	for _, entry := range []string{"node0/cpu0", "node1/cpu1", "node1/cpu13", "node1/cpulist", "node10/cpu2"} {
		sysfs["devices/system/node/"+entry] = &fstest.MapFile{}
	}
	for device, want := range map[string][]int{"mlx5_0": {1, 13}, "mlx5_1": nil, "rxe0": nil} {
		if got := cpusNear(sysfs, device); !slices.Equal(got, want) {
			t.Errorf("near %s are %v, want %v", device, got, want)
		}
	}
}

func TestEachRailHasPollersNearItsNIC(t *testing.T) {
	pinned := func(dealt bool, cpus ...int) control.Setup {
		return control.Setup{CPUsDealt: dealt, Placement: control.Placement{CPUs: cpus}}
	}
	h := host{rails: []rail{
		{setup: pinned(true, 0, 1), near: []int{8}},
		{setup: pinned(true, 2, 8), near: []int{0, 1, 2}},
		{setup: pinned(false, 5), near: []int{0}},
		{near: []int{8}},
	}}
	var r caseRun
	for _, rail := range []int{0, 1, 2, 3, 0, 1, 2, 3} {
		r.traffic = append(r.traffic, &traffic.Run{Part: &traffic.Part{Rail: rail}})
	}
	type placed struct {
		cpu         int
		near, parts []int
	}
	var got []placed
	for _, p := range h.dealPollers(&r) {
		got = append(got, placed{p.cpu, p.near, p.parts})
	}
	first, second := []int{8}, []int{0, 1, 2}
	want := []placed{{8, first, []int{0}}, {2, first, []int{4}}, {0, second, []int{1}}, {1, second, []int{5}}, {5, []int{0}, []int{2, 6}}, {anyCPU, first, []int{3, 7}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func affinity(t *testing.T) (cpus []int) {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		t.Error(err)
	}
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

func TestThreadsKeepToTheCPUsThatAreNear(t *testing.T) {
	const absent = 1000
	all := affinity(t)
	for _, c := range []struct{ near, want []int }{{[]int{all[0], absent}, all[:1]}, {[]int{absent}, all}} {
		var allocating, polling []int
		runNear(c.near, func() { allocating = affinity(t) })
		d, err := (&process{epoch: time.Now()}).drive(&poller{cpu: anyCPU, near: c.near})
		if err != nil {
			t.Fatal(err)
		}
		// A request that is queued runs on the thread itself, even if that sleeps.
		own, ran := d.(*thread), make(chan struct{})
		own.requests <- func() {
			polling = affinity(t)
			close(ran)
		}
		own.attention.Store(true)
		own.wake()
		<-ran
		d.stop()
		if !slices.Equal(allocating, c.want) || !slices.Equal(polling, c.want) {
			t.Errorf("near %v, it allocates on %v and polls on %v, want %v", c.near, allocating, polling, c.want)
		}
	}
}
