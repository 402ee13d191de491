// Package template renders opm's catalog templates with opm's results. Unlike
// opm it reports every fault with its line, and pulls only the bundles that are
// not at hand.
package template

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Schema is a kind of template.
type Schema string

// The kinds that opm has.
const (
	Basic       Schema = "olm.template.basic"
	Semver      Schema = "olm.semver"
	Substitutes Schema = "olm.template.substitutes"
)

// IsSchema reports whether a schema is that of a template, or is meant to be.
func IsSchema(schema string) bool {
	return schema == string(Semver) || strings.HasPrefix(schema, "olm.template.")
}

const (
	ruleInvalid     = "invalid-template"
	ruleUnavailable = "image-unavailable"
)

// Template is a template that has been read. Rendering does not change it.
type Template struct {
	Path   string
	Schema Schema
	// Findings are the faults in its text. With an error, it cannot be rendered.
	Findings []finding.Finding

	root yamldoc.Node
	uses []use
	// entries is empty for a semver template, and has no bundles for a basic one.
	entries *catalog.Catalog
	streams streams
}

// use is one mention of a bundle image.
type use struct {
	image string
	pos   finding.Position
	// tier is set in a semver template, and base in a substitutes template.
	tier string
	base yamldoc.Text
}

// New returns a template with nothing in it, for releases to fill.
func New(path string, schema Schema) *Template {
	return &Template{Path: path, Schema: schema, entries: &catalog.Catalog{Name: path}}
}

// Parse reads a template. The only error is that of ctx.
func Parse(ctx context.Context, path string, data []byte) (*Template, error) {
	t := New(path, "")
	if !t.readRoot(data) {
		return t, nil
	}
	schema := t.root.FieldFold("schema").Value
	switch t.Schema = Schema(schema.Text()); t.Schema {
	case Semver:
		t.readSemver()
	case Basic, Substitutes:
		var err error
		if t.entries, err = catalog.ParseEntries(ctx, catalog.File{Name: path, Data: data}); err != nil {
			return nil, err
		}
		t.Findings = slices.Concat(t.Findings, t.entries.Problems, t.entries.Remarks)
		if t.Schema == Basic {
			t.readBasic()
		} else {
			t.readSubstitutes()
		}
	default:
		t.unknownSchema(schema)
	}
	finding.Sort(t.Findings)
	return t, nil
}

// Packages returns the names of the packages that the template declares. A
// semver template declares none.
func (t *Template) Packages() []string {
	var names []string
	for _, p := range t.entries.Packages {
		names = append(names, p.Name)
	}
	return names
}

// Images returns the image of each bundle that the template lists.
func (t *Template) Images() []string {
	var images []string
	for _, u := range t.uses {
		images = append(images, u.image)
	}
	for _, p := range t.entries.Packages {
		for _, b := range p.Bundles {
			images = append(images, b.Image)
		}
	}
	return images
}

// Pos returns where the template names its schema.
func (t *Template) Pos() finding.Position {
	return cmp.Or(t.root.FieldFold("schema").Value.Pos(), finding.Position{File: t.Path})
}

// readRoot takes the first document, as opm does, and reports whether there is one.
func (t *Template) readRoot(data []byte) bool {
	for root, err := range yamldoc.New(t.Path, data).Roots() {
		switch {
		case err != nil:
			t.Findings = append(t.Findings, err.Finding())
			return false
		case !t.root.Exists():
			t.root = root
		case slices.Contains([]Schema{Basic, Semver, Substitutes}, Schema(t.root.FieldFold("schema").Value.Text())):
			t.ignored(root, "a template is one document, so this one and any after it have no effect", "merge it into the first, or move it to a file of its own")
			return true
		default:
			return true
		}
	}
	if !t.root.Exists() {
		t.Findings = append(t.Findings, invalid(t.Pos(), "this file is empty", "give a template, or a folder of bundles"))
	}
	return t.root.Exists()
}

func (t *Template) unknownSchema(schema yamldoc.Node) {
	known := []string{string(Basic), string(Semver), string(Substitutes)}
	message, fix := fmt.Sprintf("%q is not the schema of a template", schema.Text()), "the schemas are "+printable.List(known)
	switch likely, ok := printable.Closest(schema.Text(), known); {
	case !schema.Exists():
		message, fix = "this file is not a template, as it has no schema", "to build from bundles, give their folder; otherwise "+fix
	case slices.Contains([]string{"olm.package", "olm.channel", "olm.bundle"}, schema.Text()):
		message, fix = "this file is a catalog, not a template", "to use it as a template, list its blobs under entries, beside schema: "+string(Basic)
	case ok:
		fix = "write " + likely
	}
	t.Findings = append(t.Findings, invalid(cmp.Or(schema, t.root).Pos(), message, fix))
}

// decode fills pointer from the root. An unknown key is an error if opm rejects
// it, which it does only in a semver template.
func (t *Template) decode(pointer any) {
	unknown := func(_ yamldoc.Node, f yamldoc.Field, known []string) {
		fix := "the keys here are " + printable.List(known)
		if likely, ok := printable.Closest(f.Name, known); ok {
			fix = "write " + likely
		}
		if t.Schema == Semver {
			t.reject(f.Key.Pos(), fmt.Sprintf("unknown key %q", f.Name), fix)
		} else {
			t.ignored(f.Key, fmt.Sprintf("the key %q has no effect in an %s", f.Name, t.Schema), fix)
		}
	}
	for _, err := range (yamldoc.Decoder{Unknown: unknown}).Decode(t.root, pointer) {
		t.Findings = append(t.Findings, err.Finding())
	}
}

// use records a mention of an image, if it is one.
func (t *Template) use(u use) {
	if u.image == "" {
		t.reject(u.pos, "this bundle has no image", "give the bundle's image")
	} else if err := imageref.Check(u.image); err != nil {
		t.reject(u.pos, fmt.Sprintf("%q is not an image reference: %v", u.image, err), "write REGISTRY/NAME:TAG or REGISTRY/NAME@DIGEST")
	} else {
		t.uses = append(t.uses, u)
	}
}

func (t *Template) reject(at finding.Position, message, fix string) {
	t.Findings = append(t.Findings, rejected(at, message, fix))
}

func (t *Template) ignored(at yamldoc.Node, message, fix string) {
	t.Findings = append(t.Findings, finding.Finding{Rule: "ignored-content", Severity: finding.Warning, Position: at.Pos(), Message: message, Fix: fix})
}

func invalid(at finding.Position, message, fix string) finding.Finding {
	return finding.Finding{Rule: ruleInvalid, Severity: finding.Error, Position: at, Message: message, Fix: fix}
}

// rejected is invalid for a fault that opm stops at too.
func rejected(at finding.Position, message, fix string) finding.Finding {
	f := invalid(at, message, fix)
	f.Detail = "opm rejects this."
	return f
}

func failed(findings []finding.Finding) bool { return finding.Count(findings, finding.Error) > 0 }
