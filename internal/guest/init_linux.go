package guest

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// What the host puts in the initramfs, and the names of the devices it attaches.
const (
	initPath     = "/rdmactl-init"
	setupPath    = "/setup"
	modulesDir   = "/modules"
	librariesDir = "/libraries"

	portName     = "rdmactl"
	hostMountTag = "host"
	cwdMountTag  = "cwd"
)

// setup is what init needs to know about the guest it makes.
type setup struct {
	Devices int
	// SharedDir is mounted for writing, unless it is empty.
	SharedDir string
	// Dirs must exist, although the guest's own /run or /dev may hide the host's.
	Dirs []string
}

// canBeInit records that this program calls RunIfInit. Without the call its main would run as the guest's init.
var canBeInit atomic.Bool

// RunIfInit must be the first call in main or TestMain of a program that boots guests.
// If this process is a guest's init, it never returns.
func RunIfInit() {
	if os.Getpid() != 1 || os.Args[0] != initPath {
		canBeInit.Store(true)
		return
	}
	fmt.Fprintln(os.Stderr, "init:", runInit())
	_ = unix.IoctlSetInt(unix.Stderr, unix.TCSBRK, 1) // waits for the console to drain
	_ = unix.Reboot(unix.LINUX_REBOOT_CMD_RESTART)    // QEMU exits instead of restarting
	os.Exit(1)
}

// runInit sets the guest up and serves the host. It returns only when that has failed.
func runInit() error {
	// The Go runtime would exit on these, and the kernel panics when init exits.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM)

	s, err := readSetup()
	if err != nil {
		return err
	}
	for _, step := range []func() error{
		mountKernelFiles,
		loadModules,
		func() error { return createDevices(s.Devices) },
		func() error { return enterHostFiles(s) },
		liftLimits,
		allowHugePages,
		// A name that resolves without DNS, as Slurm and sudo want.
		func() error { return unix.Sethostname([]byte("localhost")) },
		func() error { return awaitDevices(s.Devices, true) },
		useSockets,
		startOtherCPUs,
	} {
		if err := step(); err != nil {
			return err
		}
	}
	port, err := openPort()
	if err != nil {
		return err
	}
	// A read would see the end of input until the host is connected, whereas this write waits for it.
	if _, err := port.Write([]byte{readyByte}); err != nil {
		return err
	}
	return serve(port)
}

func readSetup() (s setup, err error) {
	f, err := os.Open(setupPath)
	if err != nil {
		return s, err
	}
	defer f.Close()
	err = gob.NewDecoder(f).Decode(&s)
	return s, err
}

// loadModules loads the modules in the order of their file names, which puts dependencies first.
func loadModules() error {
	// Otherwise the kernel runs the host's modprobe, slowly and in vain, for each alias it wonders about.
	if err := sysctl("kernel/modprobe", "\n"); err != nil {
		return err
	}
	modules, err := os.ReadDir(modulesDir)
	if err != nil {
		return err
	}
	for _, module := range modules {
		image, err := os.ReadFile(filepath.Join(modulesDir, module.Name()))
		if err != nil {
			return err
		}
		if err := unix.InitModule(image, ""); err != nil {
			return fmt.Errorf("loading kernel module %s: %w", module.Name(), err)
		}
	}
	return os.RemoveAll(modulesDir)
}

func liftLimits() error {
	const openFiles = 1 << 20 // the kernel's default ceiling
	if err := unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}); err != nil {
		return fmt.Errorf("lifting the memlock limit: %w", err)
	}
	if err := syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: openFiles, Max: openFiles}); err != nil {
		return fmt.Errorf("raising the limit on open files: %w", err)
	}
	return nil
}

// startOtherCPUs comes last. The kernel patches its own code often while it boots and loads modules,
// and on a busy host QEMU before 8.1 can let a second emulated CPU run a stale breakpoint: "Oops: int3".
func startOtherCPUs() error {
	switches, err := filepath.Glob("/sys/devices/system/cpu/cpu[1-9]*/online")
	for _, online := range switches {
		err = errors.Join(err, os.WriteFile(online, []byte("1"), 0))
	}
	runtime.SetDefaultGOMAXPROCS()
	return err
}

// openPort opens the serial port that leads to the host.
func openPort() (port *os.File, err error) {
	err = await("the serial port", func() bool {
		names, _ := filepath.Glob("/sys/class/virtio-ports/*/name")
		for _, name := range names {
			if attribute(name) == portName {
				port, _ = os.OpenFile(filepath.Join("/dev", filepath.Base(filepath.Dir(name))), os.O_RDWR, 0)
			}
		}
		return port != nil
	})
	return port, err
}

// await polls for something that the kernel does in the background.
func await(what string, ready func() bool) error {
	const limit = time.Minute
	for deadline := time.Now().Add(limit); !ready(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%s was not ready after %v", what, limit)
		}
	}
	return nil
}

// attribute is the value in a sysfs file, or empty if it cannot be read yet.
func attribute(path string) string {
	value, _ := os.ReadFile(path)
	return strings.TrimSpace(string(value))
}

// allowHugePages has the kernel make huge pages on demand, so they cost nothing until then.
// A kernel may have none at all, which matters only to a spec that asks for them.
func allowHugePages() error {
	if err := sysctl("vm/nr_overcommit_hugepages", "65536"); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

func sysctl(name, value string) error {
	return os.WriteFile(filepath.Join("/proc/sys", name), []byte(value), 0)
}
