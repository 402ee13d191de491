package status

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// plan returns the name of the Subscription's plan, if it has one, and the plan,
// if that was read.
func (op *operator) plan() (string, *v1alpha1.InstallPlan) {
	if ref := op.sub.Status.InstallPlanRef; ref != nil {
		return ref.Name, op.ns.plans[ref.Name]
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
			f := fact{cause: unpackFailed, at: at, since: when(c.LastTransitionTime), detail: c.Message,
				message: fmt.Sprintf("OLM could not unpack %s from %s", lookup.Identifier, lookup.Path)}
			namespace := w.sub.Spec.CatalogSourceNamespace
			if lookup.CatalogSourceRef != nil {
				namespace = lookup.CatalogSourceRef.Namespace
			}
			f.fix, f.moreFix = w.unpackFix(namespace, lookup.Path)
			if status.Phase == v1alpha1.InstallPlanPhaseFailed {
				f.moreFix = append(f.moreFix, "OLM does not retry a failed plan, so then "+w.recreateFix()+".")
			}
			w.degraded(f)
		} else if c := lookup.GetCondition(v1alpha1.BundleLookupPending); c.Status == corev1.ConditionTrue && status.Phase != v1alpha1.InstallPlanPhaseFailed {
			w.progressing(fact{cause: unpacking, at: at, since: when(c.LastTransitionTime), detail: c.Message,
				message: "OLM is unpacking " + lookup.Identifier})
		}
	}
	return failed
}

// unpackFix says how to make OLM unpack again. The namespace is that of the
// CatalogSource, and the image may be empty.
func (w *walk) unpackFix(namespace, image string) (fix string, more []string) {
	fix = "mend the bundle's image, or the access to it; then delete the failed unpack Job and its ConfigMap, in the CatalogSource's namespace"
	if image == "" {
		return fix + ". This lists the Jobs:", []string{w.kubectlIn(namespace, "get", "jobs")}
	}
	// OLM names both after the image.
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(image)))[:63]
	return fix + ":", []string{w.kubectlIn(namespace, "delete", "job,configmap", name, "--ignore-not-found")}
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
	// InstallPlanPending outlasts its plan. Once the CSV exists, that shows the progress.
	status := w.sub.Status
	arrived := status.State == v1alpha1.SubscriptionStateAtLatest && status.InstalledCSV != "" && status.InstalledCSV == w.targetName()
	if phase, c, ok := w.phaseByConditions(); ok && !gone && (!arrived || phase == v1alpha1.InstallPlanPhaseFailed) {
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
		w.checkApproval(f, name, bundles)
	case v1alpha1.InstallPlanPhaseFailed:
		f.cause, f.message = installPlanFailed, plan+" failed"
		f.fix = "OLM does not retry a failed plan: mend the cause, then " + w.recreateFix()
		if strings.Contains(strings.ToLower(f.detail), "bundle unpacking failed") {
			f.cause, f.message = unpackFailed, plan+" failed, as OLM could not unpack a bundle"
			f.fix, f.moreFix = w.unpackFix(w.sub.Spec.CatalogSourceNamespace, "")
			f.moreFix = append(f.moreFix, "OLM does not retry a failed plan, so then "+w.recreateFix()+".")
		}
		w.degraded(f)
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("%s is in the unknown phase %q", plan, phase)
		w.unknown(f, Degraded)
	}
}
