package program

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// The start and the end of a program's output are kept, this much of each.
	keptOutput  = 128 << 10
	longestLine = 64 << 10 // a longer one is cut into several
	mostMetrics = 1024
)

// output keeps and interprets what a program prints.
type output struct {
	now      func() time.Duration
	advanced func(by int64, now time.Duration)
	ready    *regexp.Regexp // or nil
	perftest *perftestTable // or nil
	patterns metricPatterns

	mu          sync.Mutex
	state       Sample
	lastAdvance time.Duration
	losses      losses
	unmatched   map[string]bool // the metrics whose patterns have matched no line
	head, tail  []byte
	dropped     int64
}

// read takes one stream to its end, which a terminal gives as an error.
func (o *output) read(stream io.Reader) {
	buffer, held := make([]byte, longestLine+len("\r\n")), 0
	var cut bool // what is held is the rest of a line that was too long
	for {
		n, err := stream.Read(buffer[held:])
		rest := buffer[:held+n]
		for {
			line, after, complete := bytes.Cut(rest, []byte("\n"))
			if !complete {
				break
			}
			o.take(line, cut)
			rest, cut = after, false
		}
		if len(rest) == len(buffer) || err != nil && len(rest) > 0 {
			cut = cut || len(rest) == len(buffer)
			o.take(rest, cut)
			rest = nil
		}
		if err != nil {
			return
		}
		if held = copy(buffer, rest); held > 0 {
			o.mu.Lock()
			o.matchReady(buffer[:held]) // it may be a prompt, with no line end
			o.mu.Unlock()
		}
	}
}

func (o *output) matchReady(line []byte) {
	o.state.Ready = o.state.Ready || o.ready != nil && o.ready.Match(line)
}

// take only keeps a piece of a line that was cut, since a piece could pass for a whole.
func (o *output) take(line []byte, cut bool) {
	line = bytes.TrimRight(line, "\r")
	o.mu.Lock()
	o.keep(line)
	o.matchReady(line)
	if cut {
		o.losses.note(longLine, line)
		o.mu.Unlock()
		return
	}
	if bytes.IndexByte(line, '\x1b') >= 0 {
		line = colour.ReplaceAll(line, nil)
	}
	if o.perftest != nil {
		o.perftest.read(string(line))
	}
	for drawn := range bytes.SplitSeq(line, []byte("\r")) { // a status line is redrawn in place
		o.matchMetrics(drawn)
	}
	advance := o.readJSON(line)
	o.mu.Unlock()
	if advance > 0 {
		o.advanced(advance, o.now())
	}
}

// colour is what jq and others add to a line because its output is a terminal.
var colour = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// reportMember is in a line that was meant as a report, in JSON or as Python prints a dict.
var reportMember = regexp.MustCompile(`["'](progress|metrics)["']\s*:`)

var nullMetrics = regexp.MustCompile(`"metrics"\s*:\s*null`)

// readJSON returns the whole units by which the line raised the progress.
func (o *output) readJSON(line []byte) (advance int64) {
	var told struct {
		Progress json.RawMessage `json:"progress"`
		Metrics  map[string]json.RawMessage
	}
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) || json.Unmarshal(line, &told) != nil {
		if bytes.ContainsAny(line, `"'`) && reportMember.Match(line) {
			o.losses.note(unreadableReport, line)
		}
		return 0
	}
	if told.Progress == nil && told.Metrics == nil && !nullMetrics.Match(line) && reportMember.Match(line) {
		o.losses.note(nestedReport, line)
	}
	for _, name := range slices.Sorted(maps.Keys(told.Metrics)) {
		o.setMetric(name, o.number(told.Metrics[name], metricNotNumber, []byte(name)))
	}
	progress, s := o.number(told.Progress, progressNotNumber, told.Progress), &o.state
	if progress == nil {
		return 0
	}
	s.Lines++
	var before float64
	now := o.now()
	if s.Progress != nil {
		if before = *s.Progress; before == *progress {
			return 0
		}
		s.LongestGap = max(s.LongestGap, now-o.lastAdvance)
	}
	s.Progress, s.Advances, o.lastAdvance = progress, s.Advances+1, now
	const most = 1 << 53
	whole := func(f float64) int64 { return int64(min(max(f, 0), most)) }
	return whole(*progress) - whole(before)
}

// number is nil for anything but a number. Unless that is null or nothing, it is a loss.
func (o *output) number(text json.RawMessage, otherwise loss, example []byte) (number *float64) {
	if text != nil && json.Unmarshal(text, &number) != nil {
		o.losses.note(otherwise, example)
		return nil
	}
	return number
}

func (o *output) setMetric(name string, value *float64) {
	if o.state.Metrics == nil {
		o.state.Metrics = map[string]*float64{}
	}
	if _, known := o.state.Metrics[name]; known || len(o.state.Metrics) < mostMetrics {
		o.state.Metrics[name] = value
	} else {
		o.losses.note(surplusMetric, []byte(name))
	}
}

func (o *output) keep(line []byte) {
	if len(o.head) < keptOutput {
		o.head = append(append(o.head, line...), '\n')
		return
	}
	o.tail = append(append(o.tail, line...), '\n')
	if excess := len(o.tail) - keptOutput; excess > 0 {
		excess += bytes.IndexByte(o.tail[excess:], '\n') + 1
		o.tail, o.dropped = o.tail[excess:], o.dropped+int64(excess)
	}
}

func (o *output) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	var gap string
	if o.dropped > 0 {
		gap = fmt.Sprintf("[%d bytes left out]\n", o.dropped)
	}
	return strings.ToValidUTF8(string(o.head)+gap+string(o.tail), "?")
}

// noteFailure says that the program failed, which explains any results that it lacks.
func (o *output) noteFailure() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.perftest != nil {
		o.perftest.failed = true
	}
}

func (o *output) sample() Sample {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := o.state
	s.Metrics, s.Warnings = map[string]*float64{}, append(o.losses.warnings(), o.unmatchedWarnings()...)
	if o.perftest != nil {
		metrics, warnings := o.perftest.metrics()
		maps.Copy(s.Metrics, metrics)
		s.Warnings = append(s.Warnings, warnings...)
	}
	maps.Copy(s.Metrics, o.state.Metrics)
	return s
}
