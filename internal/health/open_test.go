package health

import (
	"errors"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/vmhost"
)

func TestNoGuestIsAdvisedWhereNoneCanBoot(t *testing.T) {
	defer func(able bool) { vmhost.Able = able }(vmhost.Able)
	vmhost.Able = false
	if fix := CannotOpen(errors.New(noDeviceAtAll)).Fix; strings.Contains(fix, "-lab vm") || !strings.Contains(fix, "driver") {
		t.Errorf("the fix is %q", fix)
	}
}

func TestAdviceFollowsFromTheCause(t *testing.T) {
	defer func(able bool) { vmhost.Able = able }(vmhost.Able)
	vmhost.Able = true
	for cause, advice := range map[string]string{
		`no RDMA device is named "mlx5_0"; this host has rxe0, rxe1`:                             "Set device",
		"the kernel has no RDMA device: load the NIC's driver":                                   "-lab vm",
		"the kernel has rxe0 but offers no verbs to programs":                                    "modprobe ib_uverbs",
		"the kernel has rxe0 but its node is missing from /dev/infiniband":                       "--device",
		"no usable RDMA port: rxe0: there is no port 2 (the last is 1)":                          "Set port",
		"no usable RDMA port: rxe0: cannot open its node in /dev/infiniband: permission denied":  "agent's user",
		"no usable RDMA port: siw0: it is neither InfiniBand nor RoCE":                           "InfiniBand or RoCE device",
		"no usable RDMA port: mlx5_0: no active port (port 1 is down)":                           "cable",
		"no usable RDMA port: mlx5_0: no active port (port 1 is waiting for a subnet manager)":   "The link is up",
		"no usable RDMA port: a: no active port (port 1 is down); b: it has no address in ::/64": "subnet from the lab",
		"no usable RDMA port: rxe0: ibv_alloc_pd: cannot allocate memory":                        "what the error names",
	} {
		err, none := errors.New(cause), advice == "-lab vm"
		if fix := CannotOpen(err).Fix; !strings.Contains(fix, advice) || strings.Contains(fix, "-lab vm") != none || HasNoDevice(err) != none {
			t.Errorf("%s: the fix is %q, and should have %q", cause, fix, advice)
		}
	}
}
