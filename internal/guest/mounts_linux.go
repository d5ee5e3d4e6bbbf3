package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

const ninePOptions = "trans=virtio,version=9p2000.L,msize=512000"

type mount struct {
	source, target, kind string
	flags                uintptr
	options              string
}

func mountAll(mounts ...mount) error {
	for _, m := range mounts {
		if err := os.MkdirAll(m.target, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.source, m.target, m.kind, m.flags, m.options); err != nil {
			return fmt.Errorf("mounting %s on %s: %w", m.source, m.target, err)
		}
	}
	return nil
}

func mountKernelFiles() error {
	err := mountAll(
		mount{source: "proc", target: "/proc", kind: "proc"},
		mount{source: "sysfs", target: "/sys", kind: "sysfs"},
		mount{source: "cgroup2", target: "/sys/fs/cgroup", kind: "cgroup2"},
		mount{source: "devtmpfs", target: "/dev", kind: "devtmpfs"},
		mount{source: "devpts", target: "/dev/pts", kind: "devpts", options: "gid=5,mode=620,ptmxmode=666"},
		mount{source: "shm", target: "/dev/shm", kind: "tmpfs"},
	)
	if err != nil {
		return err
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		if err := os.Symlink("/proc/self/fd"+target, "/dev/"+name); err != nil {
			return err
		}
	}
	return nil
}

// enterHostFiles makes a copy-on-write view of the host's files the root.
func enterHostFiles(s setup) error {
	const root = "/newroot"
	err := mountAll(
		mount{source: hostMountTag, target: "/host", kind: "9p", flags: unix.MS_RDONLY, options: ninePOptions + ",cache=loose"},
		mount{source: "changes", target: "/changes", kind: "tmpfs"},
	)
	if err != nil {
		return err
	}
	if err := makeDirs("/changes/upper", "/changes/work"); err != nil {
		return err
	}
	err = mountAll(
		mount{source: "root", target: root, kind: "overlay", options: "lowerdir=/host,upperdir=/changes/upper,workdir=/changes/work"},
		mount{source: "/proc", target: root + "/proc", flags: unix.MS_MOVE},
		mount{source: "/sys", target: root + "/sys", flags: unix.MS_MOVE},
		mount{source: "/dev", target: root + "/dev", flags: unix.MS_MOVE},
		mount{source: "run", target: root + "/run", kind: "tmpfs", options: "mode=755"},
	)
	if err != nil {
		return err
	}
	if err := publishExecutable(root + executablePath); err != nil {
		return err
	}
	if err := switchRoot(root); err != nil {
		return fmt.Errorf("switching to the host's files: %w", err)
	}
	for _, dir := range s.Dirs {
		_ = os.MkdirAll(dir, 0o755) // whatever needs a directory that cannot be made will say so
	}
	if s.SharedDir == "" {
		return nil
	}
	return mountAll(mount{source: cwdMountTag, target: s.SharedDir, kind: "9p", options: ninePOptions})
}

func makeDirs(dirs ...string) error {
	for _, dir := range dirs {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	return nil
}

// publishExecutable shows init's own file at path. It is in memory already, so it starts faster
// than the host's copy would, and it is still there when that one has been replaced or removed.
func publishExecutable(path string) error {
	if err := makeDirs(filepath.Dir(path)); err != nil {
		return err
	}
	if err := os.WriteFile(path, nil, 0o755); err != nil {
		return err
	}
	return os.NewSyscallError("mount "+path, unix.Mount(initPath, path, "", unix.MS_BIND, ""))
}

// switchRoot moves the mount as well as entering it, since container runtimes cannot work in a plain chroot.
func switchRoot(root string) error {
	if err := os.Chdir(root); err != nil {
		return err
	}
	if err := unix.Mount(".", "/", "", unix.MS_MOVE, ""); err != nil {
		return err
	}
	return unix.Chroot(".")
}

// canShare reports whether dir can be mounted from the host without hiding what the guest needs as its own.
func canShare(dir string) bool {
	within := func(path, parent string) bool { return strings.HasPrefix(path+"/", parent+"/") }
	switch {
	case dir == "/", within(executablePath, dir), within(dir, "/proc"), within(dir, "/sys"):
		return false
	case within(dir, "/dev"):
		return within(dir, "/dev/shm")
	}
	return true
}
