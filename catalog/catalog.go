// Package catalog holds a file-based catalog in memory, with the position of
// everything in it, and loads and writes one. It holds broken catalogs too:
// judging them is the job of package lint.
package catalog

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Catalog is a set of packages.
type Catalog struct {
	// Name is what messages call the catalog.
	Name string
	// Packages are sorted by name.
	Packages []*Package
	// Others are the blobs of unknown schema that name no package here.
	Others []Blob
	// Files are those that the catalog was loaded from, sorted by name.
	Files []File

	// Problems say what could not be read. While there are any, the catalog
	// may be incomplete.
	Problems []finding.Finding
	// Remarks are faults in text that was read all the same.
	Remarks []finding.Finding
}

// File is a file of a catalog as it was read. Data must not be changed.
type File struct {
	Name string
	// Data is nil where Loader.Defer holds the file in another form.
	Data []byte

	pieces []*yamldoc.File
}

// Bytes returns the file's Data, or makes it if that is deferred.
func (f File) Bytes() []byte {
	if f.Data != nil {
		return f.Data
	}
	var data []byte
	for _, piece := range f.pieces {
		data = append(data, piece.Content()...)
	}
	return data
}

// Package is an olm.package blob with every blob that names it.
type Package struct {
	Name           string
	DefaultChannel string
	Description    string
	Icon           *declcfg.Icon
	Properties     []Property
	// From names the catalog that it was in, where several are joined as one.
	From string

	// These are in the order read, repeats included.
	Channels     []*Channel
	Bundles      []*Bundle
	Deprecations []Deprecation
	Others       []Blob

	// Undeclared is true if there is no olm.package blob, only others that
	// name it.
	Undeclared bool
	// Partial is true if text that could not be read may belong to it.
	Partial bool

	// Pos is the position of the name, as in the types below. The position of
	// a value that is absent is zero.
	Pos, DefaultChannelPos finding.Position
}

// Channel is an olm.channel blob.
type Channel struct {
	Name       string
	Entries    []Entry
	Properties []Property
	Pos        finding.Position
}

// Entry is an entry of a channel.
type Entry struct {
	graph.Entry
	Pos, ReplacesPos, SkipRangePos finding.Position
	// SkipsPos runs parallel to Skips, or is shorter.
	SkipsPos []finding.Position
}

// EdgePos returns where the entry writes an edge, which for skips is the item
// that holds name. It falls back on the position of the entry.
func (e *Entry) EdgePos(edge graph.Edge, name string) finding.Position {
	var pos finding.Position
	switch edge {
	case graph.Replaces:
		pos = e.ReplacesPos
	case graph.SkipRange:
		pos = e.SkipRangePos
	case graph.Skips:
		if i := slices.Index(e.Skips, name); i >= 0 && i < len(e.SkipsPos) {
			pos = e.SkipsPos[i]
		}
	}
	return cmp.Or(pos, e.Pos)
}

// Bundle is an olm.bundle blob.
type Bundle struct {
	Name          string
	Image         string
	Properties    []Property
	RelatedImages []RelatedImage
	// Identity is the value of the first olm.package property.
	Identity property.Package
	// Unpacked is the bundle as read from its folder or image, or nil if that is not
	// at hand. It is no part of the catalog, and is never written.
	Unpacked *bundle.Bundle

	Pos, ImagePos, VersionPos finding.Position
}

// Version returns the version and release that Identity gives.
func (b *Bundle) Version() (graph.Version, error) {
	return graph.ParseVersion(b.Identity.Version, b.Identity.Release)
}

// Property returns the bundle's properties of one type.
func (b *Bundle) Property(typ string) []Property {
	count := 0
	for i := range b.Properties {
		if b.Properties[i].Type == typ {
			count++
		}
	}
	// Some bundles have hundreds of one type, so the list is not left to grow.
	found := slices.Grow([]Property(nil), count)
	for i := 0; len(found) < count; i++ {
		if b.Properties[i].Type == typ {
			found = append(found, b.Properties[i])
		}
	}
	return found
}

// Has reports whether the bundle has a property of one type.
func (b *Bundle) Has(typ string) bool {
	return slices.ContainsFunc(b.Properties, func(p Property) bool { return p.Type == typ })
}

// Property is a typed value on a package, channel or bundle.
type Property struct {
	Type string
	// Value is JSON; loading makes it compact and sorts its keys.
	Value json.RawMessage
	// Deferred stands in for Value where Loader.Defer has left that unmade.
	Deferred *Deferred `json:"-"`
	// Pos is the position of the type.
	Pos finding.Position
}

// RelatedImage is an image that a bundle needs.
type RelatedImage struct {
	Name, Image string
	Pos         finding.Position
}

// Deprecation is an entry of a package's olm.deprecations blob.
type Deprecation struct {
	// Schema and Name refer to the package, a channel or a bundle.
	Schema, Name string
	Message      string
	Pos          finding.Position
}

// Blob is a document of a schema that OLM does not know.
type Blob struct {
	Schema, Package, Name string
	JSON                  json.RawMessage
	// Pos is the position of the schema.
	Pos finding.Position
}

// Package returns the package of that name, or nil.
func (c *Catalog) Package(name string) *Package {
	if i, ok := slices.BinarySearchFunc(c.Packages, name, func(p *Package, name string) int { return cmp.Compare(p.Name, name) }); ok {
		return c.Packages[i]
	}
	return nil
}

// Channel returns the first channel of that name, or nil.
func (p *Package) Channel(name string) *Channel {
	if i := slices.IndexFunc(p.Channels, func(c *Channel) bool { return c.Name == name }); i >= 0 {
		return p.Channels[i]
	}
	return nil
}

// Bundle returns the first bundle of that name, or nil. It searches the list.
func (p *Package) Bundle(name string) *Bundle {
	if i := slices.IndexFunc(p.Bundles, func(b *Bundle) bool { return b.Name == name }); i >= 0 {
		return p.Bundles[i]
	}
	return nil
}
