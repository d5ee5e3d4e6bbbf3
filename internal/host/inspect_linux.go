package host

import (
	"math"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// memlockLimit is the soft limit, which opening a device has raised to the hard one.
func memlockLimit() *int64 {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) != nil || limit.Cur > math.MaxInt64 || mayLockAnything() {
		return nil
	}
	return new(int64(limit.Cur))
}

// mayLockAnything is false for the root of a rootless container: the kernel asks
// for CAP_IPC_LOCK in the first user namespace, the one that maps every ID.
func mayLockAnything() bool {
	var sets [2]unix.CapUserData
	if unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]) != nil {
		return false
	}
	ids, err := os.ReadFile("/proc/self/uid_map")
	return sets[0].Effective&(1<<unix.CAP_IPC_LOCK) != 0 && (err != nil || strings.Contains(string(ids), "4294967295"))
}
