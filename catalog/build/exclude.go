package build

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/printable"
)

// exclusions are the bundles to leave out, and which of them have turned up.
type exclusions struct {
	patterns []string
	used     []bool
}

func newExclusions(patterns []string) *exclusions {
	return &exclusions{patterns, make([]bool, len(patterns))}
}

// match reports whether the bundle is excluded: by name, by version, or by its
// folder or the end of that folder's path.
func (x *exclusions) match(b *bundle.Bundle) bool {
	dir, _ := filepath.Abs(b.Dir) // fails only with no working directory
	excluded := false
	for i, p := range x.patterns {
		abs, _ := filepath.Abs(p)
		if p != "" && (p == b.Name || b.Name != "" && p == b.Version.String() || abs == dir || strings.HasSuffix(dir, string(filepath.Separator)+filepath.Clean(p))) {
			x.used[i], excluded = true, true
		}
	}
	return excluded
}

func (x *exclusions) unused() []finding.Finding {
	var findings []finding.Finding
	for i, p := range x.patterns {
		if !x.used[i] {
			findings = append(findings, finding.Finding{
				Rule: "unused-exclude", Severity: finding.Warning, Message: fmt.Sprintf("the exclusion %q matches no bundle", p),
				Fix: "give a bundle's name, version or folder",
			})
		}
	}
	return findings
}

// orExclude adds to an error the way out for a bundle that cannot be changed.
func orExclude(f finding.Finding, b *bundle.Bundle) finding.Finding {
	if f.Severity == finding.Error && !strings.Contains(f.Fix, "--exclude") {
		f.Fix = strings.TrimPrefix(f.Fix+"\nif the bundle cannot be changed, leave it out with --exclude "+printable.Shell(filepath.ToSlash(b.Dir)), "\n")
	}
	return f
}

// offerExclusion applies orExclude to every finding about one bundle.
func (r *Result) offerExclusion() {
	for i, f := range r.Findings {
		if f.Severity != finding.Error {
			continue
		}
		if j := slices.IndexFunc(r.Bundles, func(b *bundle.Bundle) bool { return b.Name == f.Bundle }); j >= 0 {
			r.Findings[i] = orExclude(f, r.Bundles[j])
		}
	}
}
