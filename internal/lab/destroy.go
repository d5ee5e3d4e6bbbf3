package lab

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/claim"
)

// grace is the time that agents get to undo their faults before a container
// or an allocation is taken from under them.
const grace = 4 * time.Second

//go:embed sweep.sh
var sweepScript string

// CleanUp is what a run's guard does when the controller has gone.
func CleanUp(path string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*toolTimeout)
	defer cancel()
	lock := lockOf(path)
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return err
	}
	if _, err := destroyRecord(ctx, path, grace); err != nil {
		return errors.Join(err, lock.Unlock())
	}
	return forget(path, lock)
}

// Destroy removes what this user's dead runs from this machine have left, and
// says what it removed. A run that cannot be cleared keeps its record.
// An empty lab stands for all.
func Destroy(ctx context.Context, lab string, out io.Writer) error {
	dir, err := recordDir()
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	errs, found, skipped := []error{err}, false, 0
	for _, entry := range entries {
		id, isRecord := strings.CutSuffix(entry.Name(), recordSuffix)
		if !isRecord {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		lock := lockOf(path)
		dead, err := lock.TryLock()
		if r, _ := readRecord(path); lab != "" && r.Lab != lab {
			if dead {
				skipped++
				errs = append(errs, lock.Unlock())
			}
			continue
		}
		if !dead {
			errs = append(errs, err)
			fmt.Fprintf(out, "Run %s is still going, and is left alone.\n", id)
			continue
		}
		removed, err := destroyRecord(ctx, path, 0)
		for _, thing := range removed {
			found = true
			fmt.Fprintf(out, "Run %s: removed %s.\n", id, thing)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("run %s: %w\nTo give up on it, remove %s", id, err, path), lock.Unlock())
		} else {
			errs = append(errs, forget(path, lock))
		}
	}
	switch err = errors.Join(errs...); {
	case skipped > 0:
		fmt.Fprintf(out, "Dead runs on labs other than %q were skipped: %d. With no spec and no -lab, destroy takes them too.\n", lab, skipped)
	case err == nil && !found:
		fmt.Fprintln(out, "Nothing was left behind.")
	}
	return err
}

// readRecord gives an empty record for one that has been removed.
func readRecord(path string) (r record, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err == nil {
		err = json.Unmarshal(data, &r)
	}
	return r, err
}

func destroyRecord(ctx context.Context, path string, grace time.Duration) (removed []string, err error) {
	r, err := readRecord(path)
	if err != nil {
		return nil, err
	}
	if r.Engine != nil || r.SlurmJob || r.JoinedJob != "" {
		time.Sleep(grace)
	}
	// A device goes last, since it cannot be removed from under its users.
	for _, step := range []func(context.Context) ([]string, error){r.endProcesses, r.removeContainers, r.cancelJob, r.removeDevices} {
		things, stepErr := step(ctx)
		removed, err = append(removed, things...), errors.Join(err, stepErr)
	}
	return removed, err
}

// endProcesses ends, on every machine, the run's agents and programs.
func (r *record) endProcesses(ctx context.Context) ([]string, error) {
	script := scriptWith(sweepScript, "mark="+claim.RunVariable+"="+r.ID, "program="+claim.ProgramMark)
	removed, errs := make([]string, len(r.Shells)), make([]error, len(r.Shells))
	var wg sync.WaitGroup
	slots := make(chan struct{}, startsAtOnce)
	for i, sh := range r.Shells {
		slots <- struct{}{}
		wg.Go(func() {
			defer func() { <-slots }()
			var words []string
			err := retryDroppedLogin(ctx, func() (err error) {
				words, err = r.runTool(ctx, script, sh.Argv...)
				return err
			})
			if at := slices.Index(words, "rdmactl-ended"); err != nil {
				errs[i] = fmt.Errorf("%s: %w", sh.Name, err)
			} else if at >= 0 {
				removed[i] = fmt.Sprintf("processes on %s: %s", sh.Name, strings.Join(words[at+1:], ", "))
			}
		})
	}
	wg.Wait()
	return slices.DeleteFunc(removed, func(s string) bool { return s == "" }), errors.Join(errs...)
}
