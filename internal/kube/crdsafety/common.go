package crdsafety

import (
	"maps"
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// withoutCommonFields returns copies of two CRDs that lack each field which all their versions
// have just alike. crdify has nothing to say of those, and would spend most of its time on them.
func withoutCommonFields(was, now *apiextensionsv1.CustomResourceDefinition) (_, _ *apiextensionsv1.CustomResourceDefinition) {
	copies := []apiextensionsv1.CustomResourceDefinition{*was, *now}
	var roots []*apiextensionsv1.JSONSchemaProps
	for i := range copies {
		versions := slices.Clone(copies[i].Spec.Versions)
		for j, v := range versions {
			if v.Schema == nil || v.Schema.OpenAPIV3Schema == nil {
				return was, now
			}
			root := new(*v.Schema.OpenAPIV3Schema)
			versions[j].Schema, roots = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: root}, append(roots, root)
		}
		copies[i].Spec.Versions = versions
	}
	if len(roots) > 0 {
		dropCommonFields(roots)
	}
	return &copies[0], &copies[1]
}

// dropCommonFields changes the schemas, which are those of one field in each version, and
// nothing that they point to. It follows only what crdify compares field by field.
func dropCommonFields(schemas []*apiextensionsv1.JSONSchemaProps) {
	if !slices.ContainsFunc(schemas, func(s *apiextensionsv1.JSONSchemaProps) bool { return s.Items == nil || s.Items.Schema == nil }) {
		items := make([]*apiextensionsv1.JSONSchemaProps, len(schemas))
		for i, s := range schemas {
			items[i] = new(*s.Items.Schema)
			s.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: items[i], JSONSchemas: s.Items.JSONSchemas}
		}
		dropCommonFields(items)
	}
	for _, s := range schemas {
		s.Properties = maps.Clone(s.Properties)
	}
	for _, name := range slices.Collect(maps.Keys(schemas[0].Properties)) {
		var fields []*apiextensionsv1.JSONSchemaProps
		for _, s := range schemas {
			if field, ok := s.Properties[name]; ok {
				fields = append(fields, &field)
			}
		}
		if len(fields) < len(schemas) {
			continue
		}
		differs := slices.ContainsFunc(fields[1:], func(other *apiextensionsv1.JSONSchemaProps) bool { return !reflect.DeepEqual(fields[0], other) })
		if differs {
			dropCommonFields(fields)
		}
		for i, s := range schemas {
			if differs {
				s.Properties[name] = *fields[i]
			} else {
				delete(s.Properties, name)
			}
		}
	}
}
