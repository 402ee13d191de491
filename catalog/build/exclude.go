package build

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// exclusions are the bundles to leave out, and which of them have turned up.
type exclusions []*exclusion

type exclusion struct {
	// pkg is empty for an exclusion that holds in every package.
	pkg, pattern string
	// met is true once its package has turned up, and used once its bundle has.
	met, used bool
}

func newExclusions(o Options) *exclusions {
	var x exclusions
	for _, pattern := range o.Exclude {
		x = append(x, &exclusion{pattern: pattern})
	}
	for _, pkg := range slices.Sorted(maps.Keys(o.Packages)) {
		for _, pattern := range o.Packages[pkg].Exclude {
			if !slices.Contains(o.Exclude, pattern) {
				x = append(x, &exclusion{pkg: pkg, pattern: pattern})
			}
		}
	}
	return &x
}

// match reports whether the bundle is excluded: by name, by version, or by its
// folder or the end of that folder's path.
func (x *exclusions) match(pkg string, b *bundle.Bundle) bool {
	dir, _ := filepath.Abs(b.Dir) // fails only with no working directory
	excluded := false
	for _, e := range *x {
		if e.pkg != "" && e.pkg != pkg {
			continue
		}
		p := e.pattern
		e.met = true
		abs, _ := filepath.Abs(p)
		if p != "" && (b.Name != "" && relink.Means(p, b.Bundle) || abs == dir || strings.HasSuffix(dir, string(filepath.Separator)+filepath.Clean(p))) {
			e.used, excluded = true, true
		}
	}
	return excluded
}

func (x *exclusions) unused() []finding.Finding {
	var findings []finding.Finding
	for _, e := range *x {
		if !e.used && (e.pkg == "" || e.met) {
			findings = append(findings, finding.Finding{
				Rule: "unused-exclude", Severity: finding.Warning, Message: fmt.Sprintf("the exclusion %q matches no bundle", e.pattern),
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
