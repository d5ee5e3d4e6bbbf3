package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/safefile"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Retention says which runs stay. A run goes only if neither rule keeps it.
type Retention struct {
	Last  int       // so many of the highest numbers
	Since time.Time // those that started after it; zero keeps none
}

// Verdict is what pruning does with a run that is not retained.
type Verdict struct {
	Run     int
	Started time.Time
	// Spared is why it stays all the same, or nil.
	Spared error
}

// Expired lists the runs that are not retained, oldest first, and changes nothing.
// What cannot be read as a run is spared, and takes no run's place among the last.
func (s Store) Expired(keep Retention) (verdicts []Verdict, err error) {
	runs, err := s.numbers()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	newer := 0
	for _, run := range slices.Backward(slices.Compact(runs)) {
		if _, err := os.Lstat(s.Path(run)); err != nil {
			continue // it has yet to be saved, or is the user's own
		}
		r, err := result.Open(s.Path(run))
		if err != nil {
			verdicts = append(verdicts, Verdict{Run: run, Spared: err})
			continue
		}
		if newer++; newer <= keep.Last || !keep.Since.IsZero() && r.Started.After(keep.Since) {
			continue
		}
		v := Verdict{Run: run, Started: r.Started}
		if info, err := os.Lstat(s.Dir(run)); err != nil || !info.IsDir() {
			v.Spared = fmt.Errorf("%s is a link to somewhere else", s.Dir(run))
		} else if s.State(run) == Live {
			v.Spared = ErrLive
		}
		verdicts = append(verdicts, v)
	}
	slices.Reverse(verdicts)
	return verdicts, nil
}

// Remove deletes a run's own files, unless it is live. It returns the names of any others, which stay in its directory.
func (s Store) Remove(run int) (others []string, err error) {
	release, err := s.Hold(run) // so that nothing resumes it meanwhile
	if err != nil {
		return nil, err
	}
	// The result goes last: until then, what is left is a run that a later prune can finish with.
	if err = os.RemoveAll(filepath.Join(s.Dir(run), "files")); err == nil {
		err = os.Remove(s.Path(run))
	}
	if release(); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.Dir(run))
	for _, entry := range entries {
		if path := filepath.Join(s.Dir(run), entry.Name()); path == s.lockPath(run) || strings.HasPrefix(entry.Name(), safefile.TempPrefix) {
			err = errors.Join(err, os.Remove(path))
		} else {
			others = append(others, entry.Name())
		}
	}
	// The highest number keeps its empty directory, so that no later run is given a number that was used.
	if taken, _ := s.numbers(); err != nil || len(others) > 0 || run == slices.Max(append(taken, run)) {
		return others, err
	}
	return nil, os.Remove(s.Dir(run))
}
