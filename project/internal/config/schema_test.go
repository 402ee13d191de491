package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// shape is as much of a JSON Schema as says which keys there are.
type shape struct {
	Ref                     string `json:"$ref"`
	Description             string
	Type                    json.RawMessage
	Enum                    []any
	Properties, Definitions map[string]*shape
	AdditionalProperties    json.RawMessage
	Items                   *shape
	OneOf                   []*shape
}

// readAs holds the types of the lists whose items are decoded one by one.
var readAs = map[string]reflect.Type{
	"withdrawn": reflect.TypeFor[[]withdrawal](), "deprecations": reflect.TypeFor[[]deprecation](),
	"targets": reflect.TypeFor[[]target](), "ignore": reflect.TypeFor[[]ignore](), "probes": reflect.TypeFor[[]probe](),
}

func TestSchemaHasTheKeysOfTheTypes(t *testing.T) {
	var root shape
	if err := json.Unmarshal([]byte(Schema), &root); err != nil {
		t.Fatal(err)
	}
	var compare func(path string, s *shape, typ reflect.Type)
	compare = func(path string, s *shape, typ reflect.Type) {
		if s = cmp.Or(root.Definitions[strings.TrimPrefix(s.Ref, "#/definitions/")], s); len(s.OneOf) > 0 {
			s = s.OneOf[len(s.OneOf)-1]
		}
		switch typ {
		case reflect.TypeFor[yamldoc.Node]():
			return
		case reflect.TypeFor[yamldoc.Text]():
			typ = reflect.TypeFor[string]()
		case reflect.TypeFor[*bool]():
			typ = typ.Elem()
		}
		want := map[reflect.Kind]string{
			reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
		}[typ.Kind()]
		if !bytes.Contains(s.Type, []byte(`"`+want+`"`)) {
			t.Fatalf("%s has the type %s in the schema, and %s in Go", path, s.Type, typ)
		}
		switch typ.Kind() {
		case reflect.Slice:
			compare(path+"[]", s.Items, typ.Elem())
		case reflect.Map:
			var values shape
			if err := json.Unmarshal(s.AdditionalProperties, &values); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			compare(path+".*", &values, typ.Elem())
		case reflect.Struct:
			fields := map[string]reflect.Type{}
			for _, f := range reflect.VisibleFields(typ) {
				if key := f.Tag.Get("json"); key != "" && key != "-" {
					fields[key] = cmp.Or(readAs[key], f.Type)
				}
			}
			got, want := slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(maps.Keys(fields))
			if !slices.Equal(got, want) || string(s.AdditionalProperties) != "false" {
				t.Fatalf("%s must allow exactly %v, and has %v", path, want, got)
			}
			for key, field := range fields {
				compare(path+"."+key, s.Properties[key], field)
			}
		}
	}
	compare("olmgraph.yaml", &root, reflect.TypeFor[File]())

	var modes []any
	for _, m := range graph.Modes() {
		modes = append(modes, string(m))
	}
	if got := root.Definitions["mode"].Enum; !slices.Equal(got, modes) {
		t.Errorf("the schema has the modes %v, want %v", got, modes)
	}
}

func TestSchemaAgreesWithLoad(t *testing.T) {
	decode := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:olmgraph", decode([]byte(Schema))); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("urn:olmgraph")
	if err != nil {
		t.Fatal(err)
	}
	fixture, err := os.ReadFile("testdata/version1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for text, valid := range map[string]bool{
		string(fixture): true, "withdrawn: [1.0.0]": true, "withdrawn:": true, "rules: {stranded: off}": true,
		"version: 2": false, "mode: newest": false, "format: xml": false, "source: [a]": false, "pruneBelow: 1.2": false,
		"channels: [{versions: '>1.0.0'}]": false, "withdrawn: [{reason: x}]": false, "packages: {a: {sources: []}}": false,
		"deprecations: [{channel: a}]": false, "deprecations: [{channel: a, bundle: b, message: c}]": false,
		"rules: {stranded: fatal}": false, "ignore: [{rule: stranded}]": false, "probes: [{kind: Widget}]": true,
		"probes: [{kind: Widget, path: status.a}]": false, "probes: [{kind: Widget, condition: Degraded}]": false,
		"probes: [{kind: Widget, path: status.a, ready: b, condition: Degraded}]": true,
	} {
		root, _ := yamldoc.New("", []byte(text)).Docs[0].Parse()
		_, faults := load(t, text)
		if err := schema.Validate(decode(root.JSON())); (err == nil) != valid || (faults == "") != valid {
			t.Errorf("%s should be valid: %t\nthe schema says %v\nLoad says %q", text, valid, err, faults)
		}
	}
}
