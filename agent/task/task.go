// Package task is what a plan asks of an agent: its workloads, faults and programs,
// and where it runs them. The types mirror the blocks of a spec. Each is declared
// beside the code that runs it, and is named here for other programs.
package task

import (
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/program"
)

type (
	// Workload is what a traffic block asks of each of its flows.
	Workload = pattern.Workload
	// Pattern is the shape of a flow's exchange.
	Pattern = pattern.Name
	// Arrivals is how an open loop spaces its messages.
	Arrivals = pattern.Arrivals
	// Sizes is a weighted mix of message sizes, smallest first.
	Sizes = pattern.Sizes
	// Size is one message size in a mix.
	Size = pattern.Size

	// Fault is a disturbance that a host brings on itself during a case.
	Fault = fault.Fault
	// FaultKind is the label of a fault block.
	FaultKind = fault.Kind

	// Program is one of the user's commands.
	Program = program.Program
	// Format says where in a program's output its metrics are.
	Format = program.Format

	// Placement overrides the automatic choice of what a host runs on.
	Placement = control.Placement
)

// The patterns.
const (
	PatternStream     = pattern.Stream
	PatternPingPong   = pattern.PingPong
	PatternRPC        = pattern.RPC
	PatternWriteFlush = pattern.WriteFlush
	PatternDatagram   = pattern.Datagram
	PatternRawWrite   = pattern.RawWrite
	PatternRawRead    = pattern.RawRead
	PatternRawSend    = pattern.RawSend
	PatternRawAtomic  = pattern.RawAtomic
	PatternAllReduce  = pattern.AllReduce
	PatternAllToAll   = pattern.AllToAll

	PatternRawCompareSwap = pattern.RawCompareSwap
	PatternRawWriteLat    = pattern.RawWriteLat
	PatternRawReadLat     = pattern.RawReadLat
	PatternRawSendLat     = pattern.RawSendLat
)

// AtomicSize is the size of each message of PatternRawAtomic and PatternRawCompareSwap.
const AtomicSize = pattern.AtomicSize

// The arrival processes.
const (
	ArrivalsUniform = pattern.ArrivalsUniform
	ArrivalsPoisson = pattern.ArrivalsPoisson
	ArrivalsBursts  = pattern.ArrivalsBursts
)

// The kinds of fault.
const (
	FaultPauseReceiver    = fault.PauseReceiver
	FaultDelayCompletions = fault.DelayCompletions
	FaultDrop             = fault.Drop
	FaultDelay            = fault.Delay
	FaultLinkDown         = fault.LinkDown
	FaultQPError          = fault.QPError
	FaultKillAgent        = fault.KillAgent
	FaultKillProgram      = fault.KillProgram
	FaultFailCall         = fault.FailCall
	FaultCommand          = fault.Command
)

// The formats. Lines of JSON are read under either.
const (
	FormatJSON     = program.FormatJSON
	FormatPerftest = program.FormatPerftest
)
