package bundle

import (
	"cmp"
	"encoding/base64"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
)

// RenderOptions choose the form of an olm.bundle.
type RenderOptions struct {
	// Image is where clusters pull the bundle from. Without one, its objects
	// travel inline, which only OLM v0 can install.
	Image string
	// Objects keeps olm.bundle.object properties beside an image, in place of
	// olm.csv.metadata. OpenShift 4.16 and older need that form.
	Objects bool
}

// Render returns the bundle's olm.bundle blob. It must not be called on a
// bundle whose findings held an error.
func (b *Bundle) Render(o RenderOptions) declcfg.Bundle {
	blob := declcfg.Bundle{
		Schema: declcfg.SchemaBundle, Name: b.Name, Package: b.Package, Image: o.Image,
		Properties: slices.Clone(b.properties), RelatedImages: slices.Clone(b.relatedImages),
	}
	if o.Image == "" || o.Objects {
		blob.Properties = append(blob.Properties, b.objectProperties()...)
	} else {
		blob.Properties = append(blob.Properties, b.metadata)
	}
	for _, image := range append([]string{o.Image}, b.operatorImages...) {
		if image != "" && !slices.ContainsFunc(blob.RelatedImages, func(r declcfg.RelatedImage) bool { return r.Image == image }) {
			blob.RelatedImages = append(blob.RelatedImages, declcfg.RelatedImage{Image: image})
		}
	}
	// Not a stable sort: opm's is not, and equal images should fall as they do there.
	slices.SortFunc(blob.RelatedImages, func(a, b declcfg.RelatedImage) int { return cmp.Compare(a.Image, b.Image) })
	return blob
}

func (b *Bundle) objectProperties() []property.Property {
	const opening, closing = `{"data":"`, `"}`
	all := make([]property.Property, len(b.Objects))
	for i, o := range b.Objects {
		value := append(make([]byte, 0, len(opening)+base64.StdEncoding.EncodedLen(len(o.JSON))+len(closing)), opening...)
		all[i] = property.Property{Type: property.TypeBundleObject, Value: append(base64.StdEncoding.AppendEncode(value, o.JSON), closing...)}
	}
	slices.SortFunc(all, compareProperties)
	return all
}
