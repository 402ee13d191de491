package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file reads the fields of each schema that OLM knows.

// header is what every blob may have.
type header struct {
	Schema  yamldoc.Text `json:"schema"`
	Package yamldoc.Text `json:"package"`
	Name    yamldoc.Text `json:"name"`
}

type wireProperty struct {
	Type  yamldoc.Text `json:"type"`
	Value yamldoc.Node `json:"value"`
}

// posOr returns the position of a value, or if it is absent that of what
// should hold it.
func posOr(value yamldoc.Text, holder yamldoc.Node) finding.Position {
	return cmp.Or(value.Node, holder).Pos()
}

func properties(wire []wireProperty) []Property {
	all := make([]Property, len(wire))
	for i, p := range wire {
		all[i] = p.property(nil)
	}
	return all
}

func (p wireProperty) property(deferred *Deferred) Property {
	made := Property{Type: p.Type.Value, Deferred: deferred, Pos: cmp.Or(p.Type.Node, p.Value).Pos()}
	if deferred == nil {
		made.Value = p.Value.JSON()
	}
	return made
}

func (b *blob) readPackage(root yamldoc.Node) {
	var w struct {
		header
		DefaultChannel yamldoc.Text   `json:"defaultChannel"`
		Description    string         `json:"description"`
		Icon           *declcfg.Icon  `json:"icon"`
		Properties     []wireProperty `json:"properties"`
	}
	b.decode(root, &w)
	b.owner, b.ownerPos = w.Name.Value, posOr(w.Name, root)
	b.pkg = &Package{
		Name: w.Name.Value, DefaultChannel: w.DefaultChannel.Value, Description: w.Description, Icon: w.Icon,
		Properties: properties(w.Properties), Pos: b.ownerPos, DefaultChannelPos: w.DefaultChannel.Node.Pos(),
	}
}

func (b *blob) readChannel(root yamldoc.Node) {
	var w struct {
		header
		Entries    []yamldoc.Node `json:"entries"`
		Properties []wireProperty `json:"properties"`
	}
	b.decode(root, &w)
	b.owner, b.ownerPos = w.Package.Value, posOr(w.Package, root)
	b.channel = &Channel{Name: w.Name.Value, Entries: make([]Entry, len(w.Entries)), Properties: properties(w.Properties), Pos: posOr(w.Name, root)}
	for i, item := range w.Entries {
		b.channel.Entries[i] = b.readEntry(item)
	}
}

func (b *blob) readEntry(item yamldoc.Node) Entry {
	var w struct {
		Name      yamldoc.Text   `json:"name"`
		Replaces  yamldoc.Text   `json:"replaces"`
		Skips     []yamldoc.Text `json:"skips"`
		SkipRange yamldoc.Text   `json:"skipRange"`
	}
	b.decode(item, &w)
	e := Entry{
		Entry: graph.Entry{Name: w.Name.Value, Replaces: w.Replaces.Value, SkipRange: w.SkipRange.Value},
		Pos:   posOr(w.Name, item), ReplacesPos: w.Replaces.Node.Pos(), SkipRangePos: w.SkipRange.Node.Pos(),
	}
	for _, skip := range w.Skips {
		e.Skips, e.SkipsPos = append(e.Skips, skip.Value), append(e.SkipsPos, skip.Node.Pos())
	}
	return e
}

func (b *blob) readBundle(root yamldoc.Node) {
	var w struct {
		header
		Image         yamldoc.Text   `json:"image"`
		Properties    []wireProperty `json:"properties"`
		RelatedImages []struct {
			Name  string       `json:"name"`
			Image yamldoc.Text `json:"image"`
		} `json:"relatedImages"`
	}
	b.decode(root, &w)
	b.owner, b.ownerPos = w.Package.Value, posOr(w.Package, root)
	b.bundle = &Bundle{Name: w.Name.Value, Image: w.Image.Value, Pos: posOr(w.Name, root), ImagePos: w.Image.Node.Pos()}
	b.bundle.Properties, b.bundle.RelatedImages = make([]Property, len(w.Properties)), slices.Grow(b.bundle.RelatedImages, len(w.RelatedImages))
	for _, r := range w.RelatedImages {
		b.bundle.RelatedImages = append(b.bundle.RelatedImages, RelatedImage{Name: r.Name, Image: r.Image.Value, Pos: r.Image.Node.Pos()})
	}
	for i, p := range w.Properties {
		var deferred *Deferred
		if p.Value.Exists() {
			b.checkProperty(p)
			deferred = b.readValue(p)
		} else {
			b.remark(yamldoc.RuleFieldType, cmp.Or(p.Type.Node, root), fmt.Sprintf("the property %q has no value", p.Type.Value), "add a value, or delete the property")
		}
		b.bundle.Properties[i] = p.property(deferred)
	}
}

// readValue checks a bundle property against the type that opm decodes it to. The result
// is nil unless the value is to stay in its file.
func (b *blob) readValue(p wireProperty) *Deferred {
	switch p.Type.Value {
	case property.TypePackage:
		var identity property.Package
		b.decode(p.Value, &identity)
		if b.bundle.VersionPos.Line == 0 {
			b.bundle.Identity, b.bundle.VersionPos = identity, cmp.Or(p.Value.FieldFold("version").Value, p.Value).Pos()
		}
	case property.TypePackageRequired:
		b.decode(p.Value, new(property.PackageRequired))
	case property.TypeGVK, property.TypeGVKRequired:
		b.decode(p.Value, new(property.GVK))
	case property.TypeChannel:
		b.decode(p.Value, new(property.Channel))
	case property.TypeCSVMetadata:
		b.note(yamldoc.Check[property.CSVMetadata](p.Value))
		// Each use parses the blob again, so only one of a blob is deferred.
		if b.defers && !b.hasMetadata {
			b.hasMetadata = true
			return deferMetadata(p.Value)
		}
	case property.TypeBundleObject:
		if encoded, sound := soundObject(p.Value); !sound {
			b.checkObject(p.Value)
		} else if b.defers {
			return &Deferred{encoded: encoded}
		}
	}
	return nil
}

func (b *blob) checkObject(value yamldoc.Node) {
	var object property.BundleObject
	b.decode(value, &object)
	// opm looks no further into what begins like JSON.
	if bytes.HasPrefix(bytes.TrimSpace(object.Data), []byte("{")) {
		return
	}
	for _, err := range yamldoc.New("", object.Data).Roots() {
		if err != nil {
			b.remark(yamldoc.RuleFieldType, value, fmt.Sprintf("the object is not YAML or JSON: line %d: %s", err.Pos.Line, err.Message), "render the bundle again")
		}
	}
}

func (b *blob) readDeprecations(root yamldoc.Node) {
	var w struct {
		header
		Entries []yamldoc.Node `json:"entries"`
	}
	b.decode(root, &w)
	b.owner, b.ownerPos = w.Package.Value, posOr(w.Package, root)
	all := make([]Deprecation, len(w.Entries))
	for i, item := range w.Entries {
		var e struct {
			Reference struct {
				Schema yamldoc.Text `json:"schema"`
				Name   yamldoc.Text `json:"name"`
			} `json:"reference"`
			Message string `json:"message"`
		}
		b.decode(item, &e)
		ref := e.Reference
		all[i] = Deprecation{Schema: ref.Schema.Value, Name: ref.Name.Value, Message: e.Message, Pos: cmp.Or(ref.Name.Node, ref.Schema.Node, item).Pos()}
	}
	b.deprecations = &all
}
