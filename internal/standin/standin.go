// Package standin lets rdmactl's libibverbs path meet the NICs of package nic, with no hardware
// and no guest. A Machine is a /sys tree that is written from that package's table, and a
// libibverbs.so.1, in c/, that behaves as the tree says and moves real bytes between agents.
//
// Only tests use it. It needs a C compiler, the libibverbs headers and user namespaces.
package standin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Build compiles the library from the sources in c/ into a directory.
func Build(ctx context.Context, dir string, flags ...string) error {
	sources, _ := filepath.Glob("c/*.c")
	args := append([]string{"-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-o", filepath.Join(dir, "libibverbs.so.1")}, flags...)
	if out, err := exec.CommandContext(ctx, "cc", append(args, sources...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("building the stand-in: %w\n%s", err, out)
	}
	return nil
}

// Machine has some NICs, all on one fabric.
type Machine struct {
	dir, library string
	nics         []NIC
}

// NewMachine keeps its files in dir. Library is where Build put its own.
func NewMachine(dir, library string, nics ...NIC) (*Machine, error) {
	m := &Machine{dir: dir, library: library, nics: nics}
	var errs []error
	for i := range nics {
		errs = append(errs, nics[i].writeTree(filepath.Join(dir, "class"), i))
	}
	return m, errors.Join(errs...)
}

// Command runs a program in namespaces of its own, where the tree is /sys/class and the only
// network interface is the loopback one, with the addresses of the Ethernet NICs.
func (m *Machine) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	script := []string{`mount --bind "$STANDIN_DIR/class" /sys/class`, "ip link set lo up"}
	for i := range m.nics {
		if m.nics[i].PKeys == nil {
			script = append(script, fmt.Sprintf("ip address add %s/24 dev lo", ipAddress(i)))
		}
	}
	script = append(script, `export LD_LIBRARY_PATH="$STANDIN_LIBRARY" LD_PRELOAD="$STANDIN_PRELOAD"`, `exec "$@"`)
	cmd := exec.CommandContext(ctx, "unshare", append([]string{"--map-root-user", "--mount", "--net", "sh", "-ec", strings.Join(script, "\n"), "sh", program}, args...)...)
	cmd.Dir = m.dir
	cmd.Env = append(os.Environ(), "STANDIN_DIR="+m.dir, "STANDIN_LIBRARY="+m.library, "PATH="+os.Getenv("PATH")+":/usr/sbin:/sbin")
	return cmd
}

// Calls has a line for each region that was registered, "region relaxed" or "region strict",
// and for each thing that went wrong within the library.
func (m *Machine) Calls() []string {
	text, _ := os.ReadFile(filepath.Join(m.dir, "calls")) // missing means none
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}
