package yamldoc

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// RuleUneditable is the rule of an edit that cannot be made safely.
const RuleUneditable = "uneditable"

// Editor gathers changes to one File, and gives the file with those changes
// and no others: comments, order, quoting, indentation and encoding stay.
//
// Nodes may come from any parse of the File. Nodes and indexes always refer to
// the file as it was read, so the order of calls matters only among insertions
// at one place. A value is a Node, or whatever encoding/json can marshal; its
// keys are written in the order it gives. A change to something that is also
// removed has no effect.
//
// The first call that fails makes Bytes fail. That includes two calls that
// contradict each other, and any change to a value that an alias repeats.
type Editor struct {
	file    *File
	trees   map[*Doc]*tree
	removed map[*Doc]bool
	added   map[int][]Node // before the document of that index
	err     *Error
}

// Edit returns an Editor with no changes. The File itself never changes.
func (f *File) Edit() *Editor {
	return &Editor{file: f, trees: map[*Doc]*tree{}, removed: map[*Doc]bool{}, added: map[int][]Node{}}
}

// Set gives n a new value. Where both are mappings or both are lists, only what
// differs is touched; list items are matched by their name field if they have
// one.
func (e *Editor) Set(n Node, value any) {
	if v := e.value(value); v.Exists() {
		e.set(n, v)
	}
}

func (e *Editor) set(n, v Node) {
	want := v.JSON()
	if n.Exists() && bytes.Equal(n.JSON(), want) {
		return
	}
	s := e.open(n)
	switch {
	case s == nil, bytes.Equal(s.wanted, want):
		return
	case s.wanted != nil, s.reshaped():
		e.fail(n, msgConflict, "")
	case s.y.kind == Map && v.Kind() == Map:
		e.setFields(n, v)
	case s.y.kind == List && v.Kind() == List:
		e.setItems(s, v.Items())
	default:
		s.value = v.y
	}
	s.wanted = want
}

const msgConflict = "two edits of this value contradict each other"

func (e *Editor) setFields(n, v Node) {
	stale := map[string]bool{}
	for _, f := range n.Fields() {
		stale[f.Name] = true
	}
	for _, f := range v.Fields() {
		delete(stale, f.Name)
		e.Put(n, f.Name, f.Value)
	}
	for _, f := range n.Fields() {
		if stale[f.Name] {
			e.Delete(n, f.Name)
		}
	}
}

func (e *Editor) setItems(s *slot, items []Node) {
	identity := func(n Node) string {
		if name := n.Get("name"); name.Kind() == String {
			return "name " + name.Text()
		}
		return string(n.JSON())
	}
	old := s.node().Items()
	places := map[string][]int{}
	for i, item := range old {
		id := identity(item)
		places[id] = append(places[id], i)
		s.drop(i)
	}
	next := 0
	for _, item := range items {
		candidates := places[identity(item)]
		if k, _ := slices.BinarySearch(candidates, next); k < len(candidates) {
			next = candidates[k] + 1
			delete(s.dropped, next-1)
			e.set(old[next-1], item)
		} else {
			s.add(next, entry{value: item.y})
		}
	}
}

// Put sets a key of a mapping, which may be null. A new key goes in its sorted
// place if the others are sorted, and otherwise last. A key that comes from a
// merge is overridden.
func (e *Editor) Put(mapping Node, key string, value any) {
	v, f := e.value(value), mapping.Field(key)
	if !v.Exists() {
		return
	}
	if f.Value.Exists() && bytes.Equal(f.Value.JSON(), v.JSON()) && !e.isDropped(f.Value) {
		return
	}
	s := e.collection(mapping, Map)
	if s == nil {
		return
	}
	if old := s.tree.slots[placeOf(f.Value.y)]; old != nil && old.parent == s && !s.dropped[old.index] {
		e.set(f.Value, v)
		return
	}
	at, sorted := sortedPlace(target(s.y), key)
	i := len(s.added[at])
	for j, other := range slices.Backward(s.added[at]) {
		if other.key.text() == key {
			if !bytes.Equal(v.doc.node(other.value).JSON(), v.JSON()) {
				e.fail(mapping, msgConflict, "")
			}
			return
		}
		if sorted && other.key.text() > key {
			i = j
		}
	}
	s.add(at, entry{key: textNode(key), value: v.y})
	group := s.added[at]
	s.added[at] = slices.Insert(group[:len(group)-1], i, group[len(group)-1])
}

// sortedPlace returns the index of the field before which key goes.
func sortedPlace(mapping *element, key string) (at int, sorted bool) {
	var names []string
	for _, old := range entriesOf(mapping) {
		names = append(names, old.name())
	}
	if !slices.IsSorted(names) || slices.Contains(names, "<<") {
		return len(names), false
	}
	at, _ = slices.BinarySearchFunc(names, key, func(name, key string) int { return strings.Compare(name, key+"\x00") })
	return at, true
}

// Delete removes a key from a mapping, however often it is written there.
func (e *Editor) Delete(mapping Node, key string) {
	if !mapping.Get(key).Exists() {
		return
	}
	s := e.collection(mapping, Map)
	if s == nil {
		return
	}
	for i, old := range entriesOf(target(s.y)) {
		if old.name() == key {
			s.drop(i)
		}
		if isMerge(target(old.key)) && slices.ContainsFunc(mergeSources(old.value), func(y *element) bool {
			return mapping.doc.node(y).Get(key).Exists()
		}) {
			e.fail(mapping.doc.node(old.key), fmt.Sprintf("%s cannot be removed, because this merge key brings it in", key), fixAlias)
		}
	}
}

// Rename gives a field another name.
func (e *Editor) Rename(f Field, name string) { e.set(f.Key, Node{y: textNode(name), doc: f.Key.doc}) }

// Insert puts value before the item at index of a list, which may be null.
func (e *Editor) Insert(list Node, index int, value any) {
	v, s := e.value(value), e.collection(list, List)
	switch {
	case s == nil, !v.Exists():
	case index < 0 || index > len(target(s.y).children):
		e.fail(list, fmt.Sprintf("this list has no place %d", index), "")
	default:
		s.add(index, entry{value: v.y})
	}
}

// Append puts value at the end of a list, which may be null.
func (e *Editor) Append(list Node, value any) {
	size := 0
	if list.Kind() == List {
		size = len(target(list.y).children)
	}
	e.Insert(list, size, value)
}

// Remove takes out a list item, the field whose key or value is n, or the
// document whose root is n. Comments on the same line and directly above go
// with it.
func (e *Editor) Remove(n Node) {
	switch s := e.find(n); {
	case s == nil:
	case s.parent == nil:
		e.RemoveDoc(n.doc)
	case e.open(s.parent.node()) != nil:
		s.parent.drop(s.index)
	}
}

// InsertDoc adds a document before File.Docs[index], or last if index is their
// number, in the format of its neighbours. A value of type *Doc is copied as
// written if it is in that format already.
func (e *Editor) InsertDoc(index int, value any) {
	if index < 0 || index > len(e.file.Docs) {
		e.fail(Node{}, fmt.Sprintf("there is no place %d among the documents", index), "")
	} else if v := e.value(value); v.Exists() {
		if _, verbatim := value.(*Doc); !verbatim {
			v.doc = nil
		}
		e.added[index] = append(e.added[index], v)
	}
}

// RemoveDoc takes out a document with the "---" that opens it and the comments
// directly above it. The file's header stays, as do comments below the document.
func (e *Editor) RemoveDoc(d *Doc) {
	if e.tree(d) != nil {
		e.removed[d] = true
	}
}

func (e *Editor) value(value any) Node {
	var n Node
	var err error
	switch v := value.(type) {
	case Node:
		n = v
	case *Doc:
		n, _ = v.Parse() // reported below
	default:
		n, err = From(v)
	}
	if err != nil {
		e.fail(Node{}, fmt.Sprintf("the new value cannot be written: %v", err), "")
	} else if !n.Exists() {
		e.fail(Node{}, "the new value is missing or does not parse", "")
	}
	return n
}

func (e *Editor) fail(n Node, message, fix string) {
	if e.err == nil {
		e.err = e.errorAt(n, message, fix)
	}
}

func (e *Editor) errorAt(n Node, message, fix string) *Error {
	pos := n.Pos()
	if !n.Exists() {
		pos.File = e.file.Name
	}
	return &Error{Rule: RuleUneditable, Pos: pos, Message: message, Fix: cmp.Or(fix, "make this change by hand")}
}

func textNode(s string) *element {
	return &element{kind: String, style: doubleQuoted, raw: s}
}
