// Package kernel finds or fetches a Linux kernel that has Soft-RoCE, and caches what a guest boots from.
package kernel

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// overrideVariable names a kernel package or an unpacked tree to use instead of any other.
const overrideVariable = "RDMACTL_VM_KERNEL"

const whatToProvide = "set " + overrideVariable + " to a kernel .deb, such as Debian 13's linux-image-6.12.*-amd64, " +
	"or to a directory that holds boot/vmlinuz-RELEASE and lib/modules/RELEASE"

// Kernel is what a guest boots from.
type Kernel struct {
	Release string
	// Image is for QEMU's -kernel. It stays valid if the cache changes, and the caller closes it.
	Image *os.File
	// Modules are in loading order.
	Modules []Module
}

// Module is an uncompressed kernel module.
type Module struct {
	Name  string
	Image []byte
}

// Open returns the first there is of: the kernel that RDMACTL_VM_KERNEL names, the one in cacheDir,
// a suitable installed one, and one fetched with apt. Slow steps are announced on log.
func Open(ctx context.Context, cacheDir string, log io.Writer) (*Kernel, error) {
	if override := os.Getenv(overrideVariable); override != "" {
		k, err := openOverride(ctx, cacheDir, override, log)
		if err != nil {
			return nil, fmt.Errorf("%s=%s: %w", overrideVariable, override, err)
		}
		return k, nil
	}
	return slot{filepath.Join(cacheDir, "kernel")}.open(ctx, "", log, func(scratch string) (*bootFiles, error) {
		if files := installed("/"); files != nil {
			fmt.Fprintf(log, "Using the installed kernel %s for the guest.\n", files.Release)
			return files, nil
		}
		files, err := fetch(ctx, scratch, log)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the guest needs Linux %s or later with rdma_rxe; none is installed and readable, and %w\nTo provide one, %s",
				oldestSound, err, whatToProvide)
		}
		return files, nil
	})
}

func openOverride(ctx context.Context, cacheDir, path string, log io.Writer) (*Kernel, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	stamp := stampOf(path)
	var c contents
	if info.IsDir() {
		// Every file counts, so that a rebuilt module is noticed.
		c = readTree(path)
		stamp = stampOf(c.paths()...)
	}
	k, err := slot{filepath.Join(cacheDir, "kernel-"+digest(path))}.open(ctx, stamp, log, func(string) (_ *bootFiles, err error) {
		fmt.Fprintf(log, "Preparing the guest's kernel from %s.\n", path)
		if !info.IsDir() {
			if c, err = readPackages(ctx, path); err != nil {
				return nil, err
			}
		}
		return c.newest(version{})
	})
	if err == nil && versionOf(k.Release).compare(oldestSound) < 0 {
		fmt.Fprintf(log, "Kernel %s is older than %s, so its rxe may retry and size queues differently.\n", k.Release, oldestSound)
	}
	return k, err
}

// installed returns the newest kernel under root that can be read and used, or nil.
func installed(root string) *bootFiles {
	files, _ := readTree(root).newest(oldestSound)
	return files
}

// version is the numbers that a kernel release begins with.
type version [3]int

// oldestSound is the oldest kernel whose rxe is known to behave.
// On 6.1, a send that should wait for a receive for ever fails instead.
var oldestSound = version{6, 12}

func versionOf(release string) (v version) {
	_, _ = fmt.Sscanf(release, "%d.%d.%d", &v[0], &v[1], &v[2]) // what is missing stays 0
	return v
}

func (v version) compare(other version) int { return slices.Compare(v[:], other[:]) }

func (v version) String() string { return fmt.Sprintf("%d.%d", v[0], v[1]) }
