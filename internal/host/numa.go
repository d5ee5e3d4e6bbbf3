package host

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// cpusNear lists the CPUs on a device's NUMA node, from sysfs. A software device has no node.
func cpusNear(sysfs fs.FS, device string) (cpus []int) {
	node := countAttribute(sysfs, "class/infiniband", device, "device/numa_node")
	if node == nil {
		return nil
	}
	entries, _ := fs.Glob(sysfs, fmt.Sprintf("devices/system/node/node%d/cpu[0-9]*", *node))
	for _, entry := range entries {
		if cpu, err := strconv.Atoi(strings.TrimPrefix(path.Base(entry), "cpu")); err == nil {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// pollerCPUs gives each rail the CPUs for its pinned pollers. The rails that were dealt a share
// of their host's keep its size, and trade CPUs so as to have those near their own NIC.
func pollerCPUs(rails []rail) [][]int {
	cpus := make([][]int, len(rails))
	var pool []int
	for i := range rails {
		if setup := &rails[i].setup; setup.CPUsDealt {
			pool = append(pool, setup.Placement.CPUs...)
		} else {
			cpus[i] = setup.Placement.CPUs
		}
	}
	for _, onlyNear := range []bool{true, false} {
		for i := range rails {
			r := &rails[i]
			pool = slices.DeleteFunc(pool, func(cpu int) (taken bool) {
				if taken = len(cpus[i]) < len(r.setup.Placement.CPUs) && (!onlyNear || slices.Contains(r.near, cpu)); taken {
					cpus[i] = append(cpus[i], cpu)
				}
				return taken
			})
		}
	}
	return cpus
}
