package setting

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// help says of each attribute what its row in the manual does.
func (t Table[T]) help() map[string]hcleval.Help {
	all := map[string]hcleval.Help{}
	for _, d := range t.Describe() {
		h := hcleval.Help{Type: d.Type, Doc: fmt.Sprintf("%s.\n\n- Type: %s", d.Doc, d.typeInWords())}
		if !d.Required {
			h.Doc += "\n- Default: " + d.defaultInWords()
		}
		if d.Labs != nil {
			h.Doc += "\n- Labs: " + inBackticks(d.Labs)
		}
		if d.Choices != nil {
			h.Choices = d.Choices()
		}
		all[d.Name] = h
	}
	return all
}

// offer is Choices for a fixed list.
func offer[V ~string](choices ...V) func() []string {
	return func() []string { return texts(choices) }
}

func (d Description) typeInWords() string { return strings.TrimSuffix(d.Type+": "+d.Range, ": ") }

var unquoted = regexp.MustCompile(`^([\d.]+|true|false)$`)

func (d Description) defaultInWords() string {
	switch {
	case d.Required:
		return "required"
	case d.Default == "":
		return cmp.Or(d.Otherwise, "none")
	case !unquoted.MatchString(d.Default):
		d.Default = "`\"" + d.Default + "\"`"
	}
	return strings.TrimSuffix(d.Default+", "+d.Otherwise, ", ")
}
