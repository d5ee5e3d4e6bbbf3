package lab

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/rdmactl/rdmactl/internal/claim"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// record is a file that lists what a run would leave if it crashed. Its
// controller holds a lock on it, so one that can be locked is a dead run's.
type record struct {
	ID  string
	Lab string
	Dir string   // where the commands below were run
	Env []string // the toolVariables that they had, as NAME=VALUE

	Shells    []shell  // one for each machine that has had an agent
	Engine    []string // if it has started containers
	SlurmJob  bool     // if it has asked for an allocation
	JoinedJob string   // the Slurm job that it has started steps in, if that is not its own
	RXE       []createdRXE
}

// toolVariables decide which engine, store or cluster a command speaks to.
var toolVariables = []string{"DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "SLURM_CONF"}

func isToolVariable(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.Contains(toolVariables, name)
}

// label is the name of the run's Slurm job, and the label of its containers.
func (r *record) label() string { return "rdmactl-" + r.ID }

// run is a live record.
type run struct {
	record
	path string
	log  io.Writer
	lock *flock.Flock
	// The guard cleans up if its input ends without a line.
	guard      *exec.Cmd
	guardInput io.WriteCloser
	// unsure says that an agent was given up, and may still be there.
	unsure atomic.Bool
}

// CleanUpArgument and a record's path make this program call CleanUp.
const CleanUpArgument = "agent-clean-up"

// guardScript waits in a shell, which costs less than a second copy of this program.
const guardScript = `read -r _ || exec "$@"`

func beginRun(lab string, log io.Writer) (*run, error) {
	dir, err := recordDir()
	if err != nil {
		return nil, fmt.Errorf("making the directory for the records of runs: %w", err)
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("%.20s-%d-%.8s", machineName(), os.Getpid(), strings.ToLower(rand.Text()))
	r := &run{record: record{ID: id, Lab: lab}, path: filepath.Join(dir, id+recordSuffix), log: log}
	r.Dir, _ = os.Getwd() // only relative paths in the lab's arguments need it
	r.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return !isToolVariable(entry) })
	r.lock = lockOf(r.path)
	if err := r.lock.Lock(); err != nil { // the name is new, so this does not wait
		return nil, fmt.Errorf("recording the run: %w", err)
	}
	// By the time that the guard needs the executable, go run or go test may have deleted it.
	var held []*os.File
	if self, err := os.Open("/proc/self/exe"); err == nil {
		defer self.Close()
		executable, held = "/proc/self/fd/3", []*os.File{self}
	}
	r.guard = command("/bin/sh", "-c", guardScript, "rdmactl-guard", executable, CleanUpArgument, r.path)
	r.guard.ExtraFiles = held
	r.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if r.guardInput, err = r.guard.StdinPipe(); err == nil {
		err = r.guard.Start()
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the run's guard: %w", err), forget(r.path, r.lock))
	}
	return r, nil
}

// note changes the record, and saves it.
func (r *run) note(change func(*record)) error {
	change(&r.record)
	data, err := json.Marshal(r.record)
	if err == nil {
		err = os.WriteFile(r.path+".new", data, 0o600)
	}
	if err == nil {
		err = os.Rename(r.path+".new", r.path)
	}
	if err != nil {
		return fmt.Errorf("recording the run: %w", err)
	}
	return nil
}

// environment tells an agent its run. It also marks whatever the agent starts.
func (r *run) environment(launch *plan.Launch) []string {
	return []string{claim.RunVariable + "=" + r.ID, claim.ShareVariable + "=" + strconv.FormatBool(launch.ShareDevice)}
}

// end removes the run's devices and its record. If anything may be left, the
// record stays and the guard sees to it, without holding the controller up.
func (r *run) end() error {
	_, err := r.removeDevices(context.Background())
	if errors.Is(err, errDeviceInUse) { // which is no failure of this run
		fmt.Fprintf(r.log, "Warning: %v.\n", err)
		r.unsure.Store(true)
		err = nil
	}
	if err != nil || r.unsure.Load() {
		go func() { _ = r.guard.Wait() }()
		return errors.Join(err, r.lock.Unlock(), r.guardInput.Close())
	}
	err = forget(r.path, r.lock)
	_, _ = io.WriteString(r.guardInput, "\n") // a guard that has been killed needs no telling
	_ = r.guard.Wait()
	return err
}

const recordSuffix = ".json"

func lockOf(recordPath string) *flock.Flock {
	return flock.New(strings.TrimSuffix(recordPath, recordSuffix) + ".lock")
}

// forget removes a record, and its lock.
func forget(path string, lock *flock.Flock) error {
	return errors.Join(os.RemoveAll(path), os.RemoveAll(lock.Path()), lock.Unlock())
}

var notInNames = regexp.MustCompile(`[^a-zA-Z0-9]+`)

// machineName is this machine's short name, fit for a file, a container or a job.
func machineName() string {
	name, _ := os.Hostname() // a run's ID is unique without it
	name, _, _ = strings.Cut(name, ".")
	return notInNames.ReplaceAllString(name, "_")
}

// recordDir is this machine's own, since a home may be shared by many. It must be
// private, since a record holds commands.
func recordDir() (string, error) {
	cache, err := os.UserCacheDir()
	dir := filepath.Join(cache, "rdmactl", "runs", machineName())
	if err != nil || os.MkdirAll(dir, 0o700) != nil || checkPrivate(dir) != nil {
		dir = filepath.Join(os.TempDir(), "rdmactl-runs-"+strconv.Itoa(os.Geteuid()))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
	}
	return dir, checkPrivate(dir)
}

func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm()&0o022 != 0 {
		return fmt.Errorf("%s is not a directory that only you can write", dir)
	}
	return nil
}
