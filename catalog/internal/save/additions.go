package save

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// WithAdditions returns a bundle that was just rendered, with what a user has
// added to its published blob, and the types and images that were added.
//
// An addition is a property or related image that only the published blob has.
// It is none if the bundle has another in its place, or if the bundle's manifests
// have changed and no longer mention it: then the bundle itself has changed.
func WithAdditions(b, published *catalog.Bundle) (*catalog.Bundle, []string) {
	merged := *b
	merged.Properties, merged.RelatedImages = slices.Clip(b.Properties), slices.Clone(b.RelatedImages)
	var added []string

	gone, come := differ(metadata(published), metadata(b), SameProperty)
	for _, p := range gone {
		replaced := slices.ContainsFunc(come, func(q catalog.Property) bool { return q.Type == p.Type && subject(q) == subject(p) })
		if !replaced && !unmentioned(b, published, subject(p)) {
			merged.Properties, added = append(merged.Properties, p), append(added, p.Type)
		}
	}

	goneImages, comeImages := differ(operands(published), operands(b), sameImage)
	for _, r := range goneImages {
		unnamed := slices.IndexFunc(merged.RelatedImages, func(s catalog.RelatedImage) bool { return s.Name == "" && s.Image == r.Image })
		replaced := slices.ContainsFunc(comeImages, func(s catalog.RelatedImage) bool {
			return s.Name == r.Name || imageref.Repository(s.Image) == imageref.Repository(r.Image)
		})
		switch {
		case replaced && unnamed >= 0: // the user has given the image a name
			merged.RelatedImages[unnamed] = r
		case !replaced && !unmentioned(b, published, r.Image):
			merged.RelatedImages, added = append(merged.RelatedImages, r), append(added, r.Image)
		}
	}
	return &merged, added
}

// differ returns the items that only was has, and those that only now has.
func differ[T any](was, now []T, same func(a, b T) bool) (gone, come []T) {
	without := func(items, others []T) []T {
		return slices.DeleteFunc(slices.Clone(items), func(a T) bool {
			return slices.ContainsFunc(others, func(b T) bool { return same(a, b) })
		})
	}
	return without(was, now), without(now, was)
}

func holdsManifests(typ string) bool {
	return typ == property.TypeBundleObject || typ == property.TypeCSVMetadata
}

// metadata returns a bundle's properties, but for its manifests.
func metadata(b *catalog.Bundle) []catalog.Property {
	return slices.DeleteFunc(slices.Clone(b.Properties), func(p catalog.Property) bool { return holdsManifests(p.Type) })
}

// operands returns a bundle's related images, but for its own.
func operands(b *catalog.Bundle) []catalog.RelatedImage {
	return slices.DeleteFunc(slices.Clone(b.RelatedImages), func(r catalog.RelatedImage) bool { return r.Image == b.Image })
}

// subject returns what a property is about: a package, a kind or else its type.
func subject(p catalog.Property) string {
	var value struct{ PackageName, Kind string }
	if p.Type != property.TypePackage {
		_ = json.Unmarshal(p.Value, &value) // a value of another shape names neither
	}
	return cmp.Or(value.PackageName, value.Kind, p.Type)
}

// unmentioned reports whether the manifests of a bundle have changed, and have
// lost a word that the published ones hold.
func unmentioned(b, published *catalog.Bundle, word string) bool {
	mentions := func(b *catalog.Bundle) bool {
		return slices.ContainsFunc(b.Properties, func(p catalog.Property) bool {
			object := property.BundleObject{Data: p.JSON()}
			if p.Type == property.TypeBundleObject {
				object.Data = nil
				_ = json.Unmarshal(p.JSON(), &object) // loading has checked it
			}
			return holdsManifests(p.Type) && bytes.Contains(object.Data, []byte(word))
		})
	}
	return mentions(published) && !mentions(b) && slices.ContainsFunc(b.Changes(published), holdsManifests)
}
