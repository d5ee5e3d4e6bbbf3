package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/store"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
)

// recorder prints and saves what one apply does, as it happens.
type recorder struct {
	stdout, stderr io.Writer
	narrator       narrator
	events         *report.Events // only with -json
	outputs        []*output[result.Result]

	mu            sync.Mutex // over line and the narrator, since a lab or another run may print at any time
	line          report.ProgressLine
	progressEvery time.Duration
	lastProgress  time.Time

	started bool
	told    map[string]bool // the cases that the narrator has had
	kept    store.Store
	number  int // in kept; 0 until there is one
	release func()
}

func (f *applyFlags) newRecorder(cmd *cobra.Command, simulated bool) *recorder {
	s := &recorder{
		stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), outputs: f.wanted(), kept: store.Default(), told: map[string]bool{},
		progressEvery: 5 * time.Second, lastProgress: time.Now(),
	}
	s.line = report.ProgressLine{Out: s.stderr, Simulated: simulated}
	s.narrator = newPrinter(s.stdout, f.noColor)
	switch {
	case f.json:
		s.events = report.NewEvents(escaped(s.stdout))
		s.narrator, s.progressEvery = s.events, time.Second
		return s
	case f.takesStdout():
		s.narrator = newPrinter(s.stderr, f.noColor)
	}
	if fd, ok := terminal(s.stderr); ok {
		s.progressEvery, s.line.Width = 0, func() int {
			width, _, _ := term.GetSize(fd)
			return cmp.Or(width, 80)
		}
	}
	return s
}

// Write takes the lab's log.
func (s *recorder) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line.Clear()
	return escaped(s.stderr).Write(p)
}

func (s *recorder) clearProgress() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line.Clear()
}

// begin keeps the run before its lab starts, so that it is the last one even if it is killed
// then. A resumed run goes on under its number, and any other has 0.
func (s *recorder) begin(r *result.Result, number int) (err error) {
	if number > 0 {
		if s.release, err = s.kept.Hold(number); err != nil {
			return fmt.Errorf("cannot resume: %w", err)
		}
		s.number = number
	}
	if apply.IsShard(r) { // an earlier run's file would be merged in its place
		s.checkpoint(r)
	} else {
		_ = s.keep(r) // if trouble with that lasts, finish reports it
	}
	return nil
}

func (s *recorder) start(r *result.Result) {
	s.started = true
	if s.events != nil {
		s.events.Start(r)
	}
	s.checkpoint(r)
}

func (s *recorder) progress(p runner.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.lastProgress) < s.progressEvery {
		return
	}
	s.lastProgress = time.Now()
	if s.events != nil {
		s.events.Progress(p)
	} else {
		s.line.Show(p)
	}
}

func (s *recorder) endCase(_ *result.Result, c *result.Case) { s.tell(c) }

func (s *recorder) tell(c *result.Case) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.line.Clear()
	s.told[c.Name] = true
	s.narrator.Case(c)
}

// checkpoint saves the result so far. If trouble with that lasts, finish reports it.
func (s *recorder) checkpoint(r *result.Result) {
	_ = s.keep(r)
	for _, o := range s.outputs {
		if o.flag == "result" && o.path != standardOutput {
			_ = o.save(s.stdout, r)
		}
	}
}

// filesDir is where the files that programs leave are kept with the run.
func (s *recorder) filesDir() (string, error) {
	if s.number == 0 {
		return "", fmt.Errorf("this run is not kept; set %s to a directory that can be written", store.EnvDir)
	}
	return filepath.Join(s.kept.Dir(s.number), "files"), nil
}

func (s *recorder) keep(r *result.Result) error {
	if s.number == 0 {
		number, err := s.kept.Add()
		if err != nil {
			return err
		}
		if s.release, err = s.kept.Hold(number); err != nil {
			return err
		}
		s.number = number
	}
	return r.Save(s.kept.Path(s.number))
}

// finish saves before it prints, since a reader may keep it waiting.
func (s *recorder) finish(r *result.Result) error {
	keepErr := s.keep(r)
	if s.release != nil {
		s.release()
	}
	s.clearProgress()
	var errs []error
	for _, o := range s.outputs {
		if _, err := os.Stat(o.path); err == nil && o.flag == "result" && !s.started && !apply.IsShard(r) {
			fmt.Fprintf(s, "No case started, so %s is left as it was.\n", o.path)
		} else {
			errs = append(errs, o.save(s.stdout, r))
		}
	}

	if s.events != nil && !s.started {
		s.events.Start(r)
	}
	for i := range r.Cases {
		// People need no line for each case that never began. Programs count on one.
		if c := &r.Cases[i]; !s.told[c.Name] && (s.events != nil || c.Order > 0 || len(c.Runs) > 0) {
			s.tell(c)
		}
	}
	s.narrator.Summary(r)
	if s.events != nil {
		errs = append(errs, s.events.Err())
	}
	if keepErr != nil {
		fmt.Fprintf(s, "Warning: this run is not kept: %v. Set %s to keep runs elsewhere.\n", keepErr, store.EnvDir)
	} else if s.events == nil {
		fmt.Fprintf(s, "Kept as run %d.\n", s.number)
	}
	return errors.Join(errs...)
}
