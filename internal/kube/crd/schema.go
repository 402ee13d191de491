package crd

import (
	"encoding/json"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// schema holds the parts of an OpenAPI schema that narrow what is valid.
type schema struct {
	Type         string            `json:"type"`
	KeepsUnknown bool              `json:"x-kubernetes-preserve-unknown-fields"`
	Required     []string          `json:"required"`
	Enum         []json.RawMessage `json:"enum"`
	Pattern      string            `json:"pattern"`
	Default      json.RawMessage   `json:"default"`

	Minimum       *float64 `json:"minimum"`
	MinLength     *float64 `json:"minLength"`
	MinItems      *float64 `json:"minItems"`
	MinProperties *float64 `json:"minProperties"`
	Maximum       *float64 `json:"maximum"`
	MaxLength     *float64 `json:"maxLength"`
	MaxItems      *float64 `json:"maxItems"`
	MaxProperties *float64 `json:"maxProperties"`

	Properties map[string]*schema `json:"-"`
	// These are nil where a boolean or a list stands for the schema, as those are not compared.
	Items, AdditionalProperties *schema `json:"-"`
	// open is true if additionalProperties is given in any form.
	open bool
}

// reading is one CRD on its way in.
type reading struct {
	*Reader
	errs []*yamldoc.Error
}

func (r *reading) decode(n yamldoc.Node, pointer any) { r.errs = append(r.errs, n.Decode(pointer)...) }

// schema returns nil for one that is absent or null.
func (r *reading) schema(n yamldoc.Node) *schema {
	if n.Kind() <= yamldoc.Null {
		return nil
	}
	r.mu.Lock()
	s := r.schemas[n.Written()]
	r.mu.Unlock()
	if s != nil {
		return s
	}
	s = new(schema)
	r.decode(n, s)
	properties := n.Get("properties")
	if properties.Kind() == yamldoc.Map {
		s.Properties = make(map[string]*schema, properties.Len())
	} else {
		r.decode(properties, &s.Properties)
	}
	for name, field := range properties.All() {
		s.Properties[name] = r.schema(field)
	}
	additional := n.Get("additionalProperties")
	s.Items, s.AdditionalProperties, s.open = r.ifMapping(n.Get("items")), r.ifMapping(additional), additional.Kind() > yamldoc.Null
	if len(r.errs) == 0 {
		r.mu.Lock()
		r.schemas[n.Written()] = s
		r.mu.Unlock()
	}
	return s
}

func (r *reading) ifMapping(n yamldoc.Node) *schema {
	if n.Kind() != yamldoc.Map {
		return nil
	}
	return r.schema(n)
}
