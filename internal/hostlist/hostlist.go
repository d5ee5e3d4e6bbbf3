// Package hostlist expands Slurm's ranges of names, such as "node[01-04,08]".
package hostlist

import (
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

// Expand lists the names in the order that they are written, repeats included. Where a
// name has several pairs of brackets, the last varies fastest.
func Expand(list string) (names []string, err error) {
	items := item.FindAllString(list, MaxNames+1)
	for _, text := range items {
		more, err := expandItem(text, MaxNames-len(names))
		if err != nil {
			return nil, fmt.Errorf("in %.80q, %w", text, err)
		}
		names = append(names, more...)
	}
	return names, nil
}

// expandItem builds no name until it knows that they all fit.
func expandItem(text string, room int) ([]string, error) {
	var parts [][]string
	count, longest := 1, 0
	for _, p := range part.FindAllString(text, maxNameBytes+1) {
		choices, err := choicesOf(p)
		if err != nil {
			return nil, err
		}
		widest := 0
		for _, choice := range choices {
			widest = max(widest, len(choice))
		}
		if count *= len(choices); count > room {
			return nil, ErrTooMany
		}
		if longest += widest; longest > maxNameBytes {
			return nil, fmt.Errorf("a name is longer than %d bytes", maxNameBytes)
		}
		parts = append(parts, choices)
	}
	names := make([]string, count)
	for i := range names {
		var name strings.Builder
		stride := count
		for _, choices := range parts {
			stride /= len(choices)
			name.WriteString(choices[i/stride%len(choices)])
		}
		names[i] = name.String()
	}
	return names, nil
}

// choicesOf lists what one part of an item stands for.
func choicesOf(part string) (choices []string, err error) {
	if part == "[" || part == "]" {
		return nil, errors.New("the brackets do not pair up")
	}
	if part[0] != '[' {
		return []string{part}, nil
	}
	for span := range strings.SplitSeq(part[1:len(part)-1], ",") {
		match := numberRange.FindStringSubmatch(span)
		if match == nil {
			return nil, fmt.Errorf("%.40q is neither a number nor a range such as 01-04", span)
		}
		first, _ := strconv.ParseInt(match[1], 10, 64) // 18 digits fit
		last := first
		if match[2] != "" {
			last, _ = strconv.ParseInt(match[2], 10, 64)
		}
		if last < first {
			return nil, fmt.Errorf("the range %s runs backwards", span)
		}
		if last-first >= int64(MaxNames-len(choices)) {
			return nil, ErrTooMany
		}
		for n := first; n <= last; n++ {
			// As in Slurm, the first number of a range sets the width.
			choices = append(choices, fmt.Sprintf("%0*d", len(match[1]), n))
		}
	}
	return choices, nil
}
