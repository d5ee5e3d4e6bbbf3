// Package agentarg is how a command line asks for an agent.
package agentarg

import (
	"strings"
)

// Word is the one argument that makes this program an agent.
const Word = "agent"

// Ends reports whether a command's last word is Word. Such a command is complete,
// rather than a way to run another on the host.
func Ends(command []string) bool {
	return len(command) > 0 && strings.HasSuffix(" "+strings.TrimSpace(command[len(command)-1]), " "+Word)
}
