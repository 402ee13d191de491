package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/renderer"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// v1Refusal finds the refusals that a catalog can mend. Those for what a bundle holds
// depend on its age, and come from refusedContents.
var v1Refusal = &check{
	rule: "olm-v1-refuses",
	run: func(p *pass) {
		var imageless []string
		for _, b := range slices.Backward(p.graph.Bundles()) {
			text := p.bundles[b.Name]
			if text.Image == "" && len(text.Manifests()) > 0 {
				imageless = append(imageless, b.Name)
			} else if reason, refused := renderer.RefusesImage(text.Image); refused && imageref.Check(text.Image) == nil {
				f := refusalFinding(text, reason)
				f.Position, f.Fix = cmp.Or(text.ImagePos, text.Pos), "write the image as REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@DIGEST"
				p.report(f)
			}
		}
		if len(imageless) > 0 {
			f := refusalFinding(p.bundles[imageless[0]], "it has no image")
			f.Detail, f.Fix = "OLM v1 does not read the objects that a catalog holds inline.", "give each bundle an image"
			if len(imageless) > 1 {
				f.Detail += fmt.Sprintf(" The same goes for %s.", printable.List(imageless[1:]))
			}
			f.Hints = []finding.Hint{{Text: "name the bundles' images", Option: "image"}}
			p.report(f)
		}
		for _, c := range p.channels {
			if c.Name != "" && len(validation.IsDNS1123Subdomain(c.Name)) > 0 {
				p.report(finding.Finding{
					Position: c.Pos, Channel: c.Name, Message: fmt.Sprintf("a ClusterExtension cannot name the channel %q", c.Name),
					Fix: "offer the same entries in a channel named with lower-case letters, digits, dots and hyphens",
				})
			}
		}
	},
}

func refusalFinding(b *catalog.Bundle, reasons ...string) finding.Finding {
	return finding.Finding{
		Position: b.Pos, Bundle: b.Name, Message: fmt.Sprintf("OLM v1 cannot install %s: %s", b.Name, strings.Join(reasons, "; ")),
		Detail: "OLM v1 does not fall back on another bundle, so no upgrade passes through this one.",
	}
}

// contentRefusals returns the reasons for which OLM v1 would refuse a bundle of the
// package whatever its image were called.
func (p *pass) contentRefusals(name string) []string {
	ofImage, _ := renderer.RefusesImage(p.bundles[name].Image)
	return slices.DeleteFunc(slices.Clone(p.versions[name].Refusals()), func(reason string) bool { return reason == ofImage })
}

// refusedContents reports the bundles that OLM v1 refuses for what they hold.
func (p *pass) refusedContents(o Options) []finding.Finding {
	if !o.wants(v1Refusal.rule) {
		return nil
	}
	var findings []finding.Finding
	picks, firstBuild := p.freshInstalls(), o.Excerpt && !o.Sources && o.Against == nil
	for name := range p.versions {
		reasons := p.contentRefusals(name)
		if len(reasons) == 0 {
			continue
		}
		f, a := refusalFinding(p.bundles[name], reasons...), p.ageOf(name, o)
		f.Rule, f.Severity = v1Refusal.rule, v1Refusal.severity()
		f.Fix = "change that; if this release is published, do so in a new one whose skipRange passes over it"
		var crds []string
		for _, h := range p.v1Preflight().refused[name] {
			crds = append(crds, h.CRD)
		}
		if len(crds) > 0 {
			f.Detail += " But for that, its CRD preflight would refuse an upgrade to it, for changes to " + printable.List(slices.Compact(crds)) + "."
		}
		// What a fresh install gets is not yet the past, however old it is.
		if a != unknown || firstBuild || !slices.Contains(picks, name) {
			weigh(&f, a)
		}
		findings = append(findings, f)
	}
	return findings
}

// installable reports whether OLM v1 installs a ClusterExtension that names only the package.
func (p *pass) installable() bool {
	pool := p.pooled().Pool()
	if len(pool) == 0 {
		return false
	}
	pick, known := p.versions[pool[0].Name]
	return known && len(pick.Refusals()) == 0
}

// freshInstalls returns the bundles that OLM v1 picks for a fresh install, from any one
// channel or from all, each once.
func (p *pass) freshInstalls() []string {
	var picks []string
	for _, x := range p.extensions() {
		if pool := x.Pool(); len(pool) > 0 && !slices.Contains(picks, pool[0].Name) {
			picks = append(picks, pool[0].Name)
		}
	}
	return picks
}

// extensions returns the package as a ClusterExtension sees it that names each of its
// channels, in their order, and last as one that names none.
func (p *pass) extensions() []*graph.Extension {
	var all []*graph.Extension
	for _, c := range p.channels {
		all = append(all, c.v1())
	}
	return append(all, p.pooled())
}
