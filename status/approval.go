package status

import (
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// checkApproval is for a plan that awaits approval. The fact has its message;
// the name is empty if it is not known.
func (w *walk) checkApproval(f fact, name string, bundles []string) {
	if w.sub.Spec.InstallPlanApproval != v1alpha1.ApprovalManual {
		f.detail = w.whyManual()
	}
	if past := w.pastVersion(bundles); past != "" {
		f.message += ", and goes past " + w.Version
		f.fix = fmt.Sprintf("leave it as it is: it would install %s, and OLM never goes back", past)
	} else if name != "" {
		f.fix, f.moreFix = "approve it:", []string{w.kubectl("patch", "installplan", name, "--type=merge", "-p", `{"spec":{"approved":true}}`)}
	}
	if w.serving != nil || w.sub.Status.InstalledCSV != "" && w.whyUnread(kindCSV, w.home) != "" {
		w.note(f)
	} else {
		w.progressing(f)
	}
}

// whyManual explains the Manual plan of an Automatic Subscription.
func (w *walk) whyManual() string {
	const rule = "one Manual Subscription makes every plan of its namespace Manual."
	var manual []string
	for _, sub := range sorted(w.ns.subscriptions) {
		if sub.Spec.InstallPlanApproval == v1alpha1.ApprovalManual {
			manual = append(manual, sub.Name)
		}
	}
	switch len(manual) {
	case 0:
		return "This Subscription is Automatic, but " + rule + " None was seen, so the plan may be older than a change of approval."
	case 1:
		return fmt.Sprintf("This Subscription is Automatic, but %s is Manual, and %s", manual[0], rule)
	}
	return fmt.Sprintf("This Subscription is Automatic, but %s are Manual, and %s", printable.List(manual), rule)
}

// pastVersion returns the one of a plan's bundles that lies beyond
// Options.Version, if any. It may be a neighbour's, as they share the plan.
func (w *walk) pastVersion(bundles []string) string {
	for _, op := range w.neighbours[w.id.Namespace] {
		if !w.versioned[op] || op.sub == nil || !slices.Contains(bundles, op.targetName()) {
			continue
		}
		r, next := w.heading(op), op.targetName()
		if next == r.CSV {
			continue
		}
		if w.atVersion(r) {
			return next
		}
		planned, isKnown := w.versionOf(r.Package, next)
		wanted, isWanted := w.versionOf(r.Package, w.Version)
		if isKnown && isWanted && planned.Compare(wanted) > 0 {
			return next
		}
	}
	return ""
}

// versionOf returns the version that a bundle's name, or a version, stands for.
func (o Options) versionOf(pkg, text string) (graph.Version, bool) {
	if b, found, _ := graph.LookupOne(o.knownBundles(pkg), text); found {
		return b.Version, true
	}
	if v, err := graph.ParseVersion(strings.TrimPrefix(text, "v"), ""); err == nil {
		return v, true
	}
	return graph.VersionInName(text)
}
