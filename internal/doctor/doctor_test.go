package doctor

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func loadTwoTiers(t *testing.T, vars ...string) *plan.Plan {
	t.Helper()
	o := blocks.Options{Paths: []string{"../../fixtures/specs/doctor.hcl"}}
	for _, v := range vars {
		o.Vars = append(o.Vars, hcleval.Var{Assignment: v})
	}
	p, err := blocks.Load(o)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// examine plants the faults of some cases.
func examine(t *testing.T, p *plan.Plan, o Options, cases ...string) *Checkup {
	t.Helper()
	for _, name := range cases {
		faults, err := FaultsOf(p, name)
		if err != nil {
			t.Fatal(err)
		}
		o.Faults = append(o.Faults, faults...)
	}
	c, err := Examine(t.Context(), p, o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func found(c *Checkup) string {
	var all []string
	for _, f := range c.Findings {
		all = append(all, fmt.Sprintf("%s: %s", f.Kind, strings.Join(f.Suspects, " ")))
	}
	return strings.Join(all, "; ")
}

// culprit is the only right finding for a fault of doctor.hcl. A NIC and its cable carry the same flows.
func culprit(scenario, part string, pick int) string {
	const nics, uplinks, spines = 64, 16, 4
	kind := map[string]string{"slow": "low_bandwidth", "lossy": "packet_loss"}[scenario]
	switch part {
	case "uplink":
		return fmt.Sprintf("%s: uplink[%d]", kind, pick%uplinks)
	case "spine":
		return fmt.Sprintf("%s: spine[%d]", kind, pick%spines)
	}
	return fmt.Sprintf("%s: node[%d].rail[%d] access[%d]", kind, pick%nics/2, pick%2, pick%nics)
}

// tryRandomFaults has 32 hosts of two rails, healthy and then with one part at 80% of its rate or losing 1%.
func tryRandomFaults(t *testing.T, seeds uint64) {
	var missed atomic.Uint64
	t.Cleanup(func() {
		if t.Logf("named the part, and nothing else, in %d of %d seeds", seeds-missed.Load(), seeds); missed.Load() > seeds/20 {
			t.Fail()
		}
	})
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			scenario, part, pick := []string{"slow", "lossy"}[seed%2], []string{"nic", "access", "uplink", "spine"}[random.IntN(4)], random.IntN(64)
			p := loadTwoTiers(t, fmt.Sprint("pick=", pick))
			if got := found(examine(t, p, Options{Seed: seed})); got != "" {
				t.Errorf("a healthy fabric has %s", got)
			}
			if got, want := found(examine(t, p, Options{Seed: seed}, scenario+"[part="+part+"]")), culprit(scenario, part, pick); got != want {
				missed.Add(1)
				t.Logf("found %q, want %q", got, want)
			}
		})
	}
}

func TestOneSeedAtFullSize(t *testing.T) { tryRandomFaults(t, 1) }

var small = []string{"hosts=8", "rails=1", "leaves=4", "spines=2", "pick=3"}

func TestNamesWhatIsPlanted(t *testing.T) {
	for name, want := range map[string]string{
		"slow[part=nic]":     "low_bandwidth: node[3] access[3]",
		"slow[part=uplink]":  "low_bandwidth: uplink[3]",
		"slow[part=spine]":   "low_bandwidth: spine[1]",
		"lossy[part=access]": "packet_loss: node[3] access[3]",
		"lossy[part=uplink]": "packet_loss: uplink[3]",
		"lossy[part=spine]":  "packet_loss: spine[1]",
	} {
		if c := examine(t, loadTwoTiers(t, small...), Options{}, name); found(c) != want || c.Healthy() {
			t.Errorf("%s: found %q, want %q", name, found(c), want)
		}
	}
	c := examine(t, loadTwoTiers(t, small...), Options{}, "slow[part=nic]", "lossy[part=uplink]")
	if got := found(c); got != "packet_loss: uplink[3]; low_bandwidth: node[3] access[3]" {
		t.Errorf("two faults: found %q", got)
	}
}

func TestNarrowsDownWithoutPaths(t *testing.T) {
	for name, want := range map[string]string{
		"slow[part=nic]":    "through the NIC of node[3] (sim3) or the cable access[3], from node[3] to leaf[0].",
		"slow[part=uplink]": "through one of 2 uplinks of leaf[1] (uplink[2], uplink[3]).",
		"slow[part=spine]":  "through one of 2 switches (spine[0], spine[1]).",
	} {
		c := examine(t, loadTwoTiers(t, append(small, "hosts=16")...), Options{Untraced: true}, name)
		if len(c.Findings) != 1 || !strings.Contains(c.Findings[0].Message, want) {
			t.Errorf("%s: found %+v, want %q", name, c.Findings, want)
		}
		if slices.ContainsFunc(c.Probes, func(p Probe) bool { return strings.Contains(p.Paths[0], "spine") }) {
			t.Errorf("%s: a probe knows its spine", name)
		}
	}
}

func TestMeasuresEachRailBothWays(t *testing.T) {
	c := examine(t, loadTwoTiers(t, "hosts=4", "leaves=2", "spines=2", "pick=3"), Options{}, "slow[part=nic]")
	for i, n := range c.NICs {
		want := 100e9 * 4096 / (4096 + 82) // less the headers
		if i == 3 {
			want *= 0.8
		}
		for _, got := range []float64{*n.SendBPS, *n.ReceiveBPS} {
			if got < 0.99*want || got > 1.01*want {
				t.Errorf("%s moves %g bit/s, want %g", n.Name, got, want)
			}
		}
	}
	if got := found(c); got != "low_bandwidth: node[1].rail[1] access[3]" {
		t.Errorf("found %q", got)
	}
}

func TestEachShareCanBeSet(t *testing.T) {
	for _, test := range []struct {
		median, link float64
		flagged      bool
	}{{0.9, 0, true}, {0, 0.85, true}, {0.75, 0.75, false}} {
		c := examine(t, loadTwoTiers(t, small...), Options{MedianShare: &test.median, LinkShare: &test.link}, "slow[part=nic]")
		if c.Healthy() == test.flagged {
			t.Errorf("%+v: found %q", test, found(c))
		}
	}
}

func TestNamesASlowHostWithNoTopology(t *testing.T) {
	for bandwidth, want := range map[float64]string{100e9: "", 25e9: "low_bandwidth: h2", 10e9: "low_bandwidth: h2; slow: h2"} {
		p := &plan.Plan{Lab: plan.Lab{Kind: plan.LabSim, Latency: time.Microsecond}}
		for i := range 5 {
			p.Hosts = append(p.Hosts, plan.Host{Name: fmt.Sprint("h", i), Bandwidth: 100e9})
		}
		p.Hosts[2].Bandwidth = bandwidth
		if c := examine(t, p, Options{}); found(c) != want || len(c.Probes) != 10 {
			t.Errorf("at %g bit/s: %d probes, and %+v", bandwidth, len(c.Probes), c.Findings)
		}
	}
}

// openDoctor has hosts whose NICs are open and alike, and no lab.
func openDoctor(hosts int, device verbs.Info) *doctor {
	p := new(plan.Plan)
	for i := range hosts {
		p.Hosts = append(p.Hosts, plan.Host{Name: fmt.Sprint("h", i)})
	}
	d := newDoctor(p, io.Discard)
	for i := range d.NICs {
		n := &d.NICs[i]
		n.Chosen, n.Model, n.Firmware, n.Driver, n.PCIeWidth, n.PCIeSpeed, n.portRate = &ChosenPort{MTU: 4096}, "a", "1", "d 1", 16, "16.0 GT/s", 100e9
		d.hosts, d.fit[i] = append(d.hosts, lab.Host{Device: device, Devices: []verbs.Info{device}}), true
	}
	return d
}

func TestNamesTheOddOneOut(t *testing.T) {
	for want, spoil := range map[string]func(*NICCheckup){
		"The firmware is 2, and that of 3 other NICs, such as h0, is 1.": func(n *NICCheckup) { n.Firmware = "2" },
		"The driver is d 2":          func(n *NICCheckup) { n.Driver = "d 2" },
		"The PCIe width is x8":       func(n *NICCheckup) { n.PCIeWidth = 8 },
		"The PCIe speed is 8.0 GT/s": func(n *NICCheckup) { n.PCIeSpeed = "8.0 GT/s" },
		"The port rate is 25":        func(n *NICCheckup) { n.portRate = portRate(&verbs.Port{Rate: "25 Gb/sec (1X EDR)"}) },
		"The active MTU is 1024":     func(n *NICCheckup) { n.Chosen.MTU = 1024 },
		"The model is b":             func(n *NICCheckup) { n.Model, n.Firmware = "b", "9" },
		"Error counters rose during the probes: symbol_error +3.": func(n *NICCheckup) {
			n.countErrors(verbs.Counters{"symbol_error": 3, "port_xmit_data": 9, "link_downed": 0}, true)
		},
	} {
		d := openDoctor(4, verbs.Info{})
		spoil(&d.NICs[2])
		d.NICs[1].countErrors(verbs.Counters{"packet_seq_err": 1}, true) // a loss that may be anywhere
		d.findOddOnes()
		if d.findRisingErrors(); len(d.Findings) != 1 || !strings.HasPrefix(d.Findings[0].Message, want) || !slices.Equal(d.Findings[0].Hosts, []string{"h2"}) {
			t.Errorf("found %+v, want %q", d.Findings, want)
		}
	}
}

func TestWhatDoesNotPersistIsNotReported(t *testing.T) {
	d := openDoctor(6, verbs.Info{})
	of := func(s *sighting, nic int) bool { return slices.Contains(s.course.ends[:], nic) }
	q := &inquest{symptom: unreachable, persists: func(suspect, sound *sighting) bool { return of(suspect, 4) && !of(sound, 4) }}
	for _, ends := range slices.Concat(rounds([]int{0, 1, 2, 3, 4, 5}, 5)...) {
		s := &sighting{Probe: &Probe{course: &course{ends: ends}}, from: bothWays}
		s.bad, q.sightings = of(s, 4) || of(s, 1), append(q.sightings, s)
	}
	if d.hold(q); found(&d.Checkup) != "unreachable: h4" {
		t.Errorf("found %q", found(&d.Checkup))
	}
}

func TestAHostThatOnlyReceivesSlowlyIsNamedAmongThree(t *testing.T) {
	d, q := openDoctor(3, verbs.Info{}), &inquest{symptom: unreachable}
	for _, ends := range []pair{{0, 1}, {0, 2}, {1, 2}} {
		for from := range 2 {
			q.sightings = append(q.sightings, &sighting{Probe: &Probe{course: &course{ends: ends}}, from: from, bad: ends[1-from] == 1})
		}
	}
	if d.hold(q); len(d.Findings) != 1 || !slices.Equal(d.Findings[0].Hosts, []string{"h1"}) {
		t.Errorf("found %+v", d.Findings)
	}
}

func TestAdviceSuitsTheLinkLayer(t *testing.T) {
	for _, infiniBand := range []bool{false, true} {
		d := openDoctor(2, verbs.Info{InfiniBand: infiniBand})
		d.NICs[0].Chosen.MTU = 1024
		d.findOddOnes()
		for _, s := range []symptom{unreachable, losesLargePackets} {
			d.findFailures(s, []*Probe{{course: &course{ends: pair{0, 1}}}}, func(*Probe) bool { return true })
		}
		if len(d.Findings) != 3 {
			t.Fatalf("the findings are %+v", d.Findings)
		}
		for _, f := range d.Findings {
			if forRoCE := strings.Contains(f.Fix, "ip link") || strings.Contains(f.Fix, "UDP"); forRoCE == infiniBand {
				t.Errorf("with InfiniBand %v, the fix is %q", infiniBand, f.Fix)
			}
		}
	}
}
