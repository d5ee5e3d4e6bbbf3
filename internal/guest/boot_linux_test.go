package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"1 to 64 devices, not -1": {Devices: -1},
		"1 to 64 devices, not 65": {Devices: 65},
	} {
		_, err := Boot(t.Context(), o)
		wantError(t, err, want)
	}
	_, err := Run(t.Context(), Options{}, nil, nil, nil, nil)
	wantError(t, err, "no command")
}

func TestMissingPackagesAreNamedTogether(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("RDMAV_DRIVERS", "")
	_, err := checkHost([]string{filepath.Join(t.TempDir(), "rxe.driver")})
	wantError(t, err, "install the package qemu-system-x86", "install the package ibverbs-providers")
}

func TestCanShare(t *testing.T) {
	for dir, want := range map[string]bool{
		"/": false, "/run": false, "/dev": false, "/dev/pts": false, "/proc/1": false, "/sys": false,
		"/tmp": true, "/run/user/1000": true, "/dev/shm/x": true, "/devel": true, "/ru": true,
	} {
		if canShare(dir) != want {
			t.Errorf("canShare(%q) is not %v", dir, want)
		}
	}
}

func TestKVMIsTriedUntilItsFailureIsKnown(t *testing.T) {
	r := kvmRecord{device: os.DevNull, path: filepath.Join(t.TempDir(), "kvm")}
	untried, proven, emulated := untriedKVMLimit, provenKVMLimit, emulatedBootLimit
	for _, step := range []struct {
		name, circumstances string
		kvmBoots, tcgBoots  bool
		want                []time.Duration
	}{
		{"a guest that boots nowhere says nothing of KVM", "a", false, false, []time.Duration{untried, emulated}},
		{"KVM works", "a", true, true, []time.Duration{untried}},
		{"it is then given longer", "a", true, true, []time.Duration{proven}},
		{"it stops working", "a", false, true, []time.Duration{proven, emulated}},
		{"it is then left alone", "a", true, true, []time.Duration{emulated}},
		{"until the host has restarted", "b", true, true, []time.Duration{untried}},
	} {
		r.circumstances = step.circumstances
		var got []time.Duration
		_, err := r.boot(t.Context(), io.Discard, func(_ context.Context, kvm bool, limit time.Duration) (*Guest, error) {
			got = append(got, limit)
			if kvm && step.kvmBoots || !kvm && step.tcgBoots {
				return &Guest{}, nil
			}
			return nil, errors.New("no boot")
		})
		if !slices.Equal(got, step.want) || (err == nil) != step.tcgBoots {
			t.Errorf("%s: launched with limits %v, want %v; error %v", step.name, got, step.want, err)
		}
	}
}

func TestLaunchFailuresQuoteTheConsole(t *testing.T) {
	for _, c := range []struct {
		script string
		limit  time.Duration
		want   []string
	}{
		{"echo no such accelerator >&2; exit 1", time.Minute, []string{"died while booting", "no such accelerator"}},
		{"exec sleep 1000", time.Millisecond, []string{"did not boot within 1ms"}},
	} {
		b := blueprint{qemuPath: filepath.Join(t.TempDir(), "qemu")}
		must(t, os.WriteFile(b.qemuPath, []byte("#!/bin/sh\n"+c.script), 0o755))
		_, err := b.launch(t.Context(), false, c.limit)
		wantError(t, err, c.want...)
	}
}

func TestConsoleKeepsTheCause(t *testing.T) {
	var c console
	fmt.Fprint(&c, "[    1.5] BUG: kernel NULL pointer dereference\r\n[    1.5] RAX: 0000000000000000 RBX: 0\r\n[    1.5]  do_exit+0x1/0x2\r\n")
	for i := range 100 {
		fmt.Fprintln(&c, "noise", i)
	}
	fmt.Fprintln(&c, "[    1.6] Kernel panic")
	got := c.lastWords()
	if !strings.Contains(got, "BUG:") || !strings.HasSuffix(got, "Kernel panic") ||
		strings.Contains(got, "RAX") || strings.Contains(got, "do_exit") || strings.Count(got, "\n") > 25 {
		t.Errorf("got %s", got)
	}
}
