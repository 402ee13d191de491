package yamldoc

import (
	"iter"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
)

// Kind is the JSON type of a node.
type Kind uint8

// The kinds of node. Absent is that of the zero Node.
const (
	Absent Kind = iota
	Null
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "null", "a boolean", "a number", "text", "a list", "a mapping"}[k]
}

// Node is a value in a parsed document, seen through aliases and merge keys.
// The zero Node is a value that is absent; every method accepts it, so lookups
// can be chained.
type Node struct {
	y   *element
	doc *Doc
}

// Field is a key of a mapping, with its value.
type Field struct {
	// Name is the key as JSON would hold it.
	Name       string
	Key, Value Node
}

func (d *Doc) node(y *element) Node { return Node{y: y, doc: d} }

// Exists reports whether the node is present, even if only as null.
func (n Node) Exists() bool { return n.y != nil }

// Doc returns the document that holds the node.
func (n Node) Doc() *Doc { return n.doc }

// Kind returns the type that Kubernetes and opm give the node.
func (n Node) Kind() Kind {
	if n.y == nil {
		return Absent
	}
	return target(n.y).kind
}

// Text returns a scalar as its author typed it, quotes and escapes resolved:
// "4.10" for the number 4.10. It is empty for null and for collections.
func (n Node) Text() string {
	switch n.Kind() {
	case String:
		return n.doc.handOut(resolve(target(n.y)).text)
	case Bool, Number:
		return n.doc.handOut(target(n.y).raw)
	default:
		return ""
	}
}

// Resolved returns a scalar as opm sees it where it wants text: "4.1" for the
// number 4.10 and "true" for yes. It differs from Text where YAML changes what
// was typed.
func (n Node) Resolved() string {
	if k := n.Kind(); k == Bool || k == Number {
		return resolve(target(n.y)).asKey()
	}
	return n.Text()
}

// Items returns the items of a list.
func (n Node) Items() []Node {
	if n.Kind() != List {
		return nil
	}
	content := target(n.y).children
	items := make([]Node, len(content))
	for i, y := range content {
		items[i] = n.doc.node(y)
	}
	return items
}

// Len returns the number of a list's items, or of the keys that a mapping is written with.
func (n Node) Len() int {
	switch n.Kind() {
	case List:
		return len(target(n.y).children)
	case Map:
		return len(target(n.y).children) / 2
	}
	return 0
}

// Fields returns the fields of a mapping in the order written. Of two equal
// keys the later one counts, and a merge key counts where it stands.
func (n Node) Fields() []Field {
	if n.Kind() != Map {
		return nil
	}
	y := target(n.y)
	fields := n.doc.appendFields(make([]Field, 0, len(y.children)/2), y)
	if y.has(simple) {
		return fields
	}
	for _, pair := range repeats(fields) {
		fields[pair[0]].Key = Node{}
	}
	return slices.DeleteFunc(fields, func(f Field) bool { return !f.Key.Exists() })
}

// All yields the name and value of each of Fields, without making a list of them.
func (n Node) All() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		n.eachField(func(f Field) bool { return yield(f.Name, f.Value) })
	}
}

func (n Node) eachField(yield func(Field) bool) {
	if n.Kind() != Map {
		return
	}
	y := target(n.y)
	if !y.has(simple) {
		slices.Values(n.Fields())(yield)
		return
	}
	for i := 0; i < len(y.children); i += 2 {
		if key := y.children[i]; !yield(Field{key.raw, n.doc.node(key), n.doc.node(y.children[i+1])}) {
			return
		}
	}
}

func (d *Doc) appendFields(fields []Field, mapping *element) []Field {
	for i := 0; i < len(mapping.children); i += 2 {
		key, value := mapping.children[i], mapping.children[i+1]
		if !isMerge(target(key)) {
			fields = append(fields, Field{Name: resolve(target(key)).asKey(), Key: d.node(key), Value: d.node(value)})
			continue
		}
		for _, source := range slices.Backward(mergeSources(value)) {
			fields = d.appendFields(fields, target(source))
		}
	}
	return fields
}

// repeats pairs the index of each field whose name comes again with the index
// at which it next does.
func repeats(fields []Field) [][2]int {
	var pairs [][2]int
	if len(fields) <= few {
		for j := range fields {
			for i := j - 1; i >= 0; i-- {
				if fields[i].Name == fields[j].Name {
					pairs = append(pairs, [2]int{i, j})
					break
				}
			}
		}
		return pairs
	}
	last := make(map[string]int, len(fields))
	for j, f := range fields {
		if i, ok := last[f.Name]; ok {
			pairs = append(pairs, [2]int{i, j})
		}
		last[f.Name] = j
	}
	return pairs
}

func isMerge(key *element) bool { return key.style == 0 && key.raw == "<<" }

func mergeSources(value *element) []*element {
	if value.kind == List {
		return value.children
	}
	return []*element{value}
}

// Get follows a path of keys through mappings.
func (n Node) Get(path ...string) Node {
	for _, key := range path {
		n = n.Field(key).Value
	}
	return n
}

// Field returns the field of a mapping that has the given name.
func (n Node) Field(name string) Field {
	return n.find(func(key string) bool { return key == name })
}

// FieldFold is Field without regard to case, which is how opm reads catalogs.
func (n Node) FieldFold(name string) Field {
	return n.find(func(key string) bool { return strings.EqualFold(key, name) })
}

func (n Node) find(match func(key string) bool) Field {
	if n.Kind() != Map {
		return Field{}
	}
	return n.doc.findIn(target(n.y), match)
}

// findIn searches from the end, as the last of two keys counts.
func (d *Doc) findIn(mapping *element, match func(key string) bool) Field {
	for i := len(mapping.children) - 2; i >= 0; i -= 2 {
		key, value := mapping.children[i], mapping.children[i+1]
		if !isMerge(target(key)) {
			if name := resolve(target(key)).asKey(); match(name) {
				return Field{Name: name, Key: d.node(key), Value: d.node(value)}
			}
			continue
		}
		for _, source := range mergeSources(value) {
			if f := d.findIn(target(source), match); f.Key.Exists() {
				return f
			}
		}
	}
	return Field{}
}

// Duplicate is a key written twice in one mapping. Only Second counts.
type Duplicate struct{ First, Second Field }

// Duplicates returns the repeated keys at and below n. Overriding a merged key
// is no repeat.
func (n Node) Duplicates() []Duplicate {
	if n.y == nil {
		return nil
	}
	var room [16]Field
	return n.doc.appendDuplicates(nil, n.y, room[:0])
}

func (d *Doc) appendDuplicates(found []Duplicate, y *element, room []Field) []Duplicate {
	if y.has(sound) {
		return found
	}
	if y.kind == Map && !y.has(simple) {
		own := room
		for i := 0; i < len(y.children); i += 2 {
			if key := target(y.children[i]); !isMerge(key) {
				own = append(own, Field{Name: resolve(key).asKey(), Key: d.node(y.children[i]), Value: d.node(y.children[i+1])})
			}
		}
		for _, pair := range repeats(own) {
			found = append(found, Duplicate{own[pair[0]], own[pair[1]]})
		}
	}
	for _, child := range y.children {
		found = d.appendDuplicates(found, child, room)
	}
	return found
}

// offset returns where the node begins in File.Text.
func (n Node) offset() int { return n.doc.Start + int(n.y.offset) }

// Written returns a list or a mapping of a JSON document as it is written there.
func (n Node) Written() string {
	if n.y == nil || n.y.kind < List {
		return ""
	}
	return n.y.raw
}

// Pos returns where the node is written. Its Source may share memory with the
// whole file.
func (n Node) Pos() finding.Position {
	if n.y == nil {
		return finding.Position{}
	}
	const widest = 200
	width := 1
	switch y := n.y; {
	case y.kind == Map && y.style == 0 && len(y.children) > 0:
		width = n.doc.node(y.children[0]).Pos().Width
	case !y.isScalar(), y.style&(literal|folded) != 0:
	default:
		text := y.text()
		if width = characters(text[:min(len(text), widest)]); y.style&(singleQuoted|doubleQuoted) != 0 {
			width += len(`""`)
		}
	}
	return n.doc.PosAt(n.offset(), width)
}
