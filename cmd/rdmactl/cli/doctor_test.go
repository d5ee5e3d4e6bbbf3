package cli

import (
	"encoding/xml"
	"strings"
	"testing"
)

// It has no scenario, and one cable is slower than the rest.
const rackSpec = `
host "node" {
  count  = 4
  labels = { rack = "<b>r1|" }
}
switch "leaf" {}
link "good" {
  from = slice(host.node, 0, 3)
  to   = switch.leaf
}
link "bad" {
  from      = host.node[3]
  to        = switch.leaf
  bandwidth = "80Gbit/s"
}`

func TestDoctorWritesItsReports(t *testing.T) {
	w := newWorkspace(t, rackSpec)
	w.run(3, "doctor -html r.html -junit-xml r.xml -markdown r.md", "Problem at node[3], bad[0] (low_bandwidth), with rack=<b>r1|", "80% of the median", "1 problem, 0 warnings")
	for _, path := range []string{"r.html", "r.md"} {
		if text := w.read(path); !strings.Contains(text, "the cable bad[0]") || !strings.Contains(text, "&lt;b&gt;r1") || strings.Contains(text, "<b>") {
			t.Errorf("%s is:\n%s", path, text)
		}
	}
	var junit struct {
		Cases []struct {
			Name    string    `xml:"name,attr"`
			Failure *struct{} `xml:"failure"`
		} `xml:"testsuite>testcase"`
	}
	if w.ok(xml.Unmarshal([]byte(w.read("r.xml")), &junit)); len(junit.Cases) != 5 {
		t.Errorf("the tests are %+v", junit.Cases)
	}
	for _, c := range junit.Cases {
		if (c.Failure != nil) != (c.Name == "node[3]") {
			t.Errorf("the test %s has the failure %v", c.Name, c.Failure)
		}
	}
	w.run(0, "doctor -median-share 0", "0 problems")
	w.run(3, "doctor -json", `"suspects":["node[3]","bad[0]"]`)
}

func TestDoctorPlantsFaultsThatLast(t *testing.T) {
	scenario := func(name, fault string) string {
		return "\nscenario \"" + name + "\" {\ntraffic \"t\" {\nfrom = host.node[0]\nto = host.node[1]\nmessages = 1\n}\n" + fault + "\n}"
	}
	w := newWorkspace(t, strings.Replace(rackSpec, "80G", "100G", 1)+scenario("none", "")+
		scenario("cut", `fault "link_down" { link = link.good[1] }`)+
		scenario("late", "fault \"delay\" {\nhost = host.node[2]\nby = \"10us\"\n}")+
		scenario("brief", "fault \"link_down\" {\nhost = host.node[0]\nduration = \"1ms\"\n}")+
		scenario("paused", `fault "pause_receiver" { host = host.node[1] }`))
	w.run(0, "doctor", "0 problems, 0 warnings")
	w.run(3, "doctor -faults cut", "Problem at node[1], good[1] (unreachable)", "1 problem, 0 warnings")
	w.run(0, "doctor -faults late", "Warning at node[2], good[2] (slow)", "0 problems, 1 warning")
	w.run(2, "doctor -faults none", "has no fault")
	w.run(2, "doctor -faults brief", "must last through the checkup")
	w.run(2, "doctor -faults paused", "does not act on a cable")
	w.run(2, "doctor -faults absent", `no scenario or case "absent"`)
	w.run(2, "doctor -link-share 80", "a fraction from 0 to 1")
	w.run(2, "doctor -html main.hcl", "would overwrite the spec")
}

func TestDoctorWarnsIfItProbedNothing(t *testing.T) {
	newWorkspace(t, `host "alone" {}`).run(0, "doctor", "nothing_probed", "0 problems, 1 warning")
}
