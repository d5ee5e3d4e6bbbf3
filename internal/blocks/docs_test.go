package blocks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

func readReference(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func namesInSchema(s *hcleval.Schema) []string {
	names := slices.Concat(s.Required, s.Optional)
	for _, child := range s.Blocks {
		names = append(append(names, child.Kind), namesInSchema(child)...)
	}
	return names
}

func TestReferenceHasEveryName(t *testing.T) {
	var reference string
	for _, page := range []string{"language", "labs", "programs", "comparing", "fabric", "inventory", "modules"} {
		text, _ := os.ReadFile("../../docs/" + page + ".md") // a missing page shows as its missing names
		reference += string(text)
	}
	for _, name := range slices.Concat(namesInSchema(fileSchema), hcleval.FunctionNames()) {
		if !strings.Contains(reference, "`"+name+"`") {
			t.Errorf("the reference does not mention `%s`", name)
		}
	}
}

// The reference's examples form one spec.
func TestReferenceExamplesLoad(t *testing.T) {
	var src string
	for _, example := range regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(readReference(t), -1) {
		src += example[1]
	}
	path := filepath.Join(t.TempDir(), "reference.hcl")
	if err := os.WriteFile(path, []byte(src), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(Options{Paths: []string{path}, Lab: "sim"}); err != nil {
		t.Error(err)
	}
}
