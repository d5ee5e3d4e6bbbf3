// Package program runs the user's own commands on a host, and reads their output
// for readiness, progress and metrics. Package keeper sees that none outlives the agent.
package program

// Program is one of the user's commands.
type Program struct {
	Name      string
	Command   []string
	Env       []string // NAME=VALUE, added to the agent's own
	Ready     string   // a regular expression, or empty
	ReadyPort int      // a TCP or rdma_cm port that it listens on when it is ready, or 0
	Service   bool
	Format    Format
	Metrics   map[string]string // regular expressions with one group, by the metric's name
	Collect   []string          // patterns of files to bring back

	Observe bool // its verbs calls are watched
	Strict  bool // and held to the contract
}

// SaysWhenReady reports whether the program has a way to show it.
func SaysWhenReady(p *Program) bool { return p.Ready != "" || p.ReadyPort != 0 }

// Format says where in a program's output its metrics are.
type Format string

// The formats. Lines of JSON are read under either.
const (
	FormatJSON     Format = "json"
	FormatPerftest Format = "perftest"
)
