package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/plan"
)

// slurmSite runs each agent as a step of a job.
type slurmSite struct {
	*shellSite
	holder *child // keeps the allocation; nil if the job is not the run's own
}

func openSlurm(ctx context.Context, p *plan.Plan, r *run, log io.Writer) (site, error) {
	if err := needTools("slurm-client", "salloc", "srun", "squeue", "scontrol", "scancel"); err != nil {
		return nil, err
	}
	binaries, err := readBinaries(p)
	if err != nil {
		return nil, err
	}
	srun, err := srunCommand(ctx, r)
	if err != nil {
		return nil, err
	}
	s, job := new(slurmSite), os.Getenv("SLURM_JOB_ID")
	if job != "" {
		fmt.Fprintf(log, "Joining Slurm job %s, so no allocation is asked for.\n", job)
		err = r.note(func(r *record) { r.JoinedJob = job })
	} else {
		s.holder, job, err = allocate(ctx, p, r, log)
	}
	if err != nil {
		return nil, err
	}
	var gres []string
	nodes, err := r.jobNodes(ctx, job)
	if err == nil && len(nodes) > 1 {
		gres, err = r.gresOptions(ctx, job, log)
	}
	if err == nil {
		nodes, err = dealNodes(p, nodes)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("the Slurm job %s: %w", job, err), s.release(r))
	}
	shells := make([]shell, len(nodes))
	for i, node := range nodes {
		fmt.Fprintf(log, "%s is on %s.\n", p.Hosts[i].Name, node)
		shells[i] = shell{node, slices.Concat(srun, gres, []string{"--jobid=" + job, "--job-name=" + r.label(), "--nodelist=" + node, "/bin/sh"})}
	}
	s.shellSite = newShellSite("RDMA devices of the nodes of Slurm job "+job, p, r, binaries, shells)
	// srun carries its input a kilobyte at a time, and most clusters share their files.
	s.sharesFiles = true
	return s, nil
}

// holderScript keeps an allocation until it is told to end. If the controller
// dies instead, it leaves the agents time to clean up.
var holderScript = fmt.Sprintf(`printf '\n%s%%s\n' "$SLURM_JOB_ID"; read -r _ || sleep %d`, marker, int(grace.Seconds()))

func allocate(ctx context.Context, p *plan.Plan, r *run, log io.Writer) (holder *child, job string, err error) {
	named, unplaced := placedNodes(p)
	count := strconv.Itoa(len(named) + unplaced)
	// salloc keeps the last value of an option, and the job's name is how it is found again.
	argv := slices.Concat([]string{"salloc", "--no-bell", "--nodes=" + count}, p.Lab.Args, []string{"--job-name=" + r.label()})
	if len(named) > 0 {
		argv = append(argv, "--nodelist="+strings.Join(named, ","))
	}
	if err := r.note(func(r *record) { r.SlurmJob = true }); err != nil {
		return nil, "", err
	}
	fmt.Fprintf(log, "Asking Slurm for %s nodes.\n", count)
	var stderr tail
	if holder, err = startChild(command(append(argv, "sh", "-c", holderScript)...), &stderr); err != nil {
		return nil, "", err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, p.Lab.QueueTimeout, fmt.Errorf("the queue_timeout of %v passed", p.Lab.QueueTimeout))
	defer cancel()
	granted := make(chan string, 1)
	err = holder.converse(ctx, func(output *bufio.Reader) error {
		job, err := awaitMarker(output)
		granted <- job
		return err
	})
	if err != nil {
		stop(holder)
		_, cancelErr := r.cancelJob(context.WithoutCancel(ctx))
		return nil, "", errors.Join(withLines(fmt.Errorf("salloc gave no allocation: %w", err), stderr.String()), cancelErr)
	}
	return holder, <-granted, nil
}

// placedNodes gives the nodes that places name, and counts the hosts that have none.
func placedNodes(p *plan.Plan) (named []string, unplaced int) {
	for i := range p.Hosts {
		if node := p.Hosts[i].Launch.Machine; node == "" {
			unplaced++
		} else if !slices.Contains(named, node) {
			named = append(named, node)
		}
	}
	return named, unplaced
}

func (r *record) jobNodes(ctx context.Context, job string) ([]string, error) {
	list, err := r.runTool(ctx, "", "squeue", "--noheader", "--jobs="+job, "--states=RUNNING,CONFIGURING", "--format=%N")
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, errors.New("it is not running")
	}
	return r.runTool(ctx, "", "scontrol", "show", "hostnames", strings.Join(list, ","))
}

// dealNodes gives each host the node of its place, or else the next that no place names.
func dealNodes(p *plan.Plan, nodes []string) ([]string, error) {
	named, unplaced := placedNodes(p)
	for _, node := range named {
		if !slices.Contains(nodes, node) {
			return nil, fmt.Errorf("a place names %s, which is not one of its nodes", node)
		}
	}
	pool := slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return slices.Contains(named, node) })
	if len(pool) < unplaced {
		return nil, fmt.Errorf("too few nodes: the hosts need %d, and it has %d", len(named)+unplaced, len(nodes))
	}
	dealt := make([]string, len(p.Hosts))
	for i := range dealt {
		if dealt[i] = p.Hosts[i].Launch.Machine; dealt[i] == "" {
			dealt[i], pool = pool[0], pool[1:]
		}
	}
	return dealt, nil
}

func (s *slurmSite) close() error { return errors.Join(s.release(s.run), s.run.end()) }

func (s *slurmSite) release(r *run) error {
	if s.holder == nil {
		return nil
	}
	_, _ = io.WriteString(s.holder, "\n") // it has ended already if the job was cancelled
	if (&remote{process: s.holder}).end(exitTimeout) == nil {
		return nil
	}
	_, err := r.cancelJob(context.Background())
	if err != nil {
		r.unsure.Store(true)
	}
	return err
}

// isJobFilter reports whether an entry of the environment is a user's default for squeue or
// scancel. One such as SQUEUE_PARTITION would hide the run's job, or leave it running.
func isJobFilter(entry string) bool {
	return strings.HasPrefix(entry, "SQUEUE_") || strings.HasPrefix(entry, "SCANCEL_")
}

// cancelJob cancels the run's own job, waiting or running, or its steps in a job that it joined.
func (r *record) cancelJob(ctx context.Context) (removed []string, err error) {
	query, kind := []string{"squeue", "--noheader", "--format=%i|%j", "--user=" + strconv.Itoa(os.Getuid())}, "job"
	switch {
	case r.SlurmJob:
		query = append(query, "--states=PENDING,RUNNING,SUSPENDED,CONFIGURING")
	case r.JoinedJob != "":
		query, kind = append(query, "--steps"), "step"
	default:
		return nil, nil
	}
	listed, err := r.runTool(ctx, "", query...)
	for _, entry := range listed {
		if id, ours := strings.CutSuffix(entry, "|"+r.label()); ours {
			if _, err := r.runTool(ctx, "", "scancel", "--quiet", id); err != nil {
				return removed, err
			}
			removed = append(removed, "the Slurm "+kind+" "+id)
		}
	}
	return removed, err
}
