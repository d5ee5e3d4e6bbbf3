package host

import (
	"context"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/control"
)

func (h *host) Identify(_ context.Context, rail int) (control.Card, error) {
	device, err := h.deviceOf(rail)
	if err != nil || !h.isProcess() {
		return control.Card{}, err
	}
	return identify(os.DirFS("/sys"), device.Info().Name), nil
}

func identify(sys fs.FS, device string) (card control.Card) {
	dir := path.Join("class/infiniband", device)
	if attribute(sys, dir, "parent") != "" {
		return control.Card{Software: true, Driver: "rdma_rxe of Linux " + kernelRelease()}
	}
	card.Firmware, card.PCIeSpeed = attribute(sys, dir, "fw_ver"), attribute(sys, dir, "device/current_link_speed")
	if strings.HasPrefix(card.PCIeSpeed, "Unknown") { // as on a virtual function
		card.PCIeSpeed = ""
	} else {
		card.PCIeWidth, _ = strconv.Atoi(attribute(sys, dir, "device/current_link_width"))
	}
	var module string
	for line := range strings.Lines(attribute(sys, dir, "device/uevent")) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), "="); key {
		case "DRIVER":
			module = value
		case "PCI_ID":
			card.Model = strings.TrimSpace(strings.ToLower(value) + " " + attribute(sys, dir, "board_id"))
		}
	}
	// A driver that came with the kernel has no version of its own.
	if version := attribute(sys, "module", module, "version"); version != "" {
		card.Driver = module + " " + version
	} else if module != "" {
		card.Driver = module + " of Linux " + kernelRelease()
	}
	return card
}

func kernelRelease() string { return attribute(os.DirFS("/proc"), "sys/kernel/osrelease") }
