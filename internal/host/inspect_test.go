package host

import (
	"net/netip"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestSurveyOfAHardwarePort(t *testing.T) {
	class := fstest.MapFS{"net/eth2/mtu": {Data: []byte("4200\n")}}
	for name, text := range map[string]string{
		"device/numa_node": "1", "ports/1/state": "4: ACTIVE", "ports/1/link_layer": "Ethernet", "ports/1/rate": "100 Gb/sec (4X EDR)",
		"ports/1/gids/0": "fe80:0000:0000:0000:0000:0000:0000:0000", "ports/1/gids/3": "0000:0000:0000:0000:0000:ffff:c000:0207",
		"ports/1/gid_attrs/types/3": "RoCE v2", "ports/1/gid_attrs/ndevs/3": "eth2",
	} {
		class["infiniband/mlx5_0/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	want := []verbs.Port{{
		Device: "mlx5_0", Number: 1, State: "ACTIVE", LinkLayer: "Ethernet", Rate: "100 Gb/sec (4X EDR)", NUMANode: new(1),
		Netdev: "eth2", NetdevMTU: new(4200), GIDs: []verbs.GID{{Index: 3, Address: netip.MustParseAddr("192.0.2.7"), Type: "RoCE v2"}},
	}}
	if got := surveyPorts(class); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
