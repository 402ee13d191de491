package status

import (
	"cmp"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

type csv = v1alpha1.ClusterServiceVersion

// operator is the objects behind one Report.
type operator struct {
	id Object
	// home is the namespace that it runs in, and ns what that holds.
	home string
	ns   *namespace
	// One of these is set in a report on OLM v1, and then none of the rest.
	extension      *extension.ClusterExtension
	clusterCatalog *extension.ClusterCatalog

	// sub is nil for a CSV that has no Subscription.
	sub *v1alpha1.Subscription
	// target is the CSV that OLM is heading for, and serving the one in charge.
	// Either is nil if it does not exist.
	target, serving *csv
	// earlier are the CSVs on their way out, newest first.
	earlier []*csv
	// orphans are of the Subscription's package, but unknown to it. The newest
	// is first.
	orphans []*csv
	// bootstrap is empty if a CSV serves.
	bootstrap bootstrap
}

// reported returns all that gets a report, in order.
func (s *clusterState) reported(catalogs ...*catalog.Catalog) []*operator {
	return append(s.operators(catalogs...), s.extensionOperators()...)
}

// operators groups the objects of OLM v0, by namespace and name. The catalogs,
// of which any may be nil, help to tell what belongs together.
func (s *clusterState) operators(catalogs ...*catalog.Catalog) []*operator {
	catalogs = slices.DeleteFunc(slices.Clone(catalogs), func(c *catalog.Catalog) bool { return c == nil })
	packages := map[string][]string{}
	for _, c := range catalogs {
		for _, p := range c.Packages {
			for _, b := range p.Bundles {
				packages[b.Name] = append(packages[b.Name], p.Name)
			}
		}
	}
	var all []*operator
	for name, ns := range s.namespaces {
		if s.only == "" || name == s.only {
			all = append(all, ns.operators(name, packages)...)
		}
	}
	for _, op := range all {
		if op.serving == nil {
			op.bootstrap = op.findBootstrap(catalogs)
		}
	}
	slices.SortFunc(all, func(a, b *operator) int {
		return cmp.Or(cmp.Compare(a.id.Namespace, b.id.Namespace), cmp.Compare(a.id.Name, b.id.Name), cmp.Compare(a.id.Kind, b.id.Kind))
	})
	return all
}

// operators takes the packages that a catalog gives each bundle name.
func (ns *namespace) operators(name string, packages map[string][]string) []*operator {
	var found []*operator
	var subs []pairing.Subscription
	claimed := map[*csv]bool{}
	for _, sub := range sorted(ns.subscriptions) {
		op := &operator{id: Object{kindSubscription.Kind, name, sub.Name}, home: name, ns: ns, sub: sub}
		op.followStatus()
		for _, c := range op.csvs() {
			claimed[c] = true
		}
		found, subs = append(found, op), append(subs, op.pairable())
	}
	match := pairing.Among(subs)
	for _, c := range sorted(ns.csvs) {
		if claimed[c] {
			continue
		}
		matches, _ := match(pairing.CSV{Namespace: name, Name: c.Name, Labels: c.Labels, Packages: packages[c.Name]})
		for _, i := range matches {
			found[i].adopt(c)
		}
		if len(matches) == 0 {
			found = append(found, &operator{id: Object{kindCSV.Kind, name, c.Name}, home: name, ns: ns, target: c})
		}
	}
	for _, op := range found {
		slices.SortStableFunc(op.orphans, func(a, b *csv) int { return b.Spec.Version.Compare(a.Spec.Version.Version) })
		op.serving = op.pickServing()
	}
	return found
}

func (op *operator) pairable() pairing.Subscription {
	return pairing.Subscription{
		Namespace: op.id.Namespace, Package: op.sub.Spec.Package, StartingCSV: op.sub.Spec.StartingCSV,
		CurrentCSV: op.sub.Status.CurrentCSV, InstalledCSV: op.sub.Status.InstalledCSV,
	}
}

func (op *operator) targetName() string {
	return cmp.Or(op.sub.Status.CurrentCSV, op.sub.Status.InstalledCSV)
}

// followStatus finds the CSVs that the Subscription names, and those that they
// replace, which it stops naming as soon as the successor exists.
func (op *operator) followStatus() {
	met := map[string]bool{"": true}
	for _, name := range []string{op.targetName(), op.sub.Status.InstalledCSV} {
		for c := op.ns.csvs[name]; c != nil && !met[c.Name]; c = op.ns.csvs[c.Spec.Replaces] {
			if met[c.Name] = true; c.Name == op.targetName() {
				op.target = c
			} else {
				op.earlier = append(op.earlier, c)
			}
		}
	}
}

// adopt takes a CSV of the Subscription's package that its status does not lead to.
func (op *operator) adopt(c *csv) {
	leaving := c.Status.Phase == v1alpha1.CSVPhaseReplacing || c.Status.Phase == v1alpha1.CSVPhaseDeleting || c.DeletionTimestamp != nil
	switch {
	case leaving:
		op.earlier = append(op.earlier, c)
	case op.ns.planned(c.Name, v1alpha1.InstallPlanPhaseInstalling):
		// A plan can create its CSV before OLM has updated the Subscription.
		if op.target != nil {
			op.earlier = slices.Insert(op.earlier, 0, op.target)
		}
		op.target = c
	default:
		op.orphans = append(op.orphans, c)
	}
}

// planned reports whether a plan in that phase is for the CSV.
func (ns *namespace) planned(name string, phase v1alpha1.InstallPlanPhase) bool {
	for _, plan := range ns.plans {
		if plan.Status.Phase == phase && slices.Contains(plan.Spec.ClusterServiceVersionNames, name) {
			return true
		}
	}
	return false
}

func (op *operator) pickServing() *csv {
	arrived := op.target != nil && op.target.Status.Phase == v1alpha1.CSVPhaseSucceeded
	if op.target == nil && len(op.orphans) > 0 && op.ns.csvs[op.sub.Status.InstalledCSV] == nil {
		return op.orphans[0]
	}
	// OLM removes no predecessor until a successor has succeeded, so the oldest
	// that is left is the last one known to have worked.
	for _, c := range slices.Backward(op.earlier) {
		going := c.DeletionTimestamp != nil || c.Status.Phase == v1alpha1.CSVPhaseDeleting
		if !going && (c.Status.Phase == v1alpha1.CSVPhaseReplacing || !arrived) {
			return c
		}
	}
	if op.target == nil && len(op.earlier) > 0 {
		return op.earlier[0]
	}
	return op.target
}

// csvs returns all of the operator's CSVs, each after those that it replaces.
func (op *operator) csvs() []*csv {
	all := slices.Concat(op.earlier, op.orphans)
	if slices.Reverse(all); op.target != nil {
		all = append(all, op.target)
	}
	return all
}

// handsOver reports whether the CSV of that name takes part in a Subscription's
// upgrade, or has just been removed by one.
func (op *operator) handsOver(name string) bool {
	switch {
	case op.sub == nil || op.target == nil:
		return false
	case len(op.earlier) > 0 && name == op.target.Name:
		return true
	}
	return name == op.target.Spec.Replaces || slices.ContainsFunc(op.earlier, func(c *csv) bool { return c.Name == name })
}

// upgrading tells an upgrade from a first installation.
func (op *operator) upgrading() bool {
	if op.extension != nil {
		return op.installedBundle().Name != ""
	}
	if op.sub == nil {
		phase := op.target.Status.Phase
		return op.ns.csvs[op.target.Spec.Replaces] != nil || phase == v1alpha1.CSVPhaseReplacing || phase == v1alpha1.CSVPhaseDeleting
	}
	status := op.sub.Status
	return len(op.earlier) > 0 || op.target != nil && op.ns.planned(op.target.Spec.Replaces, v1alpha1.InstallPlanPhaseComplete) ||
		status.InstalledCSV != "" && (status.InstalledCSV != op.targetName() || status.State == v1alpha1.SubscriptionStateUpgradeAvailable)
}

// runs reports whether there is an operator that could have operands.
func (op *operator) runs() bool {
	return op.serving != nil || len(op.bootstrap.deployments) > 0 || op.extension != nil && op.installedBundle().Name != ""
}

// packageName is empty if there is no Subscription or ClusterExtension.
func (op *operator) packageName() string {
	switch {
	case op.sub != nil:
		return op.sub.Spec.Package
	case op.extension != nil:
		return op.extension.Spec.Source.Catalog.PackageName
	}
	return ""
}

// is reports whether name is that of the report, or of the operator's package or bundle.
func (op *operator) is(name string) bool {
	if op.clusterCatalog != nil {
		return name == op.id.Name
	}
	if op.extension != nil {
		return name != "" && (name == op.id.Name || name == op.packageName() || name == op.installedBundle().Name)
	}
	if op.sub != nil {
		return name == op.id.Name || name == op.sub.Spec.Package || slices.ContainsFunc(op.csvs(), func(c *csv) bool { return c.Name == name })
	}
	matches, _ := pairing.Match(pairing.CSV{Namespace: op.id.Namespace, Name: op.id.Name, Labels: op.target.Labels},
		[]pairing.Subscription{{Namespace: op.id.Namespace, Package: name}})
	return name == op.id.Name || len(matches) > 0
}

// deployments returns those of the operator's that exist.
func (op *operator) deployments() []*appsv1.Deployment {
	if op.extension != nil {
		return op.extensionDeployments()
	}
	found := slices.Clone(op.bootstrap.deployments)
	for _, name := range deploymentNames(op.csvs()...) {
		if d := op.ns.deployments[name]; d != nil {
			found = append(found, d)
		}
	}
	return found
}

// deploymentNames returns, sorted, the Deployments that the CSVs install. A nil
// CSV has none.
func deploymentNames(csvs ...*csv) []string {
	var names []string
	for _, c := range csvs {
		if c != nil {
			for _, d := range c.Spec.InstallStrategy.StrategySpec.DeploymentSpecs {
				names = append(names, d.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// sorted returns the values in the order of their names.
func sorted[T any](byName map[string]T) []T {
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}
