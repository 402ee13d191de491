package build

import (
	"fmt"
	"strings"
	"text/template"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/imageref"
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
