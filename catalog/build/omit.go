package build

import (
	"fmt"
	"slices"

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
// bundles leave no hole, and clusters that run one still have a way on.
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
	all := slices.Concat(r.omitted, r.Bundles)
	slices.SortStableFunc(all, func(a, b *bundle.Bundle) int { return a.Compare(b.Bundle) })
	absent := map[string]*bundle.Bundle{}
	for _, b := range r.omitted {
		absent[b.Name] = b
	}
	kept := map[*bundle.Bundle]bool{}
	for _, b := range r.Bundles {
		kept[b] = true
		delete(absent, b.Name) // one release may have a bundle for each platform
	}
	waiting := map[string][]string{} // by channel
	for _, b := range all {
		switch {
		case absent[b.Name] == b:
			for _, channel := range b.Channels {
				waiting[channel] = append(waiting[channel], b.Name)
			}
		case kept[b]:
			skips := inherit(b, absent, all)
			for _, channel := range b.Channels {
				if r.Mode != graph.Declared {
					skips = append(skips, waiting[channel]...)
				}
				delete(waiting, channel)
			}
			addSkips(b, skips)
		}
	}
}

// inherit has b replace the first bundle down its chain that is not absent, and
// returns what b must skip to stand in for those on the way.
func inherit(b *bundle.Bundle, absent map[string]*bundle.Bundle, all []*bundle.Bundle) (skips []string) {
	declared, passed := b.Replaces, map[string]bool{}
	var covered graph.Range
	for absent[b.Replaces] != nil && !passed[b.Replaces] {
		hole := absent[b.Replaces]
		skips, passed[hole.Name] = append(append(skips, hole.Name), hole.Skips...), true
		if r, err := graph.ParseRange(hole.SkipRange); err == nil {
			covered = covered.Union(r.Below(hole.Version))
		}
		b.Replaces = hole.Replaces
	}
	// With nothing below the hole, the declared edge is as good a way in as any.
	if b.Replaces == "" || passed[b.Replaces] {
		b.Replaces = declared
	}
	if covered.Empty() {
		return skips
	}
	for _, older := range all {
		// Skipping a bundle that is present would take it off the chain.
		if absent[older.Name] == older && covered.Contains(older.Version) {
			skips = append(skips, older.Name)
		}
	}
	return skips
}

func addSkips(b *bundle.Bundle, names []string) {
	has := map[string]bool{b.Name: true, b.Replaces: true}
	for _, name := range b.Skips {
		has[name] = true
	}
	for _, name := range names {
		if !has[name] {
			has[name], b.Skips, b.Pos.Skips = true, append(b.Skips, name), append(b.Pos.Skips, finding.Position{})
		}
	}
}
