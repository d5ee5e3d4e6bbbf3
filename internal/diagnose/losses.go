package diagnose

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// worst is the port with the largest figure. That figure is 0 if none has any.
func worst(ports []topology.Port, figure func(topology.Port) int64) (at topology.Port, most int64) {
	for _, port := range ports {
		if n := figure(port); n > most {
			at, most = port, n
		}
	}
	return at, most
}

// Overflow names the one of some ports that dropped most packets.
func (p Ports) Overflow(who string, crossed []topology.Port) (sentence string, found bool) {
	at, drops := worst(crossed, func(port topology.Port) int64 { return p.Ports[port].Drops })
	if drops == 0 {
		return "", false
	}
	return fmt.Sprintf("%s crosses %s, which dropped %s for lack of buffer.", who, p.Graph.PortName(at), packets(drops)), true
}

// Obstacles says what may have kept a connection from an answer for as long as it waits:
// a cable that loses packets, a full buffer, or a queue that is too slow to drain.
func (p Ports) Obstacles(crossed []topology.Port, waits time.Duration) (sentences []string) {
	const who = "The connection"
	if at, lost := worst(crossed, func(port topology.Port) int64 { return p.Ports[port].Lost }); lost > 0 {
		sentences = append(sentences, fmt.Sprintf("%s crosses %s, where %s never came out of the cable.", who, p.Graph.PortName(at), packets(lost)))
	}
	if sentence, found := p.Overflow(who, crossed); found {
		sentences = append(sentences, sentence)
	}
	at, drain := worst(crossed, func(port topology.Port) int64 {
		return int64(8e9 * float64(p.Ports[port].DeepestQueue) / p.Graph.Cables[port.Cable()].Bandwidth)
	})
	if time.Duration(drain) > waits {
		sentences = append(sentences, fmt.Sprintf("%s waits %s for an answer, and the queue of %s has held %s of packets.",
			who, quantity.FormatDuration(waits), p.Graph.PortName(at), quantity.FormatDuration(time.Duration(drain))))
	}
	return sentences
}

func packets(n int64) string { return quantity.FormatCount(int(n), "packet") }
