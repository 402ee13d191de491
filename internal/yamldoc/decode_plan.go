package yamldoc

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// plan is what a Decoder needs to know of a type, worked out once.
type plan struct {
	typ    reflect.Type
	method method
	// element is the plan of what a pointer, a slice or a map holds.
	element *plan
	// keys and fields run parallel, with outer fields before embedded ones.
	keys   []string
	fields []structField
}

type structField struct {
	index []int
	plan  *plan
}

type method uint8

const (
	asNumber method = iota
	asNode
	asTextWithNode
	asJSON // by encoding/json, or the type's own UnmarshalJSON
	asPointer
	asStruct
	asMap
	asSlice
	asBytes
	asString
	asBool
)

var (
	plans    sync.Map // reflect.Type to *plan, once that is complete
	byKind   = map[reflect.Kind]method{reflect.Interface: asJSON, reflect.Pointer: asPointer, reflect.Struct: asStruct, reflect.Map: asMap, reflect.Slice: asSlice, reflect.String: asString, reflect.Bool: asBool}
	ownTypes = map[reflect.Type]method{reflect.TypeFor[Node](): asNode, reflect.TypeFor[Text](): asTextWithNode}
)

func planOf(t reflect.Type) *plan {
	if p, ok := plans.Load(t); ok {
		return p.(*plan)
	}
	p := planner{}.plan(t)
	plans.Store(t, p)
	return p
}

// planner holds the plans that are under way, since a type may contain itself.
type planner map[reflect.Type]*plan

func (known planner) plan(t reflect.Type) *plan {
	if known[t] != nil {
		return known[t]
	}
	p := &plan{typ: t, method: methodOf(t)}
	known[t] = p
	switch p.method {
	case asPointer, asMap, asSlice, asBytes:
		p.element = known.plan(t.Elem())
	case asStruct:
		known.addFields(p, t, nil)
	}
	return p
}

func methodOf(t reflect.Type) method {
	switch m, own := ownTypes[t]; {
	case own:
		return m
	case t.PkgPath() != "" && reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return asJSON
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return asBytes
	}
	return byKind[t.Kind()]
}

// addFields adds those of t, which lies at an index within the plan's type.
func (known planner) addFields(p *plan, t reflect.Type, within []int) {
	var embedded []reflect.StructField
	for f := range t.Fields() {
		switch key, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case f.Anonymous && key == "" && f.Type.Kind() == reflect.Struct:
			embedded = append(embedded, f)
		case key != "-" && f.IsExported():
			field := structField{slices.Concat(within, f.Index), known.plan(f.Type)}
			p.keys, p.fields = append(p.keys, cmp.Or(key, f.Name)), append(p.fields, field)
		}
	}
	for _, f := range embedded {
		known.addFields(p, f.Type, slices.Concat(within, f.Index))
	}
}

// indexOf returns that of the field which takes a key, or -1.
func (p *plan) indexOf(name string, exact bool) int {
	i := slices.Index(p.keys, name)
	if i < 0 && !exact {
		return slices.IndexFunc(p.keys, func(key string) bool { return strings.EqualFold(key, name) })
	}
	return i
}
