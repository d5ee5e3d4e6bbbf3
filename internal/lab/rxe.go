package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
)

const (
	devicesInSysfs = "/sys/class/infiniband"
	activeTimeout  = 10 * time.Second
	removalTimeout = 30 * time.Second
)

// createdRXE is a Soft-RoCE device that a run added. Within one boot the kernel
// does not reuse an index, so a later device of the same name is not mistaken for it.
type createdRXE struct {
	Name  string
	Index uint32
	Boot  string
}

// softDevices are the names of Soft-RoCE devices, by their network interface.
type softDevices map[string]string

func (d softDevices) assign(h *plan.Host, setups []control.Setup) {
	for rail := range setups {
		place := &setups[rail].Placement
		place.Device = cmp.Or(d[plan.Rail(h, rail).Launch.RXENetdev], place.Device)
	}
}

// provideRXE sees that each rxe_netdev has a device. One that was there before stays after.
func provideRXE(ctx context.Context, p *plan.Plan, r *run) (softDevices, error) {
	devices := softDevices{}
	for _, nic := range plan.NICs(p) {
		rail := plan.Rail(&p.Hosts[nic.Host], nic.Rail)
		netdev, wanted := rail.Launch.RXENetdev, rail.Placement.Device
		if netdev == "" {
			continue
		}
		name := cmp.Or(devices[netdev], rxeOn(netdev))
		if name == "" {
			name = cmp.Or(wanted, "rxe_"+netdev)
			if err := createRXE(ctx, name, netdev, r); err != nil {
				return nil, fmt.Errorf("adding Soft-RoCE on %s: %w", netdev, err)
			}
		}
		if wanted != "" && wanted != name {
			return nil, fmt.Errorf("%s is to use the device %s, and the one on %s is %s", rail.Name, wanted, netdev, name)
		}
		devices[netdev] = name
	}
	return devices, nil
}

func rxeOn(netdev string) string {
	parents, _ := filepath.Glob(devicesInSysfs + "/*/parent") // only rxe has this file
	for _, parent := range parents {
		if kernelValue(parent) == netdev {
			return filepath.Base(filepath.Dir(parent))
		}
	}
	return ""
}

func createRXE(ctx context.Context, name, netdev string, r *run) error {
	index, err := addRXE(name, netdev)
	if err == nil {
		err = r.note(func(r *record) { r.RXE = append(r.RXE, createdRXE{name, index, bootID()}) })
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, activeTimeout, errors.New("its port did not become active: is the interface up?"))
	defer cancel()
	for !strings.HasSuffix(kernelValue(filepath.Join(devicesInSysfs, name, "ports/1/state")), " ACTIVE") {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}

var errDeviceInUse = errors.New("another run is using it")

func (r *record) removeDevices(ctx context.Context) (removed []string, err error) {
	for _, device := range r.RXE {
		if found, removeErr := r.removeDevice(ctx, device); removeErr != nil {
			err = errors.Join(err, fmt.Errorf("the device %s stays: %w", device.Name, removeErr))
		} else if found {
			removed = append(removed, "the device "+device.Name)
		}
	}
	return removed, err
}

func (r *record) removeDevice(ctx context.Context, device createdRXE) (found bool, err error) {
	if device.Boot != bootID() {
		return false, nil
	}
	if found, err = hasRXE(device); !found {
		return false, err
	}
	if other, err := claim.OtherRunOn(device.Name, r.ID); err != nil {
		return true, err
	} else if other != "" {
		return true, fmt.Errorf("%w, %s; run `rdmactl destroy` once that has ended", errDeviceInUse, other)
	}
	// The kernel may wait for the device's users, and that call cannot be interrupted.
	ctx, cancel := context.WithTimeoutCause(ctx, removalTimeout, fmt.Errorf("removing it took more than %v: does a program have it open?", removalTimeout))
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- removeRXE(device.Name) }()
	select {
	case err := <-done:
		return true, err
	case <-ctx.Done():
		return true, context.Cause(ctx)
	}
}

func bootID() string { return kernelValue("/proc/sys/kernel/random/boot_id") }

// kernelValue is empty if the file is not there.
func kernelValue(path string) string {
	value, _ := os.ReadFile(path)
	return strings.TrimSpace(string(value))
}
