package program

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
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
	perftest bool

	mu          sync.Mutex
	state       Sample
	lastAdvance time.Duration
	table       perftestTable
	head, tail  []byte
	dropped     int64
}

// read takes one stream to its end, which a terminal gives as an error.
func (o *output) read(stream io.Reader) {
	buffer, held := make([]byte, longestLine), 0
	for {
		n, err := stream.Read(buffer[held:])
		rest := buffer[:held+n]
		for {
			line, after, complete := bytes.Cut(rest, []byte("\n"))
			if !complete {
				break
			}
			o.take(line)
			rest = after
		}
		if len(rest) == len(buffer) || err != nil && len(rest) > 0 {
			o.take(rest)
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

func (o *output) take(line []byte) {
	line = bytes.TrimRight(line, "\r")
	o.mu.Lock()
	o.keep(line)
	o.matchReady(line)
	if o.perftest {
		for name, value := range o.table.read(string(line)) {
			o.setMetric(name, value)
		}
	}
	advance := o.readJSON(line)
	o.mu.Unlock()
	if advance > 0 {
		o.advanced(advance, o.now())
	}
}

// readJSON returns the whole units by which the line raised the progress.
func (o *output) readJSON(line []byte) (advance int64) {
	var told struct {
		Progress json.RawMessage `json:"progress"`
		Metrics  map[string]json.RawMessage
	}
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) || json.Unmarshal(line, &told) != nil {
		return 0
	}
	for name, value := range told.Metrics {
		o.setMetric(name, jsonNumber(value))
	}
	progress, s := jsonNumber(told.Progress), &o.state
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

// jsonNumber is nil for anything but a number.
func jsonNumber(text json.RawMessage) (number *float64) {
	if json.Unmarshal(text, &number) != nil {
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

func (o *output) sample() Sample {
	o.mu.Lock()
	defer o.mu.Unlock()
	s := o.state
	s.Metrics = maps.Clone(s.Metrics)
	return s
}
