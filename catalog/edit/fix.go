package edit

import (
	"context"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/fix"
	"github.com/olmgraph/olmgraph/finding"
)

// FixResult is the outcome of Fix. Positions are those that the findings had
// when their turn came.
type FixResult struct {
	// Files are those that change.
	Files []build.File
	// Fixed are the findings that are gone.
	Fixed []finding.Finding
	// Skipped are the findings whose edits were not made.
	Skipped []SkippedFix
}

// SkippedFix is a finding that Fix left alone.
type SkippedFix struct {
	Finding finding.Finding
	Reason  string
}

// Fixable reports whether Fix tries a finding's edits. A fault that is already
// published is left alone unless it fails the run, so that a pull request gains
// no change that is not its own.
func Fixable(f finding.Finding) bool { return fix.Offered(f) }

// Fix checks the catalog in a folder or file with o.Build.Lint, and makes the
// edits that the findings offer, as far as that adds no error. It takes turns
// with other edits, and fails, as Apply does.
func Fix(ctx context.Context, path string, o Options) (*FixResult, error) {
	c, unlock, err := load(ctx, path, o)
	if err != nil {
		return nil, err
	}
	defer unlock()
	made, err := fix.Catalog(ctx, c, o.Build.Lint)
	if err != nil {
		return nil, err
	}
	result := &FixResult{Fixed: made.Fixed}
	for _, skip := range made.Skipped {
		result.Skipped = append(result.Skipped, SkippedFix{skip.Finding, skip.Reason})
	}
	for _, change := range made.Changes {
		result.Files = append(result.Files, build.File(change))
	}
	if o.DryRun {
		return result, nil
	}
	if err := build.Write(ctx, result.Files); err != nil {
		return nil, err
	}
	return result, nil
}
