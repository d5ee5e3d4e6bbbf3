package diagnose

import (
	"os"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/msgr"
)

func TestDocsHaveEveryCause(t *testing.T) {
	page, err := os.ReadFile("../../docs/causes.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cause := range msgr.Causes() {
		if !strings.Contains(string(page), "\n| `"+string(cause)+"` | ") {
			t.Errorf("docs/causes.md has no row for %s", cause)
		}
	}
}
