// Package crd reads as much of a CustomResourceDefinition as decides whether
// one can take the place of another on a cluster.
package crd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CRD is a definition of apiextensions.k8s.io/v1 or v1beta1.
type CRD struct {
	APIVersion, Name, Group, Kind, Scope string
	Versions                             []Version
	// Converted is true if it has a conversion webhook, and ConversionService is the
	// name of that webhook's Service, if it has one.
	Converted         bool
	ConversionService string

	metadata metav1.ObjectMeta
	spec     apiextensionsv1.CustomResourceDefinitionSpec
}

// Version is one version of a CRD.
type Version struct {
	apiextensionsv1.CustomResourceDefinitionVersion
	Schema holder `json:"schema"`
}

type holder struct {
	Root *schema `json:"openAPIV3Schema"`
}

// schema holds the parts of an OpenAPI schema that narrow what is valid.
type schema struct {
	Type                 string             `json:"type"`
	Properties           map[string]*schema `json:"properties"`
	Items                *additional        `json:"items"`
	AdditionalProperties *additional        `json:"additionalProperties"`
	KeepsUnknown         bool               `json:"x-kubernetes-preserve-unknown-fields"`
	Required             []string           `json:"required"`
	Enum                 []json.RawMessage  `json:"enum"`
	Pattern              string             `json:"pattern"`
	Default              json.RawMessage    `json:"default"`

	Minimum       *float64 `json:"minimum"`
	MinLength     *float64 `json:"minLength"`
	MinItems      *float64 `json:"minItems"`
	MinProperties *float64 `json:"minProperties"`
	Maximum       *float64 `json:"maximum"`
	MaxLength     *float64 `json:"maxLength"`
	MaxItems      *float64 `json:"maxItems"`
	MaxProperties *float64 `json:"maxProperties"`
}

// additional is a schema, or else a boolean or a list, which are not compared.
type additional struct{ *schema }

func (a *additional) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("{")) {
		return nil
	}
	return json.Unmarshal(data, &a.schema)
}

// Parse decodes a CRD. The error says why the JSON does not fit the type.
func Parse(data []byte) (*CRD, error) {
	var wire struct {
		APIVersion string            `json:"apiVersion"`
		Metadata   metav1.ObjectMeta `json:"metadata"`
		Spec       struct {
			apiextensionsv1.CustomResourceDefinitionSpec
			Versions []Version `json:"versions"`
			// v1beta1 may give these once for all versions.
			Version    string `json:"version"`
			Validation holder `json:"validation"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return nil, err
	}
	spec := wire.Spec
	c := &CRD{
		APIVersion: wire.APIVersion, Name: wire.Metadata.Name, Group: spec.Group, Kind: spec.Names.Kind, Scope: cmp.Or(string(spec.Scope), "Namespaced"),
		Versions: spec.Versions, metadata: wire.Metadata, spec: spec.CustomResourceDefinitionSpec,
	}
	if len(c.Versions) == 0 && spec.Version != "" {
		c.Versions = make([]Version, 1)
		c.Versions[0].Name, c.Versions[0].Served, c.Versions[0].Storage = spec.Version, true, true
	}
	for i := range c.Versions {
		c.Versions[i].Schema = cmp.Or(c.Versions[i].Schema, spec.Validation)
	}
	if conversion := spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		c.Converted = true
		if hook := conversion.Webhook; hook != nil && hook.ClientConfig != nil && hook.ClientConfig.Service != nil {
			c.ConversionService = hook.ClientConfig.Service.Name
		}
	}
	return c, nil
}

// Outline returns a copy of a v1 CRD in which each schema is empty. It returns nil if
// the validity of some other field depends on the schemas.
func (c *CRD) Outline() *apiextensionsv1.CustomResourceDefinition {
	outline := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: c.metadata, Spec: c.spec}
	for _, v := range c.Versions {
		if len(v.SelectableFields) > 0 || c.spec.PreserveUnknownFields || v.Schema.Root == nil {
			return nil
		}
		version := v.CustomResourceDefinitionVersion
		version.Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}}
		outline.Spec.Versions = append(outline.Spec.Versions, version)
	}
	return outline.DeepCopy()
}

// Version returns the version of that name, or nil.
func (c *CRD) Version(name string) *Version {
	if i := slices.IndexFunc(c.Versions, func(v Version) bool { return v.Name == name }); i >= 0 {
		return &c.Versions[i]
	}
	return nil
}
