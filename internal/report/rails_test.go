package report

import (
	"io"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestReportsNameRails(t *testing.T) {
	names, hosts, ring := []string{"a", "b", "c"}, map[string]*result.Host{}, new(result.Traffic)
	for i, name := range names {
		hosts[name] = &result.Host{Rails: []result.Rail{
			{Name: name + ".rail[0]", Device: "mlx5_0", Port: 1},
			{Name: name + ".rail[1]", Device: "mlx5_1", Port: 1, InboundBPS: new(7e9)},
		}}
		for rail := range 2 {
			f := result.Flow{From: name, To: names[(i+1)%3], FromRail: new(rail), ToRail: new(rail)}
			if f.ThroughputBPS = new(100e9); rail == 1 && name != "c" {
				f.ThroughputBPS = new(20e9 + float64(i))
			}
			ring.Flows = append(ring.Flows, f)
		}
	}
	r := &result.Result{Cases: []result.Case{{Name: "s"}}}
	r.Cases[0].Figures = result.Figures{Hosts: hosts, Traffic: map[string]*result.Traffic{"t": ring}}
	terminal := func(w io.Writer, r *result.Result) error {
		Printer{Out: w}.Case(&r.Cases[0])
		Printer{Out: w}.Summary(r)
		return nil
	}
	for _, c := range []struct {
		write func(io.Writer, *result.Result) error
		want  []string
	}{
		{terminal, []string{"Slowest rail in t: b.rail[1], at 20Gbit/s", "Slowest flow in t: a.rail[1] → b.rail[1]", "c.rail[1]: mlx5_1 port 1"}},
		{Markdown, []string{"Slowest rail in t"}},
		{HTML, []string{"mlx5_1:1", "7Gbit/s"}},
		{HostsCSV, []string{"rails.1.inbound_bps", "mlx5_1,,1,,,7000000000"}},
		{FlowsCSV, []string{"path,from_rail,to_rail", "b,c,,1,1,"}},
	} {
		var text strings.Builder
		if err := c.write(&text, r); err != nil {
			t.Fatal(err)
		}
		for _, want := range c.want {
			if !strings.Contains(text.String(), want) {
				t.Errorf("no %q in:\n%s", want, text.String())
			}
		}
	}
}
