package lint

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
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

// imagesWhere returns the bundle's own and related images that are picked, each
// once, and the position of the first.
func imagesWhere(b *catalog.Bundle, picked func(image string) bool) (images []string, first finding.Position) {
	note := func(image string, pos finding.Position) {
		if image != "" && !slices.Contains(images, image) && picked(image) {
			images, first = append(images, image), cmp.Or(first, pos)
		}
	}
	note(b.Image, b.ImagePos)
	for _, r := range b.RelatedImages {
		note(r.Image, r.Pos)
	}
	return images, cmp.Or(first, b.Pos)
}

var unpinnedImage = &check{
	rule: "unpinned-image",
	run: func(p *pass) {
		for name, b := range p.bundles {
			images, first := imagesWhere(b, func(image string) bool { return !strings.Contains(image, "@") })
			if len(images) > 0 {
				p.report(finding.Finding{
					Position: first, Bundle: name, Message: fmt.Sprintf("%s names %s without a digest", name, printable.List(images)),
					Detail: "A tag can be moved after the bundle is published, and a mirror that goes by digest does not serve it.",
					Fix:    "write each image as NAME@sha256:DIGEST",
				})
			}
		}
	},
}

var registryNotAllowed = &check{
	rule: "registry-not-allowed",
	run: func(p *pass) {
		if len(p.allowedRegistries) == 0 {
			return // noRegistryListed reports that, once
		}
		outside := func(image string) bool {
			return !slices.ContainsFunc(p.allowedRegistries, func(scope string) bool { return imageref.Within(image, scope) })
		}
		for name, b := range p.bundles {
			images, first := imagesWhere(b, outside)
			if len(images) == 0 {
				continue
			}
			f := finding.Finding{
				Position: first, Bundle: name, Message: fmt.Sprintf("%s names %s, outside the allowed registries", name, printable.List(images)),
				Detail: fmt.Sprintf("Clusters may be unable to pull from anywhere but %s.", printable.List(p.allowedRegistries)),
				Fix:    "have the CSV name each image as it is shipped, or add to allowedRegistries in olmgraph.yaml",
			}
			if images[0] == b.Image {
				f.Fix = "record the name that it is shipped under; pullFrom in olmgraph.yaml maps that to where it is pulled from"
			}
			p.report(f)
		}
	},
}

// noRegistryListed keeps registryNotAllowed from passing when it has nothing to go by.
func noRegistryListed(o Options) []finding.Finding {
	if !o.wants(registryNotAllowed.rule) || len(o.AllowedRegistries) > 0 {
		return nil
	}
	return []finding.Finding{{
		Rule: "invalid-config", Severity: finding.Error, Message: registryNotAllowed.rule + " is on, but no registry is listed",
		Fix: "list them under allowedRegistries in olmgraph.yaml",
	}}
}
