package cli

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/spec"
)

// withJSON gives validate or plan the flag -json. With it the command prints one document, whether or not the spec is valid.
func withJSON[Document any](cmd *cobra.Command, flags *suiteFlags, describe func([]*spec.Plan, error) Document) *cobra.Command {
	wanted, asText := cmd.Flags().Bool("json", false, "print JSON, even for errors"), cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if !*wanted {
			return asText(cmd, paths)
		}
		cmd.SetErr(io.Discard) // the document has the warnings
		var plans []*spec.Plan
		batch, refusal := flags.loadBatch(cmd, paths, 1)
		if refusal == nil {
			plans = batch.Plans()
		}
		if err := json.NewEncoder(escaped(cmd.OutOrStdout())).Encode(describe(plans, refusal)); err != nil {
			return err
		}
		return exitError{status: exitOf(refusal).status}
	}
	return cmd
}
