package build

import (
	"fmt"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// omit reports whether the options omit the bundle, and keeps it in mind if so.
func (r *Result) omit(b *bundle.Bundle, o Options) bool {
	if o.Omit == nil {
		return false
	}
	omitted, findings := o.Omit(b)
	for _, f := range findings {
		r.add(orExclude(f, b))
	}
	if omitted && b.Name != "" {
		r.omitted = append(r.omitted, b)
	}
	return omitted
}

// closeHoles changes the edges that r.Bundles declare so that the omitted
// bundles leave no hole, and clusters that run one still upgrade.
func (r *Result) closeHoles() {
	if len(r.omitted) == 0 {
		return
	}
	if was := r.existing(); was != nil && len(r.Bundles) == 0 {
		r.add(finding.Finding{
			Rule: "source-missing", Severity: finding.Warning, Position: was.Pos,
			Message: fmt.Sprintf("no bundle of %s is meant for this catalog, so the package is left as it is", r.Name),
			Fix:     "delete the package's files if no cluster uses it",
		})
	}
	for i, release := range graph.Omit(releasesOf(r.Bundles), releasesOf(r.omitted), r.Mode) {
		r.Bundles[i].Release = release
	}
}

func releasesOf(bundles []*bundle.Bundle) []graph.Release {
	releases := make([]graph.Release, len(bundles))
	for i, b := range bundles {
		releases[i] = b.Release
	}
	return releases
}
