package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// This file reads a ClusterExtension as operator-controller v1.11.0 writes it.
// There, Installed says that the objects were applied and not that they work,
// and Progressing is True at rest: only its reason tells what is going on.

// extensionOperators returns the ClusterExtensions that are reported, and then
// the ClusterCatalogs, each by name.
func (s *clusterState) extensionOperators() []*operator {
	var all []*operator
	selected := map[*extension.ClusterCatalog]bool{}
	for _, x := range sorted(s.extensions) {
		if home := x.Spec.Namespace; s.only == "" || home == s.only {
			all = append(all, &operator{id: Object{Kind: extension.Kind, Name: x.Name}, home: home, ns: s.namespace(home), extension: x})
			for _, c := range s.selectedCatalogs(x) {
				selected[c] = true
			}
		}
	}
	for _, c := range sorted(s.catalogs) {
		if s.only == "" || selected[c] {
			all = append(all, &operator{id: Object{Kind: extension.CatalogKind, Name: c.Name}, ns: &namespace{}, clusterCatalog: c})
		}
	}
	return all
}

// installedBundle returns the zero value if a ClusterExtension has none.
func (op *operator) installedBundle() extension.Bundle {
	if install := op.extension.Status.Install; install != nil {
		return install.Bundle
	}
	return extension.Bundle{}
}

// extensionDeployments returns those that OLM v1 made for the ClusterExtension, by name.
func (op *operator) extensionDeployments() []*appsv1.Deployment {
	return slices.DeleteFunc(sorted(op.ns.deployments), func(d *appsv1.Deployment) bool {
		kind := cmp.Or(d.Labels[extension.OwnerKindLabel], extension.Kind)
		return kind != extension.Kind || d.Labels[extension.OwnerNameLabel] != op.extension.Name
	})
}

// conditionIn returns the zero value for a condition that is absent.
func conditionIn(conditions []metav1.Condition, conditionType string) metav1.Condition {
	if c := meta.FindStatusCondition(conditions, conditionType); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// behind reports whether a condition is absent, or from before the latest change.
func behind(c metav1.Condition, generation int64) bool {
	return c.Type == "" || c.ObservedGeneration != 0 && c.ObservedGeneration < generation
}

func (w *walk) checkExtension() {
	x := w.extension
	installed, progress := conditionIn(x.Status.Conditions, extension.TypeInstalled), conditionIn(x.Status.Conditions, extension.TypeProgressing)
	state := "nothing installed"
	if installed.Status == metav1.ConditionUnknown {
		state = "installation unknown"
	} else if w.report.CSV != "" {
		state = w.report.CSV + " installed"
	}
	if progress.Reason != "" && progress.Reason != extension.ReasonSucceeded {
		state += ", " + progress.Reason
	}
	w.step(w.top(), 0, state)
	blocked := w.checkSelectedCatalogs()
	w.checkExtensionProgress(installed, progress, blocked)
	w.checkExtensionDeprecations()
	w.checkExtensionWorkloads(installed)
	if len(w.allCatalogs()) > 0 {
		w.checkExtensionUpgrades()
	}
}

// checkExtensionProgress takes blocked to mean that a ClusterCatalog has been
// found at fault, which then accounts for a failure to resolve.
func (w *walk) checkExtensionProgress(installed, progress metav1.Condition, blocked bool) {
	x := w.extension
	f := fact{cause: w.motion(), at: w.top(), detail: progress.Message}
	// The status stays True from Succeeded to Retrying and RollingOut, so after a
	// first install its transition time says nothing of this attempt.
	if installed.Status == metav1.ConditionFalse || progress.Status == metav1.ConditionFalse {
		f.since = progress.LastTransitionTime
	}
	switch {
	case x.DeletionTimestamp != nil:
		w.progressing(fact{cause: uninstalling, at: f.at, since: *x.DeletionTimestamp, message: "ClusterExtension " + x.Name + " is being deleted"})
	case progress.Type == "" && installed.Reason == extension.ReasonFailed:
		f.detail, f.since = installed.Message, installed.LastTransitionTime
		w.degraded(w.extensionFailure(f))
	case progress.Type == "" && installed.Status == metav1.ConditionTrue && !behind(installed, x.Generation):
	case behind(progress, x.Generation):
		f.message, f.detail, f.since = "OLM has yet to act on the latest change to ClusterExtension "+x.Name, "", metav1.Time{}
		if len(x.Status.Conditions) == 0 {
			f.since = x.CreationTimestamp
		}
		w.progressing(f)
	case progress.Reason == extension.ReasonSucceeded:
	case progress.Reason == extension.ReasonRollingOut:
		f.message = "OLM is rolling out a bundle of " + w.report.Package
		w.progressing(f)
	case progress.Reason == extension.ReasonRetrying:
		if f = w.extensionFailure(f); !blocked || f.cause != resolutionError && f.cause != unsatisfiable {
			w.degradedAfterGrace(f)
		}
	case progress.Reason == extension.ReasonInvalidConfiguration:
		f.cause, f.message, f.fix = invalidConfiguration, "the bundle does not accept the configuration of ClusterExtension "+x.Name, "correct spec.config"
		w.degraded(f)
	case progress.Reason == extension.ReasonProgressDeadlineExceeded:
		f.cause, f.origin, f.message = progressDeadlineExceeded, OriginOLM, "the rollout of ClusterExtension "+x.Name+" is past its deadline"
		w.degraded(f)
	case progress.Status == metav1.ConditionFalse:
		f = w.extensionFailure(f)
		f.moreDetail = []string{"OLM does not try again until the ClusterExtension or a catalog changes."}
		w.degraded(f)
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("ClusterExtension %s is progressing for the unknown reason %q", x.Name, progress.Reason)
		w.unknown(f, Degraded)
	}
}

// renderRefusals begin the messages of OLM's renderer, which have no common word.
var renderRefusals = []string{
	"bundle contains ", "(invalid )?cluster service (version|definition) ", "conversion webhooks? ", "custom resource definition '",
	"duplicate webhook ", "error (parsing objects|converting YAML|unmarshaling JSON)", "failed to unmarshal (csv.metadata|metadata/)",
	`invalid option\(s\)`, "no ClusterServiceVersion found ", "(open|stat) (manifests|metadata)", "package name is empty",
	"subdirectories are not allowed ", "unsupported resource ", `webhook (of type|"[^"]*" contains) `,
}

// extensionFailures tell from OLM's message what failed, as its reason says only
// whether it tries again. The first that matches counts.
var extensionFailures = []struct {
	clause *regexp.Regexp
	cause  *cause
	// message has the package as its argument.
	message, fix string
}{
	{
		regexp.MustCompile(`in multiple catalogs with the same priority`), unsatisfiable,
		"several ClusterCatalogs of the same priority offer %s", "give one a higher spec.priority, or choose one with spec.source.catalog.selector",
	},
	{
		regexp.MustCompile(`error upgrading from currently installed version .*no bundles found for package`), unsatisfiable,
		"no bundle of %s both fits the ClusterExtension and is the installed one or an upgrade from it",
		"publish an edge from the installed bundle, or widen the version and channels",
	},
	{
		regexp.MustCompile(`no bundles found for package`), unsatisfiable,
		"no bundle of %s fits the ClusterExtension", "correct its packageName, version, channels or selector, or publish such a bundle",
	},
	{regexp.MustCompile(`error walking catalogs`), resolutionError, "an error keeps OLM from reading the catalogs for %s", ""},
	{
		regexp.MustCompile(`validating upgrade for CRD`), crdUnsafe,
		"OLM refuses a change to a CRD of %s as unsafe",
		"publish a bundle without that change; if it is safe, set spec.install.preflight.crdUpgradeSafety.enforcement to None",
	},
	{
		regexp.MustCompile(`unsupported bundle|^validating bundle |with version "[^"]*": (` + strings.Join(renderRefusals, "|") + `)`), invalidBundle,
		"OLM v1 does not support the bundle of %s that it picked", "publish one that it supports, or keep this one out with spec.source.catalog.version",
	},
	{
		regexp.MustCompile(`error (parsing image reference|creating image source|getting manifest|copying image|reading image|applying image)`), unpackFailed,
		"OLM could not pull the bundle of %s", "mend the bundle's image, or OLM's access to its registry",
	},
	{regexp.MustCompile(`error for resolved bundle`), applyFailed, "OLM could not apply the bundle of %s", ""},
}

// extensionFailure gives a cause to a fact that has OLM's message as its detail.
func (w *walk) extensionFailure(f fact) fact {
	for _, known := range extensionFailures {
		if known.clause.MatchString(f.detail) {
			f.cause, f.message, f.fix = known.cause, fmt.Sprintf(known.message, w.report.Package), known.fix
			return f
		}
	}
	f.cause, f.message = extensionFailed, "OLM fails to reconcile ClusterExtension "+w.extension.Name
	return f
}

func (w *walk) checkExtensionDeprecations() {
	// The plain Deprecated repeats these.
	for _, t := range []string{extension.TypePackageDeprecated, extension.TypeChannelDeprecated, extension.TypeBundleDeprecated} {
		if c := conditionIn(w.extension.Status.Conditions, t); c.Status == metav1.ConditionTrue {
			what := strings.ToLower(strings.TrimSuffix(t, extension.TypeDeprecated))
			w.note(fact{cause: deprecated, at: w.top(), since: c.LastTransitionTime, detail: c.Message, message: "the catalog has deprecated this " + what})
		}
	}
}

func (w *walk) checkExtensionWorkloads(installed metav1.Condition) {
	f := fact{at: w.top()}
	// Only OLM's BoxcutterRuntime gives this, from its own probes of what it applied.
	available := conditionIn(w.extension.Status.Conditions, Available)
	isInstalled := installed.Status == metav1.ConditionTrue
	switch {
	case installed.Status == metav1.ConditionUnknown:
		f.cause, f.message, f.detail = unknownState, "OLM cannot tell which bundle is installed", installed.Message
		w.unknown(f, Available)
	case !isInstalled:
		f.cause, f.message = notInstalled, fmt.Sprintf("no bundle of package %s is installed", w.report.Package)
		w.unavailable(f)
	case available.Status == metav1.ConditionFalse:
		f.cause, f.message, f.detail, f.since = unhealthy, "OLM finds "+w.report.CSV+" unavailable", available.Message, available.LastTransitionTime
		w.degradedAfterGrace(f)
	}
	if w.whyUnread(kindDeployment, w.home) != "" {
		if isInstalled && available.Status != metav1.ConditionTrue {
			w.unread(kindDeployment, w.top(), conditionTypes...)
		}
		return
	}
	deployments := w.extensionDeployments()
	if len(deployments) == 0 && isInstalled && available.Status != metav1.ConditionTrue {
		w.unknown(fact{
			cause: notObserved, at: w.top(), detail: "Either it was deleted, or the bundle has none.",
			message: fmt.Sprintf("no Deployment in namespace %s is labelled as this ClusterExtension's, so no pod was checked", w.home),
		}, Available)
	}
	for _, d := range deployments {
		w.checkDeployment(d, 1, isInstalled, false)
	}
}
