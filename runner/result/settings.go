package result

import "encoding/json"

// Settings are what a case ran with, once every default was filled in. They have
// the names that a spec gives them. Sizes are bytes, durations are text such as
// "1.5ms", and what is left out is automatic or does not apply.
type Settings struct {
	Duration      string                      `json:"duration,omitempty"`
	Warmup        string                      `json:"warmup,omitempty"`
	StallAfter    string                      `json:"stall_after"`
	Timeout       string                      `json:"timeout"`
	Repeat        int                         `json:"repeat"`
	ExpectFailure []string                    `json:"expect_failure,omitempty"`
	KeepGoing     bool                        `json:"keep_going,omitempty"`
	Traffic       map[string]*TrafficSettings `json:"traffic"`
	Faults        []FaultSettings             `json:"faults,omitempty"`
	Fabric        *FabricSettings             `json:"fabric,omitempty"`
	// Latency and Bandwidth, in bit/s by host, are the simulator's.
	Latency   string             `json:"latency,omitempty"`
	Bandwidth map[string]float64 `json:"bandwidth,omitempty"`
	// NIC has the simulated hosts whose NIC is not the ideal one.
	NIC map[string]string `json:"nic,omitempty"`
}

// TrafficSettings are those of a traffic block.
type TrafficSettings struct {
	Pattern       string          `json:"pattern"`
	Size          map[int]float64 `json:"size"` // weights, by bytes
	ReplySize     map[int]float64 `json:"reply_size,omitempty"`
	PersistPath   string          `json:"persist_path,omitempty"`
	Messages      int64           `json:"messages,omitempty"`
	Depth         int             `json:"depth"`
	Connections   int             `json:"connections"` // for each pair of hosts
	Bidirectional bool            `json:"bidirectional"`
	Rate          float64         `json:"rate,omitempty"`
	Arrivals      string          `json:"arrivals,omitempty"`
	BurstMessages int             `json:"burst_messages,omitempty"`
	StartAt       string          `json:"start_at,omitempty"`
	After         []string        `json:"after,omitempty"`
	ConsumeTime   string          `json:"consume_time,omitempty"`
	Verify        bool            `json:"verify"`
	From          []EndSettings   `json:"from"`
	To            []EndSettings   `json:"to"`
}

// EndSettings are the four blocks of a profile, with the hosts that share them.
type EndSettings struct {
	Hosts        []string             `json:"hosts"`
	QP           QPSettings           `json:"qp"`
	FlowControl  FlowControlSettings  `json:"flow_control"`
	Segmentation SegmentationSettings `json:"segmentation"`
	Polling      PollingSettings      `json:"polling"`
}

// QPSettings are those of a qp block.
type QPSettings struct {
	Transport    string `json:"transport,omitempty"` // left out for RC
	SendDepth    int    `json:"send_depth"`
	RecvDepth    int    `json:"recv_depth"`
	SRQDepth     int    `json:"srq_depth,omitempty"`
	MaxSGE       int    `json:"max_sge,omitempty"`
	MaxRdAtomic  int    `json:"max_rd_atomic,omitempty"`
	Inline       int    `json:"inline"`
	SignalEvery  int    `json:"signal_every,omitempty"`
	MTU          int    `json:"mtu,omitempty"`
	AckTimeout   string `json:"ack_timeout"`
	Retry        int    `json:"retry"`
	RNRRetry     int    `json:"rnr_retry"`
	RNRDelay     string `json:"rnr_delay"`
	TrafficClass int    `json:"traffic_class"`
	ServiceLevel int    `json:"service_level"`
	FlowLabel    int    `json:"flow_label,omitempty"`
	OnFull       string `json:"on_full"`
	Connect      string `json:"connect"`

	RelaxedOrdering bool `json:"relaxed_ordering,omitempty"`
	HugePages       bool `json:"huge_pages,omitempty"`

	Reconnect           bool   `json:"reconnect,omitempty"`
	ReconnectTimeout    string `json:"reconnect_timeout,omitempty"`
	ReconnectBackoff    string `json:"reconnect_backoff,omitempty"`
	ReconnectMaxBackoff string `json:"reconnect_max_backoff,omitempty"`
}

// FlowControlSettings are those of a flow_control block.
type FlowControlSettings struct {
	Policy    string          `json:"policy"`
	Window    int             `json:"window,omitempty"`
	Threshold int             `json:"threshold,omitempty"`
	Options   json.RawMessage `json:"options,omitempty"`
}

// SegmentationSettings are those of a segmentation block.
type SegmentationSettings struct {
	Size     int    `json:"size"`
	Transfer string `json:"transfer"`
	RingSize int    `json:"ring_size,omitempty"`
}

// PollingSettings are those of a polling block.
type PollingSettings struct {
	Mode    string `json:"mode"`
	Spin    string `json:"spin,omitempty"`
	CQ      string `json:"cq"`
	CQDepth int    `json:"cq_depth,omitempty"`
	Batch   int    `json:"batch"`
}

// FaultSettings are those of a fault block, on one host.
type FaultSettings struct {
	Kind          string   `json:"kind"`
	Host          string   `json:"host"`
	Link          string   `json:"link,omitempty"`
	Switch        string   `json:"switch,omitempty"`
	After         []string `json:"after,omitempty"`
	At            string   `json:"at,omitempty"`
	AfterMessages int64    `json:"after_messages,omitempty"`
	Duration      string   `json:"duration,omitempty"`
	Every         string   `json:"every,omitempty"`
	By            string   `json:"by,omitempty"`
	Ratio         float64  `json:"ratio,omitempty"`
	Bandwidth     float64  `json:"bandwidth,omitempty"`
	Start         []string `json:"start,omitempty"`
	Stop          []string `json:"stop,omitempty"`
	Call          string   `json:"call,omitempty"`
	Nth           int64    `json:"nth,omitempty"`
	Program       string   `json:"program,omitempty"`
}
