package build

import (
	"context"
	"fmt"
	"strings"
	"text/template"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// ImageTemplate names the image of each bundle.
type ImageTemplate struct{ template *template.Template }

// ParseImageTemplate reads a Go template over .Package, .Name and .Version. In
// the last two, + becomes _, as tags need.
func ParseImageTemplate(text string) (*ImageTemplate, error) {
	parsed, err := template.New("image").Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the image template does not parse: %w", err)
	}
	t := &ImageTemplate{parsed}
	image, err := t.Image("package", graph.Bundle{Name: "package.v0.0.0"})
	if err != nil {
		return nil, err
	}
	if err := imageref.Check(image); err != nil {
		return nil, fmt.Errorf("the image template gives names like %q: %w", image, err)
	}
	return t, nil
}

// Image returns the image of one bundle of a package.
func (t *ImageTemplate) Image(pkg string, b graph.Bundle) (string, error) {
	tag := strings.NewReplacer("+", "_").Replace
	var image strings.Builder
	if err := t.template.Execute(&image, imageFields{pkg, tag(b.Name), tag(b.Version.String())}); err != nil {
		return "", fmt.Errorf("the image template can use .Package, .Name and .Version: %w", err)
	}
	return image.String(), nil
}

type imageFields struct{ Package, Name, Version string }

// ImageOf returns the image that the options give a bundle of a package, which
// is empty if they give none. Like Withdraws, it knows of no other bundle.
func (o Options) ImageOf(pkg string, b graph.Bundle) (image string, err error) {
	o = o.For(pkg)
	digest := digestsByName(o.Digests, func(text string) string {
		if couldMean(text, b) {
			return b.Name
		}
		return text
	})[b.Name]
	if digest != "" && !imageref.IsDigest(digest) {
		return digest, nil
	}
	if o.Image == nil {
		if digest != "" {
			err = fmt.Errorf("%s has a digest, but there is no image template to name its repository", b.Name)
		}
		return "", err
	}
	image, err = o.Image.Image(pkg, b)
	if err != nil || digest == "" {
		return image, err
	}
	return imageref.Repository(image) + "@" + digest, nil
}

// images returns the image of each bundle, pinned if the options ask for that.
func (o Options) images(ctx context.Context, bundles []*bundle.Bundle, published *catalog.Package) ([]string, error) {
	images, pinned := make([]string, len(bundles)), map[string]string{}
	if published != nil {
		for _, b := range published.Bundles {
			if strings.Contains(b.Image, "@") {
				pinned[b.Name] = b.Image
			}
		}
	}
	var tagged []int
	var tags []string
	for i, b := range bundles {
		images[i] = b.Image
		if b.Image == "" {
			image, err := o.ImageOf(b.Package, b.Bundle)
			if err != nil {
				return nil, err
			}
			images[i] = image
		}
		switch was := pinned[b.Name]; {
		case images[i] == "" || strings.Contains(images[i], "@"):
		case was != "" && imageref.Repository(was) == imageref.Repository(images[i]):
			images[i] = was // the tag may have moved since
		case o.Pin != nil:
			tagged, tags = append(tagged, i), append(tags, images[i])
		}
	}
	if len(tags) == 0 {
		return images, nil
	}
	digests, err := o.Pin(ctx, tags)
	if err != nil {
		return nil, err
	}
	for k, i := range tagged {
		images[i] = digests[k]
	}
	return images, nil
}
