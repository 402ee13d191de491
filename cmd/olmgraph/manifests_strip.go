package main

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/manifests"
)

type stripFlags struct {
	outputDir, format string
	inPlace, check    bool
	input             manifestsFlags
}

func newManifestsStrip() *cobra.Command {
	var f stripFlags
	cmd := &cobra.Command{
		Use:   "strip PATH... [--output-dir DIR | --in-place | --check]",
		Short: "Remove the CSVs, so that Subscriptions drive InstallPlans",
		Long: `Strip removes each ClusterServiceVersion (CSV) that a Subscription among the
manifests will bring back, and makes it that Subscription's startingCSV if there
is none. A file that held only a CSV goes, and leaves its kustomization. Every
other byte stays, and patches are never changed.

With no flag it only says what it would do, except that standard input is
stripped to standard output. A folder with an error is left as it is, does not
stop the others, and makes the exit code 1.`,
		Example: `  olmgraph manifests strip manifests
  olmgraph manifests strip manifests --in-place
  kustomize build | olmgraph manifests strip - > install.yaml`,
		Args: positional,
		RunE: f.run,
	}
	cmd.Flags().StringVar(&f.outputDir, "output-dir", "", "write a stripped copy, with all other files, into `DIR`")
	cmd.Flags().BoolVar(&f.inPlace, "in-place", false, "change the files where they are")
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and exit 1 if there is anything to strip, or no manifest at all")
	cmd.Flags().StringArrayVar(&f.input.catalogs, "catalog", nil, "a `CATALOG` that says which package a CSV is in, where names do not; may be repeated")
	outputFlag(cmd, &f.format, "text", "json")
	return cmd
}

func (f *stripFlags) run(cmd *cobra.Command, args []string) error {
	piped, copied := slices.Contains(args, "-") && !f.check, cmd.Flags().Changed("output-dir")
	switch {
	case f.inPlace && f.check, copied && (f.inPlace || f.check):
		return usagef("give only one of --output-dir, --in-place and --check")
	case copied && f.outputDir == "":
		return usagef("--output-dir is empty")
	case piped && (len(args) > 1 || f.inPlace || copied || f.format != "text"):
		return usagef("standard input is stripped to standard output, so - takes no other PATH, --in-place, --output-dir or --output")
	}
	m, opts, err := f.input.load(cmd, args, f.outputDir)
	if err != nil {
		return err
	}
	r, w := m.Strip(opts), cmd.OutOrStdout()
	switch {
	case piped:
		_, err = w.Write(r.Stream())
		w = cmd.ErrOrStderr()
	case f.inPlace:
		err = r.Apply(cmd.Context())
	case copied:
		err = r.CopyTo(cmd.Context(), f.outputDir)
	}
	if err != nil {
		return err
	}
	if f.format == "json" {
		r.Findings = withHints(cmd, r.Findings)
		err = report.JSON(w, r)
	} else if err = showFindings(cmd, r.Findings); err == nil {
		f.describe(w, r, piped || copied || f.inPlace)
	}
	if err != nil {
		return err
	}
	if f.check && (len(r.Actions) > 0 || r.Checked.Sets == 0) {
		return errFindings
	}
	return verdict(r.Findings, false)
}

func (f *stripFlags) describe(w io.Writer, r *manifests.Stripped, done bool) {
	phrases := map[manifests.Op]string{
		manifests.DeleteFile:     "%s: delete the file, which holds only %s",
		manifests.RemoveCSV:      "%s: remove %s",
		manifests.SetStartingCSV: "%s: set startingCSV to %s",
		manifests.Unlist:         "%s: remove the entry for %s",
	}
	if f.outputDir != "" {
		phrases[manifests.DeleteFile] = "%s: leave out the file, which holds only %s"
	}
	n := 0
	for _, a := range r.Actions {
		say(w, phrases[a.Op], a.File, a.Name)
		if a.Op == manifests.DeleteFile || a.Op == manifests.RemoveCSV {
			n++
		}
	}
	sets := printable.Count(r.Checked.Sets, "set") + " of manifests"
	csvs, errs := printable.Count(n, "CSV")+" in "+sets, finding.Count(r.Findings, finding.Error)
	switch {
	case n == 0 && errs > 0:
		say(w, "Stripped nothing: %s.", printable.Count(errs, "error"))
	case f.outputDir != "":
		say(w, "Stripped %s; the result is in %s.", csvs, f.outputDir)
	case n == 0:
		say(w, "Nothing to strip in %s.", sets)
	case done:
		say(w, "Stripped %s.", csvs)
	case strings.HasPrefix(r.Actions[0].File, git.Prefix):
		say(w, "Would strip %s. To do it, use --output-dir.", csvs)
	default:
		say(w, "Would strip %s. To do it, use --in-place or --output-dir.", csvs)
	}
	if n > 0 && errs > 0 {
		say(w, "Passed over the folders that have errors: %s.", printable.Count(errs, "error"))
	}
	showUnchecked(w, r.Checked)
}
