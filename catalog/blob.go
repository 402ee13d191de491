package catalog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// blob is what one document of a catalog says. At most one of the pointers is
// set. It holds no yamldoc.Node, as those are only borrowed.
type blob struct {
	doc             *yamldoc.Doc
	empty, unparsed bool
	// defers is Loader.Defer, and hasMetadata is true once that has met olm.csv.metadata.
	defers, hasMetadata bool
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

func (l Loader) readBlob(doc *yamldoc.Doc) *blob {
	b := &blob{doc: doc, defers: l.Defer}
	doc.Borrow(func(root yamldoc.Node, err *yamldoc.Error) {
		switch {
		case err != nil:
			b.unparsed = true
			b.reject(err.Finding())
			if f := &b.problems[0]; err.PastLimit() && f.Rule == err.Rule {
				f.Detail = "The limit is olmgraph's own, so opm may accept this."
			}
		case !root.Exists():
			b.empty = true
		default:
			b.read(root)
		}
	})
	return b
}

// lost reports whether some package may lack what the document was meant to say.
func (b *blob) lost() bool {
	return b.unparsed || b.merged || b.owner == "" && (b.channel != nil || b.bundle != nil)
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
	return disk.IsDataFile(name) || filepath.Ext(name) == ""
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
	b.note(yamldoc.Decoder{Unknown: b.unknownKey}.Decode(n, pointer))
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
			f.Package = cmp.Or(b.other.Package, b.other.Name)
			if meant, ok := misspelt(b.other.Schema, knownSchemas); ok && meant == declcfg.SchemaBundle && b.other.Package != "" {
				f.Bundle = b.other.Name
			}
		}
	}
}
