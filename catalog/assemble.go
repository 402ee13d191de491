package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/finding"
)

// assemble gathers the blobs into packages.
func (c *Catalog) assemble(blobs []*blob) {
	packages := map[string]*Package{}
	for _, b := range blobs {
		c.Problems, c.Remarks = append(c.Problems, b.problems...), append(c.Remarks, b.remarks...)
		if b.pkg == nil {
			continue
		}
		if first := packages[b.owner]; first != nil {
			c.repeated(b, declcfg.SchemaPackage, first.Pos)
		} else {
			packages[b.owner] = b.pkg
		}
	}
	// A stray file is reported once, however many documents it seems to have.
	c.Problems = slices.CompactFunc(c.Problems, func(a, b finding.Finding) bool { return a.Position == b.Position })

	deprecationsAt := map[string]finding.Position{}
	for _, b := range blobs {
		if b.channel == nil && b.bundle == nil && b.deprecations == nil {
			continue
		}
		p := packages[b.owner]
		if p == nil {
			p = &Package{Name: b.owner, Undeclared: true, Pos: b.ownerPos}
			packages[b.owner] = p
		}
		switch first, again := deprecationsAt[p.Name]; {
		case b.channel != nil:
			p.Channels = append(p.Channels, b.channel)
		case b.bundle != nil:
			p.Bundles = append(p.Bundles, b.bundle)
		case again:
			c.repeated(b, declcfg.SchemaDeprecation, first)
		default:
			p.Deprecations, deprecationsAt[p.Name] = *b.deprecations, b.ownerPos
		}
	}
	for _, b := range blobs {
		if b.other == nil {
			continue
		}
		if p := packages[b.other.Package]; p != nil && p.Name != "" {
			p.Others = append(p.Others, *b.other)
		} else {
			c.Others = append(c.Others, *b.other)
		}
	}
	markPartial(packages, blobs)
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		c.Packages = append(c.Packages, packages[name])
	}
}

func (c *Catalog) repeated(b *blob, schema string, first finding.Position) {
	c.Problems = append(c.Problems, finding.Finding{
		Rule: "duplicate-name", Severity: finding.Error, Position: b.ownerPos, Package: b.owner, Refused: true,
		Message: fmt.Sprintf("package %s has a second %s blob", b.owner, schema),
		Detail:  fmt.Sprintf("The first is at %s. opm rejects this.", first.Location()),
		Fix:     "merge the two, or delete one",
	})
}

// markPartial marks the packages that a document which could not be read may
// belong to: those that it names, and those that have its file to themselves.
func markPartial(packages map[string]*Package, blobs []*blob) {
	owners := map[string][]string{} // by file
	for _, b := range blobs {
		if file := b.doc.File.Name; b.owner != "" && len(owners[file]) < 2 && !slices.Contains(owners[file], b.owner) {
			owners[file] = append(owners[file], b.owner)
		}
	}
	for _, b := range blobs {
		if !b.lost() || !isDataFile(b.doc.File.Name) {
			continue
		}
		for name, p := range packages {
			p.Partial = p.Partial || name != "" && (slices.Equal(owners[b.doc.File.Name], []string{name}) || strings.Contains(b.doc.Text(), name))
		}
	}
	// The blobs of a misspelt package are missing from the one that was meant.
	var declared []string
	for name, p := range packages {
		if !p.Undeclared {
			declared = append(declared, name)
		}
	}
	for name, p := range packages {
		if !p.Undeclared {
			continue
		}
		if likely, ok := misspelt(name, declared); ok {
			packages[likely].Partial = true
		}
	}
}
