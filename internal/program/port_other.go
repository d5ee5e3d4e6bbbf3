//go:build !linux

package program

func listensOn(int, []int) bool { return false }
