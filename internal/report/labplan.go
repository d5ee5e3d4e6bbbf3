package report

import (
	"fmt"

	"github.com/rdmactl/rdmactl/spec"
)

// launchAttributes say where and how a host's agent is started.
func launchAttributes(l *spec.Launch) (a attributes) {
	a.addIf(l.Machine != "", "machine", l.Machine)
	a.addIf(l.Image != "", "image", l.Image)
	a.addIf(l.Command != nil, "command", fmt.Sprintf("%q", l.Command))
	a.addIf(l.AgentBinary != "", "agent_binary", l.AgentBinary)
	a.addIf(l.AgentPath != "", "agent_path", l.AgentPath)
	a.addIf(l.CacheDir != "", "cache_dir", l.CacheDir)
	a.addIf(l.RXENetdev != "", "rxe_netdev", l.RXENetdev)
	a.addIf(l.ShareDevice, "share_device", true)
	return a
}
