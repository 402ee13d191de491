package yamldoc

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/olmgraph/olmgraph/finding"
)

// Decoder fills Go values from nodes by the rules of encoding/json: its struct
// tags, keys in any case, null as no value. Unlike that, it reports every
// mismatch, each with its position. A target of type Node takes the node
// itself, and one of type Text takes text with its node.
type Decoder struct {
	// Unknown, if set, is called for each key that a struct has no field
	// for, with the keys that it does have.
	Unknown func(f Field, known []string)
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
	d := decoding{Decoder: dec}
	d.value(n, "the value", reflect.ValueOf(pointer).Elem())
	return d.errs
}

type decoding struct {
	Decoder
	errs []*Error
}

var (
	nodeType        = reflect.TypeFor[Node]()
	textType        = reflect.TypeFor[Text]()
	unmarshalerType = reflect.TypeFor[json.Unmarshaler]()
)

// value decodes n, which messages call name, into v.
func (d *decoding) value(n Node, name string, v reflect.Value) {
	kind := n.Kind()
	switch t := v.Type(); {
	case kind == Absent:
		return
	case t == nodeType:
		*v.Addr().Interface().(*Node) = n
		return
	case t == textType:
		*v.Addr().Interface().(*Text) = Text{Value: n.Text(), Node: n}
		d.want(String, n, name)
		return
	case t.PkgPath() != "" && reflect.PointerTo(t).Implements(unmarshalerType), t.Kind() == reflect.Interface:
		if err := json.Unmarshal(n.JSON(), v.Addr().Interface()); err != nil {
			d.fail(n, fmt.Sprintf("%s is not valid: %v", name, err), "correct the value")
		}
		return
	case kind == Null:
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.value(n, name, v.Elem())
	case reflect.Struct:
		d.structure(n, name, v)
	case reflect.Map:
		d.mapping(n, name, v)
	case reflect.Slice:
		d.list(n, name, v)
	case reflect.String:
		d.want(String, n, name)
		v.SetString(n.Text())
	case reflect.Bool:
		v.SetBool(d.want(Bool, n, name) && n.Resolved() == "true")
	default:
		d.number(n, name, v)
	}
}

func (d *decoding) structure(n Node, name string, v reflect.Value) {
	if !d.want(Map, n, name) {
		return
	}
	s := layoutOf(v.Type())
	var room [8]Field
	for _, f := range n.fieldsIn(room[:0]) {
		i := slices.Index(s.keys, f.Name)
		if i < 0 && !d.Exact {
			i = slices.IndexFunc(s.keys, func(key string) bool { return strings.EqualFold(key, f.Name) })
		}
		if i >= 0 {
			d.value(f.Value, f.Name, v.FieldByIndex(s.fields[i]))
		} else if d.Unknown != nil {
			d.Unknown(f, s.keys)
		}
	}
}

func (d *decoding) mapping(n Node, name string, v reflect.Value) {
	if !d.want(Map, n, name) {
		return
	}
	fields := n.Fields()
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(fields)))
	}
	for _, f := range fields {
		element := reflect.New(v.Type().Elem()).Elem()
		d.value(f.Value, f.Name, element)
		v.SetMapIndex(reflect.ValueOf(f.Name).Convert(v.Type().Key()), element)
	}
}

func (d *decoding) list(n Node, name string, v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 && n.Kind() != List {
		if d.want(String, n, name) {
			data, err := base64.StdEncoding.DecodeString(n.Text())
			if err != nil {
				d.fail(n, fmt.Sprintf("%s is not base64: %v", name, err), "encode it again, in standard base64 with padding")
				data = nil
			}
			v.SetBytes(data)
		}
		return
	}
	if !d.want(List, n, name) {
		return
	}
	items := n.Items()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	name = "an item of " + name
	for i, item := range items {
		d.value(item, name, v.Index(i))
	}
}

func (d *decoding) number(n Node, name string, v reflect.Value) {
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
func (d *decoding) want(kind Kind, n Node, name string) bool {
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

// layout lists the keys of a struct, outer fields before embedded ones.
type layout struct {
	keys   []string
	fields [][]int
}

var layouts sync.Map // reflect.Type to *layout

func layoutOf(t reflect.Type) *layout {
	if l, ok := layouts.Load(t); ok {
		return l.(*layout)
	}
	l := &layout{}
	var embedded []reflect.StructField
	for f := range t.Fields() {
		switch key, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct:
			embedded = append(embedded, f)
		case key == "-" || !f.IsExported():
		case key == "":
			l.keys, l.fields = append(l.keys, f.Name), append(l.fields, f.Index)
		default:
			l.keys, l.fields = append(l.keys, key), append(l.fields, f.Index)
		}
	}
	for _, f := range embedded {
		inner := layoutOf(f.Type)
		for i, key := range inner.keys {
			l.keys, l.fields = append(l.keys, key), append(l.fields, slices.Concat(f.Index, inner.fields[i]))
		}
	}
	layouts.Store(t, l)
	return l
}
