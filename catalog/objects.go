package catalog

import (
	"bytes"
	"encoding/json"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	"github.com/segmentio/asm/base64"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Object is a Kubernetes object of a bundle. Objects are most of a catalog, so one
// is only decoded when a method is called, and nothing is kept.
type Object struct {
	// Property is the olm.bundle.object that holds it. It is zero for an object of
	// Bundle.Unpacked.
	Property Property

	unpacked *bundle.Object
}

// Objects returns the objects that the catalog holds inline, the CSV included, in
// the order written. There are none if they are only in the bundle's image.
func (b *Bundle) Objects() []Object {
	var all []Object
	for _, p := range b.Properties {
		if p.Type == property.TypeBundleObject {
			all = append(all, Object{Property: p})
		}
	}
	return all
}

// Manifests returns the objects that OLM will find in the bundle, wherever they are
// at hand: in Unpacked or else inline. There are none if they would have to be pulled.
func (b *Bundle) Manifests() []Object {
	if b.Unpacked == nil {
		return b.Objects()
	}
	all := make([]Object, len(b.Unpacked.Objects))
	for i := range all {
		all[i].unpacked = &b.Unpacked.Objects[i]
	}
	return all
}

// Stored returns the object as it is held, which is equal for equal objects that
// are held in the same way. Unlike JSON it decodes nothing. It must not be changed, and keeps
// the text around it in memory.
func (o Object) Stored() []byte {
	if o.unpacked != nil {
		return o.unpacked.JSON
	}
	if encoded := o.encoded(); encoded != nil {
		return encoded
	}
	return o.Property.Value
}

// Pos is bundle.Object.Pos. It is zero for an object that is only inline.
func (o Object) Pos(path string) finding.Position {
	if o.unpacked == nil {
		return finding.Position{}
	}
	return o.unpacked.Pos(path)
}

// JSON returns the object as JSON, whether it was written as JSON or as YAML. It
// returns nil for one that cannot be read, which loading has reported.
func (o Object) JSON() []byte {
	if o.unpacked != nil {
		return o.unpacked.JSON
	}
	var wire property.BundleObject
	var err error
	if encoded := o.encoded(); encoded != nil {
		wire.Data, err = decodeBase64(encoded)
	}
	if wire.Data == nil || err != nil {
		if json.Unmarshal(o.Property.Value, &wire) != nil {
			return nil
		}
	}
	if bytes.HasPrefix(wire.Data, []byte(`{"`)) {
		return wire.Data
	}
	// Like opm, take only the first document.
	for root := range yamldoc.New("", wire.Data).Roots() {
		return root.JSON()
	}
	return nil
}

// encoded returns the object's base64 text, or nil if the property is not in the
// compact form that loading gives it.
func (o Object) encoded() []byte {
	if d := o.Property.Deferred; d != nil {
		return d.encoded.Bytes()
	}
	rest, compact := bytes.CutPrefix(o.Property.Value, []byte(objectOpening))
	if !compact {
		return nil
	}
	return bytes.TrimSuffix(rest, []byte(objectClosing))
}

// decodeBase64 gives what encoding/base64 does, but faster, as it uses vector instructions.
func decodeBase64(encoded []byte) ([]byte, error) {
	data := make([]byte, base64.StdEncoding.DecodedLen(len(encoded)))
	n, err := base64.StdEncoding.Decode(data, encoded)
	return data[:n], err
}

// The compact form of an olm.bundle.object has these around its base64 text.
const objectOpening, objectClosing = `{"data":"`, `"}`

// Kind returns the object's kind, or "" if it has none. It is much cheaper than
// JSON for what opm has rendered, where the kind is among the first bytes.
func (o Object) Kind() string {
	if o.unpacked != nil {
		return o.unpacked.Kind
	}
	encoded := o.encoded()
	head, _ := decodeBase64(encoded[:min(len(encoded), 128)]) // what does not decode does not match
	if rest, sorted := bytes.CutPrefix(head, []byte(`{"apiVersion":"`)); sorted {
		_, rest, _ = bytes.Cut(rest, []byte(`"`))
		rest, isNext := bytes.CutPrefix(rest, []byte(`,"kind":"`))
		kind, _, isWhole := bytes.Cut(rest, []byte(`"`))
		if isNext && isWhole {
			return string(kind)
		}
	}
	var kind string
	yamldoc.BorrowJSON(o.JSON(), func(root yamldoc.Node) { kind = root.FieldFold("kind").Value.Text() })
	return kind
}

// CSV returns the bundle's ClusterServiceVersion as JSON, or nil if the catalog
// shows nothing of it. It is whole if it is among the bundle's objects. Otherwise
// it has only the fields that olm.csv.metadata keeps, each in its place in a CSV.
func (b *Bundle) CSV() (data []byte, whole bool) {
	data, whole = b.csvOrMetadata()
	if whole {
		return data, true
	}
	var spec map[string]json.RawMessage
	if json.Unmarshal(data, &spec) != nil {
		return nil, false
	}
	metadata := map[string]json.RawMessage{}
	move := func(key string, to map[string]json.RawMessage, newKey string) {
		if value, ok := spec[key]; ok {
			delete(spec, key)
			to[newKey] = value
		}
	}
	move("annotations", metadata, "annotations")
	move("labels", metadata, "labels")
	move("crdDescriptions", spec, "customresourcedefinitions")
	move("apiServiceDefinitions", spec, "apiservicedefinitions")
	data, _ = json.Marshal(map[string]map[string]json.RawMessage{"metadata": metadata, "spec": spec}) // it has just been JSON
	return data, false
}

// csvOrMetadata returns the first CSV among the objects or, failing that, the
// value of the first olm.csv.metadata.
func (b *Bundle) csvOrMetadata() (data []byte, isCSV bool) {
	for _, o := range b.Objects() {
		if o.Kind() == v1alpha1.ClusterServiceVersionKind {
			return o.JSON(), true
		}
	}
	if found := b.Property(property.TypeCSVMetadata); len(found) > 0 {
		return found[0].JSON(), false
	}
	return nil, false
}

// InstallModes returns those of the bundle's CSV, or nil if the catalog does not
// show them. It is much cheaper than decoding the CSV.
func (b *Bundle) InstallModes() []v1alpha1.InstallMode {
	if found := b.Property(property.TypeCSVMetadata); len(found) > 0 && found[0].Deferred != nil && len(b.Objects()) == 0 {
		return found[0].Deferred.installModes
	}
	data, _ := b.csvOrMetadata()
	for {
		// This cannot match within a string, where the quotes would be escaped.
		_, rest, found := bytes.Cut(data, []byte(`"installModes"`))
		if !found {
			return nil
		}
		var modes []v1alpha1.InstallMode
		if json.NewDecoder(bytes.NewReader(bytes.TrimLeft(rest, ": \t\r\n"))).Decode(&modes) == nil {
			return modes
		}
		data = rest
	}
}
