package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/report"
)

func newValidate() *cobra.Command {
	var flags suiteFlags
	cmd := &cobra.Command{
		Use:   "validate [flags] [PATH...]",
		Short: "Check a spec, without contacting anything",
		RunE: func(cmd *cobra.Command, paths []string) error {
			batch, err := flags.loadBatch(cmd, paths, 1)
			if err != nil {
				return err
			}
			if n := len(batch.Plans()); n > 1 {
				fmt.Fprintf(cmd.OutOrStdout(), "All %d specs are valid.\n", n)
				return nil
			}
			fmt.Println("The spec is valid.")
			return nil
		},
	}
	flags.register(cmd)
	return withJSON(cmd, &flags, report.Validate)
}

func newPlan() *cobra.Command {
	var flags suiteFlags
	cmd := &cobra.Command{
		Use:   "plan [flags] [PATH...]",
		Short: "Show the cases, flows, resolved settings and locked memory",
		RunE: func(cmd *cobra.Command, paths []string) error {
			batch, err := flags.loadBatch(cmd, paths, 1)
			if err == nil {
				flags.printer(cmd).Plans(batch.Plans())
			}
			return err
		},
	}
	flags.register(cmd)
	return withJSON(cmd, &flags, report.Plans)
}
