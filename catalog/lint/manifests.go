package lint

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"hash/maphash"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint/internal/crd"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// manifestCache reads bundles' inline objects. They are most of a catalog and
// mostly repeat, so each content is decoded once, and only when asked for.
type manifestCache struct {
	objects  map[uint64][]*object
	byBundle map[*catalog.Bundle][]*object
	modes    map[*catalog.Bundle][]v1alpha1.InstallMode
}

// object is one content of an olm.bundle.object property.
type object struct {
	value []byte
	crd   *crd.CRD
	tried bool
}

var hashSeed = maphash.MakeSeed()

// of returns the bundle's objects. Those of equal content are one *object.
func (m *manifestCache) of(b *catalog.Bundle) []*object {
	if m.byBundle == nil {
		m.objects, m.byBundle = map[uint64][]*object{}, map[*catalog.Bundle][]*object{}
	}
	all, seen := m.byBundle[b]
	if seen {
		return all
	}
	for _, p := range b.Property(property.TypeBundleObject) {
		hash := maphash.Bytes(hashSeed, p.Value)
		i := slices.IndexFunc(m.objects[hash], func(o *object) bool { return bytes.Equal(o.value, p.Value) })
		if i < 0 {
			i, m.objects[hash] = len(m.objects[hash]), append(m.objects[hash], &object{value: p.Value})
		}
		all = append(all, m.objects[hash][i])
	}
	m.byBundle[b] = all
	return all
}

// inGroup returns the object as JSON, unless its first bytes show that it is
// of another API group.
func (o *object) inGroup(group string) []byte {
	var whole property.BundleObject
	encoded, plain := bytes.CutPrefix(o.value, []byte(`{"data":"`))
	if encoded, _ = bytes.CutSuffix(encoded, []byte(`"}`)); plain {
		head, _ := base64.StdEncoding.AppendDecode(nil, encoded[:min(len(encoded), 64)])
		if rest, sorted := bytes.CutPrefix(head, []byte(`{"apiVersion":"`)); sorted && !bytes.HasPrefix(rest, []byte(group)) {
			return nil
		}
		var err error
		whole.Data, err = base64.StdEncoding.AppendDecode(nil, encoded)
		plain = err == nil
	}
	if !plain && json.Unmarshal(o.value, &whole) != nil {
		return nil
	}
	if bytes.HasPrefix(whole.Data, []byte(`{"`)) {
		return whole.Data
	}
	for root := range yamldoc.New("", whole.Data).Roots() {
		return root.JSON()
	}
	return nil
}

// asCRD returns nil for an object that is something else.
func (o *object) asCRD() *crd.CRD {
	if !o.tried {
		o.crd, o.tried = crd.Parse(o.inGroup("apiextensions.k8s.io")), true
	}
	return o.crd
}

// crdChange is one CRD in two bundles.
type crdChange struct{ was, now *crd.CRD }

// changedCRDs returns the CRDs that both bundles hold, with other content.
func (m *manifestCache) changedCRDs(from, to *catalog.Bundle) []crdChange {
	var changes []crdChange
	old, current := m.of(from), m.of(to)
	for _, o := range old {
		if len(current) == 0 || slices.Contains(current, o) || o.asCRD() == nil {
			continue
		}
		for _, n := range current {
			if !slices.Contains(old, n) && n.asCRD() != nil && n.crd.Name == o.crd.Name {
				changes = append(changes, crdChange{o.crd, n.crd})
			}
		}
	}
	return changes
}

// installModes returns nil if the catalog does not show the bundle's modes.
func (m *manifestCache) installModes(b *catalog.Bundle) []v1alpha1.InstallMode {
	if m.modes == nil {
		m.modes = map[*catalog.Bundle][]v1alpha1.InstallMode{}
	}
	modes, seen := m.modes[b]
	if seen {
		return modes
	}
	for _, p := range b.Property(property.TypeCSVMetadata) {
		modes = modesIn(p.Value)
	}
	for _, o := range m.of(b) {
		if modes != nil {
			break
		}
		modes = modesIn(o.inGroup(v1alpha1.GroupName))
	}
	m.modes[b] = modes
	return modes
}

// modesIn finds the list in the JSON of a CSV or its metadata, without decoding
// the rest. Within a string, the key's quotes would be escaped.
func modesIn(data []byte) []v1alpha1.InstallMode {
	for {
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
