package program

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// workingDir has wildcards in its own name, which must not act as such.
func workingDir(t *testing.T, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), "[a]*")
	must(t, os.Mkdir(dir, 0o700))
	for name, text := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func wantCollected(t *testing.T, dir string, patterns []string, want map[string]string, skipped ...string) {
	t.Helper()
	c, got := newCollector(dir, patterns), map[string]string{}
	piece := c.next(dir)
	for ; piece.Path != ""; piece = c.next(dir) {
		if got[piece.Path] += string(piece.Data); !filepath.IsLocal(piece.Path) {
			t.Errorf("%q leads out of a directory", piece.Path)
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %.40q, want %.40q", got, want)
	}
	if strings.Join(piece.Skipped, "; ") != strings.Join(skipped, "; ") {
		t.Errorf("skipped %q, want %q", piece.Skipped, skipped)
	}
}

func TestCollectTakesEachMatchOnce(t *testing.T) {
	files := map[string]string{
		"a.log": "a", "empty.log": "", "logs/deep/b": "b",
		"core.1": strings.Repeat("c", 2*collectedPieceSize), "core.2": strings.Repeat("d", collectedPieceSize+1),
	}
	dir := workingDir(t, files)
	must(t, os.WriteFile(filepath.Join(dir, "other"), nil, 0o600))
	wantCollected(t, dir, []string{"*.log", "./a.log", "logs/", "logs/*/b", "core*", "*.none"}, files)
}

func TestCollectSaysWhatItLeavesOut(t *testing.T) {
	dir := workingDir(t, map[string]string{"huge": "", "log": "kept"})
	must(t, os.Truncate(filepath.Join(dir, "huge"), mostCollectedBytes+1))
	must(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	must(t, os.Symlink(".", filepath.Join(dir, "loop")))
	must(t, os.Symlink("log", filepath.Join(dir, "latest")))
	wantCollected(t, dir, []string{"misspelt", "."}, map[string]string{"log": "kept", "latest": "kept"},
		"misspelt, which does not exist", "huge, which would pass the limit of 4GiB", "loop, which is not a regular file", "pipe, which is not a regular file")
}

func TestCollectKeepsOddNamesApart(t *testing.T) {
	dir := workingDir(t, map[string]string{"x\xfe": "1", "x\xff": "2", "-rf \n\x1b[2J": "3", "../beside": "4"})
	outside := strings.TrimPrefix(filepath.Join(dir, "../beside"), "/")
	must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, outside)), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, outside), []byte("5"), 0o600))
	wantCollected(t, dir, []string{"../beside", "/" + outside, "*"},
		map[string]string{"x?": "1", "x?~2": "2", "-rf \n\x1b[2J": "3", outside: "4", outside + "~2": "5"})
}

func TestCollectStopsAtItsLimitOfFiles(t *testing.T) {
	dir := workingDir(t, map[string]string{"0": ""})
	for i := range mostCollectedFiles {
		must(t, os.Link(filepath.Join(dir, "0"), filepath.Join(dir, fmt.Sprint(i+1))))
	}
	if c := newCollector(dir, []string{"*"}); len(c.paths) != mostCollectedFiles || fmt.Sprint(c.skipped) != "[those after the first 10000]" {
		t.Errorf("%d files, and skipped %q", len(c.paths), c.skipped)
	}
}

func TestAProgramWithCollectMayDumpCore(t *testing.T) {
	var was syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_CORE, &was))
	must(t, syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{Max: was.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_CORE, &was)) }()

	set := newSet(t)
	launch(t, set, Program{Name: "with", Collect: []string{"core*"}, Command: shell(`[ $(ulimit -Sc) = $(ulimit -Hc) ]`)})
	launch(t, set, Program{Name: "without", Command: shell(`[ $(ulimit -Sc) = 0 ]`)})
	for _, name := range []string{"with", "without"} {
		await(t, set, "its end", func() bool { return set.Sample()[name].Exit != nil })
		if set.Sample()[name].Exit.Failed() {
			t.Errorf("the limit is wrong %s collect", name)
		}
	}
}
