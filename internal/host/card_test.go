package host

import (
	"testing"
	"testing/fstest"

	"github.com/rdmactl/rdmactl/internal/control"
)

func TestIdentifyReadsSysfs(t *testing.T) {
	sys := fstest.MapFS{}
	for name, text := range map[string]string{
		"mlx5_0/fw_ver": "22.39.1002", "mlx5_0/board_id": "MT_0000000359", "mlx5_0/device/uevent": "DRIVER=mlx5_core\nPCI_CLASS=20000\nPCI_ID=15B3:101D",
		"mlx5_0/device/current_link_speed": "16.0 GT/s PCIe", "mlx5_0/device/current_link_width": "8",
		"vf/device/uevent": "DRIVER=bnxt_en", "vf/device/current_link_speed": "Unknown", "vf/device/current_link_width": "63",
		"rxe0/parent": "eth0", "rxe0/fw_ver": "0.0.0",
	} {
		sys["class/infiniband/"+name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	sys["module/mlx5_core/version"] = &fstest.MapFile{Data: []byte("24.10-1.1.4\n")}
	for device, want := range map[string]control.Card{
		"mlx5_0": {Model: "15b3:101d MT_0000000359", Firmware: "22.39.1002", Driver: "mlx5_core 24.10-1.1.4", PCIeWidth: 8, PCIeSpeed: "16.0 GT/s PCIe"},
		"vf":     {Driver: "bnxt_en of Linux " + kernelRelease()},
		"rxe0":   {Software: true, Driver: "rdma_rxe of Linux " + kernelRelease()},
	} {
		if got := identify(sys, device); got != want {
			t.Errorf("%s is %+v, want %+v", device, got, want)
		}
	}
}
