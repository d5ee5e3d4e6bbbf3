package lab

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/vmhost"
)

func TestMissingNodesAreNotMissingDevices(t *testing.T) {
	for hasDevices, want := range map[bool]string{true: "modprobe ib_uverbs", false: "no RDMA device"} {
		if got := explainMissingNodes(fs.ErrNotExist, hasDevices).Error(); !strings.Contains(got, want) {
			t.Errorf("%q should have %q", got, want)
		}
	}
}

func TestAGuestIsAdvisedOnlyWhereOneCanBoot(t *testing.T) {
	defer func(able bool) { vmhost.Able = able }(vmhost.Able)
	for _, vmhost.Able = range []bool{true, false} {
		for _, advice := range []string{explainMissingNodes(fs.ErrNotExist, false).Error(), new(localSite).advice()} {
			if strings.Contains(advice, "-lab vm") != vmhost.Able {
				t.Errorf("able = %t, and the advice is %q", vmhost.Able, advice)
			}
		}
	}
}
