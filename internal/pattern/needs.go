package pattern

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/messenger"
)

// Needs is the set of parts that a setting acts on. A pattern that lacks one of
// them has no use for the setting.
type Needs uint8

// The parts.
const (
	Connection  Needs = 1 << iota // a queue pair for each peer
	Messenger                     // flow control and segmentation
	Receives                      // posted at the far end
	Payload                       // in a request
	Completions                   // as the only sign that data has come
)

// Lacks says why a pattern has no use for a setting, or "" if it has one.
func Lacks(name Name, needs Needs) (why string) {
	switch t := Of(name).Traits(); {
	case needs&(Connection|Messenger) != 0 && t.Carrier == messenger.Datagrams:
		return fmt.Sprintf("the %s pattern sends single packets over one unconnected queue pair", name)
	case needs&Messenger != 0 && t.Carrier == messenger.BareVerbs:
		return fmt.Sprintf("%s posts bare verbs, with no messenger", name)
	case needs&Receives != 0 && (t.Proof == Completed || t.Watches):
		return fmt.Sprintf("%s uses no receives", name)
	case needs&Payload != 0 && t.FetchesOnly:
		return fmt.Sprintf("%s sends no payload", name)
	case needs&Completions != 0 && t.Watches:
		return fmt.Sprintf("%s watches memory, so its bytes must land in order", name)
	}
	return ""
}

// NeedsRC says why a workload cannot run over UC, or "" if it can.
func NeedsRC(w *Workload) (why string) {
	switch t := Of(w.Pattern).Traits(); {
	case t.Carrier != messenger.BareVerbs:
		return fmt.Sprintf("%s uses the messenger, which relies on every segment arriving", w.Pattern)
	case t.FetchesOnly:
		return "UC has no reads or atomics"
	case t.Proof == Completed && w.Verify:
		return "verify reads each write back, and UC has no reads"
	}
	return ""
}

// Taking lists the patterns that take an attribute which is only for some.
func Taking(attribute string) []Name {
	return slices.DeleteFunc(Names(), func(n Name) bool { return !slices.Contains(Of(n).Traits().Takes, attribute) })
}
