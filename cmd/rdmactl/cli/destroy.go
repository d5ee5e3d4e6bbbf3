package cli

import (
	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/runner"
)

func newDestroy() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "destroy [flags] [PATH...]",
		Short: "Remove what crashed runs have left",
		Long: "Remove the processes, containers, Slurm jobs and Soft-RoCE devices that your crashed runs\n" +
			"from this machine have left. Given a spec or -lab, it takes only the runs on that lab.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			lab := flags.Lab
			if len(paths) > 0 {
				plan, err := flags.loadWith(blocks.LoadLab, cmd, paths)
				if err != nil {
					return err
				}
				lab = plan.Lab.Name
			}
			switch err := runner.Destroy(cmd.Context(), lab, escaped(cmd.OutOrStdout())); {
			case err == nil:
				return nil
			case cmd.Context().Err() != nil:
				return exitError{exitInterrupted, nil}
			default:
				return exitError{exitLabError, err}
			}
		},
	}
	flags.register(cmd)
	return cmd
}
