// Package agent is the front of what runs on each host. A program needs it only to be
// an agent of its own (Serve), or to put something between an agent and its device
// (RegisterWrapper). Package task has the types of what an agent is asked to do.
//
// The code behind it, under internal/:
//
//	control  the calls between the controller and an agent
//	host     answers them, and drives the pollers
//	traffic  paces, times and consumes messages
//	pattern  stream, rpc and the other patterns, one file each
//	fault    the kinds of fault, one file each, and when they fire
//	program  runs the user's own commands
package agent

import (
	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Serve is the agent's whole life. It answers the controller on standard input
// and output until that ends or falls silent, then cleans up. It is all that
// the main of a lab's agent_binary or agent_path has to call.
func Serve() error { return host.Serve() }

// Wrapper puts something between a host and its device, such as a fault that a
// suite wants to see caught.
type Wrapper func(host string, device verbs.Device) verbs.Device

// RegisterWrapper names a wrapper, so that a run can ask for it. Call it from an
// init function, so that the agents have it too. It panics if the name is taken.
func RegisterWrapper(name string, w Wrapper) { host.RegisterWrapper(name, host.Wrapper(w)) }
