package program

import (
	"math"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	shellwords "mvdan.cc/sh/v3/shell"
)

const mebibyte = 8 << 20 // in bits

// reading is some of the metrics that an output gives, and a phrase from each of its warnings.
type reading struct {
	metrics  map[string]float64
	warnings []string
}

func gives(metric string, value float64, warnings ...string) reading {
	return reading{map[string]float64{metric: value}, warnings}
}

func (r reading) and(metric string, value float64) reading {
	r.metrics[metric] = value
	return r
}

func givesNothing(warning string) reading { return reading{warnings: []string{warning}} }

func (r reading) check(t *testing.T, command, printed string) {
	t.Helper()
	words, err := shellwords.Fields(command, nil)
	if err != nil {
		t.Fatal(err)
	}
	o := output{perftest: &perftestTable{options: readPerftestOptions(words)}}
	o.read(strings.NewReader(printed))
	s := o.sample()
	wantWarnings(t, s, r.warnings...)
	got := metricValues(s.Metrics)
	if r.metrics == nil && len(got) > 0 {
		t.Errorf("the metrics are %v, want none", got)
	}
	for name, want := range r.metrics {
		if value, has := got[name]; !has || math.Abs(value-want) > math.Abs(want)*1e-9 {
			t.Errorf("%s is not %v in %v", name, want, got)
		}
	}
}

func TestWhatPerftestPrintedOnSoftRoCE(t *testing.T) {
	const (
		write, timed = "client: ib_write_bw -s 4096 -n 50", "client: ib_write_bw -s 4096 -t 4 -D 2"
		sendBoth     = "client: ib_send_bw -s 4096 -t 4 -D 2 -f 0 -b"
		p50, cycles  = "latency_p50_ns", "-C (--report-cycles)"
	)
	want := map[string]reading{
		write:                     gives(throughput, 8.77*mebibyte).and(peak, 9.29*mebibyte).and(messageRate, 2246).and(messageSize, 4096).and("iterations", 50),
		write + " --report_gbits": gives(throughput, 5886*4096*8).and(peak, 0.2e9),
		write + " -b":             gives(throughput, 12.54*mebibyte),
		write + " -b --report-both --report_gbits":                          gives(throughput, 11979*4096*8).and(peak, 0.58e9),
		"server: ib_write_bw -s 4096 -n 50 -b --report-both --report_gbits": gives(messageRate, 11979),
		write + " -N":                                            gives(throughput, 32.37*mebibyte).and(peak, null),
		write + " -q 2":                                          gives(throughput, 18.03*mebibyte).and("iterations", 100),
		write + " --reversed":                                    gives(throughput, 19.2*mebibyte),
		write + " --output=bandwidth":                            gives(throughput, 31.134198*mebibyte),
		write + " --output=bandwidth --report_gbits":             gives(throughput, 0.106153e9),
		write + " -b --report-both --output=bandwidth":           gives(throughput, 28.942598*mebibyte),
		write + " --output=message_rate":                         gives(messageRate, 2008),
		write + " -W hw_counters/sent_pkts":                      gives(throughput, 15.59*mebibyte),
		write + " --out_json --out_json_file=/tmp/perftest.json": gives(throughput, 16.96*mebibyte),
		write + " --rate_limit=1000 --rate_units=p --rate_limit_type=SW --burst_size=5": gives(messageRate, 1073),
		"server: ib_write_bw -s 4096 -n 50 ; only its client has --report_gbits":        gives(throughput, null, "--report_gbits").and(peak, null).and(messageRate, 6058),

		"client: ib_write_bw -s 4096 -n 48 -l 4":        gives(throughput, 20.28*mebibyte),
		"client: ib_write_bw -s 2 -n 50":                gives(throughput, 4480*2*8, "only one digit").and(peak, null),
		"client: ib_write_bw -s 2 -n 50 --report_gbits": gives(throughput, 107e3).and(peak, 113e3),
		"client: ib_write_bw -n 5 -a":                   gives(throughput, 25.49*mebibyte, "17 rows of results, as perftest does with -a").and(messageSize, 131072),
		"client: ib_read_bw -s 4096 -n 50":              gives(throughput, 9.28*mebibyte),
		"client: ib_atomic_bw -n 50":                    gives(throughput, 2322*8*8, "only one digit"),
		"client: ib_send_bw -s 4096 -n 50 -e":           gives(throughput, 15.82*mebibyte),
		"server: ib_send_bw -s 4096 -n 50 -e":           gives(throughput, 45.66*mebibyte).and(peak, null),
		"client: ib_send_bw -s 1024 -n 50 -c UD":        gives(throughput, 8.6*mebibyte),

		timed + " -f 0":                                          gives(throughput, 18.64*mebibyte).and(peak, null),
		timed + " -f 0 -b":                                       gives(throughput, 28.19*mebibyte),
		timed + " -f 0 --cpu_util":                               gives(throughput, 22.23*mebibyte).and("cpu_percent", 94.12),
		timed + " -f 0 --report-per-port":                        givesNothing("no table"),
		timed + " -f 0 -O -q 2 --report-per-port":                givesNothing("no table"),
		timed + " --run_infinitely":                              gives(throughput, 1.24*mebibyte, "--run_infinitely"),
		timed + " -b --run_infinitely":                           gives(throughput, null, "-b and --run_infinitely", "4 rows").and(messageRate, null),
		sendBoth:                                                 gives(throughput, 21.06*mebibyte),
		sendBoth + " --report-both":                              gives(throughput, 16.16*mebibyte).and(messageSize, 4096),
		sendBoth + " -W hw_counters/rdma_sends":                  gives(throughput, 16.58*mebibyte),
		"server: ib_write_bw -s 4096 -t 4 -D 2 --run_infinitely": givesNothing("no row"),

		"client: ib_send_lat -n 20 -e": gives(p50, 267290).and("latency_min_ns", 190300).and("latency_max_ns", 537550).and(meanLatency, 286540).
			and("latency_stdev_ns", 60940).and("latency_p99_ns", 537550).and("latency_p999_ns", 537550),
		"client: ib_send_lat -n 20 -e -C":               gives(p50, null, cycles).and(meanLatency, null).and("iterations", 20),
		"client: ib_send_lat -n 20 -e -U":               gives(p50, 241630),
		"client: ib_send_lat -n 20 -H":                  gives(p50, 284170),
		"client: ib_send_lat -n 20 -H -C":               gives(p50, null, cycles),
		"client: ib_send_lat -n 20 -e --output=latency": gives(meanLatency, 376061.254),
		"client: ib_send_lat -n 20 -C --output=latency": gives(meanLatency, null, cycles),
		"client: ib_write_lat -n 20":                    gives(p50, 283550),
		"client: ib_atomic_lat -n 20":                   gives(p50, 358280),
		"client: ib_read_lat -n 20":                     gives(p50, 196990),
		"server: ib_read_lat -n 20":                     givesNothing("no table"),
		"client: ib_read_lat -n 20 --latency_gap=10000": gives(p50, null, "--latency_gap"),
		"client: ib_read_lat -D 2 -f 0":                 gives(meanLatency, 203850).and(messageRate, 4905.49),
		"client: ib_read_lat -D 2 -f 0 -C":              gives(meanLatency, 140000),
		"client: ib_read_lat -D 2 -f 0 --cpu_util":      gives(meanLatency, 147860).and("cpu_percent", 95.92),
	}
	recorded, err := txtar.ParseFile("testdata/perftest.txt")
	if err != nil {
		t.Fatal(err)
	}
	if len(recorded.Files) != len(want) {
		t.Errorf("there are %d recordings and %d readings", len(recorded.Files), len(want))
	}
	for _, file := range recorded.Files {
		_, command, _ := strings.Cut(file.Name, ": ")
		command, _, _ = strings.Cut(command, ";")
		t.Run(file.Name, func(t *testing.T) { want[file.Name].check(t, command, string(file.Data)) })
	}
}

const (
	mebibytes    = " #bytes     #iterations    BW peak[MiB/sec]    BW average[MiB/sec]   MsgRate[Mpps]"
	gigabits     = " #bytes     #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]"
	microseconds = " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] "
)

// These are written from the formats in perftest's source.
func TestPerftestTablesThatSoftRoCECannotGive(t *testing.T) {
	const (
		total, half = "\n 65536 1000 181.00 180.00 0.343323\n", "\n 65536 1000 86.00 85.00 0.162125\n"
		both        = gigabits + total + "Local results:\n" + gigabits + half + "Remote results:\n" + gigabits + half
		ports       = "   BW Port1[Gb/sec]   MsgRate Port1[Mpps]   BW Port2[Gb/sec]   MsgRate Port2[Mpps]"
		banner      = "RDMA_Write BW Test\n"
		qos         = " #bytes    #sl      #iterations    BW peak[Gb/sec]    BW average[Gb/sec]   MsgRate[Mpps]    CPU_Util[%]"
	)
	for name, c := range map[string]struct {
		printed string
		reading
	}{
		"both ways":                    {both, gives(throughput, 180e9)},
		"a run after both ways":        {both + gigabits + half, gives(throughput, 85e9, "2 rows")},
		"two runs at once":             {banner + banner + gigabits + "\n" + gigabits + total + "------" + half + "------", gives(throughput, 180e9, "ran perftest 2 times")},
		"two runs in turn":             {banner + gigabits + total + banner + gigabits + half, gives(throughput, 85e9, "ran perftest 2 times")},
		"two at once, with no banners": {gigabits + "\n" + gigabits + total + "------" + half, gives(throughput, 180e9, "2 rows")},
		"one run and a title":          {"Nightly Test\n" + banner + gigabits + total, gives(throughput, 180e9)},
		"MiB":                          {mebibytes + "\n 1048576 5 2000.00 1000.00 0.001000", gives(throughput, 1000*mebibyte).and(peak, 2000*mebibyte)},
		"two ports":                    {gigabits + ports + "\n 65536 9 0.00 180.00 0.343323 95.00 0.181198 85.00 0.162125", gives(throughput, 180e9).and("port2_bps", 85e9)},
		"a service level":              {qos + "\n 65536 0 1000 181.00 180.00 0.343323\n 12.50", gives(throughput, 180e9).and("service_level", 0)},
		"a cell with no heading":       {gigabits + "\n 65536 3 1000 181.00 180.00 0.343323", gives(throughput, null, "6 numbers under 5 headings")},
		"a new column":                 {gigabits + " Loss[%]\n 65536 1000 181.00 180.00 0.343323 1", gives(throughput, 180e9, `"Loss[%]"`)},
		"no clock":                     {mebibytes + "\nCorrelation coefficient r^2: 0.4 < 0.9\n 64 5 0.00 0.00 0.000000", gives(throughput, null, "calibrate").and(messageRate, null)},
		"no clock for latency":         {microseconds + "\n2 9 inf inf inf inf -nan inf inf", gives(meanLatency, null, "calibrate").and("latency_stdev_ns", null)},
		"numbers after the end":        {gigabits + total + "--------\n1 2 3 4 5", gives(throughput, 180e9)},
		"a run that broke off":         {gigabits + total + gigabits, givesNothing("no row")},
		"flow steering":                {" #flows\t\tfs_avg_time[usec]    \tfps[flow per sec]\n 5 1.00 2.00", givesNothing("no table")},
		"nothing":                      {"", givesNothing("no table")},
	} {
		t.Run(name, func(t *testing.T) { c.check(t, "ib_write_bw", c.printed) })
	}
}

func TestPerftestsOptionsAreFoundInTheCommand(t *testing.T) {
	measured, inCycles := gives(meanLatency, 4000), gives(meanLatency, null, "-C")
	doubted := gives(meanLatency, 4000, "does not show all of perftest's options")
	for command, want := range map[string]reading{
		"/opt/bin/ib_send_lat -FC":                                                          inCycles,
		"ib_send_lat --report-cy":                                                           inCycles,
		"sh -c 'sleep 1;exec ib_read_lat \"-C\"'":                                           inCycles,
		"sh -c 'ib_read_lat \"$@\"' sh -C":                                                  inCycles,
		"./wrapper -C":                                                                      inCycles,
		"numactl -C 3 ib_send_lat -cRC -c UC -dmlC":                                         measured,
		"sh -c 'ib_send_lat | grep -C 3 bytes'":                                             measured,
		"ib_send_lat --latency_gap 0":                                                       measured,
		"ib_send_lat --latency_gap 5":                                                       gives(meanLatency, null, "--latency_gap"),
		"./ib_send_lat.sh":                                                                  doubted,
		"sh -c './run > ib_send_lat.log; cat ib_send_lat.log'":                              doubted,
		"sh -c 'ib_send_lat 2>&1 -C'":                                                       inCycles,
		"sh -c 'T=/usr/bin/ib_send_lat; $T -C'":                                             inCycles,
		"sh -c 'for t in ib_send_lat; do $t -C; done'":                                      inCycles,
		"sh -c 'for t in ib_send_lat; do ./run; done'":                                      doubted,
		"sh -c 'for s in 2; do ib_send_lat -s 2; done'":                                     measured,
		"sh -c 'pkill ib_send_lat; ./run.sh -C'":                                            inCycles,
		"sh -c 'which ib_send_lat && ./run.sh'":                                             doubted,
		"sh -c 'ib_send_lat --version; ./run.sh'":                                           doubted,
		"./run.sh ib_send_lat":                                                              doubted,
		"timeout 5s ./run.sh ib_send_lat":                                                   doubted,
		"env A=1 timeout -k 1 5s taskset 0x3 bash -ec 'cd /; ib_send_lat # -C'":             measured,
		"sh -c 'ib_send_lat $(cat options)'":                                                doubted,
		"sh -c 'echo -C | xargs ib_send_lat'":                                               doubted,
		"sh -c 'ib_send_lat \"-C'":                                                          doubted,
		"sh -c 'ib_send_lat --latency_gap 5 > last; ib_send_lat --latency_gap 0; cat last'": gives(meanLatency, null, "--latency_gap"),
		"./wrapper":                    doubted,
		"sh -c 'ib_send_lat $OPTIONS'": doubted,
	} {
		t.Run(command, func(t *testing.T) { want.check(t, command, microseconds+"\n2 9 1 8 3 4 1 6 7") })
	}
	givesNothing("With --output").check(t, "./wrapper --output=bandwidth", "12.5")
	givesNothing("With --output").check(t, "./wrapper --output=message_rate", "12.5")
	givesNothing("more than once").check(t, "sh -c 'ib_send_bw --output=bandwidth --report_gbits; ib_send_bw --output=bandwidth'", "12.5\n1500.1")
	givesNothing("more than once").check(t, "sh -c 'ib_send_bw --output=bandwidth; ib_send_lat --output=latency'", "12.5\n1.1")
}

func TestAPeerThatMayHideOptionsCastsDoubt(t *testing.T) {
	bandwidth := &Program{Format: FormatPerftest, Command: []string{"ib_write_bw", "--output=bandwidth"}}
	latency := &Program{Format: FormatPerftest, Command: []string{"ib_send_lat"}}
	for _, c := range []struct {
		own                *Program
		metric, peer, want string
	}{
		{bandwidth, throughput, "ib_write_bw --report_gbits $SERVER", "wrong unit"},
		{bandwidth, throughput, "ib_write_bw $OPTIONS", "wrong unit"},
		{bandwidth, throughput, "ib_write_bw server", ""},
		{latency, meanLatency, "ib_send_lat $OPTIONS", "--latency_gap"},
		{latency, meanLatency, "ib_send_lat server", ""},
	} {
		sample := Sample{Metrics: map[string]*float64{c.metric: new(5.0)}}
		got := Doubts([]Printed{{Program: c.own, Sample: sample}, {Program: &Program{Name: "client", Command: []string{"sh", "-c", c.peer}}}})[0]
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("the peer %q gave %q, want %q", c.peer, got, c.want)
		}
	}
}

func TestEndsThatDisagreeCastDoubt(t *testing.T) {
	const (
		// On Soft-RoCE, these came from a client with -b whose server had none, and from a server whose client had -s 4096.
		oneWay, received = mebibytes + "\n 4096 50 11.36 7.03 0.001799", mebibytes + "\n 65536 50 0.00 29642.54 0.474281"
		direction, size  = "one direction", "too high"
	)
	for _, c := range []struct{ own, printed, peer, want string }{
		{"ib_write_bw -b server", oneWay, "ib_write_bw", direction},
		{"ib_read_bw server", oneWay, "ib_read_bw --bidirectional", direction},
		{"ib_write_bw -Fb --output=message_rate server", "0.5", "ib_write_bw -p18515", direction},
		{"ib_write_bw -b server", oneWay, "ib_write_bw $OPTIONS", direction},
		{"ib_write_bw -b server", oneWay, "ib_write_bw -b", ""},
		{"ib_write_bw -b server", oneWay, "ib_write_bw --port 18516", ""},
		{"ib_write_bw -b server", oneWay, "ib_read_bw", ""},
		{"ib_write_bw -b -n 1000 server", oneWay, "ib_write_bw -b -n 20", "at the same time"},
		{"ib_read_bw -b -D10 server", oneWay, "ib_read_bw -b --duration=5", "at the same time"},
		{"ib_write_bw -b -n 20 server", oneWay, "ib_write_bw -b --iters 20", ""},
		{"ib_write_bw -b -n 20 server", oneWay, "ib_write_bw -b $OPTIONS", ""},
		{"ib_write_bw -n 1000 server", oneWay, "ib_write_bw -n 20", ""},
		{"ib_send_bw", received, "ib_send_bw -s 4096 server", size},
		{"ib_send_bw", received, "ib_send_bw -Fs4K server", size},
		{"ib_send_bw", received, "ib_send_bw $OPTIONS server", size},
		{"ib_send_bw -s 1M --output=bandwidth", "12.5", "ib_send_bw server", size},
		{"ib_send_bw", received, "ib_send_bw server", ""},
		{"ib_send_bw", received, "ib_send_bw --size=64K $SERVER", ""},
		{"ib_send_bw -a", received, "ib_send_bw -a $SERVER", ""},
		{"ib_send_bw", received, "ib_send_bw -s 4096 -p 18516 server", ""},
		{"ib_send_bw -s 4096 server", oneWay, "ib_send_bw $OPTIONS", ""},
		{"ib_write_bw", received, "ib_write_bw -s 4096 server", ""},
	} {
		own := &Program{Format: FormatPerftest, Command: []string{"sh", "-c", c.own}}
		o := output{perftest: &perftestTable{options: readPerftestOptions(own.Command)}}
		o.read(strings.NewReader(c.printed))
		got := readPerftestEnd(&Printed{Program: own, Sample: o.sample()}).
			doubtFromOptions(readPerftestEnd(&Printed{Program: &Program{Name: "peer", Command: []string{"sh", "-c", c.peer}}}))
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q with the peer %q gave %q, want %q", c.own, c.peer, got, c.want)
		}
	}
}

const unchecked = "no peer printed a rate"

func TestRatesThatContradictEachOtherCastDoubt(t *testing.T) {
	end := func(command string, rate float64) Printed {
		return Printed{
			Program: &Program{Name: command, Format: FormatPerftest, Command: strings.Fields(command)},
			Sample:  Sample{Metrics: map[string]*float64{messageRate: &rate}},
		}
	}
	server := end("ib_send_bw -n 50", 6600)
	bare := end("ib_send_bw --output=bandwidth server", 0)
	bare.Sample.Metrics, server.Sample.Metrics[throughput] = map[string]*float64{throughput: new(2e8)}, new(8e8)
	for name, c := range map[string]struct {
		others []Printed
		want   string
	}{
		"a much slower client":   {[]Printed{end("ib_send_bw -n 50 server", 100)}, "66 times"},
		"a faster client":        {[]Printed{end("ib_send_bw -n 50 server", 13200)}, "0.5 times"},
		"a client that agrees":   {[]Printed{end("ib_send_bw -n 50 server", 6000)}, ""},
		"one of two that agrees": {[]Printed{end("ib_send_bw elsewhere", 100), end("ib_send_bw server", 6000)}, ""},
		"another port":           {[]Printed{end("ib_send_bw -p 1 server", 100)}, unchecked},
		"another test":           {[]Printed{end("ib_write_bw server", 100)}, unchecked},
		"no peer":                {nil, unchecked},
		"only a bandwidth":       {[]Printed{bare}, "4 times the bandwidth"},
	} {
		if got := Doubts(append(c.others, server))[len(c.others)]; !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s gave %q, want %q", name, got, c.want)
		}
	}
}

func TestAPeerIsKnownByItsOutput(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/perftest.txt")
	if err != nil {
		t.Fatal(err)
	}
	recorded := map[string]string{}
	for _, file := range archive.Files {
		recorded[file.Name] = string(file.Data)
	}
	const send, write, script = "ib_send_bw -s 4096 -n 50 -e", "ib_write_bw -s 4096 -n 50", "./run.sh"
	server, client := recorded["server: "+send], recorded["client: "+send]
	agrees := strings.NewReplacer("15.82", "45.66", "0.004051", "0.011690").Replace(client)
	slowServer := strings.NewReplacer("45.66", "3.91", "0.011690", "0.001000").Replace(server)
	peer := func(command, printed string) Printed {
		own := Sample{Metrics: map[string]*float64{messageRate: new(11690.0)}} // not perftest's, so no evidence
		return Printed{&Program{Name: "peer", Command: strings.Fields(command)}, own, printed}
	}
	read := func(command, printed string) Printed {
		p := &Program{Format: FormatPerftest, Command: strings.Fields(command)}
		o := output{perftest: &perftestTable{options: readPerftestOptions(p.Command)}}
		o.read(strings.NewReader(printed))
		return Printed{p, o.sample(), printed}
	}
	for name, c := range map[string]struct {
		end, other Printed
		want       string
	}{
		"a client with no format":       {read(send, server), peer(send, client), "2.89 times"},
		"a client in a script":          {read(send, server), peer(script, client), "2.89 times"},
		"both in scripts":               {read(script, server), read(script, client), "2.89 times"},
		"a script that agrees":          {read(send, server), peer(script, agrees), ""},
		"a script that prints nothing":  {read(send, server), peer(script, ""), unchecked},
		"a script with another test":    {read(send, server), peer(script, recorded["client: "+write]), unchecked},
		"a second server that agrees":   {read(send, server), read(send, server), unchecked},
		"a bare rate at the client":     {read(send, server), peer(send+" --output=message_rate", "0.004051"), "2.89 times"},
		"bare figures of two kinds":     {read(send+" --output=bandwidth", "45.66"), peer(send+" --output=message_rate", "0.004051"), unchecked},
		"a script with a smaller size":  {read(send, server), peer(script, recorded["client: ib_send_bw -s 1024 -n 50 -c UD"]), "smaller messages"},
		"a client of a late server":     {read(send, client), peer(send, server), ""},
		"a client of a silent server":   {read(send, client), peer(script, ""), ""},
		"a client whose sends got lost": {read(send, client), peer(script, slowServer), "4.05 times"},
		"a script with -b":              {read(write, "Waiting for client\n"+recorded["client: "+write]), peer(script, recorded["client: "+write+" -b"]), "one direction"},
		"-b in a script too":            {read(write+" -b", recorded["client: "+write+" -b"]), read(script, "Waiting for client\n"+recorded["client: "+write+" -b"]), ""},
		"a script that may have a gap":  {read("ib_send_lat", recorded["client: ib_send_lat -n 20 -e"]), peer(script, recorded["client: ib_send_lat -n 20 -e"]), "--latency_gap"},
	} {
		got := Doubts([]Printed{c.end, c.other})
		if !strings.Contains(got[0], c.want) || c.want == "" && got[0] != "" {
			t.Errorf("%s gave %q, want %q", name, got[0], c.want)
		}
		if c.other.Program.Format != FormatPerftest && got[1] != "" {
			t.Errorf("%s gave %q to a program with no format", name, got[1])
		}
	}
}
