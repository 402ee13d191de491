package edit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// checkSame refuses other content under a published name.
func (s *transaction) checkSame(p *catalog.Package, b, published *catalog.Bundle) {
	changes := b.Changes(published)
	if len(changes) == 0 {
		return
	}
	f := finding.Finding{
		Rule: "bundle-changed", Position: b.Pos, Bundle: b.Name,
		Message: fmt.Sprintf("%s is published with other content: it differs in %s", b.Name, printable.List(changes)),
		Detail:  "OLM does not reinstall a bundle, so old and new clusters would run different things under one name.",
		Fix:     "publish the change as a new version",
	}
	if slices.Contains(changes, "image") {
		f.Detail = fmt.Sprintf("The published image is %s, and this one is %s. %s", published.Image, b.Image, f.Detail)
	}
	s.refuse(p, f)
}

// admits reports whether a new bundle may be added, and refuses it if not.
func (s *transaction) admits(p *catalog.Package, b *bundle.Bundle, rendered *catalog.Bundle, o build.Options) bool {
	f := finding.Finding{
		Rule: ruleGone, Position: rendered.Pos, Bundle: b.Name,
		Fix: "publish a new version, or leave this one out with --exclude " + printable.Shell(b.Name),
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
		f.Message = fmt.Sprintf("%s is below %s, where package %s is pruned", b.Name, below, p.Name)
	case len(b.Channels) == 0:
		f.Rule, f.Position = "unlisted-bundle", cmp.Or(b.Pos.Channels, b.Pos.Name)
		f.Message, f.Fix = fmt.Sprintf("%s declares no channel", b.Name), "name one with --channel"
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

// checkImages catches a forgotten --image, and one that names no version.
func (s *transaction) checkImages(p, was *catalog.Package, fresh []*bundle.Bundle) {
	newest, _ := was.Graph().Newest()
	for _, b := range fresh {
		rendered, model := p.Bundle(b.Name), cmp.Or(was.Bundle(newest.Name), &catalog.Bundle{})
		i := slices.IndexFunc(p.Bundles, func(other *catalog.Bundle) bool { return other.Image == rendered.Image })
		switch other := p.Bundles[i]; {
		case rendered.Image == "" && model.Image != "":
			template := imageref.Repository(model.Image) + ":v{{.Version}}"
			if strings.Contains(model.Image, newest.Version.String()) {
				template = strings.ReplaceAll(model.Image, newest.Version.String(), "{{.Version}}")
			}
			s.report(p, finding.Finding{
				Rule: "image-omitted", Severity: finding.Warning, Position: rendered.Pos, Bundle: b.Name,
				Message: fmt.Sprintf("%s gets no image, unlike %s", b.Name, model.Name),
				Detail:  "Its objects go inline, which OLM v0 installs and OLM v1 does not.",
				Fix:     "name the image, as with --image " + printable.Shell(template),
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
