package catalog

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// blob is what one document of a catalog says. At most one of the pointers is
// set.
type blob struct {
	doc             *yamldoc.Doc
	empty, unparsed bool
	// merged is true if two blobs have run together, so that one is lost.
	merged bool
	// owner is the package that the blob is or names.
	owner    string
	ownerPos finding.Position

	pkg          *Package
	channel      *Channel
	bundle       *Bundle
	deprecations *[]Deprecation
	other        *Blob

	problems, remarks []finding.Finding
}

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

func readBlob(doc *yamldoc.Doc) *blob {
	b := &blob{doc: doc}
	root, err := doc.Parse()
	switch {
	case err != nil:
		b.unparsed = true
		b.reject(err.Finding())
		return b
	case !root.Exists():
		b.empty = true
		return b
	}
	return b.read(root)
}

// read fills b from a document's root, or from an entry of a template.
func (b *blob) read(root yamldoc.Node) *blob {
	schema := root.FieldFold("schema").Value
	if schema.Text() == "" {
		b.unparsed = true
		b.reject(finding.Finding{
			Rule: "missing-schema", Severity: finding.Error, Position: root.Pos(), Message: "this document has no schema",
			Fix: "add a schema key such as olm.bundle, or list the file in " + ignoreFile + " if it is not part of the catalog",
		})
		return b
	}
	b.checkHeader(root)
	b.checkDuplicates(root)
	switch schema.Text() {
	case declcfg.SchemaPackage:
		b.readPackage(root)
	case declcfg.SchemaChannel:
		b.readChannel(root)
	case declcfg.SchemaBundle:
		b.readBundle(root)
	case declcfg.SchemaDeprecation:
		b.readDeprecations(root)
	default:
		var h header
		b.decodeLoosely(root, &h)
		b.checkSchema(schema)
		b.other = &Blob{Schema: h.Schema.Value, Package: h.Package.Value, Name: h.Name.Value, JSON: root.JSON(), Pos: schema.Pos()}
	}
	b.label()
	return b
}

// reject records why a document is no blob. For a file that was never meant to
// be one, that is the cause, whatever the parser made of it.
func (b *blob) reject(f finding.Finding) {
	if !isDataFile(b.doc.File.Name) && !strings.Contains(b.doc.File.Text, "schema") {
		f.Rule, f.Position = "missing-schema", finding.Position{File: f.File}
		f.Message = "this is not a catalog file, but opm reads every file in a catalog"
		f.Fix = "move the file away, or list it in " + ignoreFile
	}
	f.Detail, f.Refused = opmRejects, true
	b.problems = append(b.problems, f)
}

// isDataFile reports whether a file may be YAML or JSON, going by its name.
func isDataFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json", ""}, strings.ToLower(filepath.Ext(name)))
}

// checkHeader applies the rules that opm has for top-level keys alone.
func (b *blob) checkHeader(root yamldoc.Node) {
	seen := map[string]yamldoc.Field{}
	for _, f := range root.Fields() {
		folded := strings.ToLower(f.Name)
		if first, ok := seen[folded]; ok {
			b.remark("duplicate-key", f.Key, fmt.Sprintf("the keys %s and %s differ only in case", first.Name, f.Name), "delete one of them")
		}
		seen[folded] = f
		if (folded == "name" || folded == "package") && f.Value.Kind() == yamldoc.Null {
			b.remark(yamldoc.RuleFieldType, f.Key, f.Name+" must be text, not null", "give it a value")
		}
	}
}

// remark records an error in text that could be read all the same.
func (b *blob) remark(rule string, at yamldoc.Node, message, fix string) {
	b.remarks = append(b.remarks, finding.Finding{
		Rule: rule, Severity: finding.Error, Position: at.Pos(), Message: message, Detail: opmRejects, Refused: true, Fix: fix,
	})
}

// decode fills pointer from n, and remarks on keys that seem misspelt.
func (b *blob) decode(n yamldoc.Node, pointer any) {
	b.note(yamldoc.Decoder{Unknown: func(f yamldoc.Field, known []string) { b.unknownKey(n, f, known) }}.Decode(n, pointer))
}

// decodeLoosely is decode for what may have any other keys.
func (b *blob) decodeLoosely(n yamldoc.Node, pointer any) { b.note(n.Decode(pointer)) }

func (b *blob) note(errs []*yamldoc.Error) {
	for _, err := range errs {
		f := err.Finding()
		f.Detail, f.Refused = opmRejects, true
		b.remarks = append(b.remarks, f)
	}
}

// label says in each remark which blob it is about.
func (b *blob) label() {
	for i := range b.remarks {
		f := &b.remarks[i]
		f.Package = b.owner
		if b.channel != nil {
			f.Channel = b.channel.Name
		}
		if b.bundle != nil {
			f.Bundle = b.bundle.Name
		}
		if b.other != nil && f.Rule == "unknown-schema" {
			if f.Package = cmp.Or(b.other.Package, b.other.Name); b.other.Package != "" && strings.HasSuffix(f.Fix, declcfg.SchemaBundle) {
				f.Bundle = b.other.Name
			}
		}
	}
}

// posOr returns the position of a value, or if it is absent that of what
// should hold it.
func posOr(value yamldoc.Text, holder yamldoc.Node) finding.Position {
	return cmp.Or(value.Node, holder).Pos()
}

func properties(wire []wireProperty) []Property {
	all := make([]Property, len(wire))
	for i, p := range wire {
		all[i] = Property{Type: p.Type.Value, Value: p.Value.JSON(), Pos: cmp.Or(p.Type.Node, p.Value).Pos()}
	}
	return all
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
	b.bundle = &Bundle{Name: w.Name.Value, Image: w.Image.Value, Properties: properties(w.Properties), Pos: posOr(w.Name, root), ImagePos: w.Image.Node.Pos()}
	for _, r := range w.RelatedImages {
		b.bundle.RelatedImages = append(b.bundle.RelatedImages, RelatedImage{Name: r.Name, Image: r.Image.Value, Pos: r.Image.Node.Pos()})
	}
	for _, p := range w.Properties {
		if p.Value.Exists() {
			b.checkProperty(p)
			b.readValue(p)
		} else {
			b.remark(yamldoc.RuleFieldType, cmp.Or(p.Type.Node, root), fmt.Sprintf("the property %q has no value", p.Type.Value), "add a value, or delete the property")
		}
	}
}

// readValue checks a bundle property against the type that opm decodes it to.
func (b *blob) readValue(p wireProperty) {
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
	case property.TypeCSVMetadata:
		b.decodeLoosely(p.Value, new(property.CSVMetadata))
	case property.TypeChannel:
		b.decode(p.Value, new(property.Channel))
	case property.TypeBundleObject:
		var object property.BundleObject
		b.decode(p.Value, &object)
		// opm looks no further into what begins like JSON.
		if bytes.HasPrefix(bytes.TrimSpace(object.Data), []byte("{")) {
			return
		}
		for _, err := range yamldoc.New("", object.Data).Roots() {
			if err != nil {
				b.remark(yamldoc.RuleFieldType, p.Value, fmt.Sprintf("the object is not YAML or JSON: line %d: %s", err.Pos.Line, err.Message), "render the bundle again")
			}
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
