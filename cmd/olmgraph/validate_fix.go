package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/disk"
	"github.com/olmgraph/olmgraph/internal/fix"
	"github.com/olmgraph/olmgraph/internal/printable"
)

// fixCatalog writes the fixes, and says on standard error what it did.
func fixCatalog(cmd *cobra.Command, path string, o lint.Options) error {
	c, err := openCatalog(cmd, path)
	if err != nil {
		return err
	}
	result, err := fix.Catalog(cmd.Context(), c, o)
	if err == nil {
		err = disk.Apply(cmd.Context(), result.Changes)
	}
	if err != nil {
		return err
	}
	w := cmd.ErrOrStderr()
	for _, f := range result.Fixed {
		say(w, "%s: fixed %s: %s", f.Location(), f.Rule, f.Fix)
	}
	for _, s := range result.Skipped {
		say(w, "%s: left %s alone: %s", s.Location(), s.Rule, s.Reason)
	}
	if len(result.Fixed) > 0 {
		say(w, "Fixed %s in %s.", printable.Count(len(result.Fixed), "finding"), printable.Count(len(result.Changes), "file"))
	}
	return nil
}

func suggestFix(cmd *cobra.Command, findings []finding.Finding) {
	if n := len(slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !fix.Offered(f) })); n > 0 {
		say(cmd.OutOrStdout(), "--fix has an edit for %s.", printable.Count(n, "finding"))
	}
}
