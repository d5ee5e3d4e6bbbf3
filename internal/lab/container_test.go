package lab

import (
	"io/fs"
	"strings"
	"testing"
)

func TestMissingNodesAreNotMissingDevices(t *testing.T) {
	for hasDevices, want := range map[bool]string{true: "modprobe ib_uverbs", false: "no RDMA device"} {
		if got := explainMissingNodes(fs.ErrNotExist, hasDevices).Error(); !strings.Contains(got, want) {
			t.Errorf("%q should have %q", got, want)
		}
	}
}
