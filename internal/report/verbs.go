package report

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// eachObserved goes through the programs that have verbs figures, by name.
func eachObserved(f *result.Figures) iter.Seq2[string, *result.Verbs] {
	return func(yield func(string, *result.Verbs) bool) {
		for _, name := range slices.Sorted(maps.Keys(f.Program)) {
			if p := f.Program[name]; p != nil && p.Verbs != nil && !yield(name, p.Verbs) {
				return
			}
		}
	}
}

// verbsCounts are the figures of an observed program that the summary has no column for.
var verbsCounts = []struct{ name, heading string }{
	{"queue_pairs", "Queue pairs"},
	{"sends_posted", "Sends posted"},
	{"sends_completed", "Sends completed"},
	{"receives_posted", "Receives posted"},
	{"receives_completed", "Receives completed"},
	{"bytes_sent", "Bytes sent"},
	{"bytes_received", "Bytes received"},
	{"fewest_receives", "Fewest receives"},
	{"empty_polls", "Empty polls"},
	{"wakeups", "Wake-ups"},
}

func verbsCount(f *result.Figures, program, name string) (text string, measured bool) {
	value, measured := f.Number("program", program, "verbs", name)
	if !measured {
		return notMeasured, false
	}
	return strconv.FormatFloat(value, 'f', 0, 64), true
}

// verbsWords are the counts that were measured, each as NAME=VALUE.
func verbsWords(f *result.Figures, program string) (words []string) {
	for _, count := range verbsCounts {
		if text, measured := verbsCount(f, program, count.name); measured {
			words = append(words, count.name+"="+text)
		}
	}
	return words
}

func verbsHeadings() []string {
	headings := []string{"Observed program"}
	for _, count := range verbsCounts {
		headings = append(headings, count.heading)
	}
	return headings
}

func verbsRows(f *result.Figures) (rows [][]string) {
	for name := range eachObserved(f) {
		row := []string{name}
		for _, count := range verbsCounts {
			text, _ := verbsCount(f, name, count.name)
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	return rows
}

// connectionsGrid has the queue pairs of the run that the timeline shows.
func connectionsGrid(c *result.Case) grid {
	const most = 32
	run, which := shownRun(c)
	g := grid{Title: "Connections" + which, Headings: []string{"Program", "Queue pair", "Peer", "Attributes", "Sends completed", "Receives completed"}}
	for name, v := range eachObserved(&run.Figures) {
		for i := range min(len(v.Connections), most) {
			qp := &v.Connections[i]
			g.Rows = append(g.Rows, []string{
				name, fmt.Sprintf("%s %d", qp.Transport, qp.Number), peerOf(qp), line(attributesOf(qp)),
				fmt.Sprintf("%d of %d", qp.SendsCompleted, qp.SendsPosted), strconv.FormatInt(qp.ReceivesCompleted, 10),
			})
		}
		if more := len(v.Connections) - most; more > 0 {
			g.Notes = append(g.Notes, fmt.Sprintf("The result file has %s of %s.", quantity.FormatCount(more, "more connection"), name))
		}
	}
	return g
}

func peerOf(c *result.VerbsConnection) string {
	if c.PeerAddress == nil || c.PeerNumber == nil {
		return notMeasured
	}
	var parts []string
	if c.PeerProgram != nil {
		parts = append(parts, *c.PeerProgram)
	}
	return strings.Join(append(parts, fmt.Sprintf("%d at %s", *c.PeerNumber, *c.PeerAddress)), ", ")
}

// attributesOf names them as a qp block does, and leaves out those that the transport lacks.
func attributesOf(c *result.VerbsConnection) []string {
	receives := "recv_depth"
	if c.SharedReceives {
		receives = "srq_depth"
	}
	words := []string{fmt.Sprintf("send_depth=%d %s=%d", c.SendDepth, receives, c.RecvDepth)}
	qp := c.QP
	if qp == nil {
		return words
	}
	words = append(words, fmt.Sprintf("mtu=%d traffic_class=%d service_level=%d", qp.MTU, qp.TrafficClass, qp.ServiceLevel))
	if c.Transport == "RC" {
		words = append(words, fmt.Sprintf("ack_timeout=%s retry=%d rnr_retry=%d rnr_delay=%s max_rd_atomic=%d",
			spellNS(float64(qp.AckTimeoutNS)), qp.Retry, qp.RNRRetry, spellNS(float64(qp.RNRDelayNS)), c.MaxRdAtomic))
	}
	return words
}
