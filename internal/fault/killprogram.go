package fault

import (
	"fmt"
	"strings"
)

// KillProgram kills one of the host's programs, or all of them, and starts it again when it heals.
const KillProgram Kind = "kill_program"

type killProgram struct{}

func (killProgram) Traits() Traits {
	return Traits{Kind: KillProgram, Target: Programs, Takes: []string{"program"}}
}

func (killProgram) Unfelt(on Host) string {
	if on.HasProgram {
		return ""
	}
	return fmt.Sprintf("A %s fault has nothing to kill: %s has no program.", KillProgram, on.Name)
}

func (killProgram) Impose(f *Fault, e *Effects) {
	if e.Killed.add(f.Program); f.Duration == 0 {
		e.KilledForGood.add(f.Program)
	}
}

// Names is a set of programs, in a form that == can compare. A name holds no line end,
// and the empty name stands for every program.
type Names string

func (n *Names) add(name string) { *n += Names("\n" + name + "\n,") }

// Has reports whether a program is in the set.
func (n Names) Has(name string) bool {
	return strings.Contains(string(n), "\n"+name+"\n,") || strings.Contains(string(n), "\n\n,")
}
