package msgr

import (
	"fmt"
	"time"
)

// Policy is a kind of flow control that a spec can select by name.
type Policy struct {
	Name PolicyName
	// PreventsRNR promises that no send meets an empty receive queue. It makes
	// rnr_retry default to 0, so that a broken promise fails the case.
	PreventsRNR bool
	// UsesWindow says that the policy reads Window and Threshold. A spec may
	// then set them, and is checked to post the receives that they need.
	UsesWindow bool
	// CheckOptions vets one end's settings when a spec is validated. If it is
	// nil, the policy takes no options.
	CheckOptions func(FlowControl) error
	// New makes the controller of one end of one connection.
	New func(Terms) Controller
}

// Terms are what a controller knows about its connection.
type Terms struct {
	// Local governs the data that this end receives, and Peer the data it sends.
	Local, Peer FlowControl
	// Receives and PeerReceives are how many receives each end has posted.
	Receives, PeerReceives int
	// Siblings are the controllers made before this one for the same traffic on
	// the same host. One goroutine drives them all.
	Siblings []Controller
}

// Controller is the flow control of one end of a connection. The messenger
// calls it from one goroutine. It must not block, read a clock or use unseeded
// randomness, or a seed will not replay a run. Explored schedules run in parallel,
// so controllers share nothing but their Siblings.
//
// Every send carries a grant of at most MaxGrant. A send is either a data
// segment or an update, which has a grant and nothing else. Both take one of the
// peer's receives.
type Controller interface {
	// MaySend reports whether a data segment may go now. It changes nothing.
	MaySend(next Segment, now time.Duration) bool
	// Send records that a data segment goes, and returns the grant it carries.
	Send(now time.Duration) (grant uint32)
	// Update is asked whenever a send slot is free and no data can go. If it
	// returns true, an update goes. dataWaits says that data is queued.
	Update(dataWaits bool, now time.Duration) (grant uint32, send bool)
	// Granted delivers the grant of each of the peer's sends, as it arrives.
	// An update's grant comes straight after the Reposted of its receive, so any
	// other came with data.
	Granted(grant uint32, now time.Duration)
	// Reposted says that a receive was freed: at once if it held an update, and
	// when the application has consumed it if it held data. It is back on the
	// receive queue before this end's next send.
	Reposted(heldUpdate bool, now time.Duration)
	// Credits is this end's entry in the ledger.
	Credits() Credits
}

// Timed is a Controller whose answers change with time alone, as when it paces
// its data or delays its updates. Any other is asked again only when there is news.
type Timed interface {
	Controller
	// WakeAt is when to ask MaySend and Update again: after now, or Never.
	WakeAt(now time.Duration) time.Duration
}

// Reconnectable is a Controller that wants to know of reconnections, as to restart an estimate
// of the round trip. No controller has to: it outlives the queue pair, and each send that it
// allowed arrives once, with its grant. So its credits must stay as they are.
type Reconnectable interface {
	Controller
	// Reconnected says that a new queue pair works. What the old one lost has been posted again.
	Reconnected(now time.Duration)
}

// MaxGrant is the largest grant that a send can carry.
const MaxGrant = 1<<31 - 1

// Segment describes the data segment that is next to go.
type Segment struct {
	// Continues is true if it carries on a message that an earlier one began.
	Continues bool
}

// Credits is what a controller reports for diagnosis. A policy without credits
// reports the zero value.
type Credits struct {
	Held int `json:"held"` // data segments that this end may send
	Owed int `json:"owed"` // credits that it has yet to return
	// Window is how many credits are in circulation for the data that this end
	// receives. Above 0 it is a claim that they are conserved, which is checked.
	Window int `json:"window"`
	// Threshold is how many must be owed before they are returned.
	Threshold int `json:"threshold"`
}

var policies = registry[PolicyName, Policy]{kind: "policy"}

func init() {
	RegisterPolicy(Policy{Name: PolicyCredit, PreventsRNR: true, UsesWindow: true, New: newCredit})
	RegisterPolicy(Policy{Name: PolicyNone, New: func(Terms) Controller { return unlimited{} }})
	RegisterPolicy(Policy{Name: PolicyEager, New: newEager})
}

// RegisterPolicy makes a policy available to specs. Call it from an init
// function, so that the agents have it too. It panics if the name is taken or
// is not in lower case, or if New is nil.
func RegisterPolicy(p Policy) {
	if p.New == nil {
		panic(fmt.Sprintf("msgr: policy %q has no New function", p.Name))
	}
	policies.add(p.Name, p)
}

// LookupPolicy finds a registered policy.
func LookupPolicy(name PolicyName) (Policy, bool) { return policies.lookup(name) }

// PolicyNames lists the registered policies.
func PolicyNames() []PolicyName { return policies.names() }
