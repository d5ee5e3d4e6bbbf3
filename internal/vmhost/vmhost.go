// Package vmhost says whether this machine can boot a Soft-RoCE guest, so that
// rdmactl advises the vm lab only where it works.
package vmhost

import "runtime"

// Able is a variable so that a test can stand in for another machine.
var Able = runtime.GOOS == "linux" && runtime.GOARCH == "amd64"

// Advice is the text on a machine that can boot a guest, and nothing on any other.
func Advice(text string) string {
	if Able {
		return text
	}
	return ""
}
