// Package version says which rdmactl this is.
package version

import "runtime/debug"

// Module is this module's version, even in a program that only imports it.
func Module() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if module.Path == "github.com/rdmactl/rdmactl" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(unknown)"
}
