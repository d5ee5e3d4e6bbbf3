// Package program runs the user's own commands on a host, and reads their output
// for readiness, progress and metrics. Package keeper sees that none outlives the agent.
package program

// Program is one of the user's commands.
type Program struct {
	Name    string
	Command []string
	Env     []string // NAME=VALUE, added to the agent's own
	Ready   string   // a regular expression, or empty
	Service bool
	Format  Format
}

// Format says where in a program's output its metrics are.
type Format string

// The formats. Lines of JSON are read under either.
const (
	FormatJSON     Format = "json"
	FormatPerftest Format = "perftest"
)
