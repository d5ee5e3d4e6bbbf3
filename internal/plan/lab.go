package plan

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
)

// LabKind is a way to run hosts.
type LabKind string

// The kinds of lab.
const (
	LabSim       LabKind = "sim"
	LabVM        LabKind = "vm"
	LabLocal     LabKind = "local"
	LabSSH       LabKind = "ssh"
	LabContainer LabKind = "container"
	LabSlurm     LabKind = "slurm"
	LabCommand   LabKind = "command"
)

// Lab is what the hosts run on.
type Lab struct {
	Kind    LabKind
	Name    string
	Latency time.Duration // one way between hosts; only on LabSim

	// Args are more arguments for ssh, for the engine's run, or for salloc.
	Args []string
	// Engine is the container engine and its global flags; empty for whichever is installed.
	Engine []string
	// QueueTimeout bounds the wait for a Slurm allocation.
	QueueTimeout time.Duration
}

// Host is one logical host, with what the lab says about it.
type Host struct {
	Name      string // "server", "client[0]" or "node[gpu01]"
	Labels    map[string]string
	Placement control.Placement
	Bandwidth float64 // bits per second; only on LabSim
	Model     string  // of its NIC, from package nic; only on LabSim
	Launch    Launch

	rails     []Host // nil unless it has several NICs
	cpusDealt bool
}

// Launch is where and how a host's agent is started.
type Launch struct {
	Machine string   // an ssh destination, or a Slurm node if one was asked for
	Image   string   // only on LabContainer
	Command []string // only on LabCommand

	AgentBinary string // a file here, shipped in place of this program
	AgentPath   string // a program there, started with nothing shipped
	CacheDir    string // where shipped files are kept there; empty for the user's cache

	RXENetdev   string // the interface to put a Soft-RoCE device on for the run
	ShareDevice bool   // other runs that say so too may use the device meanwhile
}
