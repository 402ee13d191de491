package status

import (
	"cmp"
	"fmt"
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
			} else {
				f.fix, f.moreFix = w.unpackFix(w.sub.Spec.CatalogSourceNamespace, "")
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
func (op *operator) condition(t v1alpha1.SubscriptionConditionType) (v1alpha1.SubscriptionCondition, bool) {
	c := op.sub.Status.GetCondition(t)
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

func (w *walk) checkMissingPlan(f fact) {
	f.cause, f.detail = installPlanMissing, ""
	status := w.sub.Status
	unread := w.whyUnread(kindCSV, w.home) != ""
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
