package report

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/runner/result"
)

// caseNotes are the sentences that every report has about a case's traffic.
func caseNotes(c *result.Case) []string { return append(slowest(c), reconnections(c)...) }

func lostConnection(t *result.Traffic) bool { return t.Reconnections > 0 || t.ReconnectNS.Total > 0 }

// reconnections has a sentence for each traffic that lost a connection.
func reconnections(c *result.Case) (notes []string) {
	for _, name := range slices.Sorted(maps.Keys(c.Traffic)) {
		if t := c.Traffic[name]; t != nil && lostConnection(t) {
			notes = append(notes, fmt.Sprintf("Traffic %q had %s and sent %s again. It spent %s reconnecting, and at most %s at a time.",
				name, quantity.FormatCount(int(t.Reconnections), "reconnection"), quantity.FormatCount(int(t.Resent), "request"),
				quantity.FormatDuration(time.Duration(t.ReconnectNS.Total)), quantity.FormatDuration(time.Duration(t.ReconnectNS.Max))))
		}
	}
	return notes
}
