package traffic

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/msgr"
)

// EndSample is the progress at one end of a connection. Warm-up counts too.
type EndSample struct {
	// Of the flow that starts here.
	Submitted int64 `json:",omitempty"`
	Finished  int64 `json:",omitempty"`
	Exhausted bool  `json:",omitempty"` // it will submit no more
	Answers   int64 `json:",omitempty"` // reply fragments taken and bulk writes done
	// Of the flow that ends here.
	Taken     int64 `json:",omitempty"` // fragments
	Delivered int64 `json:",omitempty"`
	Held      int   `json:",omitempty"` // receives whose data is not yet taken
	// Bytes is the measured payload that this end counts for either flow.
	Bytes int64 `json:",omitempty"`

	Posts          int64 `json:",omitempty"`
	Credits        int   `json:",omitempty"`
	SendsInFlight  int   `json:",omitempty"`
	ReceivesPosted int   `json:",omitempty"`

	Reconnecting  bool          `json:",omitempty"`
	ReconnectTime time.Duration `json:",omitempty"` // so far
}

// Report is the account of a Run that has stopped.
type Report struct {
	Ends []EndReport
	// Active is from the first measured activity on this host to the last.
	Active  timeline.Span
	Wakeups int64
	// MeasuredFrom counts from the start of the case. It is Never for a traffic that still waits for others.
	MeasuredFrom time.Duration
	Rank         *RankReport `json:",omitempty"` // in a collective
	// Latency has an encoded histogram for each of the workload's sizes.
	Latency []latency.Histogram
}

// EndReport is one end of a connection. Its figures leave out the warm-up.
type EndReport struct {
	Ledger  msgr.Ledger
	Warmup  msgr.Totals // the part of the ledger's totals that is not measured
	Corrupt int64
	// Condition has its FlushedAt from the start.
	Condition messenger.Condition

	// Of the flow that starts here.
	Sent, Lost int64
	Behind     time.Duration // its schedule, when the duration ended
	Waited     latency.Sum   `json:",omitzero"` // with steps of a collective unanswered
	Latency    *latency.Percentiles
	Outbound   Progress
	// WarmupMessages and WarmupBytes finished too, and are not in Outbound.
	WarmupMessages, WarmupBytes int64
	// ReplyBytes and WarmupReplyBytes are the parts of Outbound's bytes and of WarmupBytes that were replies.
	ReplyBytes, WarmupReplyBytes int64 `json:",omitempty"`
	// Of the flow that ends here.
	Inbound       Progress
	WaitedForRest latency.Sum   `json:",omitzero"` // of the chunks of a collective, once they had begun to come
	ConsumeLeft   time.Duration // of the time that the application takes over its current message
}

// Progress is what one end saw of a flow.
type Progress struct {
	Messages, Bytes int64
	Active          time.Duration
	End             time.Duration // of that activity, from the start
	// A gap is between two fragments taken or, at the origin, two messages finished.
	LongestGap, OpenGap time.Duration  // the open one is since the last
	Curve               timeline.Curve // only at the end that counts the flow's deliveries
}
