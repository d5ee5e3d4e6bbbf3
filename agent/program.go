package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
)

// programSet is the programs of one case on one host. The zero value has none.
type programSet struct {
	byName map[string]*programRun

	mu       sync.Mutex // a poller may pause the programs
	launched []*programRun
	paused   bool
}

// program sets up the named program of the current case, at its first mention.
func (h *host) program(name string) (*programRun, error) {
	r, err := h.current()
	if err != nil {
		return nil, err
	}
	if !h.isProcess() {
		return nil, errors.New("the simulator runs no programs")
	}
	s := &r.programs
	if p := s.byName[name]; p != nil {
		return p, nil
	}
	p, err := newProgramRun()
	if err != nil {
		return nil, err
	}
	if s.byName == nil {
		s.byName = map[string]*programRun{}
	}
	s.byName[name] = p
	return p, nil
}

func (h *host) Ship(_ context.Context, piece control.FilePiece) error {
	p, err := h.program(piece.Program)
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

func (h *host) Launch(_ context.Context, program task.Program) error {
	p, err := h.program(program.Name)
	if err != nil {
		return err
	}
	p.Program = program
	p.output = programOutput{now: h.platform.now, advanced: h.run.faults.delivered, perftest: program.Format == task.FormatPerftest}
	if program.Ready != "" {
		if p.output.ready, err = regexp.Compile(program.Ready); err != nil {
			return err
		}
	}
	s := &h.run.programs
	s.mu.Lock()
	defer s.mu.Unlock()
	p.launch()
	if s.launched = append(s.launched, p); s.paused {
		p.pause(true)
	}
	return nil
}

func (h *host) EndPrograms(_ context.Context, services bool) error {
	r, err := h.current()
	if err != nil {
		return err
	}
	return r.programs.end(services)
}

// pause freezes or thaws every program, those yet to be launched too.
func (s *programSet) pause(paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if paused != s.paused {
		s.paused = paused
		for _, p := range s.launched {
			p.pause(paused)
		}
	}
}

func (s *programSet) end(services bool) error {
	errs := make([]error, len(s.launched))
	var wg sync.WaitGroup
	for i, p := range s.launched {
		if p.Service == services {
			wg.Go(func() { errs[i] = p.end() })
		}
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (s *programSet) sample() map[string]control.ProgramSample {
	if len(s.launched) == 0 {
		return nil
	}
	s.mu.Lock()
	paused := s.paused
	s.mu.Unlock()
	samples := map[string]control.ProgramSample{}
	for _, p := range s.launched {
		sample := p.sample()
		sample.Paused = paused && sample.Exit == nil
		samples[p.Name] = sample
	}
	return samples
}

func (s *programSet) outputs() map[string]string {
	if len(s.launched) == 0 {
		return nil
	}
	outputs := map[string]string{}
	for _, p := range s.launched {
		outputs[p.Name] = p.output.text()
	}
	return outputs
}

func (s *programSet) close() error {
	if len(s.byName) == 0 {
		return nil
	}
	errs := []error{s.end(false), s.end(true)}
	for _, p := range s.byName {
		errs = append(errs, p.close())
	}
	return errors.Join(errs...)
}
