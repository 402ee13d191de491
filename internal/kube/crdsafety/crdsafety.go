// Package crdsafety gives the verdict of OLM v1's CRD upgrade safety preflight on a
// hop. As OLM v1 does, it asks crdify, which reads no custom resources: it refuses a
// change that could harm some, and any change that it cannot classify.
package crdsafety

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/crdify/pkg/validations"
)

// Manifest is an object of a bundle, as catalog.Object is.
type Manifest interface {
	Kind() string
	JSON() []byte
	// Stored is equal for equal objects, and costs little.
	Stored() []byte
}

// A Preflight judges the hops of one package. It decodes a CRD only if a hop changes
// it, and compares each pair once. The zero value is ready; it is not safe for
// concurrent use.
type Preflight struct {
	definitions map[uint64][]*definition
	verdicts    map[comparison][]string
}

// definition is one content of a CRD, which many bundles may share.
type definition struct {
	stored  []byte
	decoded func() (*apiextensionsv1.CustomResourceDefinition, error)
}

type comparison struct {
	was, now *definition
	// converted is true if the newer bundle gives the CRD a conversion webhook.
	converted bool
}

// Bundle is what the preflight sees of a bundle.
type Bundle struct {
	crds []*definition
	// converted returns the CRDs that its CSV has a conversion webhook for.
	converted func() []string
}

var hashSeed = maphash.MakeSeed()

// Read returns the bundle with these manifests, for the hops that p judges.
func Read[M Manifest](p *Preflight, manifests []M) *Bundle {
	if p.definitions == nil {
		p.definitions, p.verdicts = map[uint64][]*definition{}, map[comparison][]string{}
	}
	b := &Bundle{converted: func() []string { return nil }}
	for _, m := range manifests {
		switch m.Kind() {
		case v1alpha1.ClusterServiceVersionKind:
			b.converted = sync.OnceValue(func() []string { return convertedCRDs(m.JSON()) })
		case "CustomResourceDefinition":
			b.crds = append(b.crds, p.definition(m))
		}
	}
	return b
}

func (p *Preflight) definition(m Manifest) *definition {
	hash := maphash.Bytes(hashSeed, m.Stored())
	for _, known := range p.definitions[hash] {
		if bytes.Equal(known.stored, m.Stored()) {
			return known
		}
	}
	d := &definition{m.Stored(), sync.OnceValues(func() (*apiextensionsv1.CustomResourceDefinition, error) { return decode(m.JSON()) })}
	p.definitions[hash] = append(p.definitions[hash], d)
	return d
}

// decode goes by way of an unstructured object, as OLM v1 does. That gives equal
// defaults and enum values the same bytes, which is how crdify compares them.
func decode(data []byte) (*apiextensionsv1.CustomResourceDefinition, error) {
	var fields map[string]any
	if err := utiljson.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	crd := new(apiextensionsv1.CustomResourceDefinition)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, crd); err != nil {
		return nil, err
	}
	// The API server disregards the status of a manifest, and starts storedVersions itself.
	crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	for i := range crd.Spec.Versions {
		v := &crd.Spec.Versions[i]
		if v.Storage {
			crd.Status.StoredVersions = append(crd.Status.StoredVersions, v.Name)
		}
		if v.Schema == nil { // on which crdify would panic
			v.Schema = &apiextensionsv1.CustomResourceValidation{}
		}
	}
	return crd, nil
}

func convertedCRDs(csv []byte) []string {
	var wire struct {
		Spec struct {
			Webhooks []v1alpha1.WebhookDescription `json:"webhookdefinitions"`
		} `json:"spec"`
	}
	_ = json.Unmarshal(csv, &wire) // OLM v1 refuses a CSV that does not decode before it gets this far
	var names []string
	for _, w := range wire.Spec.Webhooks {
		if w.Type == v1alpha1.ConversionWebhook {
			names = append(names, w.ConversionCRDs...)
		}
	}
	return names
}

// Refusal is why the preflight refuses the new form of one CRD.
type Refusal struct {
	CRD string
	// Changes has a line for each, such as "v1 spec.size: type changed from ...", sorted.
	Changes []string
	// OnlyWithHistory is true if it is refused only on clusters whose CRD still lists
	// the storage version of an earlier bundle.
	OnlyWithHistory bool
}

// History holds the versions of CRDs that earlier bundles stored on a cluster.
// Kubernetes keeps each in status.storedVersions until someone takes it out.
type History map[StoredVersion]bool

// StoredVersion is a version of a CRD.
type StoredVersion struct{ CRD, Version string }

// Hop returns the refusals of an upgrade, by CRD, and the history of a cluster that has
// made it. The history before it may be nil, and is not changed. The error says that a
// CRD could not be decoded; the others are judged all the same.
func (p *Preflight) Hop(from, to *Bundle, before History) (refusals []Refusal, after History, err error) {
	old, oldErr := from.changed(to)
	current, currentErr := to.changed(from)
	after = History{}
	maps.Copy(after, before)
	for _, name := range slices.Sorted(maps.Keys(old)) {
		was, now := old[name], current[name]
		if now == nil {
			// A CRD that the new bundle lacks is deleted.
			maps.DeleteFunc(after, func(stored StoredVersion, _ bool) bool { return stored.CRD == name })
			continue
		}
		for _, version := range was.crd().Status.StoredVersions {
			after[StoredVersion{name, version}] = true
		}
		var dropped []string
		for stored := range after {
			if stored.CRD == name && validations.GetCRDVersionByName(now.crd(), stored.Version) == nil {
				dropped = append(dropped, "version "+stored.Version+", which an earlier release stored, is removed")
				delete(after, stored)
			}
		}
		slices.Sort(dropped)
		if changes := p.compare(comparison{was, now, slices.Contains(to.converted(), name)}); len(changes) > 0 {
			refusals = append(refusals, Refusal{CRD: name, Changes: changes})
		} else if len(dropped) > 0 {
			refusals = append(refusals, Refusal{CRD: name, Changes: dropped, OnlyWithHistory: true})
		}
	}
	return refusals, after, cmp.Or(oldErr, currentErr)
}

// changed returns, by name, the CRDs that the other bundle does not have just so. It
// leaves out those of an older API, as the preflight does.
func (b *Bundle) changed(other *Bundle) (byName map[string]*definition, err error) {
	byName = map[string]*definition{}
	for _, d := range b.crds {
		if slices.Contains(other.crds, d) {
			continue
		}
		if crd, decodeErr := d.decoded(); decodeErr != nil {
			err = fmt.Errorf("decoding a CRD: %w", decodeErr)
		} else if crd.APIVersion == apiextensionsv1.SchemeGroupVersion.String() {
			byName[crd.Name] = d
		}
	}
	return byName, err
}

// crd is for a definition that is known to decode.
func (d *definition) crd() *apiextensionsv1.CustomResourceDefinition {
	crd, _ := d.decoded()
	return crd
}

func (p *Preflight) compare(c comparison) []string {
	changes, done := p.verdicts[c]
	if !done {
		changes = refusedChanges(c.was.crd(), c.now.crd(), c.converted)
		p.verdicts[c] = changes
	}
	return changes
}
