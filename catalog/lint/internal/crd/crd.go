// Package crd reads as much of a CustomResourceDefinition as decides whether
// one can take the place of another on a cluster.
package crd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

// CRD is a definition of apiextensions.k8s.io/v1 or v1beta1.
type CRD struct {
	Name, Group, Kind, Scope string
	Versions                 []Version
}

// Version is one version of a CRD.
type Version struct {
	Name    string `json:"name"`
	Served  bool   `json:"served"`
	Storage bool   `json:"storage"`
	Schema  holder `json:"schema"`
}

type holder struct {
	Root *schema `json:"openAPIV3Schema"`
}

// schema holds the parts of an OpenAPI schema that narrow what is valid.
type schema struct {
	Type                 string             `json:"type"`
	Properties           map[string]*schema `json:"properties"`
	Items                *schema            `json:"items"`
	AdditionalProperties *additional        `json:"additionalProperties"`
	KeepsUnknown         bool               `json:"x-kubernetes-preserve-unknown-fields"`
	Required             []string           `json:"required"`
	Enum                 []json.RawMessage  `json:"enum"`
	Pattern              string             `json:"pattern"`

	Minimum       *float64 `json:"minimum"`
	MinLength     *float64 `json:"minLength"`
	MinItems      *float64 `json:"minItems"`
	MinProperties *float64 `json:"minProperties"`
	Maximum       *float64 `json:"maximum"`
	MaxLength     *float64 `json:"maxLength"`
	MaxItems      *float64 `json:"maxItems"`
	MaxProperties *float64 `json:"maxProperties"`
}

// additional is a schema, or a boolean, which narrows nothing.
type additional struct{ *schema }

func (a *additional) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	return json.Unmarshal(data, &a.schema)
}

// Parse returns nil for JSON that is not a CRD.
func Parse(data []byte) *CRD {
	var wire struct {
		Kind     string `json:"kind"`
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
		Spec struct {
			Group string `json:"group"`
			Scope string `json:"scope"`
			Names struct {
				Kind string `json:"kind"`
			} `json:"names"`
			Versions []Version `json:"versions"`
			// v1beta1 may give these once for all versions.
			Version    string `json:"version"`
			Validation holder `json:"validation"`
		} `json:"spec"`
	}
	if json.Unmarshal(data, &wire) != nil || wire.Kind != "CustomResourceDefinition" {
		return nil
	}
	spec := wire.Spec
	c := &CRD{Name: wire.Metadata.Name, Group: spec.Group, Kind: spec.Names.Kind, Scope: cmp.Or(spec.Scope, "Namespaced"), Versions: spec.Versions}
	if len(c.Versions) == 0 && spec.Version != "" {
		c.Versions = []Version{{Name: spec.Version, Served: true, Storage: true}}
	}
	for i := range c.Versions {
		c.Versions[i].Schema = cmp.Or(c.Versions[i].Schema, spec.Validation)
	}
	return c
}

// Version returns the version of that name, or nil.
func (c *CRD) Version(name string) *Version {
	if i := slices.IndexFunc(c.Versions, func(v Version) bool { return v.Name == name }); i >= 0 {
		return &c.Versions[i]
	}
	return nil
}
