package guest

import (
	"io"
	"time"

	"github.com/hashicorp/yamux"

	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// The host and the guest's init are the same executable, so the protocol has no version.
//
// Init writes readyByte to the serial port, and from then on the port carries a yamux session.
// For each process the host opens three streams in a row; see streams. The control stream carries gob,
// which unlike JSON leaves arguments that are not UTF-8 alone:
//
//	host: startRequest, then any number of killRequest
//	init: startReply, then exitReport if the process started
//
// A startRequest that asks to inspect starts nothing, and init answers it with an inspectReply.
// One that is about the fabric likewise gets a fabricReply.

const (
	readyByte = 'R'

	// answerLimit bounds each exchange. It is long because an emulated guest can pause for long.
	answerLimit = 2 * time.Minute
)

// streams are the three streams of one process.
type streams struct {
	control *yamux.Stream
	stdio   *yamux.Stream // stdin one way and stdout the other
	stderr  *yamux.Stream
}

// nextStreams opens or accepts the streams of one process, in the order that both ends expect.
func nextStreams(next func() (*yamux.Stream, error)) (streams, error) {
	var s streams
	for _, stream := range []**yamux.Stream{&s.control, &s.stdio, &s.stderr} {
		var err error
		if *stream, err = next(); err != nil {
			return streams{}, err
		}
	}
	return s, nil
}

// close ends this side's writing. What the other side has sent can still be read.
func (s streams) close() {
	s.control.Close()
	s.stdio.Close()
	s.stderr.Close()
}

type startRequest struct {
	Argv, Env []string
	Dir       string
	Inspect   int // the ID of a process to describe, or 0
	Fabric    *fabricRequest
}

type fabricRequest struct {
	Graph *topology.Graph
	Build bool
	Trace []network.Key // flows whose paths are wanted, in place of the counts
}

type fabricReply struct {
	Failure string
	Bytes   []int64 // sent, by port
	Paths   [][]topology.Port
}

type startReply struct {
	Failure  string // empty if the process started
	NotFound bool
	PID      int
}

type inspectReply struct{ Threads string }

type killRequest struct {
	Quit bool // SIGQUIT to the process, in place of SIGKILL to its group
}

type exitReport struct{ Status int }

func multiplexing() *yamux.Config {
	c := yamux.DefaultConfig()
	c.EnableKeepAlive = false // the link closes when QEMU ends
	c.ConnectionWriteTimeout = answerLimit
	c.StreamOpenTimeout = answerLimit
	c.StreamCloseTimeout = 0 // a process may run for hours after its stdin has closed
	c.LogOutput = io.Discard
	return c
}
