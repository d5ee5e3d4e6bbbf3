package pattern

import (
	"cmp"
	"fmt"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/rules"
)

// Datagram sends each message as one UD packet. The receiver answers with an empty
// one, and the messenger sends a request again until it is answered.
const Datagram Name = "datagram"

// largestMTU bounds a datagram until the devices are known.
const largestMTU = 4096

type datagram struct{ framed }

func (datagram) Traits() Traits {
	return Traits{Name: Datagram, Carrier: messenger.Datagrams, Proof: Replied}
}

func (datagram) Check(w *Workload, wiring Wiring) (problems []Problem) {
	if wiring.Connections != 1 {
		problems = append(problems, invalid("connections", "datagram uses one queue pair a host, so connections must be 1."))
	}
	if limit := cmp.Or(wiring.MTU, largestMTU); w.Sizes.Largest() > limit {
		problems = append(problems, invalid("size", "A datagram is one packet, and %s is above the path MTU of at most %d.", sizeInWords(w.Sizes.Largest()), limit))
	}
	if w.Depth > rules.MaxDatagramDepth {
		problems = append(problems, invalid("depth", "datagram allows a depth of at most %d, and this is %d. It defaults to send_depth.", rules.MaxDatagramDepth, w.Depth))
	}
	if wiring.Pairs > rules.MaxDatagramLinks {
		problems = append(problems, Problem{
			Summary: "Too many flows",
			Detail:  fmt.Sprintf("A datagram traffic may join at most %d pairs of hosts, and this joins %d.", rules.MaxDatagramLinks, wiring.Pairs),
		})
	}
	return problems
}

// sizeInWords is exact where rounding could make a size look like the MTU.
func sizeInWords(size int) string {
	if size <= 2*largestMTU {
		return quantity.FormatCount(size, "byte")
	}
	return quantity.FormatBytes(int64(size))
}
