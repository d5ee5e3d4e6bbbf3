// Package counters finds the common figures among each driver's own counters, by the
// table of package nic.
package counters

import (
	"cmp"
	"math"
	"slices"

	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// RNREvents is how often a message met no receive, at either end of this port's
// connections, if the driver counts both.
func RNREvents(c verbs.Counters) (uint64, bool) {
	return sum(c, func(d *nic.Counters) nic.Sum { return d.RNR })
}

// Retransmits is how often this port had to send again because packets or their
// acknowledgements were lost, if the driver counts that.
func Retransmits(c verbs.Counters) (uint64, bool) {
	return sum(c, func(d *nic.Counters) nic.Sum { return d.Retransmits })
}

// PauseFrames is how many Ethernet pause frames the port sent and received, if
// the driver counts them.
func PauseFrames(c verbs.Counters) (uint64, bool) {
	return sum(c, func(d *nic.Counters) nic.Sum { return d.Pauses })
}

// sum tells the driver by its counters. A part of a sum would pass for a 0, so it is no sum.
func sum(c verbs.Counters, of func(*nic.Counters) nic.Sum) (total uint64, known bool) {
	has := func(name string) bool { _, ok := c[name]; return ok }
	for i := range nic.Table {
		s := of(&nic.Table[i].Counters)
		if !slices.ContainsFunc(s.Names(), has) || slices.ContainsFunc(s.All, func(name string) bool { return !has(name) }) {
			continue
		}
		for _, name := range s.Names() {
			total += c[name]
		}
		return total, true
	}
	return 0, false
}

// IsError reports whether a counter stays still on a sound fabric. Those of RNR events
// and pause frames are not errors: a slow receiver or a busy switch moves them.
func IsError(name string) bool {
	return IsPortError(name) || ofAnyDriver(func(d *nic.Counters) bool { return isErrorOf(d, name) })
}

// IsPortError reports whether a counter is of errors on the port's own link, and not of the transport.
func IsPortError(name string) bool {
	return nic.PortErrors[name] > 0 || ofAnyDriver(func(d *nic.Counters) bool { return slices.Contains(d.LinkErrors, name) })
}

// IsPause reports whether a statistic of a network interface counts towards PauseFrames.
func IsPause(name string) bool {
	return ofAnyDriver(func(d *nic.Counters) bool { return slices.Contains(d.Pauses.Names(), name) })
}

func isErrorOf(d *nic.Counters, name string) bool {
	return slices.Contains(d.Errors, name) || slices.Contains(d.Retransmits.Names(), name)
}

func ofAnyDriver(is func(*nic.Counters) bool) bool {
	for i := range nic.Table {
		if is(&nic.Table[i].Counters) {
			return true
		}
	}
	return false
}

// Change is how much each of a device's counters has grown. It leaves out those of which
// that cannot be known: one that was reset, or has stopped at its ceiling.
func Change(driver string, before, after verbs.Counters) verbs.Counters {
	d := &nic.Named(driver).Counters
	change := make(verbs.Counters, len(after))
	for name, now := range after {
		was, read := before[name]
		switch {
		case !read || isStuck(name, now):
		case now >= was:
			change[name] = now - was
		case d.Wrap && was <= math.MaxUint32 && (isErrorOf(d, name) || slices.Contains(d.RNR.All, name)):
			change[name] = uint64(uint32(now - was))
		}
	}
	return change
}

func isStuck(name string, value uint64) bool {
	ceiling := cmp.Or(nic.PortErrors[name], nic.PortCounts[name])
	return ceiling > 0 && value == ceiling
}
