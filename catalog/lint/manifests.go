package lint

import (
	"bytes"
	"hash/maphash"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint/internal/crd"
)

// manifestCache reads bundles' objects. They are most of a catalog and
// mostly repeat, so each content is decoded once, and only when asked for.
type manifestCache struct {
	objects  map[uint64][]*object
	byBundle map[*catalog.Bundle][]*object
	modes    map[*catalog.Bundle][]v1alpha1.InstallMode
}

// object is one content of a manifest.
type object struct {
	catalog.Object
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
	for _, manifest := range b.Manifests() {
		hash := maphash.Bytes(hashSeed, manifest.Stored())
		i := slices.IndexFunc(m.objects[hash], func(o *object) bool { return bytes.Equal(o.Stored(), manifest.Stored()) })
		if i < 0 {
			i, m.objects[hash] = len(m.objects[hash]), append(m.objects[hash], &object{Object: manifest})
		}
		all = append(all, m.objects[hash][i])
	}
	m.byBundle[b] = all
	return all
}

// asCRD returns nil for an object that is something else.
func (o *object) asCRD() *crd.CRD {
	if !o.tried && o.Kind() == "CustomResourceDefinition" {
		o.crd = crd.Parse(o.JSON())
	}
	o.tried = true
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
	if !seen {
		modes = b.InstallModes()
		m.modes[b] = modes
	}
	return modes
}
