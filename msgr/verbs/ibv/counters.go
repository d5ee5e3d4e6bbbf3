package ibv

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// longestTick is one tick of the slowest kernel clock, by which the counters'
// cache can outlive its lifespan.
const longestTick = 10 * time.Millisecond

// Counters waits out the kernel's cache, some 20 ms, so it is no call for a
// poller to make.
func (d *device) Counters() (verbs.Counters, error) {
	counted, err := readCounters(os.DirFS(portDirectory(d.info.Name, d.info.Port)), time.Sleep)
	if err != nil {
		return nil, fmt.Errorf("read the counters of %s: %w", d.info.Name, err)
	}
	if isVirtualFunction(d.info.Name) {
		for _, name := range nic.Named(d.info.Driver).Counters.NotVirtual {
			delete(counted, name)
		}
	}
	// Pause frames are the Ethernet driver's business, and are not in sysfs.
	if link, err := net.InterfaceByIndex(d.netdev); err == nil {
		maps.Copy(counted, pauseCounters(os.DirFS("/sys/class/net"), link.Name, netdevStatistics))
	}
	return counted, nil
}

// pauseCounters are those of an interface or, if it is a VLAN, a bond or the like, the sums
// over the interfaces below it. A counter that one of those lacks is left out.
func pauseCounters(class fs.FS, link string, statistics func(link string) map[string]uint64) verbs.Counters {
	found := verbs.Counters{}
	for name, value := range statistics(link) {
		if strings.Contains(name, "pause") || counters.IsPause(name) {
			found[name] = value
		}
	}
	if len(found) > 0 {
		return found
	}
	members, _ := fs.Glob(class, path.Join(link, "lower_*"))
	for i, member := range members {
		below := pauseCounters(class, strings.TrimPrefix(path.Base(member), "lower_"), statistics)
		if i == 0 {
			found = below
			continue
		}
		for name := range found {
			if value, has := below[name]; has {
				found[name] += value
			} else {
				delete(found, name)
			}
		}
	}
	return found
}

// readCounters reads the standard counters and the driver's own from a port's
// directory in sysfs.
func readCounters(port fs.FS, sleep func(time.Duration)) (verbs.Counters, error) {
	if lifespan, ok := readNumber(port, "hw_counters/lifespan"); ok {
		sleep(time.Duration(lifespan)*time.Millisecond + longestTick)
	}
	counted := verbs.Counters{}
	for _, directory := range []string{"counters", "hw_counters"} {
		entries, err := fs.ReadDir(port, directory)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			// A counter that the port lacks fails to read, or says "N/A".
			if value, ok := readNumber(port, path.Join(directory, entry.Name())); ok && entry.Name() != "lifespan" {
				counted[entry.Name()] = value
			}
		}
	}
	return counted, nil
}

func readNumber(directory fs.FS, name string) (uint64, bool) {
	text, err := fs.ReadFile(directory, name)
	if err != nil {
		return 0, false
	}
	value, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
	return value, err == nil
}
