package lint

import (
	"cmp"
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

var packageProperty = &check{
	rule: "package-property",
	run: func(p *pass) {
		for _, b := range p.pkg.Bundles {
			f := finding.Finding{Position: b.Pos, Bundle: b.Name, Detail: opmRejects}
			switch found := b.Property(property.TypePackage); {
			case len(found) == 0:
				f.Message = fmt.Sprintf("bundle %s has no olm.package property", b.Name)
				f.Fix = fmt.Sprintf("add one whose value has packageName: %s and the bundle's version", p.pkg.Name)
			case len(found) > 1:
				f.Position, f.Message = found[1].Pos, fmt.Sprintf("bundle %s has %d olm.package properties", b.Name, len(found))
				f.Fix = "keep only one"
			case b.Identity.PackageName != p.pkg.Name && !p.pkg.Undeclared:
				f.Position = found[0].Pos
				f.Message = fmt.Sprintf("bundle %s is in package %s, but its olm.package property says %q", b.Name, p.pkg.Name, b.Identity.PackageName)
				f.Fix = "set packageName to " + p.pkg.Name
			default:
				continue
			}
			p.report(f)
		}
	},
}

var invalidVersion = &check{
	rule: "invalid-version",
	run: func(p *pass) {
		for _, b := range p.pkg.Bundles {
			f := finding.Finding{Position: cmp.Or(b.VersionPos, b.Pos), Bundle: b.Name, Detail: opmRejects}
			switch v, err := b.Version(); {
			case err != nil && b.Has(property.TypePackage):
				f.Message, f.Fix = err.Error(), `write a version such as 1.2.0, with no "v", and a release such as 1`
			case v.Release != "" && len(v.Semver.Build) > 0:
				f.Message, f.Fix = fmt.Sprintf("bundle %s has both build metadata and a release", b.Name), "drop one of them"
			default:
				continue
			}
			p.report(f)
		}
	},
}

var duplicateVersion = &check{
	rule: "duplicate-version",
	run: func(p *pass) {
		owners := make(map[string]*catalog.Bundle, len(p.versions))
		for _, b := range p.pkg.Bundles {
			known, ok := p.versions[b.Name]
			if !ok || p.bundles[b.Name] != b {
				continue
			}
			version := known.Version.String()
			first := owners[version]
			if first == nil {
				owners[version] = b
				continue
			}
			p.report(finding.Finding{
				Position: cmp.Or(b.VersionPos, b.Pos), Bundle: b.Name,
				Message: fmt.Sprintf("%s and %s both have version %s", first.Name, b.Name, version),
				Detail:  fmt.Sprintf("The first is at %s. %s", cmp.Or(first.VersionPos, first.Pos).Location(), opmRejects),
				Fix:     "correct the version, or leave one of the bundles out",
			})
		}
	},
}

var releaseName = &check{
	rule: "release-name",
	run: func(p *pass) {
		for name, b := range p.versions {
			if b.Version.Release == "" {
				continue
			}
			if want := fmt.Sprintf("%s-v%s", p.pkg.Name, b.Version); name != want {
				p.report(finding.Finding{
					Position: p.bundles[name].Pos, Bundle: name, Detail: opmRejects,
					Message: fmt.Sprintf("%s has a release, so it must be named %s", name, want),
					Fix:     "rename the bundle and its entries, or drop the release",
				})
			}
		}
	},
}

var missingImage = &check{
	rule: "missing-image",
	run: func(p *pass) {
		for _, b := range p.pkg.Bundles {
			if b.Image == "" && !b.Has(property.TypeBundleObject) {
				p.report(finding.Finding{
					Position: cmp.Or(b.ImagePos, b.Pos), Bundle: b.Name, Detail: opmRejects,
					Message: fmt.Sprintf("bundle %s has neither an image nor inline objects", b.Name), Fix: "set image to the bundle's image",
				})
			}
		}
	},
}

var invalidImage = &check{
	rule: "invalid-image",
	run: func(p *pass) {
		var checker imageref.Checker
		check := func(b *catalog.Bundle, image string, pos finding.Position) {
			if image == "" {
				return
			}
			err := checker.Check(image)
			if err == nil {
				return
			}
			fix := "write it as REGISTRY/NAME:TAG or REGISTRY/NAME@sha256:DIGEST"
			var edits []finding.Edit
			if respelt, ok := imageref.Respell(image); ok {
				fix, edits = "write it as "+respelt, edit(pos, finding.Set, "", respelt)
			}
			p.report(finding.Finding{
				Position: cmp.Or(pos, b.Pos), Bundle: b.Name, Detail: opmRejects, Fix: fix, Edits: edits,
				Message: fmt.Sprintf("%q is not an image reference: %v", image, err),
			})
		}
		for _, b := range p.pkg.Bundles {
			check(b, b.Image, b.ImagePos)
			for _, r := range b.RelatedImages {
				if r.Image != b.Image {
					check(b, r.Image, r.Pos)
				}
			}
		}
	},
}
