package lab

import (
	"context"
	"fmt"
	"io"
	"strings"
)

// stepVariables are what srun reads from its environment, and a batch script sets for its own
// steps. They would confine an agent to some of its node's processors, contradict an option
// of ours, or change the agent's input and output.
var stepVariables = []string{
	"SLURM_CPUS_PER_TASK", "SRUN_CPUS_PER_TASK", "SLURM_TRES_PER_TASK", "SLURM_CPUS_PER_GPU", "SLURM_EXACT", "SLURM_EXCLUSIVE",
	"SLURM_HINT", "SLURM_THREADS_PER_CORE", "SLURM_NTASKS_PER_CORE", "SLURM_NTASKS_PER_SOCKET", "SLURM_NTASKS_PER_GPU",
	"SLURM_DISTRIBUTION", "SLURM_HOSTFILE", "SLURM_MEM_BIND", "SLURM_BCAST",
	"SLURM_LABELIO", "SLURM_STDINMODE", "SLURM_STDOUTMODE", "SLURM_STDERRMODE",
}

// srunCommand starts one task that has the whole of its node's share of the job.
func srunCommand(ctx context.Context, r *run) ([]string, error) {
	argv := []string{"env"}
	for _, name := range stepVariables {
		argv = append(argv, "-u", name)
	}
	argv = append(argv, "srun", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--cpu-bind=none", "--mpi=none", "--quiet",
		"--export=ALL",     // a site's default of NONE leaves the task no PATH
		"--unbuffered",     // or a message would wait for the end of a line
		"--propagate=NONE", // a login node's memlock limit is low
	)
	version, err := r.runTool(ctx, "", "srun", "--version")
	if err != nil {
		return nil, err
	}
	if !predatesOverlap(strings.Join(version, " ")) {
		argv = append(argv, "--overlap", "--whole")
	}
	return argv, nil
}

// gresOptions are for a job of several nodes. If it has a count of GPUs for the whole job, each
// step inherits that count, and Slurm refuses a step of one node.
func (r *record) gresOptions(ctx context.Context, job string, log io.Writer) ([]string, error) {
	perJob, err := r.runTool(ctx, "", "squeue", "--noheader", "--jobs="+job, "--Format=tres-per-job:200")
	if err != nil || !strings.Contains(strings.Join(perJob, " "), "gpu") {
		return nil, err
	}
	fmt.Fprintln(log, "The job has --gpus, which a step of one node cannot inherit, so the agents get no GPUs. If a program needs them, use --gpus-per-node.")
	return []string{"--gres=none"}, nil
}

// predatesOverlap reports whether Slurm is older than 20.11. Steps then overlapped and took
// the whole node unless told otherwise, and srun had no option for either.
func predatesOverlap(version string) bool {
	var name string
	var year, month int
	_, err := fmt.Sscanf(version, "%s %d.%d", &name, &year, &month)
	return err == nil && year*100+month < 2011
}
