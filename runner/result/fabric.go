package result

// Fabric is what the switches and links did after the warm-up. A guest counts only bytes,
// and counts them over the whole run.
type Fabric struct {
	PauseFrames *int64 `json:"pause_frames"`
	ECNMarks    *int64 `json:"ecn_marks"`
	CNPs        *int64 `json:"cnps"`
	// Drops is the packets that a buffer had no room for. Those that a fault took are not among them.
	Drops *int64           `json:"drops"`
	Links map[string]*Link `json:"links"`
	// Tiers names the hosts, and then the switches at each distance from them.
	Tiers [][]string `json:"tiers"`
}

// Link is one cable. Its own Load has the sum of its two directions' counts, and the larger of their other figures.
type Link struct {
	From         string  `json:"from"`
	To           string  `json:"to"`
	BandwidthBPS float64 `json:"bandwidth_bps"`
	Load
	Forward Load `json:"forward"` // from From to To
	Reverse Load `json:"reverse"`
}

// Load is what a cable carried, and what waited for it.
type Load struct {
	Bytes             int64    `json:"bytes"` // with headers
	Utilisation       *float64 `json:"utilisation"`
	DeepestQueueBytes *int64   `json:"deepest_queue_bytes"`
	PausedNS          *int64   `json:"paused_ns"`
	PausedShare       *float64 `json:"paused_share"`
	Drops             *int64   `json:"drops"`
	// Queue has the deepest queue between each time and the one before. Only the deepest few directions have it.
	Queue []Point `json:"queue,omitempty"`
}

// FabricSettings are those of a fabric block.
type FabricSettings struct {
	PFC                bool    `json:"pfc"`
	LosslessPriorities []int   `json:"lossless_priorities,omitempty"`
	BufferSize         int     `json:"buffer_size,omitempty"`
	PauseThreshold     int     `json:"pause_threshold,omitempty"`
	Routing            string  `json:"routing"`
	Polarised          bool    `json:"polarised,omitempty"`
	CongestionControl  string  `json:"congestion_control"`
	ECNMin             int     `json:"ecn_min,omitempty"`
	ECNMax             int     `json:"ecn_max,omitempty"`
	ECNProbability     float64 `json:"ecn_probability,omitempty"`
	CNPInterval        string  `json:"cnp_interval,omitempty"`
	AlphaGain          float64 `json:"alpha_gain,omitempty"`
	AlphaTimer         string  `json:"alpha_timer,omitempty"`
	IncreaseTimer      string  `json:"increase_timer,omitempty"`
	IncreaseBytes      int     `json:"increase_bytes,omitempty"`
	IncreaseStep       float64 `json:"increase_step,omitempty"`
}
