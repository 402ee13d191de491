package status

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// plan returns the name of the Subscription's plan, if it has one, and the plan,
// if that was read.
func (w *walk) plan() (string, *v1alpha1.InstallPlan) {
	if ref := w.sub.Status.InstallPlanRef; ref != nil {
		return ref.Name, w.ns.plans[ref.Name]
	}
	return "", nil
}

// checkPlan reads the plan itself if it can: the Subscription's conditions lag,
// and another Subscription can make a shared plan Manual.
func (w *walk) checkPlan() {
	name, plan := w.plan()
	if plan == nil {
		w.checkPlanByConditions(name)
		return
	}
	at, status := w.subject(kindPlan, name, atPlan), plan.Status
	bundles := plan.Spec.ClusterServiceVersionNames
	w.step(at, 1, fmt.Sprintf("%s (%s)", cmp.Or(string(status.Phase), "no phase"), printable.List(bundles)))
	if status.Phase == v1alpha1.InstallPlanPhaseComplete {
		return
	}
	if w.checkLookups(at, status) {
		return
	}
	f := fact{at: at, since: when(status.StartTime), detail: status.Message}
	// A Manual plan may have waited long for its approval.
	if plan.Spec.Approval != v1alpha1.ApprovalManual || !plan.Spec.Approved {
		f.since = firstKnown(f.since, plan.CreationTimestamp)
	}
	installed := status.GetCondition(v1alpha1.InstallPlanInstalled)
	phase := status.Phase
	switch {
	case phase == v1alpha1.InstallPlanPhaseFailed:
		f.since, f.detail = when(installed.LastTransitionTime), cmp.Or(installed.Message, f.detail)
	case installed.Status == corev1.ConditionFalse && installed.Reason == v1alpha1.InstallPlanReasonInstallCheckFailed:
		w.degradedAfterGrace(fact{
			cause: operatorGroupInvalid, at: at, since: when(installed.LastTransitionTime), detail: installed.Message,
			message: fmt.Sprintf("InstallPlan %s is held up by the OperatorGroup or its service account", name), fix: operatorGroupFix,
		})
	}
	if phase == v1alpha1.InstallPlanPhaseRequiresApproval && plan.Spec.Approved {
		phase = v1alpha1.InstallPlanPhaseInstalling
	}
	w.checkPlanPhase(f, name, phase, bundles)
}

// checkLookups reports whether a bundle that failed to unpack accounts for the plan.
func (w *walk) checkLookups(at subject, status v1alpha1.InstallPlanStatus) (failed bool) {
	for _, lookup := range status.BundleLookups {
		if c := lookup.GetCondition(v1alpha1.BundleLookupFailed); c.Status == corev1.ConditionTrue {
			failed = true
			w.degraded(fact{cause: unpackFailed, at: at, since: when(c.LastTransitionTime), detail: c.Message,
				message: fmt.Sprintf("OLM could not unpack %s from %s", lookup.Identifier, lookup.Path)})
		} else if c := lookup.GetCondition(v1alpha1.BundleLookupPending); c.Status == corev1.ConditionTrue && status.Phase != v1alpha1.InstallPlanPhaseFailed {
			w.progressing(fact{cause: unpacking, at: at, since: when(c.LastTransitionTime), detail: c.Message,
				message: "OLM is unpacking " + lookup.Identifier})
		}
	}
	return failed
}

// phaseByConditions returns the plan's phase as the Subscription last saw it,
// and the condition that says so. It is false if none does.
func (w *walk) phaseByConditions() (v1alpha1.InstallPlanPhase, v1alpha1.SubscriptionCondition, bool) {
	if c, ok := w.condition(v1alpha1.SubscriptionInstallPlanFailed); ok {
		return v1alpha1.InstallPlanPhaseFailed, c, true
	}
	c, ok := w.condition(v1alpha1.SubscriptionInstallPlanPending)
	if !ok || c.Reason == v1alpha1.InstallPlanNotYetReconciled {
		return v1alpha1.InstallPlanPhaseNone, c, ok
	}
	return v1alpha1.InstallPlanPhase(c.Reason), c, true
}

func (w *walk) checkPlanByConditions(name string) {
	_, gone := w.condition(v1alpha1.SubscriptionInstallPlanMissing)
	if phase, c, ok := w.phaseByConditions(); ok && !gone {
		w.checkPlanPhase(fact{at: w.top(), since: when(c.LastTransitionTime), detail: c.Message}, name, phase, []string{w.targetName()})
	}
}

func (w *walk) checkPlanPhase(f fact, name string, phase v1alpha1.InstallPlanPhase, bundles []string) {
	plan := "the InstallPlan"
	if name != "" {
		plan = "InstallPlan " + name
	}
	if bundles = slices.DeleteFunc(slices.Clone(bundles), func(b string) bool { return b == "" }); len(bundles) > 0 {
		plan += " for " + printable.List(bundles)
	}
	switch phase {
	case v1alpha1.InstallPlanPhaseComplete:
	case v1alpha1.InstallPlanPhaseNone, v1alpha1.InstallPlanPhasePlanning, v1alpha1.InstallPlanPhaseInstalling:
		f.cause, f.message = w.motion(), "OLM is carrying out "+plan
		w.progressing(f)
	case v1alpha1.InstallPlanPhaseRequiresApproval:
		f.cause, f.message = approvalRequired, plan+" awaits approval"
		if w.sub.Spec.InstallPlanApproval != v1alpha1.ApprovalManual {
			f.detail = "This Subscription is Automatic, but one Manual Subscription makes every plan of its namespace Manual."
		}
		if name != "" {
			f.fix, f.moreFix = "approve it:", []string{w.kubectl("patch", "installplan", name, "--type=merge", "-p", `{"spec":{"approved":true}}`)}
		}
		if w.serving != nil || w.sub.Status.InstalledCSV != "" && w.whyUnread(kindCSV, w.id.Namespace) != "" {
			w.note(f)
		} else {
			w.progressing(f)
		}
	case v1alpha1.InstallPlanPhaseFailed:
		f.cause, f.message = installPlanFailed, plan+" failed"
		f.fix = "OLM does not retry a failed plan: mend the cause, then " + w.recreateFix()
		w.degraded(f)
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("%s is in the unknown phase %q", plan, phase)
		w.unknown(f, Degraded)
	}
}
