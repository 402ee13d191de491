package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
)

const subscriptionResource = "subscriptions.operators.coreos.com"

func (w *walk) checkSubscription() {
	sub, at := w.sub, w.top()
	w.step(at, 0, cmp.Or(string(sub.Status.State), "no state"))
	if sub.DeletionTimestamp != nil {
		w.progressing(fact{cause: uninstalling, at: at, since: *sub.DeletionTimestamp, message: "Subscription " + sub.Name + " is being deleted"})
	}
	for _, c := range sub.Status.Conditions {
		if c.Status != corev1.ConditionTrue || w.outdated(c.Type) {
			continue
		}
		f := fact{at: at, since: when(c.LastTransitionTime), detail: c.Message}
		switch {
		case c.Type == v1alpha1.SubscriptionCatalogSourcesUnhealthy:
			w.checkSources(f)
		case c.Type == v1alpha1.SubscriptionResolutionFailed:
			w.checkResolution(f, c)
		case c.Type == v1alpha1.SubscriptionBundleUnpacking:
			f.cause, f.message = unpacking, "OLM is unpacking a bundle"
			w.progressing(f)
		case c.Type == v1alpha1.SubscriptionBundleUnpackFailed:
			f.cause, f.message = unpackFailed, "OLM could not unpack a bundle"
			if c.Reason == "EnsureInstallPlanFailed" {
				f.origin, f.message = OriginOLM, "OLM could not create the InstallPlan"
			}
			w.degraded(f)
		case c.Type == v1alpha1.SubscriptionInstallPlanMissing:
			w.checkMissingPlan(f)
		case strings.HasSuffix(string(c.Type), "Deprecated"):
			w.checkDeprecation(f, c)
		}
	}
	w.checkPlan()
}

// condition returns a condition of the Subscription, and whether it is true.
func (w *walk) condition(t v1alpha1.SubscriptionConditionType) (v1alpha1.SubscriptionCondition, bool) {
	c := w.sub.Status.GetCondition(t)
	return c, c.Status == corev1.ConditionTrue
}

// outdated reports whether a condition on unpacking is left over. OLM does not
// clear these when it makes the plan, only when it next resolves with success,
// which a plan that waits or has failed puts off.
func (w *walk) outdated(t v1alpha1.SubscriptionConditionType) bool {
	if t != v1alpha1.SubscriptionBundleUnpacking && t != v1alpha1.SubscriptionBundleUnpackFailed {
		return false
	}
	if _, failed := w.condition(v1alpha1.SubscriptionResolutionFailed); failed && t == v1alpha1.SubscriptionBundleUnpacking {
		return true
	}
	phase, _, _ := w.phaseByConditions()
	if _, plan := w.plan(); plan != nil {
		phase = plan.Status.Phase
	}
	return w.sub.Status.State == v1alpha1.SubscriptionStateUpgradePending && (phase == v1alpha1.InstallPlanPhaseRequiresApproval ||
		phase == v1alpha1.InstallPlanPhaseFailed && t == v1alpha1.SubscriptionBundleUnpacking)
}

// checkSources goes by catalogHealth: the condition's reason only names the
// last change to the set of sources.
func (w *walk) checkSources(f fact) {
	spec := w.sub.Spec
	own := spec.CatalogSourceNamespace + "/" + spec.CatalogSource
	state := "does not exist"
	for _, h := range w.sub.Status.CatalogHealth {
		if ref := h.CatalogSourceRef; ref == nil || ref.Namespace+"/"+ref.Name != own {
			continue
		}
		if state = "is unhealthy"; h.Healthy {
			f.cause, f.message = otherSourceUnhealthy, "a CatalogSource other than "+own+" is unhealthy"
			w.note(f)
			return
		}
	}
	f.cause, f.message = sourceUnhealthy, fmt.Sprintf("CatalogSource %s %s", own, state)
	f.fix = "mend the CatalogSource, or correct source and sourceNamespace in the Subscription"
	w.degradedAfterGrace(f)
}

func (w *walk) checkDeprecation(f fact, c v1alpha1.SubscriptionCondition) {
	what := strings.ToLower(strings.TrimSuffix(string(c.Type), "Deprecated"))
	// The plain Deprecated repeats the others.
	if what == "" && slices.ContainsFunc(w.sub.Status.Conditions, func(other v1alpha1.SubscriptionCondition) bool {
		return other.Type != c.Type && other.Status == corev1.ConditionTrue && strings.HasSuffix(string(other.Type), "Deprecated")
	}) {
		return
	}
	f.cause, f.message = deprecated, fmt.Sprintf("the catalog has deprecated this %s", cmp.Or(what, "operator"))
	w.note(f)
}

// These match clauses of the resolver's message, which every Subscription of
// the namespace gets, whichever is at fault.
var (
	startingClause = regexp.MustCompile(`no operators found with name (\S+) in channel (\S*) of package \S+ in the catalog referenced by subscription ([^\s,]+)`)
	orphanClause   = regexp.MustCompile(`clusterserviceversion (\S+) exists and is not referenced by a subscription`)
)

// blockingOrphans returns the CSVs that the resolver complains of.
func (w *walk) blockingOrphans() []string {
	var names []string
	if c, failed := w.condition(v1alpha1.SubscriptionResolutionFailed); failed {
		for _, m := range orphanClause.FindAllStringSubmatch(c.Message, -1) {
			names = append(names, m[1])
		}
	}
	return names
}

func (w *walk) checkResolution(f fact, c v1alpha1.SubscriptionCondition) {
	if c.Reason == "ErrorPreventedResolution" {
		f.cause, f.message = resolutionError, "an error keeps OLM from reading the catalogs"
		w.degradedAfterGrace(f)
		return
	}
	for _, m := range startingClause.FindAllStringSubmatch(c.Message, -1) {
		if m[3] == w.sub.Name {
			f.cause = startingCSVMissing
			f.message = fmt.Sprintf("startingCSV %s is not in channel %s of the catalog", m[1], cmp.Or(m[2], "(default)"))
			f.detail = "OLM installs nothing until it is. Whatever already runs is left alone."
			f.fix = fmt.Sprintf("publish %s in that channel, and OLM recovers by itself; or set startingCSV to a bundle that is there", m[1])
			w.degraded(f)
			return
		}
	}
	blocking := w.blockingOrphans()
	if slices.ContainsFunc(w.orphans, func(c *csv) bool { return slices.Contains(blocking, c.Name) }) {
		return
	}
	if w.checkHandover(f, blocking) {
		return
	}
	f.cause, f.message = unsatisfiable, "OLM cannot resolve the Subscriptions of this namespace"
	if len(w.ns.subscriptions) > 1 {
		f.moreDetail = []string{"They are resolved together, so another Subscription may be at fault."}
	}
	w.degraded(f)
}

// checkHandover accounts for a resolution failure that every upgrade can cause:
// a Subscription refers to one CSV only, so while two exist the resolver takes
// the other for an orphan. The condition also outlasts the old CSV, by minutes.
func (w *walk) checkHandover(f fact, blocking []string) bool {
	if len(blocking) == 0 {
		return false
	}
	var busy, done *operator
	for _, name := range blocking {
		i := slices.IndexFunc(w.neighbours[w.id.Namespace], func(op *operator) bool { return op.handsOver(name) })
		if i < 0 {
			return false
		}
		if op := w.neighbours[w.id.Namespace][i]; len(op.earlier) > 0 {
			busy = op
		} else {
			done = op
		}
	}
	switch {
	case busy == w.operator:
	case busy != nil:
		f.cause, f.message = unsatisfiable, fmt.Sprintf("OLM resolves nothing in this namespace until the upgrade to %s is over", busy.target.Name)
		w.note(f)
	default:
		f.cause, f.message = resolutionOutdated, "OLM has not looked for further upgrades since it installed "+done.target.Name
		f.detail = "Its ResolutionFailed is left over from that upgrade, and goes when it next does."
		w.note(f)
	}
	return true
}

func (w *walk) checkMissingPlan(f fact) {
	f.cause, f.detail = installPlanMissing, ""
	status := w.sub.Status
	unread := w.whyUnread(kindCSV, w.id.Namespace) != ""
	if w.target != nil || unread && status.InstalledCSV != "" && status.InstalledCSV == w.targetName() {
		f.message = "the InstallPlan is gone, which is harmless: OLM prunes old ones"
		w.note(f)
		return
	}
	f.message = fmt.Sprintf("the InstallPlan was deleted before it installed %s", cmp.Or(w.targetName(), "anything"))
	f.fix = w.recreateFix()
	w.degraded(f)
}

func (w *walk) recreateFix() string {
	if w.serving == nil {
		return "delete the Subscription and create it again"
	}
	return fmt.Sprintf("delete the Subscription and create it again; that orphans %s, which this command then shows how to relink", w.serving.Name)
}

// checkState reports the Subscription's own state, unless something more exact
// has accounted for it.
func (w *walk) checkState() {
	status := w.sub.Status
	f := fact{at: w.top(), since: firstKnown(status.LastUpdated, w.sub.CreationTimestamp)}
	switch status.State {
	case v1alpha1.SubscriptionStateAtLatest:
	case v1alpha1.SubscriptionStateFailed:
		f.cause, f.message = upgradeFailed, fmt.Sprintf("the upgrade to %s failed, and OLM waits for a newer bundle", status.CurrentCSV)
		f.fix = "publish a bundle that replaces or skips it"
		w.degraded(f)
	case v1alpha1.SubscriptionStateNone, v1alpha1.SubscriptionStateUpgradeAvailable, v1alpha1.SubscriptionStateUpgradePending:
		if slices.ContainsFunc(w.entries, w.explainsState) {
			return
		}
		f.cause, f.message = w.motion(), "OLM has yet to resolve Subscription "+w.sub.Name
		if status.State == v1alpha1.SubscriptionStateUpgradePending && status.CurrentCSV != "" {
			f.message = "OLM has yet to install " + status.CurrentCSV
		}
		w.progressing(f)
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("Subscription %s is in the unknown state %q", w.sub.Name, status.State)
		w.unknown(f, Degraded)
	}
}

func (w *walk) explainsState(e entry) bool {
	switch {
	case e.Cause == approvalRequired.name, e.Cause == upgradeBlocked.name, e.Cause == orphanCSV.name:
		return true
	case e.Condition == Available, e.Condition == "", e.Cause == notObserved.name:
		return false
	}
	return e.at.depth < atCSV || e.at.depth == atCSV && e.at.Name == w.targetName()
}

// motion is the cause of ordinary progress by OLM.
func (w *walk) motion() *cause {
	if w.upgrading() {
		return upgrading
	}
	return installing
}
