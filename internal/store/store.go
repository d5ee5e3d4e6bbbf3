// Package store keeps the result of every apply, under a number that counts up.
package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// EnvDir is the environment variable that moves the default store.
const EnvDir = "RDMACTL_RUNS_DIR"

// Store is a directory with a numbered directory for each run.
type Store string

// Default is where the command line keeps its runs.
func Default() Store {
	if dir := os.Getenv(EnvDir); dir != "" {
		return Store(dir)
	}
	return Store(filepath.Join(".rdmactl", "runs"))
}

// Path is that of a run's result file.
func (s Store) Path(run int) string {
	return filepath.Join(string(s), strconv.Itoa(run), "result.json")
}

// Number is that of the run whose result has a path that Path gave.
func (s Store) Number(path string) int {
	run, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
	return run
}

// Add takes the next number. Processes that add at the same time get different ones.
func (s Store) Add() (run int, err error) {
	taken, err := s.numbers()
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(string(s), 0o777); err == nil {
			err = os.WriteFile(filepath.Join(string(s), ".gitignore"), []byte("*\n"), 0o666)
		}
	}
	if err != nil {
		return 0, err
	}
	for run = slices.Max(append(taken, 0)) + 1; ; run++ {
		if err := os.Mkdir(filepath.Dir(s.Path(run)), 0o777); !errors.Is(err, fs.ErrExist) {
			return run, err
		}
	}
}

func (s Store) numbers() (runs []int, err error) {
	entries, err := os.ReadDir(string(s))
	for _, entry := range entries {
		if run, err := strconv.ParseInt(entry.Name(), 10, 32); err == nil && run > 0 {
			runs = append(runs, int(run))
		}
	}
	slices.Sort(runs)
	return runs, err
}

// Runs lists those that have a result, oldest first. It is an error if there is none.
func (s Store) Runs() ([]int, error) {
	runs, err := s.numbers()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	runs = slices.DeleteFunc(runs, func(run int) bool {
		_, err := os.Stat(s.Path(run))
		return err != nil
	})
	if len(runs) == 0 {
		return nil, fmt.Errorf("no run is kept in %s: apply a spec first, or name a result file", s)
	}
	return runs, nil
}

// Find gives the path of a result that is named by a run's number, by "last", or by its path.
func (s Store) Find(name string) (string, error) {
	run, err := strconv.Atoi(name)
	if err != nil && name != "last" {
		return name, nil
	}
	runs, err := s.Runs()
	if err != nil {
		return "", err
	}
	last := runs[len(runs)-1]
	if name == "last" {
		return s.Path(last), nil
	}
	if !slices.Contains(runs, run) {
		return "", fmt.Errorf("there is no run %d in %s; the last is %d", run, s, last)
	}
	return s.Path(run), nil
}
