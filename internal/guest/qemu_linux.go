package guest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// blueprint is all that QEMU needs to start one guest.
type blueprint struct {
	Options
	qemuPath          string
	kernel, initramfs *os.File
	sharedDir         string
}

var kernelArguments = []string{
	"console=ttyS0", "quiet",
	"panic=-1",   // with -no-reboot, a panic ends QEMU
	"oops=panic", // or the guest would go on without the thread, and hang
	"rdinit=" + initPath,
	"LD_LIBRARY_PATH=" + librariesDir, // the kernel passes what it does not know to init's environment
	"no_timer_check",                  // the check fails when the host is busy
	// So does the watch on the TSC. The guest would then go over to the HPET, and each
	// reading of the clock would be a system call and a visit to an emulated device.
	"tsc=nowatchdog",
	"maxcpus=1", "noreplace-smp", // see startOtherCPUs
	// The rest saves time.
	"mitigations=off", "cryptomgr.notests", "init_on_alloc=0", "audit=0",
}

// memory costs the host only what the guest touches.
const memory = "4G"

func cpus() int { return min(max(runtime.NumCPU(), 2), 8) }

// arguments is QEMU's command line. It refers to the descriptors that startQEMU passes.
func (b blueprint) arguments(kvm bool) []string {
	args := []string{"-accel", "tcg,thread=multi", "-cpu", "max"}
	if kvm {
		args = []string{"-accel", "kvm", "-cpu", "host"}
	}
	args = append(args,
		"-smp", strconv.Itoa(cpus()), "-m", memory,
		"-nodefaults", "-no-user-config", "-nic", "none", "-display", "none", "-no-reboot",
		"-serial", "stdio",
		"-kernel", "/proc/self/fd/3", "-initrd", "/proc/self/fd/4", "-append", strings.Join(kernelArguments, " "),
		"-chardev", "socket,id=link,fd=5",
		"-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=link,name="+portName,
	)
	args = append(args, share(hostMountTag, "/", "on")...)
	if b.sharedDir != "" {
		args = append(args, share(cwdMountTag, b.sharedDir, "off")...)
	}
	return args
}

func share(tag, dir, readOnly string) []string {
	return []string{
		"-fsdev", "local,id=" + tag + ",security_model=none,multidevs=remap,readonly=" + readOnly + ",path=" + strings.ReplaceAll(dir, ",", ",,"),
		"-device", "virtio-9p-pci,fsdev=" + tag + ",mount_tag=" + tag,
	}
}

// qemu is a running QEMU process.
type qemu struct {
	console
	process *os.Process
	link    *os.File // leads to the guest's serial port
	stopped atomic.Bool
	exited  chan struct{}
}

func startQEMU(b blueprint, kvm bool) (*qemu, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, os.NewSyscallError("socketpair", err)
	}
	q := &qemu{link: os.NewFile(uintptr(pair[0]), "guest link"), exited: make(chan struct{})}
	theirs := os.NewFile(uintptr(pair[1]), "guest link")
	defer theirs.Close()

	cmd := exec.Command(b.qemuPath, b.arguments(kvm)...)
	cmd.ExtraFiles = []*os.File{b.kernel, b.initramfs, theirs}
	cmd.Stdout, cmd.Stderr = &q.console, &q.console
	cmd.WaitDelay = time.Second
	// Its own group keeps a terminal's Ctrl-C from QEMU, so that the caller can shut down in order.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}

	started := make(chan error)
	go func() {
		// Pdeathsig fires when the starting thread ends, so no other goroutine may get the chance to end it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(q.exited)
		err := cmd.Start()
		started <- err
		if err != nil {
			return
		}
		if err := cmd.Wait(); err != nil && !q.stopped.Load() {
			fmt.Fprintf(&q.console, "\n(QEMU ended with %v)\n", err)
		}
	}()
	if err := <-started; err != nil {
		q.link.Close()
		return nil, fmt.Errorf("starting QEMU: %w", err)
	}
	q.process = cmd.Process
	return q, nil
}

func (q *qemu) stop() error {
	defer q.link.Close()
	q.stopped.Store(true)
	if err := q.process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return fmt.Errorf("killing QEMU: %w", err)
	}
	const limit = 30 * time.Second
	select {
	case <-q.exited:
		return nil
	case <-time.After(limit):
		return fmt.Errorf("QEMU (process %d) is still there %v after SIGKILL", q.process.Pid, limit)
	}
}
