package program

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// A heading may hold spaces, and only one may part it from the next.
var perftestHeading = regexp.MustCompile(`#\w+|tps average|[^\s\[][^\[]*\[[^\]]*\]|\S+`)

// perftestBanner ends the line with which a run names its test.
var perftestBanner = regexp.MustCompile(` (BW|Latency) Test$`)

// sendBandwidth is the only test in which each end times the run for itself.
const sendBandwidth = "ib_send_bw"

// testOfBanner names the test that prints a banner, or is "".
func testOfBanner(banner string) string {
	verb, _, _ := strings.Cut(banner, " ")
	test, known := map[string]string{"Send": "ib_send", "RDMA_Write": "ib_write", "RDMA_Read": "ib_read", "Atomic": "ib_atomic"}[verb]
	switch {
	case !known:
		return ""
	case strings.HasSuffix(banner, "BW Test"):
		return test + "_bw"
	}
	return test + "_lat"
}

// perftestRole says which end a run is. With --output, perftest prints nothing that tells.
type perftestRole int

const (
	unknownRole perftestRole = iota
	serverRole
	clientRole
)

// perftestTable finds the last row of results in what ib_send_bw, ib_write_lat or one
// of their kin prints.
type perftestTable struct {
	options  perftestOptions
	headings []string
	row      []cell // the last under those headings, or nil
	rows     int    // in all the output
	runs     int    // of perftest, by their banners
	banner   string // the last
	role     perftestRole
	ended    bool // a rule has followed the row
	failed   bool // the program went wrong by itself
	// oneWay says that the next row is one of those that --report-both adds. It has
	// a part of the total that came before it.
	oneWay bool
}

// cell is a number as perftest printed it.
type cell struct {
	value    float64
	rounding float64 // the most by which that is off
}

func (t *perftestTable) read(line string) {
	switch line = strings.TrimSpace(line); {
	case line == "Local results:", line == "Remote results:":
		t.oneWay = true
	case strings.HasSuffix(line, " Test"): // another run begins
		t.oneWay, t.headings, t.row = false, nil, nil
		if perftestBanner.MatchString(line) {
			t.runs, t.banner, t.role = t.runs+1, line, cmp.Or(t.role, clientRole)
		}
	case strings.Contains(line, "Waiting for client"):
		t.role = serverRole
	case t.oneWay:
		t.oneWay = readCells(line) == nil
	case strings.HasPrefix(line, "#bytes"):
		t.headings, t.row, t.ended = perftestHeading.FindAllString(line, -1), nil, false
	case line == "#, cycles": // the heading of a histogram
		t.options.cycles = true
	case strings.HasPrefix(line, "-----"):
		t.ended = t.row != nil
	default:
		t.readRow(readCells(line))
	}
}

func (t *perftestTable) readRow(cells []cell) {
	switch heading := t.options.bareHeading(); {
	case len(cells) == 1 && heading != "":
		t.headings = []string{heading}
	case len(cells) < 3 || len(t.headings) < 3:
		return
	case t.ended:
		if len(cells) == len(t.row) && cells[0] == t.row[0] { // from a run that goes on beside this one
			t.rows++
		}
		return
	}
	t.row = cells
	t.rows++
}

// readCells is nil unless the line is all numbers.
func readCells(line string) (cells []cell) {
	for text := range strings.FieldsSeq(line) {
		value, err := strconv.ParseFloat(strings.Replace(text, "-nan", "nan", 1), 64)
		if err != nil {
			return nil
		}
		c := cell{value: value, rounding: 0.5}
		_, decimals, _ := strings.Cut(text, ".")
		for range decimals {
			c.rounding /= 10
		}
		cells = append(cells, c)
	}
	return cells
}

// bareHeading is the column that --output prints alone, with no heading.
func (o perftestOptions) bareHeading() string {
	switch {
	case o.hidden:
		return "" // a later option may have changed its unit or its meaning
	case o.output == "bandwidth" && o.gigabits:
		return "BW average[Gb/sec]"
	case o.output == "bandwidth":
		return "BW average[MB/sec]"
	case o.output == "message_rate":
		return "MsgRate[Mpps]"
	case o.output == "latency":
		return "t_avg[usec]"
	}
	return ""
}
