package fix

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Apply returns the files with the findings' edits made. Of equal edits, one is.
func Apply(files []catalog.File, findings []finding.Finding) ([]catalog.File, error) {
	byFile, seen := map[string][]finding.Edit{}, map[finding.Edit]bool{}
	for _, f := range findings {
		for _, e := range f.Edits {
			if e.Source = ""; !seen[e] {
				byFile[e.File], seen[e] = append(byFile[e.File], e), true
			}
		}
	}
	files = slices.Clone(files)
	for i, f := range files {
		if edits := byFile[f.Name]; edits != nil {
			data, err := applyTo(yamldoc.New(f.Name, f.Data), edits)
			if err != nil {
				return nil, err
			}
			files[i].Data = data
		}
	}
	return files, nil
}

// target is a key or value, with the mapping that holds it, if one does.
type target struct{ node, holder yamldoc.Node }

func applyTo(file *yamldoc.File, edits []finding.Edit) ([]byte, error) {
	targets := locate(file, edits)
	editor := file.Edit()
	type list struct {
		holder yamldoc.Node
		key    string
	}
	var lists []list
	added := map[list][]string{}
	for _, e := range edits {
		t := targets[place{e.Line, e.Column}]
		if !t.node.Exists() {
			return nil, fmt.Errorf("%s: there is no plain value here to edit", e.Location())
		}
		key := e.Key
		if written := t.holder.FieldFold(key); written.Key.Exists() {
			key = written.Name
		}
		switch e.Action {
		case finding.Set:
			editor.Set(t.node, e.Value)
		case finding.Delete:
			editor.Remove(t.node)
		case finding.Put:
			editor.Put(t.holder, key, e.Value)
		case finding.Add:
			l := list{t.holder, key}
			if added[l] == nil {
				lists = append(lists, l)
			}
			added[l] = append(added[l], e.Value)
		}
	}
	for _, l := range lists {
		if existing := l.holder.Get(l.key); existing.Kind() == yamldoc.List {
			for _, value := range added[l] {
				editor.Append(existing, value)
			}
		} else {
			editor.Put(l.holder, l.key, added[l])
		}
	}
	data, err := editor.Bytes()
	if err != nil {
		return nil, err
	}
	return data, nil
}

type place struct{ line, column int }

// locate finds the scalars at the positions of the edits, parsing only the
// documents that may hold one.
func locate(file *yamldoc.File, edits []finding.Edit) map[place]target {
	targets := map[place]target{}
	var lines []int
	for _, e := range edits {
		targets[place{e.Line, e.Column}], lines = target{}, append(lines, e.Line)
	}
	slices.Sort(lines)
	var visit func(n, holder yamldoc.Node)
	visit = func(n, holder yamldoc.Node) {
		switch n.Kind() {
		case yamldoc.Map:
			for _, f := range n.Fields() {
				visit(f.Key, n)
				visit(f.Value, n)
			}
		case yamldoc.List:
			for _, item := range n.Items() {
				visit(item, yamldoc.Node{})
			}
		default:
			pos := n.Pos()
			if t, wanted := targets[place{pos.Line, pos.Column}]; wanted && !t.node.Exists() {
				targets[place{pos.Line, pos.Column}] = target{n, holder}
			}
		}
	}
	for i, doc := range file.Docs {
		first, _ := slices.BinarySearch(lines, doc.Pos().Line)
		if first == len(lines) || i+1 < len(file.Docs) && lines[first] > file.Docs[i+1].Pos().Line {
			continue
		}
		if root, err := doc.Parse(); err == nil {
			visit(root, yamldoc.Node{})
		}
	}
	return targets
}
