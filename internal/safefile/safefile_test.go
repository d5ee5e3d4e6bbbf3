package safefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyAWholeWriteReplacesAFile(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "result"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("earlier"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	want := func(content string, err, wantErr error) {
		t.Helper()
		got, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		info, _ := os.Stat(path)
		if !errors.Is(err, wantErr) || string(got) != content || len(entries) != 2 || info.Mode() != 0o600 {
			t.Errorf("error %v, content %q, mode %v, files %v", err, got, info.Mode(), entries)
		}
	}
	write := func(outcome error) error {
		return Write(link, func(w io.Writer) error {
			_, err := io.WriteString(w, "later")
			return errors.Join(err, outcome)
		})
	}
	want("earlier", Check(link, 1<<16), nil)
	want("earlier", write(syscall.ENOSPC), syscall.ENOSPC)
	want("later", write(nil), nil)
}
