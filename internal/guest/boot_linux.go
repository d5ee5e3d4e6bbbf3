package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/guest/kernel"
)

// emulatedBootLimit is far above a normal boot, to allow for a host that is very busy.
const emulatedBootLimit = 5 * time.Minute

func boot(ctx context.Context, o Options) (*Guest, error) {
	if !canBeInit.Load() {
		return nil, errors.New("this program cannot be a guest's init: its main or TestMain must begin with the call that lets it act as an agent")
	}
	b := blueprint{Options: o}
	var err error
	if b.qemuPath, err = checkHost(providerConfigs); err != nil {
		return nil, err
	}
	s, err := newSetup(o)
	if err != nil {
		return nil, err
	}
	b.sharedDir = s.SharedDir

	cache, err := cacheDir()
	if err != nil {
		return nil, err
	}
	k, err := kernel.Open(ctx, cache, o.Log)
	if err != nil {
		return nil, err
	}
	defer k.Image.Close()
	b.kernel = k.Image
	if b.initramfs, err = buildInitramfs(s, k.Modules); err != nil {
		return nil, err
	}
	defer b.initramfs.Close()

	g, err := kvmRecordIn(cache, b.qemuPath).boot(ctx, o.Log, b.launch)
	if err != nil {
		return nil, err
	}
	g.kernel = k.Release
	return g, nil
}

func cacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("finding where to cache the guest's kernel: %w", err)
	}
	return filepath.Join(dir, "rdmactl", "vm"), nil
}

// providerConfigs are where libibverbs learns of its rxe provider, by installation prefix.
var providerConfigs = []string{"/etc/libibverbs.d/rxe.driver", "/usr/local/etc/libibverbs.d/rxe.driver"}

// checkHost finds QEMU, and names everything that is missing at once.
func checkHost(providerConfigs []string) (qemuPath string, err error) {
	qemuPath, noQEMU := exec.LookPath("qemu-system-x86_64")
	if noQEMU != nil {
		err = errors.New("a Soft-RoCE guest needs QEMU, and qemu-system-x86_64 is not in PATH: install the package qemu-system-x86")
	}
	exists := func(path string) bool { _, err := os.Stat(path); return err == nil }
	// RDMAV_DRIVERS is how libibverbs is told of a provider that is not installed.
	if !slices.ContainsFunc(providerConfigs, exists) && os.Getenv("RDMAV_DRIVERS") == "" {
		err = errors.Join(err, fmt.Errorf("a Soft-RoCE guest uses this machine's rxe provider for libibverbs, and %s is missing: "+
			"install the package ibverbs-providers (libibverbs on Fedora, rdma-core on Arch)", providerConfigs[0]))
	}
	return qemuPath, err
}

func newSetup(o Options) (setup, error) {
	dir, err := workingDirectory()
	if err != nil {
		return setup{}, err
	}
	s := setup{Devices: o.Devices, Dirs: []string{dir, os.TempDir()}}
	if runtimeDir := os.Getenv("XDG_RUNTIME_DIR"); runtimeDir != "" {
		s.Dirs = append(s.Dirs, runtimeDir)
	}
	if canShare(dir) {
		s.SharedDir = dir
	} else {
		fmt.Fprintf(o.Log, "The guest needs its own %s, so nothing it writes is kept. Run from another directory to share that one.\n", dir)
	}
	return s, nil
}

// launch starts QEMU and waits until init says that the guest is ready.
func (b blueprint) launch(ctx context.Context, kvm bool, limit time.Duration) (*Guest, error) {
	q, err := startQEMU(b, kvm)
	if err != nil {
		return nil, err
	}
	ready := make(chan error, 1)
	go func() {
		_, err := io.ReadFull(q.link, make([]byte, 1))
		ready <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.Join(context.Cause(ctx), q.stop())
	case <-time.After(limit):
		return nil, fmt.Errorf("the guest did not boot within %v%s", limit, stopAndQuote(q))
	case err := <-ready:
		if err != nil {
			return nil, fmt.Errorf("the guest died while booting%s", stopAndQuote(q))
		}
	}
	g, err := connect(q, q.link)
	if err != nil {
		return nil, errors.Join(err, q.stop())
	}
	g.accelerated = kvm
	return g, nil
}
