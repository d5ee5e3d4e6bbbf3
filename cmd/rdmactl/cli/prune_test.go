package cli

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/runner/result"
)

func (w workspace) expectKept(want ...int) {
	w.Helper()
	if got, _ := store.Default().Runs(); !slices.Equal(got, want) {
		w.Errorf("the runs %v are kept, want %v", got, want)
	}
}

func TestPruneByAgeAndCount(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	w.run(0, "prune -keep 1", "Removed 0 runs")
	w.nights(func(int, *result.Result) {})
	for line, phrase := range map[string]string{
		"": "say which runs", "-dry-run": "say which runs", "-keep -1": "negative", "-keep 1 7": "unknown command",
		"-older-than 3m": "days or weeks", "-older-than 30": "days or weeks", "-older-than=": "days or weeks", "-older-than -1d": "days or weeks",
	} {
		w.run(2, "prune "+line, phrase)
	}
	w.run(0, "prune -keep 2 -dry-run", "Would remove run 28,", "Would remove 28 runs")
	w.run(0, "prune -older-than 1w -keep 2", "Removed 23 runs")
	w.run(0, "prune -older-than 24h -keep 4")
	w.expectKept(27, 28, 29, 30)
	w.run(0, "prune -older-than 2d")
	w.expectKept(29, 30)
	w.run(0, "prune -keep 0")
	w.run(0, "apply", "Kept as run 31.")
}

func TestPruneRemovesOnlyRunsThatAreOver(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	kept := store.Default()
	for range 7 {
		w.run(0, "apply")
	}
	release, err := kept.Hold(1)
	w.ok(err)
	defer release()
	w.write(filepath.Join(kept.Dir(2), "notes.txt"), "mine")
	w.ok(os.Rename(kept.Dir(3), "elsewhere"))
	w.ok(os.Symlink("../../elsewhere", kept.Dir(3)))
	w.ok(os.MkdirAll(filepath.Join(kept.Dir(4), "files", "1"), 0o700))
	w.ok(os.Symlink("../../../../elsewhere", filepath.Join(kept.Dir(4), "files", "link")))
	w.write(filepath.Join(kept.Dir(5), "unfinished"), "") // as a killed run leaves
	w.write(filepath.Join(kept.Dir(5), ".rdmactl-HALF"), "{")
	w.write(kept.Path(7), `{"mine": true}`)
	w.write(kept.Dir(8), "mine")

	w.run(0, "prune -keep 1", "Left run 1: it is still running", "notes.txt", "Left run 3:", "Left run 7:", "Removed 3 runs")
	w.expectKept(1, 3, 6, 7)
	if mine := w.read(filepath.Join(kept.Dir(2), "notes.txt")) + w.read(kept.Dir(8)); mine != "minemine" {
		t.Errorf("what is no run now holds %q", mine)
	}
	for _, run := range []int{4, 5} {
		if _, err := os.Stat(kept.Dir(run)); err == nil {
			t.Errorf("the directory of run %d is still there", run)
		}
	}
}
