package status

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
)

// These match clauses of the resolver's message, which every Subscription of
// the namespace gets, whichever is at fault.
var (
	startingClause = regexp.MustCompile(`no operators found with name (\S+) in channel (\S*) of package \S+ in the catalog referenced by subscription ([^\s,]+)`)
	orphanClause   = regexp.MustCompile(`clusterserviceversion (\S+) exists and is not referenced by a subscription`)
	// lackClause gives what a Subscription asks for in vain, and its name.
	lackClause = regexp.MustCompile(`no operators found (from catalog|in package|in channel|with name) [^,]*? referenced by subscription ([^\s,]+)`)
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
		w.checkResolutionError(f)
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
	culprit := ""
	for _, m := range lackClause.FindAllStringSubmatch(c.Message, -1) {
		if culprit = m[2]; culprit == w.sub.Name {
			w.checkLack(f, m[1])
			return
		}
	}
	blocking := w.blockingOrphans()
	if slices.ContainsFunc(w.orphans, func(c *csv) bool { return slices.Contains(blocking, c.Name) }) {
		return
	}
	if culprit == "" && w.checkHandover(f, blocking) {
		return
	}
	f.cause, f.message = unsatisfiable, "OLM cannot resolve the Subscriptions of this namespace"
	if culprit != "" {
		f = heldUpBy(f, culprit)
	} else if len(w.ns.subscriptions) > 1 {
		f.moreDetail = []string{"They are resolved together, so another Subscription may be at fault."}
	}
	w.degraded(f)
}

// checkLack is for what the resolver says that this Subscription asks for in vain.
func (w *walk) checkLack(f fact, what string) {
	spec := w.sub.Spec
	holder := "CatalogSource " + spec.CatalogSourceNamespace + "/" + spec.CatalogSource
	switch what {
	case "in package":
		w.degraded(noPackage(f, holder, spec.Package))
	case "in channel":
		w.degraded(noChannel(f, holder, spec.Package, spec.Channel))
	default:
		if w.ownSourceFails() {
			return
		}
		f.cause, f.message = unsatisfiable, "OLM finds no bundle in "+holder
		f.fix = "see that the catalog is not empty, and that the OperatorGroup does not leave it out with " + excludeGlobalAnnotation
		w.degraded(f)
	}
}

func noPackage(f fact, holder, pkg string) fact {
	f.cause, f.message = packageMissing, fmt.Sprintf("%s has no package %s", holder, pkg)
	f.fix = "restore the package, or take it from a catalog that has it"
	return f
}

func noChannel(f fact, holder, pkg, channel string) fact {
	f.cause, f.message = channelMissing, fmt.Sprintf("%s has no channel %s of package %s", holder, channel, pkg)
	f.fix = "restore the channel, or follow another"
	return f
}

// heldUpBy is the fact for a Subscription whose neighbour cannot be resolved.
func heldUpBy(f fact, neighbour string) fact {
	f.cause, f.message = unsatisfiable, fmt.Sprintf("Subscription %s cannot be resolved, which holds up every install and upgrade in this namespace", neighbour)
	f.fix = fmt.Sprintf("mend Subscription %s, as its own report says, or delete it", neighbour)
	return f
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
