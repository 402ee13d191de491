package build

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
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

// match returns those of a package's bundles that are excluded: by name, by
// version, or by their folder. An ambiguous version adds an error to r, unless
// it is also the name of a folder.
func (x *exclusions) match(r *Result, bundles []*bundle.Bundle) map[*bundle.Bundle]bool {
	excluded := map[*bundle.Bundle]bool{}
	for _, e := range *x {
		if e.pkg != "" && e.pkg != r.Name {
			continue
		}
		e.met = true
		meant, found, err := graph.LookupOne(r.known, e.pattern)
		matched := false
		for _, b := range bundles {
			if found && b.Name == meant.Name || namesFolder(e.pattern, b.Dir) {
				excluded[b], matched = true, true
			}
		}
		if err != nil && !matched {
			r.add(ambiguous("exclude", err, finding.Position{}))
		}
		e.used = e.used || matched || err != nil
	}
	return excluded
}

// namesFolder reports whether the pattern is the folder's path, or the end of it.
func namesFolder(pattern, dir string) bool {
	// Abs fails only with no working directory.
	dir, _ = filepath.Abs(dir)
	path, _ := filepath.Abs(pattern)
	return pattern != "" && (path == dir || strings.HasSuffix(dir, string(filepath.Separator)+filepath.Clean(pattern)))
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
	const option = "exclude"
	offered := slices.ContainsFunc(f.Hints, func(h finding.Hint) bool { return h.Option == option })
	if f.Severity == finding.Error && !offered {
		f.Hints = append(slices.Clip(f.Hints), finding.Hint{
			Text: "if the bundle cannot be changed, leave it out", Option: option, Values: []string{filepath.ToSlash(b.Dir)},
		})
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
