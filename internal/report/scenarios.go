package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/runner/result"
)

// scenarioGrid has a row for each scenario with a description or tags. If its cases differ in those, each has its own.
func scenarioGrid(r *result.Result) grid {
	g := grid{Headings: []string{"Scenario", "Tags", "Description"}}
	differs, firsts := map[string]bool{}, map[string]*result.Case{}
	for i := range r.Cases {
		c := &r.Cases[i]
		if first := firsts[c.Scenario]; first == nil {
			firsts[c.Scenario] = c
		} else if c.Description != first.Description || !slices.Equal(c.Tags, first.Tags) {
			differs[c.Scenario] = true
		}
	}
	for i := range r.Cases {
		switch c := &r.Cases[i]; {
		case c.Description == "" && len(c.Tags) == 0:
		case differs[c.Scenario]:
			g.Rows = append(g.Rows, []string{c.Name, strings.Join(c.Tags, ", "), c.Description})
		case firsts[c.Scenario] == c:
			g.Rows = append(g.Rows, []string{c.Scenario, strings.Join(c.Tags, ", "), c.Description})
		}
	}
	return g
}

func (p Printer) scenarios(r *result.Result) {
	rows := scenarioGrid(r).Rows
	if len(rows) > 0 {
		p.printf("\n")
	}
	for _, row := range rows {
		name, tags, description := row[0], row[1], row[2]
		if tags != "" {
			name += " (" + tags + ")"
		}
		p.printf("%s\n", name)
		p.indented(description)
	}
}

// junitDescription is a test's properties, or nil if it would have none.
func junitDescription(c *result.Case) *[]junitProperty {
	var properties []junitProperty
	if c.Description != "" {
		properties = append(properties, junitProperty{"description", c.Description})
	}
	for _, tag := range c.Tags {
		properties = append(properties, junitProperty{"tag", tag})
	}
	if properties == nil {
		return nil
	}
	return &properties
}

// shardNotice keeps a part of a run from being taken for the whole. It starts with a space, or is empty.
func shardNotice(r *result.Result) string {
	if r.Selection == nil || r.Selection.ShardCount == 0 {
		return ""
	}
	var shards []string
	for _, shard := range r.Selection.Shards {
		shards = append(shards, fmt.Sprintf("%d/%d", shard, r.Selection.ShardCount))
	}
	return " This is only shard " + strings.Join(shards, " and ") + "."
}

// abandonedNotes tell of the runs that a resume made anew.
func abandonedNotes(c *result.Case) (notes []string) {
	for _, run := range c.Abandoned {
		note := fmt.Sprintf("An earlier run was made anew after a resume. Its status was %s", run.Status)
		for _, row := range figureRows(&result.Case{Run: run}) {
			if row[0] != "" {
				note += fmt.Sprintf("; %s: %s messages, %s, p99 %s", row[0], row[1], row[2], row[4])
			}
		}
		notes = append(notes, strings.TrimSpace(note+". "+run.Error))
	}
	return notes
}
