//go:build !linux

package sim

func populate([]byte) {}
