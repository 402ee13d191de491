package template

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
)

// supplied is the bundle of an image, in the form that is wanted.
type supplied struct {
	*catalog.Bundle
	pkg string
	// Either it is original in a package at hand, or it was read.
	original *catalog.Bundle
	holder   *catalog.Package
	read     *bundle.Bundle
	// origin is a catalog's name, fromFolders, fromCache or fromRegistry.
	origin string
}

const (
	fromFolders  = "bundle folders"
	fromCache    = "the cache"
	fromRegistry = "a registry"
)

// fromCatalog returns b in the form that is wanted, or nil if that takes
// objects which it lacks. It converts as opm's migration does.
func fromCatalog(c *catalog.Catalog, p *catalog.Package, b *catalog.Bundle, objects bool) *supplied {
	s := &supplied{Bundle: b, pkg: p.Name, original: b, holder: p, origin: c.Name}
	if objects && !hasObjects(b) && b.Has(property.TypeCSVMetadata) {
		return nil
	}
	if objects || b.Has(property.TypeCSVMetadata) {
		return s
	}
	var csv v1alpha1.ClusterServiceVersion
	data, _ := b.CSV()
	if json.Unmarshal(data, &csv) != nil {
		return s // with no CSV there is nothing to convert
	}
	converted := *b
	converted.Properties = append(
		slices.DeleteFunc(slices.Clone(b.Properties), func(p catalog.Property) bool { return p.Type == property.TypeBundleObject }),
		catalog.Property{Type: property.TypeCSVMetadata, Value: property.MustBuildCSVMetadata(csv).Value},
	)
	s.Bundle = &converted
	return s
}

// renamed returns b as it would be rendered from the same image under another name.
func renamed(b *catalog.Bundle, image string) *catalog.Bundle {
	if b.Image == image {
		return b
	}
	moved := *b
	moved.Image, moved.RelatedImages = image, slices.Clone(b.RelatedImages)
	for i, r := range moved.RelatedImages {
		if r.Image == b.Image {
			moved.RelatedImages[i].Image = image
		}
	}
	slices.SortStableFunc(moved.RelatedImages, func(a, b catalog.RelatedImage) int { return strings.Compare(a.Image, b.Image) })
	return &moved
}

// fromBundle renders a bundle that was read, as the content of image.
func fromBundle(ctx context.Context, b *bundle.Bundle, image string, objects bool, origin string) (*supplied, error) {
	named := *b
	named.Image = image
	rendered, err := build.Render(ctx, []*bundle.Bundle{&named}, nil, build.Options{BundleObjects: objects})
	if err != nil {
		return nil, fmt.Errorf("rendering %s: %w", image, err)
	}
	return &supplied{Bundle: rendered[0], pkg: b.Package, read: b, origin: origin}, nil
}

func hasObjects(b *catalog.Bundle) bool { return b.Has(property.TypeBundleObject) }

// csv returns the bundle's CSV as JSON. From olm.csv.metadata it has only what
// templates look at, and as that holds no icon, the icon of its package.
func (s *supplied) csv() []byte {
	if s.read != nil {
		for _, o := range s.read.Objects {
			if o.Kind == v1alpha1.ClusterServiceVersionKind {
				return o.JSON
			}
		}
		return nil
	}
	data, whole := s.original.CSV()
	if whole {
		return data
	}
	var csv struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Description string          `json:"description"`
			Icon        []*declcfg.Icon `json:"icon,omitempty"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(data, &csv) // loading has checked it
	if s.holder.Icon != nil {
		csv.Spec.Icon = []*declcfg.Icon{s.holder.Icon}
	}
	text, _ := json.Marshal(csv) // it holds only text and bytes
	return text
}

// at returns the bundle as mentioned at pos. Only a bundle's own folder is a
// better place to mend its content.
func (s *supplied) at(pos finding.Position) *catalog.Bundle {
	b := *s.Bundle
	b.Pos, b.ImagePos = pos, pos
	if s.origin == fromFolders {
		return &b
	}
	b.VersionPos, b.Properties, b.RelatedImages = pos, slices.Clone(b.Properties), slices.Clone(b.RelatedImages)
	for i := range b.Properties {
		b.Properties[i].Pos = pos
	}
	for i := range b.RelatedImages {
		b.RelatedImages[i].Pos = pos
	}
	return &b
}
