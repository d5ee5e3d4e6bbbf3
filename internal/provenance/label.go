package provenance

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// ParseLabel reads NAME or NAME=VALUE.
func ParseLabel(text string) (name, value string, err error) {
	const longest = 256
	name, value, _ = strings.Cut(text, "=")
	switch name = strings.TrimSpace(name); {
	case name == "":
		return "", "", errors.New("a label needs a name, as in nightly or firmware=28.39")
	case strings.HasPrefix(name, "-"): // the label was left out, and this is the next flag
		return "", "", errors.New("a label's name cannot start with -")
	case len(text) > longest:
		return "", "", fmt.Errorf("a label may have at most %d bytes", longest)
	case !utf8.ValidString(text):
		return "", "", errors.New("a label must be UTF-8")
	}
	return name, value, nil
}
