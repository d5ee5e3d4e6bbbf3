package cli

import (
	"fmt"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/provenance"
	"github.com/rdmactl/rdmactl/runner/result"
)

func registerLabel(cmd *cobra.Command, labels *map[string]string, usage string) {
	*labels = map[string]string{}
	cmd.Flags().Func("label", usage, func(text string) error {
		name, value, err := provenance.ParseLabel(text)
		if earlier, given := (*labels)[name]; given && earlier != value {
			fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: -label %s has one value, so it is %q and not %q.\n", name, value, earlier)
		}
		(*labels)[name] = value
		return err
	})
}

// recordOrigin adds the spec's commit and some labels to a result. One that is resumed keeps what it has.
func recordOrigin(cmd *cobra.Command, r *result.Result, paths []string, labels map[string]string) {
	if r.Labels == nil {
		r.Labels = map[string]string{}
	}
	if maps.Copy(r.Labels, labels); cmd.Flags().Changed("resume") {
		return
	}
	var err error
	if r.Commit, err = provenance.Commit(cmd.Context(), paths); err != nil && cmd.Context().Err() == nil {
		fmt.Fprintf(escaped(cmd.ErrOrStderr()), "Warning: the run records no commit: %v.\n", err)
	}
}

func (f *specFlags) noteSecrets(plans ...*plan.Plan) {
	if f.secrets == nil {
		f.secrets = map[string]bool{}
	}
	for _, p := range plans {
		for name, v := range plan.Variables(p) {
			f.secrets[name] = f.secrets[name] || v.Secret
		}
	}
}

// masked is the argument of a -var, for a command line that a result keeps.
func (f *specFlags) masked(assignment string) string {
	if name, _, _ := strings.Cut(assignment, "="); f.secrets[strings.TrimSpace(name)] {
		return name + "=(withheld)"
	}
	return assignment
}
