package cli

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/spec"
)

// suiteFlags are the flags of the commands that also take a suite.
type suiteFlags struct {
	specFlags
	tags  []string
	shard apply.Shard
}

const aboutSuites = "A PATH that is written as DIR/... stands for each directory at or beneath DIR, as a spec of its own."

func (f *suiteFlags) register(cmd *cobra.Command) {
	f.specFlags.register(cmd)
	cmd.Long = cmd.Short + ".\n" + aboutSuites
	cmd.Flags().Func("tag", "take only the cases that have this `tag`, or with !TAG leave those out", func(list string) error {
		for tag := range strings.SplitSeq(list, ",") {
			if tag = strings.TrimSpace(tag); tag == "" || tag == "!" {
				return errors.New("it must name a tag")
			}
			f.tags = append(f.tags, tag)
		}
		return nil
	})
	cmd.Flags().Func("shard", "take only one of N parts of the cases, as `I/N`", func(text string) (err error) {
		f.shard, err = apply.ParseShard(text)
		return err
	})
}

// readSuite gives a plan for each spec, with the cases of all the shards. It prints nothing.
func (f *suiteFlags) readSuite(cmd *cobra.Command, paths []string) ([]*spec.Plan, error) {
	f.locate(cmd, paths)
	plans, idle, err := blocks.LoadSuite(f.Options, f.tags)
	// A spec with no selected case still has its secrets on the command line, and its files to lose.
	f.noteSecrets(slices.Concat(plans, idle)...)
	for _, p := range idle {
		err = cmp.Or(err, checkDataFiles(cmd, p))
	}
	return plans, err
}

// loadBatch prints the specs' warnings.
func (f *suiteFlags) loadBatch(cmd *cobra.Command, paths []string, seed uint64) (*apply.Batch, error) {
	plans, err := f.readSuite(cmd, paths)
	if err == nil {
		err = accept(cmd, plans...)
	}
	if err != nil {
		return nil, err
	}
	return apply.NewBatch(plans, seed, apply.Choice{Targets: f.Targets, Tags: f.tags, Shard: f.shard})
}
