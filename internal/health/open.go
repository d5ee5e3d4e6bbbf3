package health

import (
	"strings"

	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/vmhost"
)

const noDeviceAtAll = "the kernel has no RDMA device"

// openFailures are told apart by their words, which are all that an agent sends.
// The first that matches counts, and the last matches anything.
var openFailures = []struct {
	words string
	kind  Kind
	fix   string
}{
	{"no RDMA device is named", NoDevice, "Set device in the lab to one that the host has, or leave it out."},
	{"cannot load libibverbs", NoLibrary, "Install libibverbs1 and ibverbs-providers (Debian), or libibverbs (Fedora), where the agent runs."},
	{noDeviceAtAll, NoDevice, "Load the NIC's driver, or add Soft-RoCE."},
	{"offers no verbs", NoDevice, "Run `modprobe ib_uverbs` on the host."},
	{"has no provider", NoProvider, "Install the provider where the agent runs, and see that its file is in /etc/libibverbs.d."},
	{"node is missing", NoDevice, "Give a container --device /dev/infiniband. Outside one, see that udev makes the nodes."},
	{"needs a port of its own", NoDevice, "Bring up another port, or change rails or device to match those that the host has."},
	{claim.InUse, DeviceBusy, "Wait for the other run to end."},
	// A host that tried several devices gives a reason for each. The one that came nearest to working counts.
	{"it has no P_Key", NoPartition, "Set pkey in the lab to a partition that the port is in, or leave it out. The subnet manager puts ports in partitions."},
	{"it has no address", NoUsableGID, "Remove gid_index and subnet from the lab, or set them to match an address that the port has."},
	{"it has no GID", NoUsableGID, "Give the interface an address, with `ip address add ADDRESS/LENGTH dev NETDEV`."},
	{"waiting for a subnet manager", LinkDown, "The link is up. Start a subnet manager, such as opensm, on the fabric."},
	{"no active port", LinkDown, "Check the cable and the switch port. On RoCE run `ip link set NETDEV up`."},
	{"there is no port", NoDevice, "Set port in the lab to one that the device has, or leave it out."},
	{"cannot open its node", NoDevice, "See that the agent's user can read and write /dev/infiniband/uverbs*."},
	{"it is iWARP", Unsupported, "Use an InfiniBand or RoCE device. An Intel E810 has a RoCE mode: `devlink dev param set pci/ADDRESS name enable_roce value true cmode runtime`, " +
		"after enable_iwarp is set to false. In place of siw, use Soft-RoCE."},
	{"it is an AWS EFA", Unsupported, "Use an InfiniBand or RoCE device. No setting makes an EFA one. Soft-RoCE on the instance's Ethernet interface tests logic, but not speed."},
	{"neither InfiniBand nor RoCE", Unsupported, "Set device in the lab to an InfiniBand or RoCE device."},
	{"", NoDevice, "Put right what the error names. The host's kernel log may say more."},
}

// CannotOpen is the finding for an agent's error in opening its device.
func CannotOpen(err error) (f Finding) {
	for _, failure := range openFailures {
		if strings.Contains(err.Error(), failure.words) {
			f.Kind, f.Fix = failure.kind, failure.fix
			break
		}
	}
	if HasNoDevice(err) {
		f.Fix += vmhost.Advice(" With no device, -lab vm has Soft-RoCE.")
	}
	f.Message = "Its device cannot be opened: " + err.Error()
	return f
}

// HasNoDevice reports whether an agent's error in opening its device says that its host has none at all.
func HasNoDevice(err error) bool { return strings.Contains(err.Error(), noDeviceAtAll) }
