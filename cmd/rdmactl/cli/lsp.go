package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/lsp"
)

func newLSP() *cobra.Command {
	var flags specFlags
	cmd := &cobra.Command{
		Use:   "lsp [flags]",
		Short: "Serve an editor on standard input and output, with completion, hover and diagnostics",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := lsp.Serve(cmd.Context(), lsp.Options{
				In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Log: escaped(cmd.ErrOrStderr()), Lab: flags.Lab, Vars: flags.Vars,
			})
			switch {
			case errors.Is(err, lsp.ErrNoShutdown):
				return exitError{exitFailed, err} // as the protocol asks
			case err != nil:
				return exitError{status: exitInterrupted}
			}
			return nil
		},
	}
	flags.registerValues(cmd)
	return cmd
}
