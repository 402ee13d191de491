package catalog

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// Changes names what differs between the content of b and of was: "image",
// "relatedImages" and types of property, sorted. It is empty for the same
// content in another form: another order or spelling of JSON or YAML, one digest
// in another registry, or objects traded for an image or for olm.csv.metadata.
func (b *Bundle) Changes(was *Bundle) []string {
	var changed []string
	if b.Image != "" && was.Image != "" && imageref.Identity(b.Image) != imageref.Identity(was.Image) {
		changed = append(changed, "image")
	}
	if !slices.Equal(b.relatedIdentities(), was.relatedIdentities()) {
		changed = append(changed, "relatedImages")
	}
	if slices.EqualFunc(b.Properties, was.Properties, Property.same) {
		return changed
	}
	now, before := b.valuesByType(), was.valuesByType()
	types := maps.Clone(now)
	maps.Copy(types, before)
	for typ := range types {
		if (typ == property.TypeBundleObject || typ == property.TypeCSVMetadata) && (now[typ] == nil || before[typ] == nil) {
			continue
		}
		if !slices.EqualFunc(now[typ], before[typ], bytes.Equal) && !slices.Equal(canonical(typ, now[typ]), canonical(typ, before[typ])) {
			changed = append(changed, typ)
		}
	}
	slices.Sort(changed)
	return changed
}

func (b *Bundle) relatedIdentities() []string {
	var all []string
	for _, r := range b.RelatedImages {
		if r.Image != "" && imageref.Identity(r.Image) != imageref.Identity(b.Image) {
			all = append(all, imageref.Identity(r.Image))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (b *Bundle) valuesByType() map[string][][]byte {
	values := map[string][][]byte{}
	for _, p := range b.Properties {
		values[p.Type] = append(values[p.Type], p.JSON())
	}
	return values
}

// canonical returns the set of the values, each in one spelling.
func canonical(typ string, values [][]byte) []string {
	all := make([]string, len(values))
	for i, value := range values {
		if typ == property.TypeBundleObject {
			if object := (Object{Property: Property{Value: value}}).JSON(); object != nil {
				value = object
			}
		}
		var tree any
		if json.Unmarshal(value, &tree) == nil {
			value, _ = json.Marshal(tree) // it has just been JSON
		}
		all[i] = string(value)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
