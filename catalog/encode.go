package catalog

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Format is a way to write a catalog, and the extension of such a file.
type Format string

// The formats that opm reads.
const (
	YAML Format = "yaml"
	JSON Format = "json"
)

// Encode returns the package as opm would write it. That leaves out comments
// and unknown keys, so it is for new files and not for edits.
func (p *Package) Encode(ctx context.Context, format Format) ([]byte, error) {
	type result struct {
		text []byte
		err  error
	}
	results, err := parallel.Map(ctx, p.wire(), func(blob any) result {
		text, err := encodeBlob(blob, format)
		return result{text, err}
	})
	if err != nil {
		return nil, err
	}
	var texts [][]byte
	for _, r := range results {
		if r.err != nil {
			return nil, fmt.Errorf("encoding package %q: %w", p.Name, r.err)
		}
		if format != JSON {
			texts = append(texts, []byte("---\n"))
		}
		texts = append(texts, r.text)
	}
	return bytes.Join(texts, nil), nil
}

func encodeBlob(blob any, format Format) ([]byte, error) {
	if format == JSON {
		var out bytes.Buffer
		enc := json.NewEncoder(&out)
		enc.SetIndent("", "    ")
		enc.SetEscapeHTML(false)
		err := enc.Encode(blob)
		return out.Bytes(), err
	}
	node, err := nodeOf(blob)
	if err != nil {
		return nil, err
	}
	return node.YAML()
}

// nodeOf is yamldoc.From. It takes the large properties of a bundle, which are JSON
// already, past encoding/json, which would take longer to check them than we do to write them.
func nodeOf(blob any) (yamldoc.Node, error) {
	const large = 1024
	b, isBundle := blob.(declcfg.Bundle)
	if !isBundle {
		return yamldoc.From(blob)
	}
	all := b.Properties
	b.Properties = slices.Clone(all)
	for i, p := range all {
		if len(p.Value) > large {
			b.Properties[i].Value = nil
		}
	}
	node, err := yamldoc.From(b)
	for i, item := range node.Get("properties").Items() {
		if len(all[i].Value) > large && err == nil {
			err = item.Get("value").Graft(all[i].Value)
		}
	}
	return node, err
}

// wire returns the package's blobs as upstream's types, in opm's order.
func (p *Package) wire() []any {
	var blobs []any
	if !p.Undeclared {
		blobs = append(blobs, declcfg.Package{
			Schema: declcfg.SchemaPackage, Name: p.Name, DefaultChannel: p.DefaultChannel,
			Icon: p.Icon, Description: p.Description, Properties: wireProperties(p.Properties),
		})
	}
	for _, c := range sortedBy(p.Channels, func(c *Channel) string { return c.Name }) {
		w := declcfg.Channel{Schema: declcfg.SchemaChannel, Name: c.Name, Package: p.Name, Properties: wireProperties(c.Properties)}
		for _, e := range c.Entries {
			w.Entries = append(w.Entries, declcfg.ChannelEntry(e.Entry))
		}
		blobs = append(blobs, w)
	}
	for _, b := range sortedBy(p.Bundles, func(b *Bundle) string { return b.Name }) {
		w := declcfg.Bundle{Schema: declcfg.SchemaBundle, Name: b.Name, Package: p.Name, Image: b.Image, Properties: wireProperties(b.Properties)}
		for _, r := range b.RelatedImages {
			w.RelatedImages = append(w.RelatedImages, declcfg.RelatedImage{Name: r.Name, Image: r.Image})
		}
		blobs = append(blobs, w)
	}
	for _, o := range sortedBy(p.Others, func(o Blob) string { return o.Schema }) {
		blobs = append(blobs, o.JSON)
	}
	if len(p.Deprecations) > 0 {
		w := declcfg.Deprecation{Schema: declcfg.SchemaDeprecation, Package: p.Name}
		for _, d := range p.Deprecations {
			w.Entries = append(w.Entries, declcfg.DeprecationEntry{
				Reference: declcfg.PackageScopedReference{Schema: d.Schema, Name: d.Name}, Message: d.Message,
			})
		}
		blobs = append(blobs, w)
	}
	return blobs
}

func sortedBy[T any](items []T, key func(T) string) []T {
	return slices.SortedStableFunc(slices.Values(items), func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

func wireProperties(all []Property) []property.Property {
	wire := make([]property.Property, len(all))
	for i, p := range all {
		wire[i] = property.Property{Type: p.Type, Value: p.JSON()}
	}
	return wire
}
