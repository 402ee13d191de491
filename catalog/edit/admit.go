package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// checkSame refuses other content under a published name.
func (s *transaction) checkSame(p *catalog.Package, b, published *catalog.Bundle) {
	b, _ = save.WithAdditions(b, published)
	changes := b.Changes(published)
	if len(changes) == 0 {
		return
	}
	f := finding.Finding{
		Rule: "bundle-changed", Position: b.Pos, Bundle: b.Name,
		Message: fmt.Sprintf("the catalog already has %s, with other content: it differs in %s", b.Name, printable.List(changes)),
		Detail:  "OLM does not reinstall a bundle, so old and new clusters would run different things under one name.",
		Fix:     "publish the change as a new version",
	}
	if slices.Contains(changes, "image") {
		f.Detail = fmt.Sprintf("Its image there is %s, and this one is %s. %s", published.Image, b.Image, f.Detail)
	}
	if !s.shipped(p.Name, b.Name) {
		f.Hints = []finding.Hint{{Text: "or, if it never shipped, swap it", Option: "overwrite"}}
	}
	s.refuse(p, f)
}

// admits reports whether a new bundle may be added, and refuses it if not.
func (s *transaction) admits(p *catalog.Package, b *bundle.Bundle, rendered *catalog.Bundle, o build.Options) bool {
	f := finding.Finding{
		Rule: ruleGone, Position: rendered.Pos, Bundle: b.Name,
		Fix: "publish the bundle as a new version", Hints: []finding.Hint{{Text: "or leave it out", Option: "exclude", Values: []string{b.Name}}},
	}
	w, withdrawn := o.Withdraws(b.Bundle)
	for _, record := range p.Withdrawals() {
		if other, _ := record.Bundle(); record.Name == b.Name || other.Version.String() == b.Version.String() {
			w, withdrawn = record, true
		}
	}
	below, pruned := p.PrunedBelow()
	if o.PruneBelow != nil && (!pruned || o.PruneBelow.Compare(below) > 0) {
		below, pruned = *o.PruneBelow, true
	}
	switch {
	case withdrawn:
		f.Message, f.Detail = fmt.Sprintf("%s is withdrawn", b.Name), recordedAt(w)
	case pruned && b.Version.Compare(below) < 0:
		f.Message = fmt.Sprintf("%s is too old: the releases of %s below %s are pruned", b.Name, p.Name, below)
	case len(b.Channels) == 0:
		f = finding.Finding{
			Rule: "unlisted-bundle", Position: cmp.Or(b.Pos.Channels, b.Pos.Name), Bundle: b.Name,
			Message: fmt.Sprintf("%s declares no channel", b.Name), Hints: []finding.Hint{{Text: "name one", Option: "channel"}},
		}
	default:
		return true
	}
	s.refuse(p, f)
	return false
}

const ruleGone = "withdrawn-bundle"

func recordedAt(w catalog.Withdrawal) string {
	detail := fmt.Sprintf("The record is at %s.", w.Pos.Location())
	if w.Reason != "" {
		detail += " The reason given: " + w.Reason
	}
	return detail
}

// checkImages catches an image template that was forgotten, and one that leaves
// out the version.
func (s *transaction) checkImages(p, was *catalog.Package, fresh []*bundle.Bundle) {
	newest, _ := was.Graph().Newest()
	model := was.Bundle(newest.Name)
	for _, b := range fresh {
		rendered := p.Bundle(b.Name)
		i := slices.IndexFunc(p.Bundles, func(other *catalog.Bundle) bool { return other.Image == rendered.Image })
		switch other := p.Bundles[i]; {
		case rendered.Image == "" && model != nil && model.Image != "":
			template := imageref.Repository(model.Image) + ":v{{.Version}}"
			if strings.Contains(model.Image, newest.Version.String()) {
				template = strings.ReplaceAll(model.Image, newest.Version.String(), "{{.Version}}")
			}
			s.report(p, finding.Finding{
				Rule: "image-omitted", Severity: finding.Warning, Position: rendered.Pos, Bundle: b.Name,
				Message: fmt.Sprintf("%s gets no image, unlike %s", b.Name, model.Name),
				Detail:  "Its manifests are put in the catalog instead. OLM v0 can install such a bundle, but OLM v1 cannot.",
				Hints:   []finding.Hint{{Text: "name the image, for example", Option: "image", Values: []string{template}}},
			})
		case rendered.Image != "" && other.Identity != rendered.Identity:
			s.refuse(p, finding.Finding{
				Rule: "invalid-image", Position: rendered.Pos, Bundle: b.Name,
				Message: fmt.Sprintf("%s and %s would both have the image %s", other.Name, b.Name, other.Image),
				Fix:     "use {{.Version}} or {{.Name}} in the image template",
			})
		}
	}
}
