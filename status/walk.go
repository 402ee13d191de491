package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// depth is how far down the walk an object lies. The deepest finding gives a
// condition its reason.
type depth int

const (
	atSubscription depth = iota
	atPlan
	atCSV
	atDeployment
	atPod
	atOperand
)

// subject is the object that a fact is about.
type subject struct {
	Object
	depth depth
	pos   finding.Position
}

// fact is what a check has found, before it is given an effect.
type fact struct {
	cause                *cause
	at                   subject
	message, detail, fix string
	// moreDetail and moreFix are further lines.
	moreDetail, moreFix []string
	// origin, if set, replaces that of the cause.
	origin Origin
	// since is from the object itself, and zero if that does not say.
	since metav1.Time
	// privateSince keeps an operand's time out of the report.
	privateSince bool
	hints        []finding.Hint
}

type entry struct {
	Finding
	at subject
	// since is set even if the Finding does not show it.
	since metav1.Time
}

// walk builds the report of one operator.
type walk struct {
	*evaluation
	*operator
	report   *Report
	previous *Report
	before   map[findingKey]*Finding
	entries  []entry
	// inGrace are the faults that are only notes for now, by their place in entries.
	inGrace map[int]fact
}

// packageServer is the CSV of OLM itself, which never has a Subscription.
const packageServer = "packageserver"

type findingKey struct {
	cause  string
	object Object
}

// heading returns a report that says only what the operator is, and what serves.
func (e *evaluation) heading(op *operator) *Report {
	r := &Report{Cluster: e.name, Namespace: op.id.Namespace, Name: op.id.Name, Kind: op.id.Kind, Package: op.packageName()}
	if op.serving != nil {
		r.CSV, r.Version = op.serving.Name, op.serving.Spec.Version.String()
	}
	if op.sub != nil {
		r.Channel = op.sub.Spec.Channel
	}
	if op.extension != nil {
		r.CSV, r.Version = op.installedBundle().Name, op.installedBundle().Version
		r.Channel = strings.Join(op.extension.Spec.Source.Catalog.Channels, ",")
	}
	return r
}

func (e *evaluation) walk(op *operator, previous *Report) *Report {
	r := e.heading(op)
	w := &walk{evaluation: e, operator: op, report: r, previous: previous, before: map[findingKey]*Finding{}, inGrace: map[int]fact{}}
	if previous != nil {
		for i, f := range previous.Findings {
			if key := (findingKey{f.Cause, f.Object}); w.before[key] == nil || !f.Since.IsZero() {
				w.before[key] = &previous.Findings[i]
			}
		}
	}
	switch {
	case op.clusterCatalog != nil:
		w.checkClusterCatalog()
	case op.extension != nil:
		w.checkExtension()
		w.checkOperands(1)
	case op.sub != nil:
		w.checkSubscription()
		w.checkCSVs(1)
		w.checkState()
		w.checkCatalog()
		w.checkOperands(2)
	default:
		if op.id.Name != packageServer {
			w.unread(kindSubscription, w.subject(kindCSV, op.id.Name, atSubscription), Progressing, Degraded)
		}
		w.checkCSVs(0)
		w.checkOperands(1)
	}
	w.checkVersion()
	w.checkStall()
	w.merge()
	return r
}

func (w *walk) subject(kind schema.GroupKind, name string, d depth) subject {
	id := Object{kind.Kind, w.home, name}
	return subject{id, d, w.positions[id]}
}

// top is the object that the report is named after.
func (w *walk) top() subject { return subject{w.id, atSubscription, w.positions[w.id]} }

func (w *walk) step(at subject, level int, state string) {
	w.report.Objects = append(w.report.Objects, Step{at.Object, level, state})
}

func (w *walk) add(f fact, severity finding.Severity, condition string, value metav1.ConditionStatus) {
	const longest = 4000 // far below what a Condition's message may be
	found := finding.Finding{
		Rule: f.cause.rule, Severity: severity, Position: f.at.pos,
		Message: abridge(f.message, longest), Detail: strings.TrimSpace(f.detail), Fix: f.fix, Hints: f.hints,
		Package: w.report.Package, Channel: w.report.Channel, Bundle: w.report.CSV,
	}
	found.AppendDetail(f.moreDetail...)
	found.AppendFix(f.moreFix...)
	found.Detail = abridge(found.Detail, longest)
	e := entry{at: f.at, since: stamp(f.since), Finding: Finding{
		Finding:   found,
		Condition: condition, Status: value, Origin: cmp.Or(f.origin, f.cause.origin), Cause: f.cause.name, Object: f.at.Object,
	}}
	if !f.privateSince {
		e.Since = e.since
	}
	w.entries = append(w.entries, e)
}

// has reports whether the cause has been found so far.
func (w *walk) has(c *cause) bool {
	return slices.ContainsFunc(w.entries, func(e entry) bool { return e.Cause == c.name })
}

func (w *walk) warn(f fact)        { w.add(f, finding.Warning, "", "") }
func (w *walk) note(f fact)        { w.add(f, finding.Note, "", "") }
func (w *walk) unavailable(f fact) { w.add(f, finding.Error, Available, metav1.ConditionFalse) }
func (w *walk) degraded(f fact)    { w.add(f, finding.Error, Degraded, metav1.ConditionTrue) }

func (w *walk) unknown(f fact, conditions ...string) {
	for _, c := range conditions {
		w.add(f, finding.Warning, c, metav1.ConditionUnknown)
	}
}

// unread makes the conditions Unknown if the kind was not read, and reports that.
func (w *walk) unread(kind schema.GroupKind, at subject, conditions ...string) bool {
	why := w.whyUnread(kind, w.home)
	if why != "" {
		w.unknown(fact{cause: notObserved, at: at, message: fmt.Sprintf("%ss were not read: %s", kind.Kind, why)}, conditions...)
	}
	return why != ""
}

func (w *walk) progressing(f fact) {
	if f.since.IsZero() {
		f.since, f.privateSince = w.now, false
		if old := w.before[findingKey{f.cause.name, f.at.Object}]; old != nil && !old.Since.IsZero() {
			f.since = old.Since
		} else if c := w.was(Progressing); c != nil && !c.LastTransitionTime.IsZero() && len(w.previous.Findings) == 0 {
			// A caller may have kept only the conditions.
			f.since = c.LastTransitionTime
		}
	}
	w.add(f, finding.Note, Progressing, metav1.ConditionTrue)
}

// degradedAfterGrace is for a fault that often passes by itself. One of unknown
// age counts as old.
func (w *walk) degradedAfterGrace(f fact) {
	if f.since.IsZero() && w.previous != nil {
		f.privateSince = false
		if old := w.before[findingKey{f.cause.name, f.at.Object}]; old != nil {
			f.since = old.Since
		} else if c := w.was(Degraded); c == nil || !strings.HasSuffix(c.Reason, "_"+f.cause.name) {
			f.since = w.now
		}
	}
	if f.since.IsZero() || w.Grace < 0 || w.now.Sub(f.since.Time) >= w.Grace {
		w.degraded(f)
		return
	}
	w.inGrace[len(w.entries)] = f
	f.moreDetail = append(f.moreDetail, fmt.Sprintf("This counts as Degraded once it has lasted %s.", span(w.Grace)))
	w.note(f)
}

// was returns a condition of the previous report if it was true.
func (w *walk) was(conditionType string) *metav1.Condition {
	if w.previous != nil {
		if c := w.previous.Condition(conditionType); c != nil && c.Status == metav1.ConditionTrue {
			return c
		}
	}
	return nil
}

func (w *walk) checkStall() {
	late, n := w.lead(func(e entry) bool {
		return e.Condition == Progressing && e.Status == metav1.ConditionTrue &&
			e.Cause != approvalRequired.name && w.now.Sub(e.since.Time) > w.Stall
	})
	if n == 0 {
		return
	}
	// A fault that begins anew with each pod never outlasts its grace. If it lies
	// below what has stalled, it is the cause.
	for _, i := range slices.Backward(slices.Sorted(maps.Keys(w.inGrace))) {
		if f := w.inGrace[i]; f.at.depth > late.at.depth && f.at.depth < atOperand {
			w.entries = slices.Delete(w.entries, i, i+1)
			w.degraded(f)
		}
	}
	w.degraded(fact{
		cause: stalled, at: late.at, origin: late.Origin, since: late.Since,
		message: fmt.Sprintf("still waiting after more than %s: %s", span(max(w.Stall, 0)), late.Message),
	})
}

func (w *walk) checkVersion() {
	r := w.report
	if !w.versioned[w.operator] || w.atVersion(r) {
		return
	}
	message := fmt.Sprintf("%s is serving, not %s", cmp.Or(r.CSV, "no known CSV"), w.Version)
	if _, _, err := w.wantedBundle(r); err != nil {
		message = err.Error()
	}
	w.add(fact{cause: wrongVersion, at: w.top(), message: message}, finding.Error, "", "")
}

// atVersion reports whether the CSV that is serving is the one that Version means.
func (o Options) atVersion(r *Report) bool {
	wanted, found, _ := o.wantedBundle(r)
	return found && wanted.Name == r.CSV
}

// wantedBundle looks Version up among the operator's bundles in the catalogs,
// and the one that is serving.
func (o Options) wantedBundle(r *Report) (b graph.Bundle, found bool, err error) {
	known := o.knownBundles(r.Package)
	if r.CSV != "" {
		version, _ := graph.ParseVersion(r.Version, "") // the CSV's own, which has been parsed
		known = append(known, graph.Bundle{Name: r.CSV, Version: version})
	}
	return graph.LookupOne(known, o.Version)
}

func (o Options) knownBundles(pkg string) (known []graph.Bundle) {
	for _, c := range o.allCatalogs() {
		known = append(known, c.Package(pkg).KnownBundles()...)
	}
	return known
}

// lead returns the deepest of the entries that match, ties going by name, and
// their number. A stall is only a symptom, so it yields to any cause.
func (w *walk) lead(match func(entry) bool) (best entry, n int) {
	for _, e := range w.entries {
		if !match(e) {
			continue
		}
		n++
		deeper := e.at.depth > best.at.depth
		winsTie := e.at.depth == best.at.depth && e.at.Name < best.at.Name
		isCause, bestIsCause := e.Cause != stalled.name, best.Cause != stalled.name
		if n == 1 || isCause && (!bestIsCause || deeper || winsTie) {
			best = e
		}
	}
	return best, n
}

// merge derives the conditions from the findings, and from nothing else.
func (w *walk) merge() {
	for _, t := range conditionTypes {
		c := metav1.Condition{Type: t, Status: normal(t), Reason: AsExpected}
		e, n := w.lead(func(e entry) bool { return e.Condition == t && e.Status != metav1.ConditionUnknown })
		if n == 0 {
			e, n = w.lead(func(e entry) bool { return e.Condition == t })
		}
		if n > 0 {
			c.Status, c.Reason, c.Message = e.Status, e.Reason(), e.Message
		}
		if n > 1 {
			c.Message += fmt.Sprintf(" (and %d more)", n-1)
		}
		w.report.Conditions = append(w.report.Conditions, c)
	}
	slices.SortStableFunc(w.entries, func(a, b entry) int { return cmp.Compare(a.at.depth, b.at.depth) })
	for _, e := range w.entries {
		w.report.Findings = append(w.report.Findings, e.Finding)
	}
}

// kubectl returns a command for the operator's namespace, ready for a shell.
func (w *walk) kubectl(args ...string) string { return w.kubectlIn(w.home, args...) }

func (w *walk) kubectlIn(namespace string, args ...string) string {
	words := slices.Concat([]string{"kubectl"}, w.Kubectl)
	if namespace != "" {
		words = append(words, "-n", namespace)
	}
	words = append(words, args...)
	for i, word := range words {
		words[i] = printable.Shell(word)
	}
	return strings.Join(words, " ")
}

// abridge cuts s to at most n characters and an ellipsis.
func abridge(s string, n int) string {
	for i := range s {
		if n == 0 {
			return s[:i] + "..."
		}
		n--
	}
	return s
}

// span writes two minutes as 2m, not 2m0s.
func span(d time.Duration) string {
	s := d.String()
	if strings.HasSuffix(s, "m0s") {
		return strings.TrimSuffix(s, "0s")
	}
	return s
}

// when returns a time that may be absent.
func when(t *metav1.Time) metav1.Time {
	if t == nil {
		return metav1.Time{}
	}
	return *t
}

// firstKnown returns the first of the times that is not zero.
func firstKnown(times ...metav1.Time) metav1.Time {
	if i := slices.IndexFunc(times, func(t metav1.Time) bool { return !t.IsZero() }); i >= 0 {
		return times[i]
	}
	return metav1.Time{}
}
