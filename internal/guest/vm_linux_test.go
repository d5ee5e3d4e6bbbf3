//go:build vm

package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rdmactl/rdmactl/internal/guest/kernel"
)

func TestGuest(t *testing.T) {
	shared, elsewhere := filepath.Join(t.TempDir(), "a b,c=d"), t.TempDir()
	must(t, os.Mkdir(shared, 0o755))
	must(t, os.WriteFile(filepath.Join(elsewhere, "file"), []byte("host's"), 0o644))
	t.Chdir(shared)
	ctx, cancel := context.WithCancel(t.Context())
	g, err := Boot(ctx, Options{Devices: 16, Log: t.Output()})
	cancel() // the guest outlives the context of its boot
	must(t, err)
	defer g.Close()
	process := g.machine.(*qemu).process

	t.Run("set-up", func(t *testing.T) {
		for script, want := range map[string]string{
			"uname -r; id -u; ulimit -l; nproc":                                     g.Kernel() + " 0 unlimited " + strconv.Itoa(cpus()),
			"awk '/MemTotal/ {print int($2 / 1048576 + 0.5)}' /proc/meminfo":        "4",
			"cat /sys/class/infiniband/*/ports/1/state | uniq -c":                   "16 4: ACTIVE",
			"cd /sys/class/infiniband/rxe15/ports/1; cat gids/1 gid_attrs/ndevs/1":  "0000:0000:0000:0000:0000:ffff:c000:0210 h15",
			"cd /sys/class/net; cat h15/mtu p15/mtu; ls br0/brif | wc -l":           "9000 9000 16",
			"dmesg | grep -o 'Brought up.*'":                                        "Brought up 1 node, 1 CPU",
			"awk '/^Tcp: [0-9]/ {print $6, \"opened in the boot\"}' /proc/net/snmp": "2 opened in the boot",
			"ls /sys/class/net | grep -v '^[hp][0-9]'":                              "br0 lo",
			"awk 'NR > 1 {print $2}' /proc/net/route | uniq":                        "000200C0",
			"ls -d /dev/infiniband/rdma_cm /sys/module/sch_netem":                   "/dev/infiniband/rdma_cm /sys/module/sch_netem",
			"stat -f -c %T / /dev/shm /dev/pts /sys/fs/cgroup":                      "overlayfs tmpfs devpts cgroup2fs",
			"unshare --user --mount true && echo not a chroot":                      "not a chroot",
		} {
			if got := runIn(t, g, "", "sh", "-c", script); strings.Join(strings.Fields(got.stdout), " ") != want {
				t.Errorf("%s gave %+v, want %q", script, got, want)
			}
		}
	})
	t.Run("only the current directory is written through", func(t *testing.T) {
		got := runIn(t, g, "", "sh", "-c", `echo -n " changed" >>"$0/file" && cp "$0/file" copy`, elsewhere)
		if got != (outcome{}) || attribute("copy") != "host's changed" || attribute(elsewhere+"/file") != "host's" {
			t.Errorf("got %+v, copy %q and original %q", got, attribute("copy"), attribute(elsewhere+"/file"))
		}
	})
	t.Run("this program runs", func(t *testing.T) {
		got := runIn(t, g, "", g.Executable(), "-test.list", "^TestGuest$")
		if got.stdout != "TestGuest\n" {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("processes", func(t *testing.T) { testProcesses(t, g) })
	t.Run("a terminal's signals miss QEMU", func(t *testing.T) {
		if group, err := syscall.Getpgid(process.Pid); err != nil || group == syscall.Getpgrp() {
			t.Errorf("QEMU is in group %d, error %v", group, err)
		}
	})
	t.Run("a panic is explained", func(t *testing.T) {
		_, err := g.run(patient(t), []string{"sh", "-c", "echo c >/proc/sysrq-trigger"}, nil, nil, nil)
		wantError(t, err, "the guest died", "Kernel panic")
	})
	must(t, g.Close())
	if running(process.Pid) {
		t.Error("QEMU outlived Close")
	}
}

func TestRunFromRootDirectoryWithoutPrivilege(t *testing.T) {
	cmd := controller("sh", "-c", "cat; id -u; pwd; ls /sys/class/infiniband; echo >/etc/only-in-guest; echo apart >&2; exit 7")
	cmd.Dir = "/"
	if os.Getuid() == 0 {
		demote(t, cmd)
	}
	var stdout, stderr strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("in\n"), &stdout, &stderr
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() != 7 || stdout.String() != "in\n0\n/\nrxe0\nrxe1\n" ||
		!strings.Contains(stderr.String(), "nothing it writes is kept") || !strings.HasSuffix(stderr.String(), "\napart\n") {
		t.Errorf("got %v, stdout %q, stderr %q", err, &stdout, &stderr)
	}
	if _, err := os.Stat("/etc/only-in-guest"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the guest's write reached the host: %v", err)
	}
}

func TestCancellingTheBootEndsQEMU(t *testing.T) {
	warmCache(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := Boot(ctx, Options{})
		result <- err
	}()
	pid := awaitQEMU(t, os.Getpid())
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) || running(pid) {
		t.Errorf("got %v, and QEMU running is %v", err, running(pid))
	}
}

func TestKillingTheControllerLeavesNothing(t *testing.T) {
	warmCache(t)
	temp := t.TempDir()
	cmd := controller("sleep", "1000")
	cmd.Env = append(cmd.Env, "TMPDIR="+temp)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	pid := awaitQEMU(t, cmd.Process.Pid)
	must(t, cmd.Process.Kill())
	must(t, await("the end of QEMU", func() bool { return !running(pid) }))
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("left %v, error %v", left, err)
	}
}

func controller(argv ...string) *exec.Cmd {
	cmd := exec.Command(selfPath, argv...)
	cmd.Env = append(os.Environ(), roleVariable+"=controller")
	return cmd
}

// warmCache keeps a first fetch out of the test, and returns the cache.
func warmCache(t *testing.T) string {
	cache, err := cacheDir()
	must(t, err)
	k, err := kernel.Open(t.Context(), cache, io.Discard)
	must(t, err)
	k.Image.Close()
	return cache
}

// demote makes cmd run as the user nobody, with its own copies of this program and of the kernel cache.
func demote(t *testing.T, cmd *exec.Cmd) {
	const nobody = 65534
	home := t.TempDir()
	must(t, os.Chmod(filepath.Dir(home), 0o755))
	must(t, os.CopyFS(filepath.Join(home, "rdmactl", "vm"), os.DirFS(warmCache(t))))
	self, err := os.ReadFile(selfPath)
	must(t, err)
	cmd.Path = filepath.Join(home, "program")
	must(t, os.WriteFile(cmd.Path, self, 0o755))
	must(t, filepath.WalkDir(home, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, nobody, nobody))
	}))
	cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+home)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
}

// awaitQEMU returns the ID of the QEMU process that parent starts.
func awaitQEMU(t *testing.T, parent int) (pid int) {
	must(t, await("QEMU", func() bool {
		statuses, _ := filepath.Glob("/proc/[0-9]*/status")
		for _, path := range statuses {
			if s := attribute(path); strings.HasPrefix(s, "Name:\tqemu") && strings.Contains(s, fmt.Sprintf("\nPPid:\t%d\n", parent)) {
				pid, _ = strconv.Atoi(filepath.Base(filepath.Dir(path)))
			}
		}
		return pid != 0
	}))
	return pid
}

func running(pid int) bool {
	status := attribute(fmt.Sprintf("/proc/%d/status", pid))
	return status != "" && !strings.Contains(status, "(zombie)")
}
