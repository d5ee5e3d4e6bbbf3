package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/runner"
)

func newVM() *cobra.Command {
	guest := runner.GuestCommand{Stdin: os.Stdin}
	cmd := &cobra.Command{
		Use:   "vm [flags] -- COMMAND [ARG...]",
		Short: "Run a command in a throwaway guest that has Soft-RoCE devices",
		RunE: func(cmd *cobra.Command, args []string) error {
			if guest.Args = args; len(args) == 0 {
				return errors.New("name a command, as in: rdmactl vm -- ibv_devinfo")
			}
			if guest.Devices < 1 || guest.Devices > runner.MaxGuestDevices {
				return fmt.Errorf("-n is %d, and a guest has from 1 to %d devices", guest.Devices, runner.MaxGuestDevices)
			}
			guest.Stdout, guest.Stderr = cmd.OutOrStdout(), cmd.ErrOrStderr()
			status, err := guest.Run(cmd.Context())
			switch {
			case cmd.Context().Err() != nil:
				return exitError{status: exitInterrupted}
			case err != nil:
				return exitError{exitLabError, err}
			}
			return exitError{status: status}
		},
	}
	cmd.Flags().IntVarP(&guest.Devices, "devices", "n", 2, "the `number` of rxe devices")
	cmd.Flags().SetInterspersed(false)
	return cmd
}
