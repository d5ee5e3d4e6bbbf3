package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/program"
)

// KnownLater stands in a plan for a value that only an open device can give.
const KnownLater = "(known after apply)"

// Program is one of the user's commands, with the host that runs it. Until Bind,
// the parts of its Command and Env that depend on a device are placeholders.
type Program struct {
	program.Program
	Host  int      // an index into Plan.Hosts
	Files []string // paths on the controller's machine
	After []int    // indexes into Case.Programs

	command, env LateWords
}

// Endpoint is what a program's command and env can read of a host, beside its
// name and index.
type Endpoint struct {
	Device    string
	Port      int
	GIDIndex  int
	PKeyIndex int
	Address   string // an IP address; empty if the port has none
}

// LateWords are evaluated twice: when the spec is loaded, with every Endpoint
// unknown, and again for each run.
type LateWords struct {
	Planned  []string
	Evaluate func(endpoints map[string]Endpoint) ([]string, error) // nil if the attribute is not set
}

// SetLate gives a program its command and its env.
func SetLate(p *Program, command, env LateWords) {
	p.command, p.env = command, env
	p.Command, p.Env = slices.Clone(command.Planned), slices.Clone(env.Planned)
}

// Bind evaluates the program's command and env, given each host's endpoint by name.
// One that was changed since the spec was loaded is kept as it is, so it must have
// no word left that is "(known after apply)".
func (p *Program) Bind(endpoints map[string]Endpoint) (program.Program, error) {
	bound := p.Program
	var commandErr, envErr error
	bound.Command, commandErr = p.command.bind(p.Command, endpoints)
	bound.Env, envErr = p.env.bind(p.Env, endpoints)
	return bound, errors.Join(commandErr, envErr)
}

func (w *LateWords) bind(current []string, endpoints map[string]Endpoint) ([]string, error) {
	if w.Evaluate != nil && slices.Equal(current, w.Planned) {
		return w.Evaluate(endpoints)
	}
	for _, word := range current {
		if strings.Contains(word, KnownLater) {
			return nil, fmt.Errorf("a changed command or env is not evaluated, and this one still has %q: replace that too", word)
		}
	}
	return current, nil
}
