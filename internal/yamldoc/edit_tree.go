package yamldoc

import (
	"fmt"
	"slices"
)

// tree is the Editor's own parse of a document, with the changes asked for.
type tree struct {
	root  Node
	slots map[place]*slot
	// aliases holds, for each anchored node, the aliases that repeat it.
	aliases map[*element][]*element
}

// place identifies a node across parses of its document. A mapping shares its offset
// with its first key, and an omitted value may with a neighbour.
type place struct {
	offset int32
	kind   Kind
	empty  bool
}

func placeOf(y *element) place {
	if y == nil {
		return place{}
	}
	return place{y.offset, y.kind, y.raw == ""}
}

// slot is a node, and what is to become of it.
type slot struct {
	tree   *tree
	y      *element
	parent *slot
	index  int // of its entry in parent

	touched bool     // here or below
	wanted  []byte   // the JSON that Set asked for
	value   *element // what replaces the node as a whole
	dropped map[int]bool
	added   map[int][]entry // before the entry of that index
}

// entry is a field of a mapping or, with no key, an item of a list.
type entry struct{ key, value *element }

func (en entry) name() string { return resolve(target(en.key)).asKey() }

func entriesOf(y *element) []entry {
	entries := make([]entry, 0, len(y.children))
	for i, child := range y.children {
		if y.kind != Map {
			entries = append(entries, entry{value: child})
		} else if i%2 == 1 {
			entries = append(entries, entry{y.children[i-1], child})
		}
	}
	return entries
}

func (s *slot) node() Node     { return s.tree.root.doc.node(s.y) }
func (s *slot) reshaped() bool { return len(s.dropped)+len(s.added) > 0 }

func (s *slot) drop(index int) {
	if s.dropped == nil {
		s.dropped = map[int]bool{}
	}
	s.dropped[index] = true
}

func (s *slot) add(index int, en entry) {
	if s.added == nil {
		s.added = map[int][]entry{}
	}
	s.added[index] = append(s.added[index], en)
}

func (s *slot) touch() {
	for ; s != nil; s = s.parent {
		s.touched = true
	}
}

func (t *tree) slot(y *element) *slot { return t.slots[placeOf(y)] }

func (t *tree) index(y *element, parent *slot, index int) {
	s := &slot{tree: t, y: y, parent: parent, index: index}
	t.slots[placeOf(y)] = s
	if y.isAlias() {
		t.aliases[target(y)] = append(t.aliases[target(y)], y)
	}
	for i, child := range y.children {
		if y.kind == Map {
			i /= 2
		}
		t.index(child, s, i)
	}
}

func (e *Editor) tree(d *Doc) *tree {
	if d == nil || d.File != e.file {
		e.fail(Node{}, "the value to edit is not in this file", "")
		return nil
	}
	if t := e.trees[d]; t != nil {
		return t
	}
	root, err := d.Parse()
	if err != nil {
		if e.err == nil {
			e.err = err
		}
		return nil
	}
	t := &tree{root: root, slots: map[place]*slot{}, aliases: map[*element][]*element{}}
	if root.Exists() {
		t.index(root.y, nil, 0)
	}
	e.trees[d] = t
	return t
}

func (e *Editor) find(n Node) *slot {
	if t := e.tree(n.doc); t != nil {
		return t.slot(n.y)
	}
	return nil
}

func (e *Editor) isDropped(n Node) bool {
	s := e.find(n)
	return s != nil && s.parent != nil && s.parent.dropped[s.index]
}

const fixAlias = "write the value out in place of the alias, or make the change by hand"

// open returns the slot of a node that is about to change. A Node does not say
// by which way it was reached, so all that an alias repeats is off limits.
func (e *Editor) open(n Node) *slot {
	s := e.find(n)
	for up := s; up != nil; up = up.parent {
		if aliases := s.tree.aliases[up.y]; len(aliases) > 0 {
			e.fail(n, fmt.Sprintf("changing this would also change line %d, which repeats it as *%s",
				n.doc.node(aliases[0]).Pos().Line, up.y.anchor()), fixAlias)
			return nil
		}
	}
	s.touch()
	return s
}

// collection is open for a node that is to gain or lose entries.
func (e *Editor) collection(n Node, kind Kind) *slot {
	if got := n.Kind(); got != kind && got != Null {
		e.fail(n, fmt.Sprintf("this must be %s to be edited, not %s", kind, got), "")
		return nil
	}
	s := e.open(n)
	if s != nil && s.wanted != nil {
		e.fail(n, msgConflict, "")
		return nil
	}
	return s
}

// survives reports whether the node is still there after the changes.
func (s *slot) survives() bool {
	for ; s != nil; s = s.parent {
		if s.value != nil || s.parent != nil && s.parent.dropped[s.index] {
			return false
		}
	}
	return true
}

// checkTree refuses changes that are wrong only when taken together.
func (e *Editor) checkTree(t *tree, y *element) *Error {
	s := t.slot(y)
	for _, alias := range t.aliases[y] {
		if !s.survives() && t.slot(alias).survives() {
			return e.errorAt(s.node(), fmt.Sprintf("this cannot be removed, because line %d repeats it as *%s",
				t.slot(alias).node().Pos().Line, y.anchor()), fixAlias)
		}
	}
	for _, child := range y.children {
		if s.value != nil && t.slot(child).touched {
			return e.errorAt(s.node(), msgConflict, "")
		}
		if err := e.checkTree(t, child); err != nil {
			return err
		}
	}
	return nil
}

// result returns what y means after the changes. It pays no heed to how y is
// written, and so serves to check the edited text.
func (t *tree) result(y *element) *element {
	s := t.slot(y)
	switch {
	case s.value != nil:
		return s.value
	case !s.touched, len(y.children) == 0 && !s.reshaped():
		return y
	}
	out := &element{kind: target(y).kind}
	put := func(en entry) {
		if out.kind = List; en.key != nil {
			out.kind, out.children = Map, append(out.children, en.key)
		}
		out.children = append(out.children, en.value)
	}
	for i, old := range append(entriesOf(target(y)), entry{}) {
		for en := range slices.Values(s.added[i]) {
			put(en)
		}
		if old.value == nil || s.dropped[i] {
			continue
		}
		if old.key != nil {
			old.key = t.result(old.key)
		}
		put(entry{old.key, t.result(old.value)})
	}
	return out
}
