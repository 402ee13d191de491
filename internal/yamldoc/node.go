package yamldoc

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/olmgraph/olmgraph/finding"
)

// Kind is the JSON type of a node.
type Kind int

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
	y   *yaml.Node
	doc *Doc
}

// Field is a key of a mapping, with its value.
type Field struct {
	// Name is the key as JSON would hold it.
	Name       string
	Key, Value Node
}

func (d *Doc) node(y *yaml.Node) Node { return Node{y: y, doc: d} }

// target returns the node that y stands for.
func target(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

// Exists reports whether the node is present, even if only as null.
func (n Node) Exists() bool { return n.y != nil }

// Doc returns the document that holds the node.
func (n Node) Doc() *Doc { return n.doc }

// Kind returns the type that Kubernetes and opm give the node.
func (n Node) Kind() Kind {
	if n.y == nil {
		return Absent
	}
	switch y := target(n.y); y.Kind {
	case yaml.MappingNode:
		return Map
	case yaml.SequenceNode:
		return List
	default:
		return resolve(y).kind
	}
}

// Text returns a scalar as its author typed it, quotes and escapes resolved:
// "4.10" for the number 4.10. It is empty for null and for collections.
func (n Node) Text() string {
	switch n.Kind() {
	case String:
		return resolve(target(n.y)).text
	case Bool, Number:
		return target(n.y).Value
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
	content := target(n.y).Content
	items := make([]Node, len(content))
	for i, y := range content {
		items[i] = n.doc.node(y)
	}
	return items
}

// Fields returns the fields of a mapping in the order written. Of two equal
// keys the later one counts, and a merge key counts where it stands.
func (n Node) Fields() []Field {
	if n.Kind() != Map {
		return nil
	}
	return n.fieldsIn(make([]Field, 0, len(target(n.y).Content)/2))
}

// fieldsIn is Fields for a mapping, using the capacity of room.
func (n Node) fieldsIn(room []Field) []Field {
	fields := n.doc.appendFields(room, target(n.y))
	for _, pair := range slices.Backward(repeats(fields)) {
		fields[pair[0]].Key = Node{}
	}
	return slices.DeleteFunc(fields, func(f Field) bool { return !f.Key.Exists() })
}

func (d *Doc) appendFields(fields []Field, mapping *yaml.Node) []Field {
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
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
	const few = 12 // below this, comparing beats hashing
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

func isMerge(key *yaml.Node) bool { return key.Style == 0 && key.Value == "<<" }

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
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
	var room [16]Field
	for _, f := range slices.Backward(n.doc.appendFields(room[:0], target(n.y))) {
		if match(f.Name) {
			return f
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

func (d *Doc) appendDuplicates(found []Duplicate, y *yaml.Node, room []Field) []Duplicate {
	if y.Kind == yaml.MappingNode {
		own := room
		for i := 0; i < len(y.Content); i += 2 {
			if key := target(y.Content[i]); !isMerge(key) {
				own = append(own, Field{Name: resolve(key).asKey(), Key: d.node(y.Content[i]), Value: d.node(y.Content[i+1])})
			}
		}
		for _, pair := range repeats(own) {
			found = append(found, Duplicate{own[pair[0]], own[pair[1]]})
		}
	}
	for _, child := range y.Content {
		found = d.appendDuplicates(found, child, room)
	}
	return found
}

// offset returns where the node begins in File.Text.
func (n Node) offset() int {
	if n.doc.JSON {
		return n.doc.Start + n.y.Column
	}
	return n.doc.offsetOf(n.y.Line, n.y.Column)
}

// Pos returns where the node is written. Its Source shares memory with the
// whole file.
func (n Node) Pos() finding.Position {
	if n.y == nil {
		return finding.Position{}
	}
	const widest = 200
	width := 1
	switch y := n.y; {
	case y.Kind == yaml.MappingNode && y.Style == 0 && len(y.Content) > 0:
		width = n.doc.node(y.Content[0]).Pos().Width
	case y.Kind != yaml.ScalarNode, y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
	case y.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		width = characters(y.Value[:min(len(y.Value), widest)]) + 2
	default:
		width = characters(y.Value[:min(len(y.Value), widest)])
	}
	return n.doc.PosAt(n.offset(), width)
}
