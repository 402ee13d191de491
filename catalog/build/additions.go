package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// keepBundleAdditions gives each bundle what a user has added to its blob in the
// existing package.
func (r *Result) keepBundleAdditions(was *catalog.Package) {
	published := make(map[string]*catalog.Bundle, len(was.Bundles))
	for _, b := range slices.Backward(was.Bundles) {
		published[b.Name] = b
	}
	r.Package.Bundles = slices.Clone(r.Package.Bundles)
	for i, b := range r.Package.Bundles {
		if old := published[b.Name]; old != nil {
			var added []string
			r.Package.Bundles[i], added = save.WithAdditions(b, old)
			r.noteKept(finding.Finding{Position: old.Pos, Bundle: b.Name}, b.Name, added)
		}
	}
}

// keepProperties gives a template's package and channels the properties that
// they have in the existing package, unless the template sets one of that type.
func (r *Result) keepProperties(was *catalog.Package, complete bool) {
	keep := func(own *[]catalog.Property, published []catalog.Property, at finding.Finding, subject string) {
		var added []string
		all := slices.Clone(*own)
		for _, p := range published {
			if !slices.ContainsFunc(*own, func(q catalog.Property) bool { return q.Type == p.Type }) {
				all, added = append(all, p), append(added, p.Type)
			}
		}
		*own = all
		if complete { // no other template can have had a property
			r.noteKept(at, subject, slices.DeleteFunc(added, func(typ string) bool { return strings.HasPrefix(typ, "olmgraph.") }))
		}
	}
	keep(&r.Package.Properties, was.Properties, finding.Finding{Position: was.Pos}, "package "+was.Name)
	r.Package.Channels = slices.Clone(r.Package.Channels)
	for i, c := range r.Package.Channels {
		if old := was.Channel(c.Name); old != nil {
			own := *c
			keep(&own.Properties, old.Properties, finding.Finding{Position: old.Pos, Channel: c.Name}, "channel "+c.Name)
			r.Package.Channels[i] = &own
		}
	}
	if !complete {
		relink.Describe(r.Package, was, r.Package.Description, r.Package.Icon)
	}
}

// noteKept says what was kept, as that cannot always be told from what a source
// once had and has dropped.
func (r *Result) noteKept(f finding.Finding, subject string, added []string) {
	if len(added) == 0 {
		return
	}
	f.Rule, f.Severity = "addition-kept", finding.Note
	f.Message = fmt.Sprintf("%s keeps %s, which the catalog has and its source does not", subject, printable.List(slices.Compact(added)))
	f.Fix = "add it to the source, or delete it here if the source has dropped it"
	r.add(f)
}
