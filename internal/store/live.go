package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/rdmactl/rdmactl/internal/safefile"
)

// State says whether a process is at work on a run.
type State string

// The states.
const (
	Live  State = "live"
	Dead  State = "dead"  // its process went without a last save, as after kill -9
	Ended State = "ended" // with any status
)

// ErrLive is the error of holding a run that another process has.
var ErrLive = errors.New("it is still running")

// A process locks one file, which the kernel unlocks however the process ends. The other
// file is there until the run's last save.
func (s Store) lockPath(run int) string   { return filepath.Join(s.Dir(run), "lock") }
func (s Store) markerPath(run int) string { return filepath.Join(s.Dir(run), "unfinished") }

// Dir has all the files of a run.
func (s Store) Dir(run int) string { return filepath.Dir(s.Path(run)) }

// State changes nothing, and needs no right to write.
func (s Store) State(run int) State {
	lock := flock.New(s.lockPath(run), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if free, err := lock.TryRLock(); err == nil && !free {
		return Live
	}
	if _, err := os.Stat(s.markerPath(run)); err == nil {
		return Dead
	}
	return Ended
}

// Hold makes a run live until release is called, or the process ends. If the run is live
// already, the error is ErrLive.
func (s Store) Hold(run int) (release func(), err error) {
	const patience, retry = time.Second, 10 * time.Millisecond // State takes the lock for a moment
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	lock := flock.New(s.lockPath(run), flock.SetPermissions(0o666))
	_, err = lock.TryLockContext(ctx, retry)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("run %d: %w", run, ErrLive)
	}
	// A file system that has no locks can still keep runs.
	if err := os.WriteFile(s.markerPath(run), nil, 0o666); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	safefile.RemoveLeftovers(s.Dir(run))
	return func() {
		_ = os.Remove(s.markerPath(run))
		_ = lock.Close()
	}, nil
}
