package manifests

import (
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/install"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// release is what is known of the content of a bundle.
type release struct {
	name string
	// csv is absent, and objects are none, if the catalog has only the
	// bundle's image and metadata.
	csv     yamldoc.Node
	objects []*objects.Object
	// modes is nil if it is not known.
	modes v1alpha1.InstallModeSet
	// images are the related ones, which include those of the Deployments.
	images []string
	apis   []property.GVK
	// created is what OLM makes of it, or nil if nothing has the bundle.
	created *install.Set
	// owned are the APIs that the CSV lists as its own or, if that is not
	// known, the same as apis.
	owned []property.GVK
}

// catalogRelease takes what it can from b. What does not decode is for
// validate to report.
func catalogRelease(b *catalog.Bundle) *release {
	r := &release{name: b.Name, created: new(install.Cache).Of(b)}
	for _, related := range b.RelatedImages {
		if related.Image != b.Image {
			r.images = append(r.images, related.Image)
		}
	}
	for _, api := range b.Content().APIs() {
		r.apis = append(r.apis, property.GVK{Group: api.Group, Version: api.Version, Kind: api.Kind})
	}
	for _, o := range b.Manifests() {
		r.add(o.JSON())
	}
	if modes := b.InstallModes(); modes != nil && !r.csv.Exists() {
		r.modes = v1alpha1.InstallModeSet{}
		for _, mode := range modes {
			r.modes[mode.Type] = mode.Supported
		}
	}
	if metadata, _ := b.CSV(); !r.csv.Exists() {
		for root := range yamldoc.New(b.Name, metadata).Roots() {
			r.readOwned(root.Get("spec"))
		}
	}
	if r.owned == nil {
		r.owned = r.apis
	}
	return r
}

func bundleRelease(b *bundle.Bundle) *release {
	r := &release{name: b.Name, created: install.OfBundle(b)}
	for _, o := range b.Objects {
		r.add(o.JSON)
	}
	return r
}

func (r *release) add(manifest []byte) {
	found, _ := objects.Parse(yamldoc.New(r.name, manifest))
	for _, o := range found {
		if o.Kind != kindCSV {
			r.objects = append(r.objects, o)
		} else if !r.csv.Exists() {
			r.csv = o.Node
			r.readModes(o.Node.Get("spec"))
			r.readOwned(o.Node.Get("spec"))
		}
	}
}

func (r *release) readModes(spec yamldoc.Node) {
	r.modes = v1alpha1.InstallModeSet{}
	for _, mode := range spec.Get("installModes").Items() {
		r.modes[v1alpha1.InstallModeType(mode.Get("type").Text())] = mode.Get("supported").Resolved() == "true"
	}
}

func (r *release) readOwned(spec yamldoc.Node) {
	for _, crd := range spec.Get("customresourcedefinitions", "owned").Items() {
		_, group, _ := strings.Cut(crd.Get("name").Text(), ".")
		r.owned = append(r.owned, property.GVK{Group: group, Version: crd.Get("version").Text(), Kind: crd.Get("kind").Text()})
	}
	for _, api := range spec.Get("apiservicedefinitions", "owned").Items() {
		r.owned = append(r.owned, property.GVK{Group: api.Get("group").Text(), Version: api.Get("version").Text(), Kind: api.Get("kind").Text()})
	}
}

// supported lists the install modes for a message.
func (r *release) supported() []string {
	var names []string
	for _, mode := range []v1alpha1.InstallModeType{
		v1alpha1.InstallModeTypeOwnNamespace, v1alpha1.InstallModeTypeSingleNamespace,
		v1alpha1.InstallModeTypeMultiNamespace, v1alpha1.InstallModeTypeAllNamespaces,
	} {
		if r.modes[mode] {
			names = append(names, string(mode))
		}
	}
	if names == nil {
		return []string{"no install mode"}
	}
	return names
}

// refuses returns OLM's objection to running the release in a namespace for the
// targets, of which none means all.
func (r *release) refuses(namespace string, targets []string) error {
	if r.modes == nil {
		return nil
	}
	if len(targets) == 0 {
		targets = []string{""}
	}
	return r.modes.Supports(namespace, targets)
}

func (r *release) strategy() yamldoc.Node { return r.csv.Get("spec", "install", "spec") }

// deployments returns those of the CSV, each with a name and a spec.
func (r *release) deployments() []yamldoc.Node { return r.strategy().Get("deployments").Items() }

// deployment returns the spec of the CSV's Deployment of that name.
func (r *release) deployment(name string) yamldoc.Node {
	for _, d := range r.deployments() {
		if d.Get("name").Text() == name {
			return d.Get("spec")
		}
	}
	return yamldoc.Node{}
}
