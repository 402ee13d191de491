// Package crd reads as much of a CustomResourceDefinition as decides whether
// one can take the place of another on a cluster.
package crd

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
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
	root *schema
}

// Reader decodes CRDs. The releases of one package repeat most of their schemas, so it
// decodes each distinct part once, and equal parts then need no comparing. The zero
// Reader is ready, and safe for concurrent use.
type Reader struct {
	mu sync.Mutex
	// schemas are kept by their text.
	schemas map[string]*schema
}

// Parse decodes a CRD, and keeps data. The error says why the JSON does not fit the type.
func (r *Reader) Parse(data []byte) (c *CRD, err error) {
	r.mu.Lock()
	if r.schemas == nil {
		r.schemas = map[string]*schema{}
	}
	r.mu.Unlock()
	err = errors.New("it is not valid JSON")
	yamldoc.BorrowJSON(data, func(root yamldoc.Node) {
		in := reading{Reader: r}
		if c, err = in.crd(root), nil; len(in.errs) > 0 {
			c, err = nil, errors.New(in.errs[0].Message)
		}
	})
	return c, err
}

func (r *reading) crd(root yamldoc.Node) *CRD {
	type holder struct {
		Root yamldoc.Node `json:"openAPIV3Schema"`
	}
	var wire struct {
		APIVersion string            `json:"apiVersion"`
		Metadata   metav1.ObjectMeta `json:"metadata"`
		Spec       struct {
			apiextensionsv1.CustomResourceDefinitionSpec
			Versions []struct {
				apiextensionsv1.CustomResourceDefinitionVersion
				Schema holder `json:"schema"`
			} `json:"versions"`
			// v1beta1 may give these once for all versions.
			Version    string `json:"version"`
			Validation holder `json:"validation"`
		} `json:"spec"`
	}
	r.decode(root, &wire)
	spec := wire.Spec
	c := &CRD{
		APIVersion: wire.APIVersion, Name: wire.Metadata.Name, Group: spec.Group, Kind: spec.Names.Kind, Scope: cmp.Or(string(spec.Scope), "Namespaced"),
		metadata: wire.Metadata, spec: spec.CustomResourceDefinitionSpec,
	}
	shared := r.schema(spec.Validation.Root)
	for _, v := range spec.Versions {
		c.Versions = append(c.Versions, Version{v.CustomResourceDefinitionVersion, cmp.Or(r.schema(v.Schema.Root), shared)})
	}
	if len(c.Versions) == 0 && spec.Version != "" {
		c.Versions = []Version{{apiextensionsv1.CustomResourceDefinitionVersion{Name: spec.Version, Served: true, Storage: true}, shared}}
	}
	if conversion := spec.Conversion; conversion != nil && conversion.Strategy == apiextensionsv1.WebhookConverter {
		c.Converted = true
		if hook := conversion.Webhook; hook != nil && hook.ClientConfig != nil && hook.ClientConfig.Service != nil {
			c.ConversionService = hook.ClientConfig.Service.Name
		}
	}
	return c
}

// Outline returns a copy of a v1 CRD in which each schema is empty. It returns nil if
// the validity of some other field depends on the schemas.
func (c *CRD) Outline() *apiextensionsv1.CustomResourceDefinition {
	outline := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: c.metadata, Spec: c.spec}
	for _, v := range c.Versions {
		if len(v.SelectableFields) > 0 || c.spec.PreserveUnknownFields || v.root == nil {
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
