package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/store"
)

type pruneFlags struct {
	keep      int
	olderThan string
	dryRun    bool
}

func newPrune() *cobra.Command {
	var f pruneFlags
	cmd := &cobra.Command{
		Use:   "prune [flags]",
		Short: "Remove old kept runs",
		Long:  "Remove old kept runs, by age or by count. With both flags, a run goes only if both let it.",
		Args:  cobra.NoArgs,
		RunE:  f.run,
	}
	cmd.Flags().IntVar(&f.keep, "keep", 0, "keep the last `N` runs")
	cmd.Flags().StringVar(&f.olderThan, "older-than", "", "remove only runs that started more than this `age` ago, such as 36h, 90d or 8w")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would go, and remove nothing")
	return cmd
}

func (f *pruneFlags) run(cmd *cobra.Command, _ []string) error {
	keep, err := f.retention(cmd)
	if err != nil {
		return err
	}
	kept, out := store.Default(), escaped(cmd.OutOrStdout())
	expired, err := kept.Expired(keep)
	if err != nil {
		return err
	}
	var errs []error
	removed := 0
	for _, v := range expired {
		if cmd.Context().Err() != nil {
			return exitError{exitInterrupted, errors.Join(errs...)}
		}
		gone, err := f.carryOut(kept, v, out)
		if errs = append(errs, err); gone {
			removed++
		}
	}
	fmt.Fprintf(out, "%s %s from %s.\n", f.verb(), quantity.FormatCount(removed, "run"), kept)
	return errors.Join(errs...)
}

func (f *pruneFlags) verb() string {
	if f.dryRun {
		return "Would remove"
	}
	return "Removed"
}

func (f *pruneFlags) carryOut(kept store.Store, v store.Verdict, out io.Writer) (gone bool, err error) {
	var others []string
	if v.Spared == nil && !f.dryRun {
		if others, err = kept.Remove(v.Run); errors.Is(err, store.ErrLive) {
			v.Spared = store.ErrLive
		} else if err != nil {
			return false, fmt.Errorf("removing run %d: %w", v.Run, err)
		}
	}
	if v.Spared != nil {
		fmt.Fprintf(out, "Left run %d: %v.\n", v.Run, v.Spared)
		return false, nil
	}
	fmt.Fprintf(out, "%s run %d, of %s.\n", f.verb(), v.Run, v.Started.Local().Format(time.DateTime))
	if len(others) > 0 {
		fmt.Fprintf(out, "  Left in %s what is no part of a run: %s.\n", kept.Dir(v.Run), strings.Join(others, ", "))
	}
	return true, nil
}

// An age has no unit m, which would remove everything if it was meant as months.
var (
	agePattern = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?) ?([hdw])$`)
	ageUnits   = map[string]time.Duration{"h": time.Hour, "d": 24 * time.Hour, "w": 7 * 24 * time.Hour}
)

func (f *pruneFlags) retention(cmd *cobra.Command) (keep store.Retention, err error) {
	byCount, byAge := cmd.Flags().Changed("keep"), cmd.Flags().Changed("older-than")
	age := agePattern.FindStringSubmatch(f.olderThan)
	switch {
	case !byCount && !byAge:
		return keep, errors.New("say which runs are to go, with -keep N or -older-than AGE")
	case f.keep < 0:
		return keep, fmt.Errorf("-keep is %d, and cannot be negative", f.keep)
	case byAge && age == nil:
		return keep, fmt.Errorf("-older-than takes up to 9999 hours, days or weeks, such as 36h, 90d or 8w, not %q", f.olderThan)
	case byAge:
		count, _ := strconv.ParseFloat(age[1], 64) // the pattern took only a number
		keep.Since = time.Now().Add(-time.Duration(count * float64(ageUnits[age[2]])))
	}
	keep.Last = f.keep
	return keep, nil
}
