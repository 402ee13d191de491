package yamldoc

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
)

// Decoder fills Go values from nodes by the rules of encoding/json: its struct
// tags, keys in any case, null as no value. Unlike that, it reports every
// mismatch, each with its position. A target of type Node takes the node
// itself, and one of type Text takes text with its node.
type Decoder struct {
	// Unknown, if set, is called for each key that a struct has no field
	// for, with the mapping that holds it and the keys that the struct does have.
	Unknown func(holder Node, f Field, known []string)
	// Exact makes a key unknown unless its case is right, as in Kubernetes.
	Exact bool
}

// Text is a string that remembers where it was written. A number or boolean in
// its place is an error, but still yields what was typed.
type Text struct {
	Value string
	Node  Node
}

// Decode is Decoder.Decode with no options.
func (n Node) Decode(pointer any) []*Error { return Decoder{}.Decode(n, pointer) }

// Decode fills what pointer points at. Whatever fits is filled in even when
// there are errors. An absent node changes nothing.
func (dec Decoder) Decode(n Node, pointer any) []*Error {
	d, v := decoding{Decoder: dec}, reflect.ValueOf(pointer).Elem()
	d.value(n, label{key: "the value"}, planOf(v.Type()), v)
	return d.errs
}

// Check returns the errors that Decode would for a T, at a fraction of the cost.
func Check[T any](n Node) []*Error {
	var d decoding
	d.value(n, label{key: "the value"}, planOf(reflect.TypeFor[T]()), reflect.Value{})
	return d.errs
}

// Unmarshal is json.Unmarshal into a new T, several times faster where there is no
// error. Unlike that it takes 1.0 for an integer. The result shares memory with data,
// which must not change afterwards.
func Unmarshal[T any](data []byte) (*T, error) {
	value, fits := new(T), false
	BorrowJSON(data, func(root Node) { fits = root.y.has(sound) && root.Decode(value) == nil })
	if fits {
		return value, nil
	}
	value = new(T)
	if err := json.Unmarshal(data, value); err != nil {
		return nil, err
	}
	return value, nil
}

// BorrowJSON calls use if data is one JSON value other than null. It is like Doc.Borrow.
func BorrowJSON(data []byte, use func(Node)) {
	jsonDoc(data).Borrow(func(root Node, _ *Error) {
		if root.Exists() {
			use(root)
		}
	})
}

type decoding struct {
	Decoder
	errs []*Error
}

// label is what messages call a value: a key, or an item that many lists below it.
type label struct {
	key   string
	lists int
}

func (l label) String() string { return strings.Repeat("an item of ", l.lists) + l.key }

// value decodes n into v, whose type has the plan. It only checks n if v is the zero Value.
func (d *decoding) value(n Node, name label, p *plan, v reflect.Value) {
	switch kind := n.Kind(); {
	case kind == Absent:
	case p.method == asNode, p.method == asTextWithNode:
		d.keep(n, name, p, v)
	case p.method == asJSON:
		d.unmarshal(n, name, p, v)
	case kind == Null:
	case p.method == asPointer:
		if v.IsValid() && v.IsNil() {
			v.Set(reflect.New(p.element.typ))
		}
		d.value(n, name, p.element, reflect.Indirect(v))
	case p.method == asString:
		if d.want(String, n, name); v.IsValid() {
			v.SetString(n.Text())
		}
	case p.method == asBool:
		if fits := d.want(Bool, n, name); v.IsValid() {
			v.SetBool(fits && n.Resolved() == "true")
		}
	case p.method == asBytes && kind != List:
		d.bytes(n, name, v)
	case p.method == asBytes, p.method == asSlice:
		d.list(n, name, p, v)
	case p.method == asStruct:
		d.structure(n, name, p, v)
	case p.method == asMap:
		d.mapping(n, name, p, v)
	default:
		d.number(n, name, orNew(v, p))
	}
}

// orNew returns something to decode into, where that is the only way to check.
func orNew(v reflect.Value, p *plan) reflect.Value {
	if v.IsValid() {
		return v
	}
	return reflect.New(p.typ).Elem()
}

func (d *decoding) keep(n Node, name label, p *plan, v reflect.Value) {
	switch pointer := orNew(v, p).Addr().Interface().(type) {
	case *Node:
		*pointer = n
	case *Text:
		*pointer = Text{Value: n.Text(), Node: n}
		d.want(String, n, name)
	}
}

func (d *decoding) unmarshal(n Node, name label, p *plan, v reflect.Value) {
	var err error
	switch pointer := orNew(v, p).Addr().Interface().(type) {
	case json.Unmarshaler:
		err = pointer.UnmarshalJSON(n.JSON())
	default:
		err = json.Unmarshal(n.JSON(), pointer)
	}
	if err != nil {
		d.fail(n, fmt.Sprintf("%s is not valid: %v", name, err), "correct the value")
	}
}

func (d *decoding) structure(n Node, name label, p *plan, v reflect.Value) {
	if !d.want(Map, n, name) {
		return
	}
	n.eachField(func(f Field) bool {
		switch i := p.indexOf(f.Name, d.Exact); {
		case i >= 0 && v.IsValid():
			d.value(f.Value, label{key: f.Name}, p.fields[i].plan, v.FieldByIndex(p.fields[i].index))
		case i >= 0:
			d.value(f.Value, label{key: f.Name}, p.fields[i].plan, v)
		case d.Unknown != nil:
			d.Unknown(n, f, p.keys)
		}
		return true
	})
}

func (d *decoding) mapping(n Node, name label, p *plan, v reflect.Value) {
	if !d.want(Map, n, name) {
		return
	}
	if !v.IsValid() {
		for key, value := range n.All() {
			d.value(value, label{key: key}, p.element, v)
		}
		return
	}
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(p.typ, n.Len()))
	}
	key, element := reflect.New(p.typ.Key()).Elem(), reflect.New(p.element.typ).Elem()
	for text, value := range n.All() {
		key.SetString(text)
		element.SetZero()
		d.value(value, label{key: text}, p.element, element)
		v.SetMapIndex(key, element)
	}
}

func (d *decoding) bytes(n Node, name label, v reflect.Value) {
	if !d.want(String, n, name) {
		return
	}
	data, err := base64.StdEncoding.DecodeString(n.Text())
	if err != nil {
		d.fail(n, fmt.Sprintf("%s is not base64: %v", name, err), "encode it again, in standard base64 with padding")
		data = nil
	}
	if v.IsValid() {
		v.SetBytes(data)
	}
}

func (d *decoding) list(n Node, name label, p *plan, v reflect.Value) {
	if !d.want(List, n, name) {
		return
	}
	items := target(n.y).children
	if v.IsValid() {
		v.Set(reflect.MakeSlice(p.typ, len(items), len(items)))
	}
	name.lists++
	for i, y := range items {
		item := v
		if v.IsValid() {
			item = v.Index(i)
		}
		d.value(n.doc.node(y), name, p.element, item)
	}
}

func (d *decoding) number(n Node, name label, v reflect.Value) {
	if !d.want(Number, n, name) {
		return
	}
	text := resolve(target(n.y)).text
	var err error
	switch {
	case v.CanInt():
		var i int64
		i, err = strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(i)
	case v.CanUint():
		var u uint64
		u, err = strconv.ParseUint(text, 10, v.Type().Bits())
		v.SetUint(u)
	default:
		var f float64
		f, err = strconv.ParseFloat(text, v.Type().Bits())
		v.SetFloat(f)
	}
	if err != nil {
		d.fail(n, fmt.Sprintf("%s must be a number that fits %s, not %s", name, v.Kind(), n.Text()), "write a whole number in that range")
	}
}

// want reports whether n is of the given kind, and records an error unless it
// is that or null.
func (d *decoding) want(kind Kind, n Node, name label) bool {
	got := n.Kind()
	switch {
	case got == kind || got == Null:
	case kind == String && (got == Number || got == Bool):
		d.fail(n, fmt.Sprintf("%s must be text, but YAML reads %s as %s", name, n.Text(), got), fmt.Sprintf("write it in quotes: %q", n.Text()))
		d.errs[len(d.errs)-1].Edits = []finding.Edit{{Position: n.Pos(), Action: finding.Set, Value: n.Text()}}
	case got == String && strings.Contains(n.Text(), nbsp) && (kind == Map || kind == List):
		d.fail(n, msgNBSP, fixNBSP)
	default:
		d.fail(n, fmt.Sprintf("%s must be %s, not %s", name, kind, got), fmt.Sprintf("write %s there", kind))
	}
	return got == kind
}

func (d *decoding) fail(n Node, message, fix string) {
	err := &Error{Rule: RuleFieldType, Pos: n.Pos(), Message: message, Fix: fix}
	d.errs = append(d.errs, err.quoting("this value has the wrong type or form for its field"))
}
