package program

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
)

// Set is the programs of one case on one host. The zero value has none.
type Set struct {
	byName map[string]*running

	mu       sync.Mutex // a poller may impose faults
	launched []*running
	effects  fault.Effects
}

// named sets up a program, at its first mention.
func (s *Set) named(name string) (*running, error) {
	if p := s.byName[name]; p != nil {
		return p, nil
	}
	p, err := newRunning()
	if err != nil {
		return nil, err
	}
	if s.byName == nil {
		s.byName = map[string]*running{}
	}
	s.byName[name] = p
	return p, nil
}

// Ship adds to a program's working directory.
func (s *Set) Ship(piece FilePiece) error {
	p, err := s.named(piece.Program)
	if err != nil {
		return err
	}
	if !filepath.IsLocal(piece.Path) {
		return fmt.Errorf("%q is outside the working directory", piece.Path)
	}
	path := filepath.Join(p.dir, piece.Path)
	if piece.Mode.IsDir() {
		return os.MkdirAll(path, 0o700)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, piece.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(piece.Data)
	return errors.Join(err, file.Close())
}

// Launch starts a program. It tells the faults, which may be nil, of its progress.
func (s *Set) Launch(launch Launch, now func() time.Duration, faults *fault.Board) error {
	program := launch.Program
	p, err := s.named(program.Name)
	if err != nil {
		return err
	}
	p.Program = program
	p.output = output{now: now, advanced: faults.Delivered}
	if program.Format == FormatPerftest {
		p.output.perftest = &perftestTable{options: readPerftestOptions(program.Command)}
	}
	if program.Ready != "" {
		if p.output.ready, err = regexp.Compile(program.Ready); err != nil {
			return err
		}
	}
	if err := p.output.watchFor(program.Metrics); err != nil {
		return err
	}
	if program.Observe {
		if err := p.observe(launch.Disturbance, faults); err != nil {
			return err
		}
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if p.ledger != nil {
		p.ledger.Impose(s.effects.Observed()) // before its first call
	}
	p.launch()
	s.launched = append(s.launched, p)
	p.impose(new(fault.Effects), &s.effects)
	if p.ledger != nil && faults != nil {
		go p.countCompletions(faults, now)
	}
	return nil
}

// End stops the programs that are services, or those that are not. If one is slow to die,
// a second call waits for it.
func (s *Set) End(services bool) {
	var wg sync.WaitGroup
	for _, p := range s.launched {
		if p.Service == services {
			wg.Go(p.end)
		}
	}
	wg.Wait()
}

// Sample has those that were launched, by name.
func (s *Set) Sample() map[string]Sample {
	if len(s.launched) == 0 {
		return nil
	}
	s.mu.Lock()
	paused := s.effects.Paused
	s.mu.Unlock()
	samples := map[string]Sample{}
	for _, p := range s.launched {
		sample := p.sample()
		sample.Paused = paused && sample.Exit == nil
		samples[p.Name] = sample
	}
	return samples
}

// Outputs is what each has printed, by name.
func (s *Set) Outputs() map[string]string {
	if len(s.launched) == 0 {
		return nil
	}
	outputs := map[string]string{}
	for _, p := range s.launched {
		outputs[p.Name] = p.output.text()
	}
	return outputs
}

// Close ends them all, and removes their directories.
func (s *Set) Close() error {
	if len(s.byName) == 0 {
		return nil
	}
	for range 2 { // the second time, for those that are slow to die
		s.End(false)
		s.End(true)
	}
	var errs []error
	for _, p := range s.byName {
		errs = append(errs, p.close())
	}
	return errors.Join(errs...)
}
