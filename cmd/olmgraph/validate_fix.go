package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// fixCatalog makes the fixes in the catalog at path, and says on standard error
// what it did.
func fixCatalog(cmd *cobra.Command, path string, o lint.Options) error {
	result, err := edit.Fix(cmd.Context(), path, edit.Options{Build: build.Options{Lint: o}, Waiting: waitingFor(cmd, path)})
	if err != nil {
		return err
	}
	w := cmd.ErrOrStderr()
	for _, f := range result.Fixed {
		say(w, "%s: fixed %s: %s", f.Location(), f.Rule, f.Fix)
	}
	for _, s := range result.Skipped {
		say(w, "%s: left %s alone: %s", s.Finding.Location(), s.Finding.Rule, s.Reason)
	}
	if len(result.Files) > 0 {
		say(w, "Fixed %s in %s.", printable.Count(len(result.Fixed), "finding"), printable.Count(len(result.Files), "file"))
	}
	return nil
}

func suggestFix(cmd *cobra.Command, findings []finding.Finding) {
	if n := len(slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !edit.Fixable(f) })); n > 0 {
		say(cmd.OutOrStdout(), "--fix has an edit for %s.", printable.Count(n, "finding"))
	}
}
