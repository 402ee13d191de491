// Package install works out the objects that OLM v0 creates from a bundle, and
// from them what will fail once OLM has picked that bundle.
//
// A [Set] holds the objects of one bundle. Each rule is a question about one Set,
// or about the two Sets of an upgrade, and its answer is a [Fault].
package install

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/crd"
)

// Set is what OLM creates from one bundle: the bundle's files, the Deployments and
// service accounts of its CSV, and the Services and certificates of its webhooks.
// The roles and bindings that OLM makes from the CSV's permissions are left out, as
// each release has its own, under names that nothing else can refer to.
type Set struct {
	bundle *catalog.Bundle
	// csv is nil if the bundle's objects are only in its image.
	csv     *Object
	objects []Object
	named   map[Ref]int
	// partial is true if the catalog holds only some of the objects of an image.
	partial bool
}

// Object is one member of a Set.
type Object struct {
	*content
	// source is the object's own manifest, or the CSV if OLM makes it from that.
	source catalog.Object
	// path leads to the part of the CSV that OLM makes it from. It is empty for a
	// file of the bundle.
	path string
}

// Ref names an object of a namespace.
type Ref struct{ Kind, Name string }

// AtHand reports whether the bundle's objects are known.
func (s *Set) AtHand() bool { return s.csv != nil }

// Whole reports whether all of them are.
func (s *Set) Whole() bool { return s.AtHand() && !s.partial }

// OnlyInImage reports whether the bundle's objects would have to be pulled.
func OnlyInImage(b *catalog.Bundle) bool {
	return b.Image != "" && b.Unpacked == nil && !b.Has(property.TypeBundleObject)
}

// OutOfReach reports whether a bundle, which may be nil, shows that it has objects to
// judge, and keeps them in its image.
func OutOfReach(b *catalog.Bundle) bool {
	return b != nil && OnlyInImage(b) && (b.Has(property.TypeGVK) || len(b.InstallModes()) > 0)
}

// find returns the object of that kind and name, or nil.
func (s *Set) find(kind, name string) *Object {
	if i, ok := s.named[Ref{kind, name}]; ok {
		return &s.objects[i]
	}
	return nil
}

// ofKind returns the objects of one kind that could be decoded.
func (s *Set) ofKind(kind string) []*Object {
	var all []*Object
	for i := range s.objects {
		if o := &s.objects[i]; o.kind == kind && o.err == nil {
			all = append(all, o)
		}
	}
	return all
}

// CRD returns the bundle's CRD of that name, or nil.
func (s *Set) CRD(name string) *crd.CRD {
	if o := s.find(kindCRD, name); o != nil {
		return o.crd
	}
	return nil
}

// add adds an object. Of two with one name, OLM applies the later last.
func (s *Set) add(o Object) {
	s.named[Ref{o.kind, o.name}] = len(s.objects)
	s.objects = append(s.objects, o)
}

// Cache makes Sets. Objects are most of a catalog and mostly repeat, so it decodes
// each content once. The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mu       sync.Mutex
	contents map[uint64][]cached
	sets     map[*catalog.Bundle]func() *Set
	crds     crd.Reader
}

type cached struct {
	stored  []byte
	content func() *content
}

// Of returns the Set of a bundle.
func (c *Cache) Of(b *catalog.Bundle) *Set {
	c.mu.Lock()
	if c.sets == nil {
		c.sets, c.contents = map[*catalog.Bundle]func() *Set{}, map[uint64][]cached{}
	}
	if c.sets[b] == nil {
		c.sets[b] = sync.OnceValue(func() *Set { return c.newSet(b) })
	}
	set := c.sets[b]
	c.mu.Unlock()
	return set()
}

// OfBundle returns the Set of a bundle that is in no catalog, and was read without error.
func OfBundle(b *bundle.Bundle) *Set {
	blob := b.Render(bundle.RenderOptions{Image: "none"}) // with an image, it leaves the objects out
	held := &catalog.Bundle{Name: b.Name, Unpacked: b, Identity: property.Package{PackageName: b.Package}}
	for _, p := range blob.Properties {
		held.Properties = append(held.Properties, catalog.Property{Type: p.Type, Value: p.Value})
	}
	return new(Cache).Of(held)
}

// InstallModes returns those of the bundle's CSV, or nil if the catalog does not show them.
func (c *Cache) InstallModes(b *catalog.Bundle) []v1alpha1.InstallMode {
	if s := c.Of(b); s.AtHand() && s.csv.err == nil {
		return s.spec().InstallModes
	}
	return b.InstallModes()
}

var hashSeed = maphash.MakeSeed()

func (c *Cache) contentOf(manifest catalog.Object) *content {
	stored := manifest.Stored()
	hash := maphash.Bytes(hashSeed, stored)
	c.mu.Lock()
	alike := c.contents[hash]
	i := slices.IndexFunc(alike, func(other cached) bool { return bytes.Equal(other.stored, stored) })
	if i < 0 {
		i, alike = len(alike), append(alike, cached{stored, sync.OnceValue(func() *content { return decode(manifest, &c.crds) })})
		c.contents[hash] = alike
	}
	c.mu.Unlock()
	return alike[i].content()
}

func (c *Cache) newSet(b *catalog.Bundle) *Set {
	s := &Set{bundle: b, named: map[Ref]int{}}
	for _, manifest := range b.Manifests() {
		switch o := (Object{content: c.contentOf(manifest), source: manifest}); {
		case o.kind == "": // loading has reported it
		case o.kind != v1alpha1.ClusterServiceVersionKind:
			s.add(o)
		case s.csv == nil:
			s.csv = &o
		}
	}
	if s.csv == nil || s.csv.err != nil {
		return s
	}
	// Some tools keep only the CSV beside an image, or make one up from olm.csv.metadata.
	if b.Unpacked == nil && b.Image != "" {
		lacks := func(owned v1alpha1.CRDDescription) bool { return s.find(kindCRD, owned.Name) == nil }
		s.partial = len(s.strategy().DeploymentSpecs) == 0 || slices.ContainsFunc(s.spec().CustomResourceDefinitions.Owned, lacks)
	}
	s.addAccounts()
	s.addDeployments()
	return s
}

func (s *Set) spec() *v1alpha1.ClusterServiceVersionSpec { return &s.csv.csv.Spec }

func (s *Set) strategy() *v1alpha1.StrategyDetailsDeployment {
	return &s.spec().InstallStrategy.StrategySpec
}

// addMade adds an object that OLM makes from a part of the CSV.
func (s *Set) addMade(c *content, path string) {
	s.add(Object{content: c, source: s.csv.source, path: path})
}

// Accounts returns the names of the service accounts that OLM makes from the CSV.
func (s *Set) Accounts() map[string]bool {
	names := map[string]bool{}
	for _, o := range s.ofKind(kindServiceAccount) {
		if o.path != "" && o.name != "" && o.name != "default" {
			names[o.name] = true
		}
	}
	return names
}

// addAccounts adds the service accounts, which OLM makes only for the CSV's permissions.
func (s *Set) addAccounts() {
	for _, p := range slices.Concat(s.strategy().Permissions, s.strategy().ClusterPermissions) {
		if s.find(kindServiceAccount, p.ServiceAccountName) == nil {
			s.addMade(&content{kind: kindServiceAccount, name: p.ServiceAccountName}, "spec.install.spec")
		}
	}
}

// addDeployments adds the Deployments and, for each that serves a webhook or an
// API service, a Service and the Secret that holds its certificate.
func (s *Set) addDeployments() {
	serving := map[string]bool{}
	for _, hook := range s.spec().WebhookDefinitions {
		serving[hook.DeploymentName] = true
	}
	for _, api := range s.spec().APIServiceDefinitions.Owned {
		serving[api.DeploymentName] = true
	}
	for i := range s.strategy().DeploymentSpecs {
		d, path := &s.strategy().DeploymentSpecs[i], item("spec.install.spec.deployments", i)
		s.addMade(&content{kind: kindDeployment, name: d.Name, deployment: &d.Spec, certified: serving[d.Name]}, path)
		if !serving[d.Name] {
			continue
		}
		// OLM applies its ports and selector to a Service that the bundle ships.
		if s.find(kindService, serviceOf(d.Name)) == nil {
			s.addMade(&content{kind: kindService, name: serviceOf(d.Name), service: &corev1.Service{}}, path)
		}
		certificate := &store{typ: corev1.SecretTypeTLS, open: true}
		s.addMade(&content{kind: kindSecret, name: serviceOf(d.Name) + "-cert", store: certificate}, path)
	}
}

// serviceOf returns the name of the Service that OLM makes for a Deployment.
func serviceOf(deployment string) string { return deployment + "-service" }
