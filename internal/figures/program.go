package figures

import (
	"maps"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/runner/result"
)

func programFigures(r *evidence.Run, p *evidence.Program) *result.Program {
	report := r.Reports[p.Host]
	if report == nil || !p.Launched {
		return nil
	}
	sample := report.Sample.Programs[p.Name]
	figures := &result.Program{
		Host: r.Name(p.Host), Command: p.Bound.Command, Progress: sample.Progress,
		Metrics: map[string]*float64{}, Output: report.Outputs[p.Name], Restarts: sample.Restarts,
		Collected: append([]string{}, p.Collected...), // never null, so that an assertion can count them
	}
	maps.Copy(figures.Metrics, sample.Metrics)
	if exit := sample.Exit; exit != nil && exit.Error == "" {
		figures.ExitCode, figures.ElapsedNS, figures.CPUNS = &exit.Code, new(int64(exit.Elapsed)), new(int64(exit.CPU))
	}
	if p.Stalled || r.ObservedStall != nil && p.Observe && !p.Service && p.Quiet >= r.Case.StallAfter {
		figures.Stalls, sample.LongestGap = 1, max(sample.LongestGap, p.Quiet)
	}
	if sample.LongestGap > 0 {
		figures.LongestGapNS = new(int64(sample.LongestGap))
	}
	return figures
}
