package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/runner/result"
)

const junitTime = "2006-01-02T15:04:05"

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitSuite struct {
	junitCounts
	Timestamp  string          `xml:"timestamp,attr"`
	Properties []junitProperty `xml:"properties>property"`
	Cases      []junitCase     `xml:"testcase"`
}

type junitProperty struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type junitCase struct {
	Name       string           `xml:"name,attr"`
	Class      string           `xml:"classname,attr"`
	Seconds    string           `xml:"time,attr"`
	Properties *[]junitProperty `xml:"properties>property"`
	Failure    *junitProblem    `xml:"failure"`
	Error      *junitProblem    `xml:"error"`
	Skipped    *junitProblem    `xml:"skipped"`
	Output     string           `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Type    string `xml:"type,attr,omitempty"`
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit writes a suite for each scenario, with a test for each case and each check.
func JUnit(w io.Writer, r *result.Result) error {
	all := junitSuites{junitCounts: junitCounts{Name: "rdmactl"}}
	properties := []junitProperty{
		{"lab", r.Lab.Name}, {"lab.kind", r.Lab.Kind}, {"lab.simulated", fmt.Sprint(r.Lab.Simulated)},
		{"seed", fmt.Sprint(r.Seed)}, {"rdmactl_version", r.Version},
	}
	if notice := shardNotice(r); notice != "" {
		properties = append(properties, junitProperty{"shard", strings.TrimSpace(notice)})
	}
	add := func(c junitCase) {
		if n := len(all.Suites); n == 0 || all.Suites[n-1].Name != c.Class {
			all.Suites = append(all.Suites, &junitSuite{
				junitCounts: junitCounts{Name: c.Class}, Timestamp: r.Started.UTC().Format(junitTime), Properties: properties,
			})
		}
		suite := all.Suites[len(all.Suites)-1]
		suite.Cases = append(suite.Cases, c)
		suite.count(&c)
		all.count(&c)
	}
	checks := junitChecks(r)
	for i := range r.Cases {
		c := &r.Cases[i]
		add(newJUnitCase(r, c))
		if i+1 == len(r.Cases) || r.Cases[i+1].Scenario != c.Scenario {
			for _, check := range checks[c.Scenario] {
				add(check)
			}
			delete(checks, c.Scenario)
		}
	}
	if r.Error != "" && all.Errors == 0 { // the lab failed after the last case
		add(junitCase{Name: r.Lab.Name, Class: "lab", Seconds: "0", Error: &junitProblem{Message: r.Error}})
	}
	return all.writeTo(w)
}

func (all *junitSuites) writeTo(w io.Writer) error {
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func (n *junitCounts) count(c *junitCase) {
	n.Tests++
	switch {
	case c.Failure != nil:
		n.Failures++
	case c.Error != nil:
		n.Errors++
	case c.Skipped != nil:
		n.Skipped++
	}
}

func newJUnitCase(r *result.Result, c *result.Case) junitCase {
	var story, output strings.Builder
	Printer{Out: &story}.Case(c)
	test := junitCase{Name: c.Name, Class: c.Scenario, Seconds: fmt.Sprintf("%.6f", trafficTime(c).Seconds())}
	test.Properties = junitDescription(c)
	switch {
	case c.Status == result.Skipped:
		test.Skipped = &junitProblem{Message: "enabled is false"}
	case c.Status == result.Fail && c.Failure != nil:
		headline, _, _ := strings.Cut(c.Failure.Message, "\n")
		test.Failure = &junitProblem{Type: string(c.Failure.Cause), Message: headline, Detail: story.String()}
	case c.Status != result.Pass:
		test.Error = &junitProblem{Type: string(c.Status), Message: strings.TrimSpace(string(c.Status) + ": " + c.Error), Detail: r.Error}
	default:
		output.WriteString(story.String())
	}
	if len(c.Traffic)+len(c.Program) > 0 {
		for _, row := range figureRows(c) {
			fmt.Fprintf(&output, "%s: %s messages, %s, p50 %s, p99 %s\n", row[0], row[1], row[2], row[3], row[4])
		}
		if r.Lab.Simulated {
			fmt.Fprintln(&output, simulatedNotice)
		}
	}
	for i := range c.Comparisons {
		fmt.Fprintln(&output, compare.Sentence(&c.Comparisons[i]))
	}
	test.Output = output.String()
	return test
}

// trafficTime is how long a case's traffic ran, over all its runs.
func trafficTime(c *result.Case) (total time.Duration) {
	for _, run := range c.EachRun() {
		var longest int64
		for _, t := range run.Traffic {
			if t != nil && t.ElapsedNS != nil {
				longest = max(longest, *cmp.Or(t.StartedNS, new(int64))+*t.ElapsedNS)
			}
		}
		total += time.Duration(longest)
	}
	return total
}
