package status

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// This file names the CatalogSource at fault. It goes by a Subscription's
// catalogHealth, which lists the sources that the namespace can see: the reason
// of CatalogSourcesUnhealthy only names the last change to that list.

const excludeGlobalAnnotation = "olm.operatorframework.io/exclude-global-namespace-resolution"

// unreadableClause matches a source in the resolver's error, as NAMESPACE/NAME.
var unreadableClause = regexp.MustCompile(`error using catalogsource ([^\s:/]+/[^\s:]+):`)

// sourceHealth says whether each source that the Subscription can see is
// healthy, by NAMESPACE/NAME.
func sourceHealth(sub *v1alpha1.Subscription) map[string]bool {
	health := map[string]bool{}
	for _, h := range sub.Status.CatalogHealth {
		if ref := h.CatalogSourceRef; ref != nil {
			health[ref.Namespace+"/"+ref.Name] = h.Healthy
		}
	}
	return health
}

func ownSource(sub *v1alpha1.Subscription) string {
	return sub.Spec.CatalogSourceNamespace + "/" + sub.Spec.CatalogSource
}

// ownSourceFails reports whether OLM finds the Subscription's source missing or unhealthy.
func (op *operator) ownSourceFails() bool {
	_, unhealthy := op.condition(v1alpha1.SubscriptionCatalogSourcesUnhealthy)
	return unhealthy && !sourceHealth(op.sub)[ownSource(op.sub)]
}

// unreadableSources returns those that have made resolution fail.
func (w *walk) unreadableSources() []string {
	var names []string
	if c, failed := w.condition(v1alpha1.SubscriptionResolutionFailed); failed {
		for _, m := range unreadableClause.FindAllStringSubmatch(c.Message, -1) {
			names = append(names, m[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *walk) checkSources(f fact) {
	health, own := sourceHealth(w.sub), ownSource(w.sub)
	if w.ownSourceFails() {
		f.cause = sourceUnhealthy
		if _, visible := health[own]; visible {
			f.message, f.fix = "CatalogSource "+own+" is unhealthy", "mend the CatalogSource, or correct source and sourceNamespace in the Subscription"
		} else {
			f = w.unseenSource(f)
		}
		if c, _ := w.condition(v1alpha1.SubscriptionResolutionFailed); slices.Contains(w.unreadableSources(), own) {
			f.detail = c.Message
		}
		w.degradedAfterGrace(f)
		return
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(health)), func(name string) bool { return health[name] })
	unreported := slices.DeleteFunc(slices.Clone(others), func(name string) bool { return slices.Contains(w.unreadableSources(), name) })
	switch {
	case len(unreported) > 0:
		f.message = fmt.Sprintf("this namespace also sees CatalogSource %s, which OLM finds unhealthy", printable.List(unreported))
	case len(others) == 0:
		f.message = "a CatalogSource other than " + own + " is unhealthy"
	default:
		return
	}
	f.cause = otherSourceUnhealthy
	w.note(f)
}

// unseenSource tells a source that does not exist from one that is out of sight.
func (w *walk) unseenSource(f fact) fact {
	const visibility = "A CatalogSource is visible only from its own namespace, or from all if it is in OLM's global one, such as olm or openshift-marketplace."
	name, namespace, own := w.sub.Spec.CatalogSource, w.sub.Spec.CatalogSourceNamespace, ownSource(w.sub)
	inSight := namespace == w.home
	for other := range sourceHealth(w.sub) {
		inSight = inSight || strings.HasPrefix(other, namespace+"/")
	}
	exists := w.namespace(namespace).sources[name] != nil
	f.fix = "create the CatalogSource, or correct source and sourceNamespace in the Subscription"
	switch {
	case exists && inSight:
		f.message, f.fix = "OLM has not taken up CatalogSource "+own, "if this lasts, read the log of OLM's catalog operator"
		return f
	case exists:
		f.message, f.detail = fmt.Sprintf("CatalogSource %s exists, but is not visible from namespace %s", own, w.home), visibility
		f.fix = fmt.Sprintf("move the CatalogSource to namespace %s or to the global one, and set sourceNamespace to match", w.home)
		return f
	case inSight || w.whyUnread(kindSource, namespace) == "":
		f.message = "CatalogSource " + own + " does not exist"
	default:
		f.message, f.detail = fmt.Sprintf("CatalogSource %s does not exist, or is not visible from namespace %s", own, w.home), visibility
	}
	for _, other := range slices.Sorted(maps.Keys(sourceHealth(w.sub))) {
		if elsewhere, sameName := strings.CutSuffix(other, "/"+name); sameName {
			f.fix = fmt.Sprintf("set sourceNamespace to %s, which has a CatalogSource of that name", elsewhere)
		}
	}
	return f
}

// checkResolutionError is for a resolution that did not get as far as solving.
func (w *walk) checkResolutionError(f fact) {
	f.cause, f.message = resolutionError, "an error keeps OLM from reading the catalogs"
	culprits, own := w.unreadableSources(), ownSource(w.sub)
	if len(culprits) == 0 {
		w.degradedAfterGrace(f)
		return
	}
	if w.ownSourceFails() {
		if culprits = slices.DeleteFunc(culprits, func(name string) bool { return name == own }); len(culprits) == 0 {
			return
		}
	}
	// OLM gives ResolutionFailed no time.
	if c, unhealthy := w.condition(v1alpha1.SubscriptionCatalogSourcesUnhealthy); unhealthy {
		f.since = firstKnown(f.since, when(c.LastTransitionTime))
	}
	f.message = fmt.Sprintf("OLM cannot read CatalogSource %s, and so resolves nothing in this namespace", printable.List(culprits))
	f.fix = "mend that CatalogSource"
	if !slices.Contains(culprits, own) {
		f.moreDetail = []string{"OLM reads every catalog that the namespace can see, not only the Subscription's own."}
		f.fix = "mend or delete that CatalogSource"
	}
	// The annotation would hide the Subscription's own source too, if that were global.
	local := func(name string) bool { return strings.HasPrefix(name, w.home+"/") }
	if local(own) && !slices.ContainsFunc(culprits, local) {
		f.fix += ", or annotate the OperatorGroup to exclude the global catalogs:"
		f.moreFix = []string{w.kubectl("annotate", "operatorgroup", "--all", excludeGlobalAnnotation+"=true")}
	}
	w.degradedAfterGrace(f)
}
