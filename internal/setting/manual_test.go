package setting

import (
	"bytes"
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rdmactl/rdmactl/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the manual's tables of attributes")

// manualTable is a table of attributes on a page of the manual. Its first heading finds it.
type manualTable struct {
	page, heading string
	attributes    []Description
}

func inBlock[T any](page string, t Table[T]) manualTable {
	return manualTable{page, "In `" + t.Block + "`", t.Describe()}
}

var manual = []manualTable{
	inBlock("language", Scenario), inBlock("language", Traffic), inBlock("language", Fault),
	inBlock("language", QP), inBlock("language", FlowControl), inBlock("language", Segmentation), inBlock("language", Polling),
	inBlock("fabric", Link), inBlock("fabric", Fabric),
	inBlock("labs", Lab), {"labs", "In `lab` or `place`", Place.Describe()},
	inBlock("programs", Program), inBlock("comparing", Compare),
}

func TestManualHasTheTables(t *testing.T) {
	for _, table := range manual {
		path := "../../docs/" + table.page + ".md"
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		got := regexp.MustCompile(`(?m)^\| ` + regexp.QuoteMeta(table.heading) + ` \|.*\n(\|.*\n)*`).Find(page)
		switch want := table.markdown(); {
		case got == nil:
			t.Errorf("%s has no table headed %s", path, table.heading)
		case string(got) == want:
		case *update:
			if err := os.WriteFile(path, bytes.Replace(page, got, []byte(want), 1), 0o600); err != nil {
				t.Fatal(err)
			}
		default:
			t.Errorf("the manual differs from the code; -update rewrites it:\n%s", udiff.Unified(path, "the code", string(got), want))
		}
	}
}

func (m manualTable) markdown() (text string) {
	ofLabs := m.attributes[0].Labs != nil
	row := func(name, labs, kind, fallback, meaning string) {
		if ofLabs {
			name += " | " + labs
		}
		text += "| " + strings.Join([]string{name, kind, fallback, meaning}, " | ") + " |\n"
	}
	row(m.heading, "Kinds", "Type", "Default", "Meaning")
	row("---", "---", "---", "---", "---")
	for _, d := range m.attributes {
		row("`"+d.Name+"`", labsCell(d.Labs), d.typeInWords(), d.defaultInWords(), d.Doc)
	}
	return text
}

func labsCell(kinds []plan.LabKind) string {
	switch {
	case slices.Equal(kinds, onReal):
		return "all but `sim`"
	case slices.Equal(kinds, onDevices):
		return "all but `sim` and `vm`"
	}
	return inBackticks(kinds)
}
