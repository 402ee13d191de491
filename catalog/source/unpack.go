package source

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Unpack pulls the image of each bundle, and sets the bundle's Unpacked, as
// lint.Options.Unpack must. It fails if an image holds no such bundle.
func (o *Opener) Unpack(ctx context.Context, bundles []*catalog.Bundle) error {
	images := make([]string, len(bundles))
	var versions []graph.Version
	for i, b := range bundles {
		images[i] = b.Image
		if v, err := b.Version(); err == nil {
			versions = append(versions, v)
		}
	}
	sources, err := o.pull(ctx, images, versions)
	if err != nil {
		return err
	}
	var reader bundle.Reader
	for i, b := range bundles {
		read, findings := reader.Read(sources[i])
		if at := slices.IndexFunc(findings, func(f finding.Finding) bool { return f.Severity == finding.Error }); at >= 0 {
			return fmt.Errorf("the image of %s cannot be read as a bundle: %s: %s", b.Name, findings[at].Location(), findings[at].Message)
		}
		if read.Name != b.Name {
			return fmt.Errorf("the image of %s, %s, holds %s", b.Name, b.Image, read.Name)
		}
		b.Unpacked = read
	}
	return nil
}
