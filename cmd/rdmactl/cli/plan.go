package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/report"
)

func newValidate() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "validate [flags] [PATH...]",
		Short: "Check a spec, without contacting anything",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if _, err := flags.load(cmd, paths); err != nil {
				return err
			}
			fmt.Println("The spec is valid.")
			return nil
		},
	}
	flags.register(cmd)
	return withJSON(cmd, &flags, report.Validate)
}

func newPlan() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "plan [flags] [PATH...]",
		Short: "Show the cases, flows, resolved settings and locked memory",
		RunE: func(cmd *cobra.Command, paths []string) error {
			plan, err := flags.load(cmd, paths)
			if err == nil {
				flags.printer(cmd).Plan(plan)
			}
			return err
		},
	}
	flags.register(cmd)
	return withJSON(cmd, &flags, report.Plans)
}
