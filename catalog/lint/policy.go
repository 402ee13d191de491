package lint

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

func compareLines(a, b graph.Bundle) int {
	return cmp.Or(cmp.Compare(a.Version.Semver.Major, b.Version.Semver.Major), cmp.Compare(a.Version.Semver.Minor, b.Version.Semver.Minor))
}

var minorHop = &check{
	rule: "minor-line-skipped",
	run: func(p *pass) {
		releases := slices.DeleteFunc(slices.Clone(p.graph.Bundles()), func(b graph.Bundle) bool { return b.Version.Prerelease() })
		for _, a := range p.moves() {
			var over []move
			var missed graph.Bundle
			for _, m := range a.moves {
				next := sort.Search(len(releases), func(i int) bool { return compareLines(releases[i], m.from.Bundle) > 0 })
				if next < len(releases) && compareLines(releases[next], a.to.Bundle) < 0 {
					over, missed = append(over, m), releases[next]
				}
			}
			if len(over) == 0 {
				continue
			}
			f := a.finding(over[len(over)-1:])
			line := fmt.Sprintf("%d.%d", missed.Version.Semver.Major, missed.Version.Semver.Minor)
			f.Message += " passes over the " + line + " line"
			f.Detail = "No release of that line runs on those clusters, nor does any migration that it makes." + alsoFrom(over[:len(over)-1])
			f.Fix = fmt.Sprintf("let the edges of %s reach back only to the minor line before its own", a.to.Name)
			p.report(f)
		}
	},
}

var unpinnedImage = &check{
	rule: "unpinned-image",
	run: func(p *pass) {
		for name, b := range p.bundles {
			var images []string
			var first finding.Position
			note := func(image string, pos finding.Position) {
				if image != "" && !strings.Contains(image, "@") && !slices.Contains(images, image) {
					images, first = append(images, image), cmp.Or(first, pos)
				}
			}
			note(b.Image, b.ImagePos)
			for _, r := range b.RelatedImages {
				note(r.Image, r.Pos)
			}
			if len(images) > 0 {
				p.report(finding.Finding{
					Position: cmp.Or(first, b.Pos), Bundle: name, Message: fmt.Sprintf("%s names %s without a digest", name, printable.List(images)),
					Detail: "A tag can be moved after the bundle is published, and a mirror that goes by digest does not serve it.",
					Fix:    "write each image as NAME@sha256:DIGEST",
				})
			}
		}
	},
}

var v1Refusal = &check{
	rule: "olm-v1-refuses",
	run: func(p *pass) {
		for name, b := range p.versions {
			if reasons := b.Refusals(); len(reasons) > 0 {
				p.report(finding.Finding{
					Position: p.bundles[name].Pos, Bundle: name, Message: fmt.Sprintf("OLM v1 cannot install %s: %s", name, printable.List(reasons)),
					Detail: "OLM v1 does not fall back on another bundle, so no upgrade passes through this one.",
					Fix:    "change that in the next release, and let its skipRange pass over this one",
				})
			}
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
