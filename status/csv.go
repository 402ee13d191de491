package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

const operatorGroupFix = "give the namespace exactly one OperatorGroup, whose targets the CSV's installModes support and whose service account, if any, exists"

// checkCSVs checks each CSV, with its Deployments below it in the tree.
func (w *walk) checkCSVs(level int) {
	if w.serving == nil {
		w.checkAbsence(level)
	}
	seen := map[string]bool{}
	for _, c := range w.csvs() {
		at := w.subject(kindCSV, c.Name, atCSV)
		state := cmp.Or(string(c.Status.Phase), "no phase")
		if c.Status.Phase == v1alpha1.CSVPhaseFailed || c.Status.Phase == v1alpha1.CSVPhasePending {
			state += " (" + cmp.Or(string(c.Status.Reason), "no reason") + ")"
		}
		if slices.Contains(w.orphans, c) {
			state += ", orphaned"
			w.checkOrphan(c, at)
		}
		w.step(at, level, state)
		w.checkPhase(c, at)
		if c != w.serving && c != w.target {
			continue
		}
		names := deploymentNames(c)
		if len(names) == 0 && c == w.serving && c.Status.Phase != v1alpha1.CSVPhaseSucceeded && c.Status.Phase != v1alpha1.CSVPhaseReplacing {
			w.unavailable(fact{cause: notInstalled, at: at, message: c.Name + " has not succeeded"})
		}
		if len(names) > 0 && c == w.serving {
			w.unread(kindDeployment, at, conditionTypes...)
		}
		for _, name := range names {
			if !seen[name] && w.whyUnread(kindDeployment, w.home) == "" {
				seen[name] = true
				w.checkDeploymentOf(c, name, level+1)
			}
		}
	}
}

// checkAbsence is for a Subscription of which no CSV was seen.
func (w *walk) checkAbsence(level int) {
	installed := w.sub.Status.InstalledCSV
	// A Subscription that has installed nothing settles it, even if CSVs were not
	// read, unless something else tells of one.
	hasOwner := func(d *appsv1.Deployment) bool { return len(d.OwnerReferences) > 0 && w.madeByOwnCSV(d) }
	toldOf := installed != "" || len(w.blockingOrphans()) > 0 || slices.ContainsFunc(sorted(w.ns.deployments), hasOwner)
	if toldOf && w.unread(kindCSV, w.top(), conditionTypes...) {
		return
	}
	unread := w.whyUnread(kindDeployment, w.home)
	if len(w.bootstrap.deployments) > 0 && unread == "" {
		w.checkBootstrap(level)
	} else {
		f := fact{cause: notInstalled, at: w.top(), message: fmt.Sprintf("no CSV of package %s is installed", w.sub.Spec.Package)}
		if unread != "" {
			f.detail = "A bootstrap Deployment may run all the same. Deployments were not read: " + unread + "."
		}
		w.unavailable(f)
	}
	if installed != "" && installed == w.targetName() {
		w.degraded(fact{
			cause: csvMissing, at: w.subject(kindCSV, installed, atCSV), fix: w.recreateFix(),
			message: fmt.Sprintf("Subscription %s has installed %s, but that CSV is gone", w.sub.Name, installed),
		})
	}
}

func (w *walk) checkOrphan(c *csv, at subject) {
	f := fact{cause: orphanCSV, at: at, message: fmt.Sprintf("%s is an orphan: Subscription %s does not know of it", c.Name, w.sub.Name)}
	const danger = "Do not simply delete the CSV: that deletes its Deployments and their pods too."
	if c != w.serving {
		f.detail = "The Subscription has another CSV, so this one is left over."
		f.fix = "remove it and leave its workloads running:"
		f.moreFix = []string{w.kubectl("delete", "csv", c.Name, "--cascade=orphan"), danger}
		w.degraded(f)
		return
	}
	f.detail = "It was applied directly, or outlived an earlier Subscription. OLM does not adopt such a CSV, and if it owns an API, resolves nothing in this namespace."
	then := "Upgrades then start at once."
	if w.sub.Spec.InstallPlanApproval == v1alpha1.ApprovalManual {
		then = "Upgrades then start, each awaiting approval."
	}
	name, _ := json.Marshal(c.Name) // cannot fail for a string
	patch := fmt.Sprintf(`{"status":{"currentCSV":%s,"installedCSV":%s}}`, name, name)
	f.fix = "relink it, which restarts no pod:"
	f.moreFix = []string{
		w.kubectl("patch", subscriptionResource, w.sub.Name, "--subresource=status", "--type=merge", "-p", patch),
		then + " If OLM is resolving at that moment it overwrites the patch: check, and run it again.",
		danger,
	}
	w.degraded(f)
}

func blocked(c *csv) bool {
	return c != nil && c.Status.Phase == v1alpha1.CSVPhasePending && c.Status.Reason == v1alpha1.CSVReasonOperatorConditionNotUpgradeable
}

// checkPhase reads phase and reason only: a CSV's conditions are its history.
func (w *walk) checkPhase(c *csv, at subject) {
	status := c.Status
	f := fact{at: at, since: firstKnown(when(status.LastTransitionTime), c.CreationTimestamp), detail: status.Message}
	if c.DeletionTimestamp != nil && w.successorOf(c) == nil {
		w.progressing(fact{cause: uninstalling, at: at, since: *c.DeletionTimestamp, message: c.Name + " is being deleted"})
		return
	}
	switch status.Phase {
	case v1alpha1.CSVPhaseSucceeded:
	case v1alpha1.CSVPhaseFailed:
		w.checkFailure(c, f)
	case v1alpha1.CSVPhaseReplacing, v1alpha1.CSVPhaseDeleting:
		successor := w.successorOf(c)
		if blocked(successor) {
			return
		}
		f.cause, f.message, f.detail = upgrading, c.Name+" is being replaced", ""
		if successor != nil {
			f.message += " by " + successor.Name
			// It may have been held back for long, through no fault of OLM's.
			if t := when(successor.Status.LastTransitionTime); t.After(f.since.Time) {
				f.since = t
			}
		}
		w.progressing(f)
	case v1alpha1.CSVPhaseNone, v1alpha1.CSVPhasePending, v1alpha1.CSVPhaseInstallReady, v1alpha1.CSVPhaseInstalling:
		switch {
		case blocked(c):
			f.cause, f.message = upgradeBlocked, fmt.Sprintf("the running operator holds back the upgrade to %s", c.Name)
			w.note(f)
		case status.Phase == v1alpha1.CSVPhasePending && status.Reason == v1alpha1.CSVReasonRequirementsNotMet:
			f = w.unmet(c, f)
			w.progressing(f)
			w.degradedAfterGrace(f)
		default:
			f.cause, f.message = w.motion(), "OLM is installing "+c.Name
			w.progressing(f)
		}
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("%s is in the phase %q", c.Name, status.Phase)
		w.unknown(f, Degraded)
	}
}

func (w *walk) successorOf(c *csv) *csv {
	if w.target != nil && slices.Contains(w.earlier, c) {
		return w.target
	}
	for _, other := range sorted(w.ns.csvs) {
		if other.Spec.Replaces == c.Name && other != c {
			return other
		}
	}
	return nil
}

func (w *walk) unmet(c *csv, f fact) fact {
	var names, details []string
	for _, r := range c.Status.RequirementStatus {
		if r.Status == v1alpha1.RequirementStatusReasonPresent {
			continue
		}
		// OLM lists the CSV itself for its minKubeVersion, and for nothing else.
		if r.Kind == kindCSV.Kind {
			names, details = append(names, "minKubeVersion"), append(details, r.Message)
			f.fix = w.minKubeVersionFix(c, r.Message)
			continue
		}
		names = append(names, r.Kind+" "+r.Name)
		details = append(details, fmt.Sprintf("%s %s: %s", r.Kind, r.Name, cmp.Or(r.Message, string(r.Status))))
	}
	f.cause, f.message = requirementsNotMet, c.Name+" has requirements that are not met"
	if len(names) > 0 {
		f.message, f.detail, f.moreDetail = f.message+": "+printable.List(names), "", details
	}
	return f
}

var kubeTooOld = regexp.MustCompile(`minKubeVersion \((\S+)\) > server version`)

// minKubeVersionFix goes by OLM's message. It is empty if OLM failed to learn the
// server's version, which is no fault of the CSV's.
func (w *walk) minKubeVersionFix(c *csv, message string) string {
	if strings.Contains(message, "CSV version parsing error") {
		return "publish a bundle whose minKubeVersion is a whole version, such as 1.30.0"
	}
	m := kubeTooOld.FindStringSubmatch(message)
	if m == nil {
		return ""
	}
	fix := fmt.Sprintf("upgrade the cluster to Kubernetes %s or later, and OLM goes on by itself", m[1])
	if w.serving != nil && w.serving != c {
		return fix + "; " + w.serving.Name + " serves until then"
	}
	return fix + "; or delete this CSV and its Subscription, and subscribe to a release that supports this cluster, with Manual approval"
}

func (w *walk) checkFailure(c *csv, f fact) {
	var what string
	switch c.Status.Reason {
	case v1alpha1.CSVReasonRequirementsNotMet:
		// OLM goes on to Pending, and passes through both during some sound upgrades.
		w.degradedAfterGrace(w.unmet(c, f))
		return
	case v1alpha1.CSVReasonComponentUnhealthy, v1alpha1.CSVReasonAPIServiceResourceIssue, v1alpha1.CSVReasonAPIServiceInstallFailed:
		f.cause, f.message = unhealthy, fmt.Sprintf("OLM finds %s unhealthy (%s)", c.Name, c.Status.Reason)
		w.degradedAfterGrace(f)
		return
	case v1alpha1.CSVReasonNoOperatorGroup, v1alpha1.CSVReasonTooManyOperatorGroups, v1alpha1.CSVReasonUnsupportedOperatorGroup,
		v1alpha1.CSVReasonNoTargetNamespaces, v1alpha1.CSVReasonCannotModifyStaticOperatorGroupProvidedAPIs:
		f.cause, what, f.fix = operatorGroupInvalid, "has no OperatorGroup that it can use", operatorGroupFix
	case v1alpha1.CSVReasonOwnerConflict, v1alpha1.CSVReasonInterOperatorGroupOwnerConflict:
		f.cause, what = ownerConflict, "owns an API that another operator owns too"
		f.fix = "uninstall one of the two, or give their OperatorGroups separate target namespaces"
	case v1alpha1.CSVReasonInvalidStrategy, v1alpha1.CSVReasonInvalidInstallModes, v1alpha1.CSVReasonInvalidWebhookDescription:
		f.cause, what, f.fix = invalidBundle, "is not a valid CSV", "publish a corrected bundle"
	case v1alpha1.CSVReasonComponentFailed, v1alpha1.CSVReasonComponentFailedNoRetry:
		f.cause, what = applyFailed, "has a component that the API server refuses"
		if strings.Contains(f.detail, "spec.selector") && strings.Contains(f.detail, "immutable") {
			f.fix = "a selector cannot change: delete the Deployment and OLM creates its own. The operator is down in between."
		}
	case v1alpha1.CSVReasonInstallCheckFailed:
		f.cause, what = installFailed, "did not become ready"
	default:
		f.cause, what = csvFailed, "failed"
	}
	f.message = fmt.Sprintf("%s %s (%s)", c.Name, what, cmp.Or(string(c.Status.Reason), "no reason given"))
	w.degraded(f)
}
