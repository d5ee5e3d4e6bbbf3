package nic

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of NICs")

func TestManualHasTheTable(t *testing.T) {
	const path = "../../docs/nics.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	want := page
	for heading, rowsOf := range map[string]func(*Driver) [][]string{
		"`nic` | Product": modelRows, "Driver | `rnr_events`": counterRows, "Driver | Deviation": deviationRows,
	} {
		found := regexp.MustCompile(`(?m)^(\| ` + regexp.QuoteMeta(heading) + `.*\n.*\n)(\|.*\n)*`).FindSubmatch(page)
		if found == nil {
			t.Fatalf("%s has no table headed %s", path, heading)
		}
		table := slices.Clone(found[1])
		for _, d := range append(slices.Clone(Table), Driver{Name: "any", Refusal: IWARP}) {
			for _, row := range rowsOf(&d) {
				if row[len(row)-1] == "" {
					t.Errorf("%v has no source", row)
				}
				table = fmt.Appendf(table, "| %s |\n", strings.Join(row, " | "))
			}
		}
		want = bytes.Replace(want, found[0], table, 1)
	}
	if *update {
		if err := os.WriteFile(path, want, 0o600); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(page, want) {
		t.Errorf("the manual differs from the code; -update rewrites it:\n%s", udiff.Unified(path, "the code", string(page), string(want)))
	}
}

func modelRows(d *Driver) [][]string {
	m := &d.Model
	if m.Name == "" {
		return nil
	}
	var lacks []string
	if m.NoSRQ {
		lacks = append(lacks, "SRQ")
	}
	if m.NoAtomics {
		lacks = append(lacks, "atomics")
	}
	if m.NoUC {
		lacks = append(lacks, "UC")
	}
	return [][]string{{
		"`" + m.Name + "`", m.Product + " (" + d.Name + ")", fmt.Sprint(m.QueueDepth), fmt.Sprint(m.SGE), fmt.Sprint(m.RdAtomic), fmt.Sprint(m.Inline),
		strings.Join(lacks, ", "), m.Source,
	}}
}

func counterRows(d *Driver) [][]string {
	c := &d.Counters
	if c.Source == "" {
		return nil
	}
	return [][]string{{d.Name, inBackticks(c.RNR.Names()), inBackticks(c.Retransmits.Names()), inBackticks(c.Pauses.Names()), c.Source}}
}

func deviationRows(d *Driver) (rows [][]string) {
	add := func(applies bool, what, source string) {
		if applies {
			rows = append(rows, []string{d.Name, what, source})
		}
	}
	add(d.Refusal.Why != "", "Refused: "+d.Refusal.Why, d.Refusal.Source)
	add(d.ReadBack.Lacks != 0, "Does not report "+inBackticks(d.ReadBack.Lacks.Names()), d.ReadBack.Source)
	add(d.ReadBack.LacksOnRoCE != 0, "On RoCE, does not report "+inBackticks(d.ReadBack.LacksOnRoCE.Names()), d.ReadBack.Source)
	add(d.Requests.Overhead > 0, fmt.Sprintf("The send depth counts blocks of %d bytes, and a request takes %d bytes beside its gather list or inline data",
		blockBytes, d.Requests.Overhead), d.Requests.Source)
	add(d.Requests.NoEmptyQueue, "Refuses a queue of depth 0, so rdmactl asks for 1", d.Requests.Source)
	add(d.Requests.ChecksAtomics, "With no atomics, refuses a queue pair that allows them, so rdmactl does not ask", d.Requests.Source)
	add(d.GIDs.RoCEv1, "Lists each address for RoCE v1 before v2, and rdmactl prefers v2", d.GIDs.Source)
	add(d.Counters.Wrap, "Its counters wrap at 32 bits", d.Counters.Source)
	add(len(d.Counters.NotVirtual) > 0, "A virtual function does not count "+inBackticks(d.Counters.NotVirtual), d.Counters.Source)
	return rows
}

var priority = regexp.MustCompile(`_\d`)

// inBackticks shows the counters of the eight priorities as one.
func inBackticks(names []string) string {
	if len(names) == 0 {
		return "`null`"
	}
	var shown []string
	for _, name := range names {
		shown = append(shown, priority.ReplaceAllString(name, "_N"))
	}
	return "`" + strings.Join(slices.Compact(shown), "`, `") + "`"
}
