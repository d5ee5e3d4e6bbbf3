package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// slowed has a fault on each of some parts of doctor.hcl, as in {"uplink": {2}}.
func slowed(t *testing.T, shape []string, parts map[string][]int) (faults []plan.Fault) {
	t.Helper()
	for part, picks := range parts {
		for _, pick := range picks {
			more, err := FaultsOf(loadTwoTiers(t, append(slices.Clone(shape), fmt.Sprint("pick=", pick))...), "slow[part="+part+"]")
			if err != nil {
				t.Fatal(err)
			}
			faults = append(faults, more...)
		}
	}
	return faults
}

func TestSeveralFaultsAreNotPutDownToASoundPart(t *testing.T) {
	shape := []string{"hosts=12", "rails=1", "leaves=3", "spines=2"}
	wantFound := func(c *Checkup, want ...string) {
		t.Helper()
		got := strings.Split(strings.ReplaceAll(found(c), "low_bandwidth: ", ""), "; ")
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("found %q, want %q", got, want)
		}
		for _, f := range c.Findings {
			// A NIC sends to 11 others and receives from them.
			if len(f.Hosts) == 1 && !strings.Contains(f.Message, "22 of the 22 measurements") {
				t.Errorf("the message is %q", f.Message)
			}
		}
	}
	faults := slowed(t, shape, map[string][]int{"uplink": {2}, "nic": {3}})
	wantFound(examine(t, loadTwoTiers(t, shape...), Options{Untraced: true, Faults: faults}), "uplink[2] uplink[3]", "node[3] access[3]")

	most := []int{0, 1, 2, 4, 5, 8, 9}
	var want []string
	for _, nic := range most {
		want = append(want, fmt.Sprintf("node[%d] access[%[1]d]", nic))
	}
	wantFound(examine(t, loadTwoTiers(t, shape...), Options{Faults: slowed(t, shape, map[string][]int{"nic": most})}), want...)
}

func TestACableThatTheSpecMakesLongIsNotSlow(t *testing.T) {
	for _, untraced := range []bool{false, true} {
		p := loadTwoTiers(t, small...)
		cables := plan.Topology(p).Cables
		cables[len(cables)-1].Latency = 20 * time.Microsecond
		c := examine(t, p, Options{Untraced: untraced})
		if !slices.ContainsFunc(c.Probes, func(p Probe) bool { return *p.SmallNS > 25_000 }) {
			t.Error("no probe crossed the long cable")
		}
		if found(c) != "" {
			t.Errorf("untraced %v: found %q", untraced, found(c))
		}
	}
}

// batchCounter notes how many probes each call of Each has, which a real lab would run at once.
type batchCounter struct {
	lab.Lab
	batches []int
}

func (l *batchCounter) Each(f func(host int) error) []error {
	busy := 0
	defer func() { l.batches = append(l.batches, busy) }()
	return l.Lab.Each(func(host int) error {
		began := l.Now()
		err := f(host)
		if l.Now() > began {
			busy++
		}
		return err
	})
}

// The simulator runs one probe at a time, so the test lowers the rates as a shared uplink would.
func TestCrowdedTransfersAreRepeatedAFewAtOnce(t *testing.T) {
	const hosts, crowdedRounds, slowHost = 12, 3, 7
	p := &plan.Plan{Lab: plan.Lab{Kind: plan.LabSim, Latency: time.Microsecond}}
	for i := range hosts {
		p.Hosts = append(p.Hosts, plan.Host{Name: fmt.Sprint("h", i), Bandwidth: 100e9})
	}
	p.Hosts[slowHost].Bandwidth = 50e9
	l, err := lab.Open(t.Context(), p, lab.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	d := newDoctor(p, io.Discard)
	d.lab = l
	if err := d.examine(t.Context(), &Options{}); err != nil {
		t.Fatal(err)
	}

	var probes []*Probe
	var alone []float64
	for i := range d.Probes {
		probe := &d.Probes[i]
		probes, alone = append(probes, probe), append(alone, *probe.BandwidthBPS[0], *probe.BandwidthBPS[1])
		if probe.Round <= crowdedRounds {
			probe.BandwidthBPS = [2]*float64{new(20e9), new(20e9)}
		}
	}
	counter := &batchCounter{Lab: l}
	d.lab, d.Findings, d.blamed = counter, nil, nil
	d.findLowBandwidth(t.Context(), probes)

	// In the other rounds only the slow host's probe is low, and one alone is left for the retests.
	if want := slices.Repeat([]int{4, 2}, crowdedRounds); !slices.Equal(counter.batches, want) {
		t.Errorf("the batches are %v, want %v", counter.batches, want)
	}
	for i, want := range alone {
		if got := *probes[i/2].BandwidthBPS[i%2]; got < 0.99*want || got > 1.01*want {
			t.Errorf("%v keeps %g bit/s, want %g", probes[i/2].NICs, got, want)
		}
	}
	if got := found(&d.Checkup); got != "low_bandwidth: h7" {
		t.Errorf("found %q", got)
	}
}
