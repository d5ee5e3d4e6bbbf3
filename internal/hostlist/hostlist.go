// Package hostlist expands Slurm's ranges of names, such as "node[01-04,08]".
package hostlist

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// MaxNames is the most that one list may stand for.
const MaxNames = 1 << 16

const maxNameBytes = 256

// ErrTooMany is the error for a list past MaxNames.
var ErrTooMany = fmt.Errorf("the list stands for more than %d names", MaxNames)

var (
	// An item runs to the next comma or space that is outside brackets.
	item = regexp.MustCompile(`(?:\[[^\[\]]*\]|[^,\s])+`)
	// A part of an item is a pair of brackets, plain text, or a stray bracket.
	part        = regexp.MustCompile(`\[[^\[\]]*\]|[^\[\]]+|.`)
	numberRange = regexp.MustCompile(`^\s*(\d{1,18})(?:-(\d{1,18}))?\s*$`)
)

// span is some plain text, or else a range of numbers.
type span struct {
	text         string
	first, count int64
	width        int
}

// pattern is one item of a list. Its names take one choice from each part, and a part has spans of them.
type pattern [][]span

// Expand lists the names in the order that they are written, repeats included. Where a
// name has several pairs of brackets, the last varies fastest.
func Expand(list string) (names []string, err error) {
	// No name is built until all are known to fit.
	var patterns []pattern
	room := int64(MaxNames)
	for _, text := range item.FindAllString(list, MaxNames+1) {
		p, count, err := parse(text, room)
		if err != nil {
			return nil, fmt.Errorf("in %.80q, %w", text, err)
		}
		patterns, room = append(patterns, p), room-count
	}
	for _, p := range patterns {
		names = p.appendTo(names, "")
	}
	return names, nil
}

func (p pattern) appendTo(names []string, prefix string) []string {
	if len(p) == 0 {
		return append(names, prefix)
	}
	for _, s := range p[0] {
		for i := range s.count {
			names = p[1:].appendTo(names, prefix+s.spell(i))
		}
	}
	return names
}

func (s span) spell(i int64) string {
	if s.text != "" {
		return s.text
	}
	return fmt.Sprintf("%0*d", s.width, s.first+i)
}

// parse reads an item, and counts its names.
func parse(text string, room int64) (p pattern, count int64, err error) {
	count, longest := 1, 0
	for _, piece := range part.FindAllString(text, maxNameBytes+1) {
		spans, err := parsePart(piece)
		if err != nil {
			return nil, 0, err
		}
		choices, widest := int64(0), 0
		for _, s := range spans {
			choices, widest = min(choices+s.count, room+1), max(widest, len(s.spell(s.count-1)))
		}
		if count *= choices; count > room {
			return nil, 0, ErrTooMany
		}
		if longest += widest; longest > maxNameBytes {
			return nil, 0, fmt.Errorf("a name is longer than %d bytes", maxNameBytes)
		}
		p = append(p, spans)
	}
	return p, count, nil
}

func parsePart(text string) (spans []span, err error) {
	if text == "[" || text == "]" {
		return nil, errors.New("the brackets do not pair up")
	}
	if text[0] != '[' {
		return []span{{text: text, count: 1}}, nil
	}
	for numbers := range strings.SplitSeq(text[1:len(text)-1], ",") {
		match := numberRange.FindStringSubmatch(numbers)
		if match == nil {
			return nil, fmt.Errorf("%.40q is neither a number nor a range such as 01-04", numbers)
		}
		first, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits fit
		last, _ := strconv.ParseInt(cmp.Or(match[2], match[1]), 10, 64)
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", numbers)
		}
		// As in Slurm, the first number of a range sets the width.
		spans = append(spans, span{first: first, count: last - first + 1, width: len(match[1])})
	}
	return spans, nil
}
