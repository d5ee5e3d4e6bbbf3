package msgr

import "time"

// Ledger is what one end of a link knows about its own waiting. A diagnosis is
// made from the ledgers of the two ends.
type Ledger struct {
	Totals  Totals  `json:"totals"`
	Credits Credits `json:"credits"`

	Queued     int           `json:"queued"` // messages not yet wholly posted
	Waiting    Resource      `json:"waiting_for"`
	WaitingFor time.Duration `json:"waiting_ns"`

	SendSlots     int  `json:"send_slots"`
	SendsInFlight int  `json:"sends_in_flight"`
	SignalPending bool `json:"signal_pending"` // one of those in flight will complete
	SignalEvery   int  `json:"signal_every"`
	// SendsStuckFor is how long sends have been in flight with none completing.
	SendsStuckFor time.Duration `json:"sends_stuck_ns"`

	ReceivesPosted int `json:"receives_posted"`
	ReceivesHeld   int `json:"receives_held"` // by data that is not yet consumed
	RingSize       int `json:"ring_size"`     // of the ring that this end writes to
	RingUsed       int `json:"ring_used"`

	OneSided   bool `json:"one_sided"`  // the link uses no receives
	Datagrams  bool `json:"datagrams"`  // the link may lose what it carries
	Unanswered int  `json:"unanswered"` // datagrams that have been retried and still wait

	// UpdatesSinceData counts updates either way since data last went either way.
	UpdatesSinceData int64 `json:"updates_since_data"`
	// Stranded counts the completions found, after the last step, behind a poller
	// that slept with no event to wake it.
	Stranded int `json:"stranded_completions"`
	// Withheld counts the endpoint's completions that are polled and being delayed.
	// Only a fault can tell that, so it is for the reader, and no diagnosis uses it.
	Withheld int `json:"withheld_completions"`

	Events []Event `json:"events"` // the last few, oldest first
}

// Totals are a link end's counts since it was made.
type Totals struct {
	Posts          int64 `json:"posts"`    // on the send queue, of any kind
	Segments       int64 `json:"segments"` // data segments and datagrams sent
	SegmentsFreed  int64 `json:"segments_freed"`
	WritesDone     int64 `json:"writes_done"` // into the peer's target area
	Updates        int64 `json:"updates"`
	GrantsSent     int64 `json:"grants_sent"`
	GrantsReceived int64 `json:"grants_received"`
	Retries        int64 `json:"retries"` // of datagrams

	BlockedOnCredit    time.Duration `json:"blocked_on_credit_ns"`
	BlockedOnSendQueue time.Duration `json:"blocked_on_send_queue_ns"`
	BlockedOnRing      time.Duration `json:"blocked_on_ring_ns"`
}

// Resource is something that queued data can wait for.
type Resource string

// The resources.
const (
	NoResource Resource = ""
	Credit     Resource = "credit"
	SendSlot   Resource = "send_queue"
	RingSpace  Resource = "ring"
)

// Event is something that happened at a link end.
type Event struct {
	Ago   time.Duration `json:"ago_ns"` // before the ledger was taken
	Kind  string        `json:"kind"`
	Value int           `json:"value"`
}
