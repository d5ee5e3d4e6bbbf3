package program

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// listensOn reports whether one of some processes listens on a TCP or rdma_cm port. It
// asks the kernel, since a program may take any connection for its one client.
func listensOn(port int, pids []int) bool { return listensOnTCP(port, pids) || listensOnCM(port, pids) }

func listensOnTCP(port int, pids []int) bool {
	const listening = "0A"
	var sockets []string
	for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if f := strings.Fields(line); len(f) > 9 && f[3] == listening && strings.HasSuffix(f[1], fmt.Sprintf(":%04X", port)) {
				sockets = append(sockets, "socket:["+f[9]+"]")
			}
		}
	}
	return len(sockets) > 0 && slices.ContainsFunc(pids, func(pid int) bool {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		return slices.ContainsFunc(descriptors, func(path string) bool {
			target, _ := os.Readlink(path)
			return slices.Contains(sockets, target)
		})
	})
}

// From rdma/rdma_netlink.h, and the kernel's enum rdma_cm_state.
const (
	getCMIDs    = 11
	attrState   = 27
	attrPID     = 28
	attrCMIDs   = 30
	attrSource  = 33
	cmListening = 8
)

// listensOnCM reads what `rdma resource show cm_id` does.
func listensOnCM(port int, pids []int) bool {
	devices, _ := netlink.RdmaLinkList()
	for _, device := range devices {
		request := nl.NewNetlinkRequest(nl.RDMA_NL_NLDEV<<nl.RDMA_NL_GET_CLIENT_SHIFT|getCMIDs, unix.NLM_F_ACK|unix.NLM_F_DUMP)
		request.AddData(nl.NewRtAttr(nl.RDMA_NLDEV_ATTR_DEV_INDEX, nl.Uint32Attr(device.Attrs.Index)))
		replies, _ := request.Execute(unix.NETLINK_RDMA, 0)
		for _, reply := range replies {
			ids, _ := nl.ParseRouteAttr(attributes(reply)[attrCMIDs])
			for _, id := range ids {
				a := attributes(id.Value)
				if state, pid, source := a[attrState], a[attrPID], a[attrSource]; len(state) == 1 && len(pid) == 4 && len(source) >= 4 &&
					state[0] == cmListening && int(binary.BigEndian.Uint16(source[2:])) == port && slices.Contains(pids, int(binary.NativeEndian.Uint32(pid))) {
					return true
				}
			}
		}
	}
	return false
}

func attributes(message []byte) map[uint16][]byte {
	byType := map[uint16][]byte{}
	parsed, _ := nl.ParseRouteAttr(message)
	for _, a := range parsed {
		byType[a.Attr.Type&nl.NLA_TYPE_MASK] = a.Value
	}
	return byType
}
