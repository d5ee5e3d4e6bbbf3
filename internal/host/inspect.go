package host

import (
	"context"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// isProcess is false on the simulator, which has no machine around it.
func (h *host) isProcess() bool {
	_, is := h.platform.(*process)
	return is
}

func (h *host) Check(_ context.Context, rail int) (control.Health, error) {
	device, err := h.deviceOf(rail)
	if err != nil || !h.isProcess() {
		return control.Health{}, err
	}
	return control.Health{Memlock: memlockLimit(), Network: softRoCENetwork(device.Info())}, nil
}

func (h *host) Survey(context.Context) ([]verbs.Port, error) {
	if !h.isProcess() {
		return nil, nil
	}
	return surveyPorts(os.DirFS("/sys/class")), nil
}

// attribute is empty if the kernel has no such file, or no value for it.
func attribute(root fs.FS, elements ...string) string {
	text, _ := fs.ReadFile(root, path.Join(elements...))
	return strings.TrimSpace(string(text))
}

func countAttribute(root fs.FS, elements ...string) *int {
	if n, err := strconv.Atoi(attribute(root, elements...)); err == nil && n >= 0 {
		return &n
	}
	return nil
}

// surveyPorts needs no library, so it also shows what libibverbs cannot open.
func surveyPorts(class fs.FS) (ports []verbs.Port) {
	// Each slot costs a read and tables have hundreds, so a long run of empty ones ends it.
	const longestHole = 32
	dirs, _ := fs.Glob(class, "infiniband/*/ports/*")
	for _, dir := range dirs {
		device := path.Dir(path.Dir(dir))
		p := verbs.Port{
			Device: path.Base(device), LinkLayer: attribute(class, dir, "link_layer"), Rate: attribute(class, dir, "rate"),
			NUMANode: countAttribute(class, device, "device/numa_node"), Netdev: attribute(class, device, "parent"),
		}
		p.Number, _ = strconv.Atoi(path.Base(dir))
		_, p.State, _ = strings.Cut(attribute(class, dir, "state"), ": ")
		for index, filled := 0, 0; index <= filled+longestHole; index++ {
			slot := strconv.Itoa(index)
			gid, err := netip.ParseAddr(attribute(class, dir, "gids", slot))
			if raw := gid.As16(); err != nil || [8]byte(raw[8:]) == [8]byte{} {
				continue
			}
			filled = index
			p.GIDs = append(p.GIDs, verbs.GID{Index: index, Address: gid.Unmap(), Type: attribute(class, dir, "gid_attrs/types", slot)})
			if p.Netdev == "" {
				p.Netdev = attribute(class, dir, "gid_attrs/ndevs", slot)
			}
		}
		if p.Netdev != "" {
			p.NetdevMTU = countAttribute(class, "net", p.Netdev, "mtu")
		}
		ports = append(ports, p)
	}
	return ports
}

// softRoCENetwork looks for rxe's own UDP socket, and so does not have to know
// which kernels keep one in each namespace.
func softRoCENetwork(device verbs.Info) control.Network {
	const roceSocket = " 00000000:12B7 " // any address, port 4791
	root := os.DirFS("/")
	sockets := attribute(root, "proc/self/net/udp")
	isRXE := attribute(root, "sys/class/infiniband", device.Name, "parent") != ""
	if !isRXE || sockets == "" || strings.Contains(sockets, roceSocket) {
		return control.NetworkUsable
	}
	own, _ := net.InterfaceAddrs()
	for _, address := range own {
		prefix, err := netip.ParsePrefix(address.String())
		if err == nil && slices.ContainsFunc(device.Addresses, func(a verbs.Address) bool { return a.GID.Unmap() == prefix.Addr() }) {
			return control.NetworkDeaf
		}
	}
	return control.NetworkApart
}
