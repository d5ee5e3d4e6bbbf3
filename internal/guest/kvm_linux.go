package guest

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

// A guest boots in a second or two on a KVM that works.
const (
	untriedKVMLimit = 6 * time.Second
	provenKVMLimit  = 30 * time.Second
)

// kvmRecord remembers whether KVM boots a guest here. That /dev/kvm opens does not tell:
// under nested virtualization a guest may hang, or run more slowly than an emulated one.
type kvmRecord struct {
	device string
	path   string
	// circumstances are what the outcome holds for. When they change, KVM is tried afresh.
	circumstances string
}

func kvmRecordIn(cache, qemuPath string) kvmRecord {
	circumstances := "host boot " + attribute("/proc/sys/kernel/random/boot_id")
	if info, err := os.Stat(qemuPath); err == nil {
		circumstances += ", QEMU of " + info.ModTime().UTC().Format(time.RFC3339)
	}
	return kvmRecord{device: "/dev/kvm", path: filepath.Join(cache, "kvm"), circumstances: circumstances}
}

type launcher func(ctx context.Context, kvm bool, limit time.Duration) (*Guest, error)

// boot launches a guest on KVM unless that is known to fail, and otherwise under emulation.
func (r kvmRecord) boot(ctx context.Context, log io.Writer, launch launcher) (*Guest, error) {
	works, fails := "works with "+r.circumstances, "fails with "+r.circumstances
	known := attribute(r.path)
	if known == fails || !r.deviceOpens() {
		return launch(ctx, false, emulatedBootLimit)
	}
	limit := untriedKVMLimit
	if known == works {
		limit = provenKVMLimit
	}
	g, err := launch(ctx, true, limit)
	if err == nil {
		r.remember(works)
		return g, nil
	}
	if ctx.Err() != nil {
		return nil, err
	}
	fmt.Fprintln(log, "KVM did not boot the guest, so it is emulated.")
	// KVM is to blame only if the same guest boots without it.
	if g, err = launch(ctx, false, emulatedBootLimit); err == nil {
		r.remember(fails)
	}
	return g, err
}

func (r kvmRecord) deviceOpens() bool {
	f, err := os.OpenFile(r.device, os.O_RDWR, 0)
	f.Close()
	return err == nil
}

// remember needs no lock and cannot fail the boot: a lost or torn record only means that KVM is tried again.
func (r kvmRecord) remember(outcome string) {
	_ = os.WriteFile(r.path, []byte(outcome+"\n"), 0o644)
}
