package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// program is one of the case's programs in one run.
type program struct {
	*spec.Program
	bound    task.Program
	launched bool

	// What the watchdog knows.
	signs   int64
	quiet   time.Duration
	stalled bool
}

// bindPrograms settles the commands, now that the devices are known.
func (t *trial) bindPrograms() error {
	if len(t.c.Programs) == 0 {
		return nil
	}
	endpoints := map[string]spec.Endpoint{}
	for i := range t.hosts {
		endpoints[t.name(i)] = t.endpoint(i)
	}
	for i := range t.c.Programs {
		p := &t.c.Programs[i]
		bound, err := p.Bind(endpoints)
		if err != nil {
			return fmt.Errorf("program %q: %w", p.Name, err)
		}
		t.programs = append(t.programs, program{Program: p, bound: bound})
	}
	return nil
}

func (t *trial) endpoint(host int) spec.Endpoint {
	device, address := &t.hosts[host].Device, t.programAddress(host)
	e := spec.Endpoint{Device: device.Name, Port: device.Port, GIDIndex: address.GIDIndex}
	if address.IP.IsValid() {
		e.Address = address.IP.Addr().String()
	}
	return e
}

// programAddress is the one that leads to the first other host with a program.
func (t *trial) programAddress(host int) verbs.Address {
	device := t.hosts[host].Device
	for i := range t.c.Programs {
		if peer := t.c.Programs[i].Host; peer != host {
			if local, _, err := verbs.ChooseRoute(device, t.hosts[peer].Device); err == nil {
				return local
			}
		}
	}
	return device.Addresses[0]
}

func (s samples) program(p *program) control.ProgramSample { return s[p.Host].Programs[p.Name] }

// launchPrograms starts those whose turn has come.
func (t *trial) launchPrograms(ctx context.Context, s samples) error {
	holdsUp := func(i int) bool {
		first := s.program(&t.programs[i])
		return !first.Ready && first.Exit == nil
	}
	var due []*program
	for i := range t.programs {
		if p := &t.programs[i]; !p.launched && !slices.ContainsFunc(p.After, holdsUp) {
			p.launched, due = true, append(due, p)
		}
	}
	if len(due) == 0 {
		return nil
	}
	return t.each(ctx, starting, func(ctx context.Context, host int) error {
		for _, p := range due {
			if p.Host != host {
				continue
			}
			if err := t.hosts[host].Launch(ctx, p.bound); err != nil {
				return err
			}
		}
		return nil
	})
}

// checkPrograms is the watchdog's check for programs. Counted is the time since
// the last one that counts toward a stall.
func (t *trial) checkPrograms(s samples, counted time.Duration) (finished, failed bool) {
	// With no traffic to last for the duration, the case itself does.
	finished = len(t.c.Traffic) > 0 || t.c.Duration == 0 || t.lab.Now()-t.start >= t.c.Warmup+t.c.Duration
	for i := range t.programs {
		p := &t.programs[i]
		sample := s.program(p)
		signs := sample.Advances
		if p.Service { // which may be idle, and then need only say so
			signs = sample.Lines
		}
		if p.quiet += counted; signs == 0 || signs != p.signs || sample.Exit != nil {
			p.quiet = 0
		}
		p.signs, p.stalled = signs, p.quiet >= t.c.StallAfter
		finished = finished && p.finished(s)
		failed = failed || p.stalled || sample.Exit.Failed()
	}
	return finished, failed
}

// finished reports whether the case need not wait for the program.
func (p *program) finished(s samples) bool {
	sample, seen := s[p.Host].Programs[p.Name]
	return sample.Exit != nil || seen && p.Service && (sample.Ready || p.Ready == "")
}

// endPrograms stops the services last, so that no program sees its server go.
func (t *trial) endPrograms(ctx context.Context) error {
	if len(t.programs) == 0 {
		return nil
	}
	end := func(services bool) error {
		return t.each(ctx, stopping, func(ctx context.Context, i int) error { return t.hosts[i].EndPrograms(ctx, services) })
	}
	return errors.Join(end(false), end(true))
}

func (t *trial) programFigures(p *program) *result.Program {
	report := t.reports[p.Host]
	if report == nil || !p.launched {
		return nil
	}
	sample := report.Sample.Programs[p.Name]
	figures := &result.Program{
		Host: t.name(p.Host), Command: p.bound.Command, Progress: sample.Progress,
		Metrics: map[string]*float64{}, Output: report.Outputs[p.Name],
	}
	maps.Copy(figures.Metrics, sample.Metrics)
	if exit := sample.Exit; exit != nil && exit.Error == "" {
		figures.ExitCode, figures.ElapsedNS, figures.CPUNS = &exit.Code, new(int64(exit.Elapsed)), new(int64(exit.CPU))
	}
	if p.stalled {
		figures.Stalls, sample.LongestGap = 1, max(sample.LongestGap, p.quiet)
	}
	if sample.LongestGap > 0 {
		figures.LongestGapNS = new(int64(sample.LongestGap))
	}
	return figures
}

// failedProgram tells of those that had failed when the run ended. What failed
// after that may only have missed a peer that was stopped.
func (t *trial) failedProgram() *result.Failure {
	if t.observed.last == nil {
		return nil
	}
	var accounts []string
	for i := range t.programs {
		p := &t.programs[i]
		exit := samples(t.observed.last).program(p).Exit
		if !exit.Failed() {
			continue
		}
		how := fmt.Sprintf("exited with status %d", exit.Code)
		if exit.Error != "" {
			how = "could not run: " + exit.Error
		} else if exit.Signal != "" {
			how = "was killed by " + exit.Signal
		}
		accounts = append(accounts, fmt.Sprintf("%s %s.%s", t.title(p), how, t.lastLines(p)))
	}
	if accounts == nil {
		return nil
	}
	return failuref(msgr.CauseProgramFailed, "%s", strings.Join(accounts, "\n"))
}

func (t *trial) stalledProgram() *result.Failure {
	at := slices.IndexFunc(t.programs, func(p program) bool { return p.stalled })
	if at < 0 {
		return nil
	}
	p, s := &t.programs[at], samples(t.observed.atEnd)
	f := failuref(msgr.CauseUnexplainedStall, "%s stalled: its progress stayed at %s for %s.",
		t.title(p), strconv.FormatFloat(*s.program(p).Progress, 'f', -1, 64), quantity.FormatDuration(t.c.StallAfter))
	if p.Service {
		f.Message = fmt.Sprintf("%s stalled: it is a service, and printed no line of progress for %s.", t.title(p), quantity.FormatDuration(t.c.StallAfter))
	}
	if paused := slices.IndexFunc(t.programs, func(p program) bool { return s.program(&p).Paused }); paused >= 0 {
		f.Cause = msgr.CauseReceiverPaused
		f.Message += fmt.Sprintf(" %s is paused.", t.title(&t.programs[paused]))
	}
	f.Message += t.lastLines(p)
	return f
}

// unfinishedPrograms says what each program was waiting for at a timeout.
func (t *trial) unfinishedPrograms() (account string) {
	s := samples(t.observed.atEnd)
	for i := range t.programs {
		switch p := &t.programs[i]; {
		case p.finished(s):
		case !p.launched:
			account += fmt.Sprintf("\n%s had not started.", t.title(p))
		case p.Ready != "" && !s.program(p).Ready:
			account += fmt.Sprintf("\n%s had not printed its ready pattern, %q.%s", t.title(p), p.Ready, t.lastLines(p))
		default:
			account += fmt.Sprintf("\n%s had not ended.%s", t.title(p), t.lastLines(p))
		}
	}
	return account
}

func (t *trial) title(p *program) string {
	return fmt.Sprintf("Program %q on %s", p.Name, t.name(p.Host))
}

func (t *trial) lastLines(p *program) string {
	const mostLines, mostBytes = 10, 2000
	report := t.reports[p.Host]
	if report == nil {
		return ""
	}
	output := strings.TrimSpace(report.Outputs[p.Name])
	if output == "" {
		return ""
	}
	lines := strings.Split(strings.ToValidUTF8(output[max(0, len(output)-mostBytes):], ""), "\n")
	return " The last that it printed:\n  " + strings.Join(lines[max(0, len(lines)-mostLines):], "\n  ")
}
