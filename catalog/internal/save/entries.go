package save

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file edits the blobs that a basic template lists under entries.

// Entries changes the items of a basic template's list of entries, from the
// packages of before to those given. It leaves the bundles, which a template
// writes in a way of its own, to the caller. The only error is that of ctx.
func Entries(ctx context.Context, editor *yamldoc.Editor, root yamldoc.Node, before *catalog.Catalog, packages []*catalog.Package) error {
	source := root.Doc().File
	f := &file{File: source, editor: editor, template: root}
	f.items = f.entries().Items()
	c := &catalog.Catalog{Name: source.Name, Files: []catalog.File{{Name: source.Name, Data: source.Bytes()}}}
	w := &writer{ctx: ctx, catalog: c, files: map[string]*file{source.Name: f}}
	for _, now := range packages {
		was := before.Package(now.Name)
		if was == nil {
			head := *now
			head.Bundles = nil
			w.insert(blob{f, len(f.items) - 1}, true, &head)
			continue
		}
		w.rewritePackage(was, now)
		w.rewriteChannels(was, now)
		w.rewriteDeprecations(was, now)
	}
	return w.err
}

func (f *file) isTemplate() bool { return f.template.Exists() }

func (f *file) entries() yamldoc.Node { return f.template.FieldFold("entries").Value }

// ItemAt returns the index of the item that holds a position, of which there must be one.
func ItemAt(items []yamldoc.Node, pos finding.Position) int {
	i, _ := slices.BinarySearchFunc(items, pos, func(item yamldoc.Node, pos finding.Position) int { return compareStart(item.Pos(), pos) })
	return max(i-1, 0)
}

// compareStart orders the start of a blob before any position in the blob.
func compareStart(start, pos finding.Position) int {
	return cmp.Or(cmp.Compare(start.Line, pos.Line), cmp.Compare(start.Column, pos.Column), -1)
}

// Like returns a value with its keys in the case and order that they have in the
// mappings below model which are most like it.
func Like(model yamldoc.Node, value any) any {
	node, err := yamldoc.From(value)
	if err != nil {
		return value // the editor reports it
	}
	return spellLike(mappingsIn(model), node)
}

func mappingsIn(n yamldoc.Node) []yamldoc.Node {
	var all []yamldoc.Node
	if n.Kind() == yamldoc.Map {
		all = append(all, n)
	}
	for _, f := range n.Fields() {
		all = append(all, mappingsIn(f.Value)...)
	}
	for _, item := range n.Items() {
		all = append(all, mappingsIn(item)...)
	}
	return all
}

func spellLike(models []yamldoc.Node, n yamldoc.Node) json.RawMessage {
	var parts [][]byte
	switch n.Kind() {
	case yamldoc.List:
		for _, item := range n.Items() {
			parts = append(parts, spellLike(models, item))
		}
		return fmt.Appendf(nil, "[%s]", bytes.Join(parts, []byte(",")))
	case yamldoc.Map:
		for _, f := range fieldsLike(closest(models, n), n) {
			key, _ := json.Marshal(f.Name) // a string cannot fail
			parts = append(parts, fmt.Appendf(nil, "%s:%s", key, spellLike(models, f.Value)))
		}
		return fmt.Appendf(nil, "{%s}", bytes.Join(parts, []byte(",")))
	}
	return n.JSON()
}

// closest returns the last of the models that share the most keys with n.
func closest(models []yamldoc.Node, n yamldoc.Node) (best yamldoc.Node) {
	most := 1
	for _, model := range models {
		shared := 0
		for _, f := range n.Fields() {
			if model.FieldFold(f.Name).Key.Exists() {
				shared++
			}
		}
		if shared >= most {
			best, most = model, shared
		}
	}
	return best
}

// fieldsLike returns the fields of n as the model has them. Those that it lacks
// come last, unless its keys are sorted.
func fieldsLike(model, n yamldoc.Node) []yamldoc.Field {
	var fields []yamldoc.Field
	for _, theirs := range model.Fields() {
		if own := n.FieldFold(theirs.Name); own.Key.Exists() {
			own.Name = theirs.Name
			fields = append(fields, own)
		}
	}
	for _, own := range n.Fields() {
		if !model.FieldFold(own.Name).Key.Exists() {
			fields = append(fields, own)
		}
	}
	byName := func(a, b yamldoc.Field) int { return strings.Compare(a.Name, b.Name) }
	if len(model.Fields()) > 1 && slices.IsSortedFunc(model.Fields(), byName) {
		slices.SortFunc(fields, byName)
	}
	return fields
}

// Differences returns a finding if got, which may be nil, does not say what want does.
func Differences(want, got *catalog.Package) []finding.Finding {
	var w writer
	everywhere := func(finding.Position) bool { return true }
	w.sameBlobs(want.Name, summarize(want, everywhere), summarize(got, everywhere))
	return w.findings
}
