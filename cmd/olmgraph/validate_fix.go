package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/fix"
)

// fixCatalog writes the fixes, says on standard error what it did, and returns
// the catalog as it then is.
func fixCatalog(cmd *cobra.Command, c *catalog.Catalog, o lint.Options) (*catalog.Catalog, error) {
	unlock, err := disk.Lock(cmd.Context(), c.Name, waitingFor(cmd, c.Name))
	if err != nil {
		return nil, err
	}
	defer unlock()
	result, err := fix.Catalog(cmd.Context(), c, o)
	if err == nil {
		err = disk.Apply(cmd.Context(), result.Changes)
	}
	if err != nil {
		return nil, err
	}
	w := cmd.ErrOrStderr()
	for _, f := range result.Fixed {
		say(w, "%s: fixed %s: %s", f.Location(), f.Rule, f.Fix)
	}
	for _, s := range result.Skipped {
		say(w, "%s: left %s alone: %s", s.Location(), s.Rule, s.Reason)
	}
	if len(result.Changes) == 0 {
		return c, nil
	}
	say(w, "Fixed %s in %s.", printable.Count(len(result.Fixed), "finding"), printable.Count(len(result.Changes), "file"))
	return openCatalog(cmd, c.Name)
}

func suggestFix(cmd *cobra.Command, findings []finding.Finding) {
	if n := len(slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !fix.Offered(f) })); n > 0 {
		say(cmd.OutOrStdout(), "--fix has an edit for %s.", printable.Count(n, "finding"))
	}
}
