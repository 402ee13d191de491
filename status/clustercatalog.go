package status

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
)

// selectedCatalogs returns the ClusterCatalogs that a ClusterExtension's selector
// matches, by name. A selector that is not valid matches none, as OLM reports.
func (s *clusterState) selectedCatalogs(x *extension.ClusterExtension) []*extension.ClusterCatalog {
	return slices.DeleteFunc(sorted(s.catalogs), func(c *extension.ClusterCatalog) bool {
		selected, _ := x.Spec.Source.Catalog.Selects(c)
		return !selected
	})
}

func serving(c *extension.ClusterCatalog) bool {
	return conditionIn(c.Status.Conditions, extension.TypeServing).Status == metav1.ConditionTrue
}

// stepCatalog puts a ClusterCatalog in the tree.
func (w *walk) stepCatalog(c *extension.ClusterCatalog, level int) subject {
	id := Object{Kind: extension.CatalogKind, Name: c.Name}
	at, state := subject{id, atPlan, w.positions[id]}, "not serving"
	if c.Disabled() {
		state = "disabled"
	} else if serving(c) {
		state = "serving"
	}
	w.step(at, level, state)
	return at
}

// checkSelectedCatalogs reports whether the ClusterCatalogs keep OLM from
// resolving the ClusterExtension. Like Pods, they only add detail if unread.
func (w *walk) checkSelectedCatalogs() (blocked bool) {
	if w.whyUnread(kindCatalog, "") != "" {
		return false
	}
	usable := 0
	for _, c := range w.selectedCatalogs(w.extension) {
		at := w.stepCatalog(c, 1)
		if c.Disabled() {
			continue
		}
		if usable++; serving(c) {
			continue
		}
		blocked = true
		progress := conditionIn(c.Status.Conditions, extension.TypeProgressing)
		w.degradedAfterGrace(fact{
			cause: sourceUnhealthy, at: at, detail: progress.Message,
			since:      firstKnown(conditionIn(c.Status.Conditions, extension.TypeServing).LastTransitionTime, c.CreationTimestamp),
			message:    fmt.Sprintf("ClusterCatalog %s is not serving, and so OLM resolves nothing for ClusterExtension %s", c.Name, w.extension.Name),
			moreDetail: []string{"OLM reads every ClusterCatalog that the selector matches, whether it has the package or not."},
			fix:        "mend or delete the ClusterCatalog, set its availabilityMode to Unavailable, or leave it out with spec.source.catalog.selector",
		})
	}
	if usable == 0 {
		w.degradedAfterGrace(fact{
			cause: sourceUnhealthy, at: w.top(), message: fmt.Sprintf("ClusterExtension %s selects no ClusterCatalog that is available", w.extension.Name),
			detail: "What is installed stays as it is, and nothing upgrades.",
			fix:    "create or enable a ClusterCatalog that has the package, or correct spec.source.catalog.selector",
		})
	}
	return blocked || usable == 0
}

// checkClusterCatalog is for its own report. It is Available while it serves,
// which it goes on doing with its last content when a later pull fails.
func (w *walk) checkClusterCatalog() {
	c := w.clusterCatalog
	f := fact{at: w.stepCatalog(c, 0)}
	if c.Disabled() {
		f.cause, f.message = catalogDisabled, fmt.Sprintf("ClusterCatalog %s has the availabilityMode Unavailable", c.Name)
		w.add(f, finding.Note, Available, metav1.ConditionFalse)
		return
	}
	progress := conditionIn(c.Status.Conditions, extension.TypeProgressing)
	if !serving(c) {
		f.cause, f.message = notServing, fmt.Sprintf("ClusterCatalog %s is not serving", c.Name)
		w.unavailable(f)
	}
	// As for a ClusterExtension, the status stays True from Succeeded to Retrying.
	if !serving(c) || progress.Status == metav1.ConditionFalse {
		f.since = progress.LastTransitionTime
	}
	image := cmp.Or(c.Spec.Source.Image.Ref, "its image")
	switch {
	case c.DeletionTimestamp != nil:
		f.cause, f.message, f.since = uninstalling, "ClusterCatalog "+c.Name+" is being deleted", *c.DeletionTimestamp
		w.progressing(f)
	case progress.Type == "" && serving(c):
	case behind(progress, c.Generation):
		f.cause, f.message, f.since = unpacking, "OLM has yet to unpack "+image, metav1.Time{}
		if progress.Type == "" {
			f.since = c.CreationTimestamp
		}
		w.progressing(f)
	case progress.Reason == extension.ReasonSucceeded:
	case progress.Reason == extension.ReasonRetrying || progress.Status == metav1.ConditionFalse:
		f.cause, f.message, f.detail = unpackFailed, "OLM could not unpack "+image, progress.Message
		f.fix = "correct spec.source.image.ref, or mend the image or OLM's access to its registry"
		if serving(c) {
			f.moreDetail = []string{"It goes on serving what it unpacked last."}
		}
		if progress.Status == metav1.ConditionFalse {
			w.degraded(f)
		} else {
			w.degradedAfterGrace(f)
		}
	default:
		f.cause, f.message = unknownState, fmt.Sprintf("ClusterCatalog %s is progressing for the unknown reason %q", c.Name, progress.Reason)
		w.unknown(f, Degraded)
	}
}
