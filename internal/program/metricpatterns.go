package program

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// metricPatterns find metrics in lines of plain text, by name. Each has one group, which is the number.
type metricPatterns map[string]*regexp.Regexp

// CompileMetric checks one of them.
func CompileMetric(pattern string) (*regexp.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err == nil && compiled.NumSubexp() != 1 {
		err = fmt.Errorf("it needs exactly one group in parentheses, around the number, and has %d. (?:...) groups without counting", compiled.NumSubexp())
	}
	return compiled, err
}

// watchFor sets up the patterns. A metric is null until its pattern matches.
func (o *output) watchFor(patterns map[string]string) (err error) {
	o.patterns, o.unmatched = metricPatterns{}, map[string]bool{}
	for name, pattern := range patterns {
		if o.patterns[name], err = CompileMetric(pattern); err != nil {
			return fmt.Errorf("metric %q: %w", name, err)
		}
		o.setMetric(name, nil)
		o.unmatched[name] = true
	}
	return nil
}

// unmatchedWarnings names each metric that is null because its pattern has not matched.
func (o *output) unmatchedWarnings() (warnings []string) {
	for _, name := range slices.Sorted(maps.Keys(o.unmatched)) {
		if o.state.Metrics[name] == nil { // a line of JSON may have given it
			warnings = append(warnings, fmt.Sprintf("printed no line that matches %#q, so its metric %q is null.", o.patterns[name], name))
		}
	}
	return warnings
}

// matchMetrics makes a metric null if what its group matches is not one plain number, such as "1,234".
func (o *output) matchMetrics(line []byte) {
	for name, pattern := range o.patterns {
		match := pattern.FindSubmatch(line)
		if match == nil {
			continue
		}
		delete(o.unmatched, name)
		value, err := strconv.ParseFloat(string(bytes.TrimSpace(match[1])), 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			o.losses.note(metricNotNumber, fmt.Appendf(nil, "%s=%s", name, match[1]))
			o.setMetric(name, nil)
		} else {
			o.setMetric(name, &value)
			if whole := wholeNumber(line, pattern.FindSubmatchIndex(line)); len(whole) > len(match[1]) {
				o.losses.note(partOfNumber, fmt.Appendf(nil, "%s=%s of %s", name, match[1], whole))
			}
		}
	}
}

// printedNumber is a number as programs print it for people.
var printedNumber = regexp.MustCompile(strings.Join([]string{
	`\.\.+`, // leading dots, of which the last is no decimal point
	`\b0[xX][[:xdigit:]]+`,
	`\b\d+(?::[0-5]\d)+(?:\.\d+|\b)`, // 1:02.5
	`\b(?:\d+[hm])+\d+(?:\.\d+)?`,    // 1m2.5
	`\b\d{1,3}(?:\.\d{3}){2,}\b`,     // 1.234.567
	// -1,234.5, 1,23,456, 81,5, .5, 8.1e4, 81k, 81Ki and 81_000
	`(?:\B-)?(?:\B\.\d+|\d+(?:(?:,\d\d)*,\d{3}\b|['_]\d{3})*(?:[.,]\d+)?)(?:[eE][-+]?\d+|[kKMGT]i?\b)?`,
}, "|"))

// wholeNumber is the number that a match's group lies in. An expression that itself
// matches a separator or a suffix beside its group is taken to know what that means.
func wholeNumber(line []byte, match []int) []byte {
	from, to := match[2], match[3]
	isDigit := func(at int) bool { return '0' <= line[at] && line[at] <= '9' }
	for _, number := range printedNumber.FindAllIndex(line, -1) {
		if number[0] >= to || number[1] <= from {
			continue
		}
		if number[0] < from && (from == match[0] || isDigit(from-1)) {
			from = number[0]
		}
		if number[1] > to && (to == match[1] || isDigit(to)) {
			to = number[1]
		}
	}
	return line[from:to]
}
