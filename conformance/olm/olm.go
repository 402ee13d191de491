// Package olm asks OLM v0's own resolver what it would install. It runs the
// catalog operator's code from the gRPC records to the steps of an InstallPlan,
// and uses nothing of olmgraph's.
package olm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/blang/semver/v4"
	operatorsv1 "github.com/operator-framework/api/pkg/operators/v1"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/clientset/versioned/fake"
	v1listers "github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/listers/operators/v1"
	listers "github.com/operator-framework/operator-lifecycle-manager/pkg/api/client/listers/operators/v1alpha1"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry/resolver"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry/resolver/projection"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/registry/resolver/solver"
	"github.com/operator-framework/operator-lifecycle-manager/pkg/lib/operatorlister"
	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/operator-framework/operator-registry/pkg/client"
	"github.com/sirupsen/logrus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
)

const namespace = "operators"

// CSV is an installed bundle. If a catalog has a bundle of its name, it has
// that bundle's properties, as it would had OLM installed it.
type CSV struct{ Name, Version string }

// Subscription is a Subscription with what it has installed, if anything.
type Subscription struct {
	// Source is the name of a catalog, or empty for the first.
	Source, Package, Channel, StartingCSV string
	Installed                             CSV
}

// Step is a bundle of an InstallPlan.
type Step struct {
	CSV
	Source, Package string
	// NewChannel is set if the plan creates a Subscription for the bundle.
	NewChannel string
}

// Cluster is a namespace that can see some catalogs. It is not safe for
// concurrent use.
type Cluster struct {
	catalogs   []string
	servers    clients
	former     []*server
	csvs, subs cache.Indexer
	steps      *resolver.OperatorStepResolver
}

type clients map[registry.CatalogKey]client.Interface

func (c clients) ClientsForNamespaces(...string) map[registry.CatalogKey]client.Interface { return c }

func store(objects ...any) cache.Indexer {
	s := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	_ = s.Replace(objects, "") // fails only for what has no metadata
	return s
}

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// New returns a cluster with the catalogs, in order of falling priority.
func New(catalogs ...Catalog) (*Cluster, error) {
	c := &Cluster{servers: clients{}, csvs: store(), subs: store()}
	var sources []any
	for i, catalog := range catalogs {
		s, err := newServer(catalog.Config)
		if err != nil {
			return nil, fmt.Errorf("catalog %s: %w", catalog.Name, err)
		}
		c.catalogs, c.servers[registry.CatalogKey{Name: catalog.Name, Namespace: namespace}] = append(c.catalogs, catalog.Name), s
		sources = append(sources, &v1alpha1.CatalogSource{ObjectMeta: meta(catalog.Name), Spec: v1alpha1.CatalogSourceSpec{Priority: -i}})
	}
	sourceLister, subLister := listers.NewCatalogSourceLister(store(sources...)), listers.NewSubscriptionLister(c.subs)
	all := operatorlister.NewLister()
	all.OperatorsV1alpha1().RegisterCatalogSourceLister(metav1.NamespaceAll, sourceLister)
	all.OperatorsV1alpha1().RegisterSubscriptionLister(namespace, subLister)
	all.OperatorsV1alpha1().RegisterClusterServiceVersionLister(namespace, listers.NewClusterServiceVersionLister(c.csvs))
	all.OperatorsV1().RegisterOperatorGroupLister(namespace, v1listers.NewOperatorGroupLister(store(&operatorsv1.OperatorGroup{ObjectMeta: meta("group")})))

	apiServer := &fake.Clientset{}
	apiServer.AddReactor("list", "subscriptions", func(clienttesting.Action) (bool, runtime.Object, error) {
		list := &v1alpha1.SubscriptionList{}
		for _, sub := range c.subs.List() {
			list.Items = append(list.Items, *sub.(*v1alpha1.Subscription))
		}
		return true, list, nil
	})
	log := logrus.New()
	log.SetOutput(io.Discard)
	log.SetLevel(logrus.PanicLevel)
	provider := resolver.SourceProviderFromRegistryClientProvider(c.servers, sourceLister, log)
	c.steps = resolver.NewOperatorStepResolver(all, apiServer, "global", resolver.NewOperatorCacheProvider(all, apiServer, provider, log), log)
	return c, nil
}

// Remember tells of catalogs that the cluster has had, oldest first. A CSV that only they
// have gets its properties from the last of them.
func (c *Cluster) Remember(catalogs ...Catalog) error {
	for _, catalog := range slices.Backward(catalogs) {
		s, err := newServer(catalog.Config)
		if err != nil {
			return fmt.Errorf("catalog %s: %w", catalog.Name, err)
		}
		c.former = append(c.former, s)
	}
	return nil
}

// record returns the first record of the named bundle, looking in one catalog
// before the others.
func (c *Cluster) record(source, name string) *api.Bundle {
	var servers []*server
	for _, catalog := range append([]string{source}, c.catalogs...) {
		if s, ok := c.servers[registry.CatalogKey{Name: catalog, Namespace: namespace}].(*server); ok {
			servers = append(servers, s)
		}
	}
	for _, s := range append(servers, c.former...) {
		if i := slices.IndexFunc(s.bundles, func(b *api.Bundle) bool { return b.CsvName == name }); i >= 0 {
			return s.bundles[i]
		}
	}
	return nil
}

func (c *Cluster) install(source string, csv CSV) error {
	object := &v1alpha1.ClusterServiceVersion{ObjectMeta: meta(csv.Name)}
	var err error
	if object.Spec.Version.Version, err = semver.Parse(csv.Version); err != nil {
		return fmt.Errorf("version of %s: %w", csv.Name, err)
	}
	if record := c.record(source, csv.Name); record != nil {
		// OLM never installs a bundle with this property, so it came later.
		properties := slices.DeleteFunc(slices.Clone(record.Properties), func(p *api.Property) bool { return p.Type == "olm.deprecated" })
		annotation, err := projection.PropertiesAnnotationFromPropertyList(properties)
		if err != nil {
			return err
		}
		object.Annotations = map[string]string{projection.PropertiesAnnotationKey: annotation}
	}
	return c.csvs.Add(object)
}

// Resolve returns the InstallPlan that OLM makes for a namespace that has these
// Subscriptions, and these CSVs without one.
func (c *Cluster) Resolve(subs []Subscription, orphans ...CSV) ([]Step, error) {
	errs := []error{c.csvs.Replace(nil, ""), c.subs.Replace(nil, "")}
	for _, csv := range orphans {
		errs = append(errs, c.install("", csv))
	}
	for i, s := range subs {
		if s.Source == "" {
			s.Source = c.catalogs[0]
		}
		if s.Installed.Name != "" {
			errs = append(errs, c.install(s.Source, s.Installed))
		}
		errs = append(errs, c.subs.Add(&v1alpha1.Subscription{
			ObjectMeta: meta(strconv.Itoa(i)),
			Spec: &v1alpha1.SubscriptionSpec{
				CatalogSource: s.Source, CatalogSourceNamespace: namespace, Package: s.Package, Channel: s.Channel, StartingCSV: s.StartingCSV,
			},
			Status: v1alpha1.SubscriptionStatus{InstalledCSV: s.Installed.Name, CurrentCSV: s.Installed.Name},
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	resources, lookups, _, err := c.steps.ResolveSteps(namespace)
	if err != nil {
		return nil, err
	}
	created := map[string]string{}
	for _, r := range resources {
		var sub v1alpha1.Subscription
		if err := json.Unmarshal([]byte(r.Resource.Manifest), &sub); err != nil {
			return nil, err
		}
		created[r.Resolving] = sub.Spec.Channel
	}
	var steps []Step
	for _, l := range lookups {
		record := c.record(l.CatalogSourceRef.Name, l.Identifier)
		steps = append(steps, Step{CSV{l.Identifier, record.Version}, l.CatalogSourceRef.Name, record.PackageName, created[l.Identifier]})
	}
	return steps, nil
}

// Unsatisfiable reports whether an error of Resolve is one that OLM reports as
// ConstraintsNotSatisfiable, and not as ErrorPreventedResolution.
func Unsatisfiable(err error) bool {
	_, ok := errors.AsType[solver.NotSatisfiable](err)
	return ok
}

// Walk resolves and installs until nothing changes or the Subscription returns
// to a bundle, and gives the names of those that it moved to.
func (c *Cluster) Walk(sub Subscription) ([]string, error) {
	subs, start := []Subscription{sub}, sub.Installed.Name
	var hops []string
	const mostPlans = 1000 // a provider can loop too
	for range mostPlans {
		steps, err := c.Resolve(subs)
		if err != nil || len(steps) == 0 {
			return hops, err
		}
		for _, step := range steps {
			i := slices.IndexFunc(subs, func(s Subscription) bool { return s.Package == step.Package })
			if i < 0 {
				i, subs = len(subs), append(subs, Subscription{Source: step.Source, Package: step.Package, Channel: step.NewChannel})
			}
			if subs[i].Installed = step.CSV; i > 0 {
				continue
			}
			again := step.Name == start || slices.Contains(hops, step.Name)
			if hops = append(hops, step.Name); again {
				return hops, nil
			}
		}
	}
	return hops, fmt.Errorf("no end after %d InstallPlans", mostPlans)
}
