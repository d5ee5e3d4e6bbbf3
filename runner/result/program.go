package result

// Program is the figures of one program block. It is nil if the program never
// started, or its agent was lost.
type Program struct {
	Host    string   `json:"host"`
	Command []string `json:"command"`
	// ExitCode is 128 and the signal's number if one killed the program.
	ExitCode  *int   `json:"exit_code"`
	ElapsedNS *int64 `json:"elapsed_ns"`
	CPUNS     *int64 `json:"cpu_ns"` // with that of the processes that it started

	// Progress and Metrics are the last values that it printed.
	Progress     *float64            `json:"progress"`
	Metrics      map[string]*float64 `json:"metrics"`
	Stalls       int                 `json:"stalls"`
	LongestGapNS *int64              `json:"longest_gap_ns"` // between two changes of Progress

	// Output is its standard output and error, less the middle if they are long.
	Output string `json:"output"`

	Restarts  int      `json:"restarts"`  // after a fault had killed it
	Collected []string `json:"collected"` // where the files that it left were put
	// Verbs is nil unless the program was observed.
	Verbs *Verbs `json:"verbs"`
}

// Verbs is what a program and its children did through libibverbs.
type Verbs struct {
	QueuePairs        int64 `json:"queue_pairs"`
	SendsPosted       int64 `json:"sends_posted"`    // on send queues, of any kind
	SendsCompleted    int64 `json:"sends_completed"` // with the unsignalled ones before each completion
	ReceivesPosted    int64 `json:"receives_posted"`
	ReceivesCompleted int64 `json:"receives_completed"`
	BytesSent         int64 `json:"bytes_sent"`     // in the sends and writes that were posted
	BytesReceived     int64 `json:"bytes_received"` // in the receives, reads and atomics that completed

	ThroughputBPS  *float64 `json:"throughput_bps"`
	LatencyNS      *Latency `json:"latency_ns"`      // from the post of a signalled request to its polled completion
	FewestReceives *int64   `json:"fewest_receives"` // that a completion left posted on its queue
	EmptyPolls     int64    `json:"empty_polls"`
	Wakeups        int64    `json:"wakeups"`

	Connections []VerbsConnection `json:"connections"`
	Timeline    []Point           `json:"timeline"`
}

// VerbsConnection is one of a program's queue pairs.
type VerbsConnection struct {
	Transport string `json:"transport"` // RC, UC or UD
	Number    uint32 `json:"number"`
	// These are nil if it has no one peer. PeerProgram is also nil if that is not observed.
	PeerAddress *string `json:"peer_address"`
	PeerNumber  *uint32 `json:"peer_number"`
	PeerProgram *string `json:"peer_program"`

	// What the program asked for and set. QP is nil unless it was connected.
	SendDepth      int  `json:"send_depth"`
	RecvDepth      int  `json:"recv_depth"`
	SharedReceives bool `json:"shared_receives"` // RecvDepth is that of an SRQ
	MaxRdAtomic    int  `json:"max_rd_atomic"`
	QP             *QP  `json:"qp"`

	SendsPosted       int64 `json:"sends_posted"`
	SendsCompleted    int64 `json:"sends_completed"`
	ReceivesCompleted int64 `json:"receives_completed"`
	BytesSent         int64 `json:"bytes_sent"`
	BytesReceived     int64 `json:"bytes_received"`
}
