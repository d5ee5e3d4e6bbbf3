package runner

import (
	"fmt"
	"os"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/guest"
	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/internal/lab"
)

// ServeIfAgent must be the first call in main or TestMain of a program that
// applies specs. A lab starts that same program as its agents, so that the
// policies it registers travel with it. In such a process the call does not return.
func ServeIfAgent() {
	guest.RunIfInit()
	if len(os.Args) == 3 && os.Args[1] == lab.CleanUpArgument {
		if lab.CleanUp(os.Args[2]) != nil {
			os.Exit(1) // the record stays, and Destroy will say what is wrong
		}
		os.Exit(0)
	}
	if len(os.Args) != 2 || os.Args[1] != agentarg.Word {
		return
	}
	lab.WakeWhenOrphaned()
	if err := host.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "rdmactl agent:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
