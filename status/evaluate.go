package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// The periods that Options default to.
const (
	DefaultGrace = 2 * time.Minute
	DefaultStall = 15 * time.Minute
)

// Hook may change a report before it is emitted. It gets a copy of the previous
// report, or nil if there is none. It may add conditions, but must leave the
// three standard ones in, and the report's name as it is. See [Report.AddCondition].
type Hook func(previous, next *Report) error

// Options adjust Evaluate. The zero value is ready for use.
type Options struct {
	// Names, if any, limit the reports to the operators with such a
	// Subscription, ClusterExtension, package or CSV, and to such ClusterCatalogs.
	Names []string
	// Version, if set, is the version or the CSV that should be serving.
	Version string
	// Sources are the catalogs that CatalogSources and ClusterCatalogs serve, by
	// the names of those. They reveal stranded clusters, packages and channels
	// that are gone, and the upgrades that remain.
	Sources map[string]*catalog.Catalog
	// Catalog stands for the other sources that its packages are taken from. If
	// there are several, it stands for those that have installed a bundle of its.
	Catalog *catalog.Catalog
	// Previous reports supply transition times, and the age of faults that
	// carry none.
	Previous []Report
	// Hooks run in order on every report, changed or not.
	Hooks []Hook
	// Now, if set, replaces the snapshot's time.
	Now time.Time
	// Grace is how long a fault that may pass stays a note, and Stall how long
	// progress may take. Zero means the default, and a negative value no time.
	Grace, Stall time.Duration
	// Kubectl holds the flags, such as --context, that make the commands in a
	// fix reach the same cluster.
	Kubectl []string
}

// evaluation is what the walks of one cluster's operators share.
type evaluation struct {
	ctx context.Context
	Options
	*clusterState
	now metav1.Time
	// neighbours are the operators of each namespace, and forecasts where the
	// catalog takes them.
	neighbours map[string][]*operator
	forecasts  map[*operator]*forecast
	// contents are by the names of CatalogSources. The resolver is nil without catalogs.
	contents map[string]content
	resolver *graph.Resolver
	// probesOf and versioned say which operators the probes and Version are for.
	probesOf  map[*operator][]*probe
	versioned map[*operator]bool
}

// Evaluate returns a report for each Subscription, and for each CSV that has
// none, by namespace and name; then for each ClusterExtension and ClusterCatalog.
// Several clusters come one after the other. It returns no reports if a hook
// fails or leaves an invalid condition, or if it is unclear which operator
// Version is meant for.
func Evaluate(s *Snapshot, opts Options) ([]Report, error) {
	return EvaluateContext(context.Background(), s, opts)
}

// EvaluateContext is Evaluate, but ends with the error of ctx once that is done.
func EvaluateContext(ctx context.Context, s *Snapshot, opts Options) ([]Report, error) {
	opts.Grace, opts.Stall = cmp.Or(opts.Grace, DefaultGrace), cmp.Or(opts.Stall, DefaultStall)
	var reports []Report
	for _, state := range s.clusters {
		now := opts.Now
		if now.IsZero() {
			now = s.Time.Add(-state.lag)
		}
		more, err := state.evaluate(ctx, opts, now)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return nil, err
		}
		reports = append(reports, more...)
	}
	return reports, nil
}

func (s *clusterState) evaluate(ctx context.Context, opts Options, now time.Time) ([]Report, error) {
	e := &evaluation{
		Options: opts, clusterState: s, now: stamp(metav1.NewTime(now)), ctx: ctx,
		neighbours: map[string][]*operator{}, forecasts: map[*operator]*forecast{},
		probesOf: map[*operator][]*probe{}, versioned: map[*operator]bool{},
	}
	operators := s.reported(opts.allCatalogs()...)
	for _, op := range operators {
		e.neighbours[op.id.Namespace] = append(e.neighbours[op.id.Namespace], op)
	}
	e.bindCatalogs()
	for _, p := range s.probes {
		for _, op := range p.subjects(operators) {
			e.probesOf[op] = append(e.probesOf[op], p)
		}
	}
	if len(opts.Names) > 0 {
		operators = slices.DeleteFunc(operators, func(op *operator) bool { return !slices.ContainsFunc(opts.Names, op.is) })
	} else if len(s.extensions) == 0 && slices.ContainsFunc(operators, func(op *operator) bool { return op.clusterCatalog == nil }) {
		// OpenShift comes with ClusterCatalogs, which are nothing to those who use OLM v0 alone.
		operators = slices.DeleteFunc(operators, func(op *operator) bool { return op.clusterCatalog != nil })
	}
	if err := e.assignVersion(operators); err != nil {
		return nil, err
	}
	previous := map[reportKey]*Report{}
	for i, r := range opts.Previous {
		previous[r.key()] = &opts.Previous[i]
	}
	var reports []Report
	for _, op := range operators {
		before := previous[e.heading(op).key()]
		r := e.walk(op, before)
		if err := e.finish(before, r); err != nil {
			return nil, fmt.Errorf("status of %s: %w", e.heading(op).title(), err)
		}
		reports = append(reports, *r)
	}
	return reports, nil
}

// Unmatched returns the names, and the packages of probes, that fit no operator
// in the snapshot. What was asked about them has not been checked.
func (s *Snapshot) Unmatched(names []string) []string {
	names = slices.Clone(names)
	asked := len(names)
	var operators []*operator
	for _, state := range s.clusters {
		operators = append(operators, state.reported()...)
		for _, p := range state.probes {
			// A probe for one operator is no concern of a run about others.
			if p.Package != "" && asked == 0 && !slices.Contains(names, p.Package) {
				names = append(names, p.Package)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(operators, func(op *operator) bool { return op.is(name) })
	})
}

// assignVersion refuses to guess: another operator that happened to be at the
// version would pass for the one that was meant.
func (e *evaluation) assignVersion(operators []*operator) error {
	if e.Version == "" {
		return nil
	}
	operators = slices.DeleteFunc(slices.Clone(operators), func(op *operator) bool { return op.clusterCatalog != nil })
	if named := slices.DeleteFunc(slices.Clone(operators), func(op *operator) bool {
		return !op.is(e.Version) && (op.packageName() == "" || !strings.HasPrefix(e.Version, op.packageName()+"."))
	}); len(named) > 0 {
		operators = named
	}
	var packages []string
	for _, op := range operators {
		e.versioned[op] = true
		if op.sub != nil || op.extension != nil {
			packages = append(packages, op.packageName())
		} else if op.target.Status.Phase != v1alpha1.CSVPhaseReplacing {
			packages = append(packages, op.id.Name)
		}
	}
	slices.Sort(packages)
	if packages = slices.Compact(packages); len(packages) > 1 && len(e.Names) == 0 {
		return fmt.Errorf("version %s could be meant for any of %s; name the operator", e.Version, printable.List(packages))
	}
	return nil
}

// finish runs the hooks, and settles transition times after them.
func (e *evaluation) finish(previous, r *Report) error {
	key := r.key()
	for _, hook := range e.Hooks {
		e.setTimes(previous, r)
		if err := hook(previous.clone(), r); err != nil {
			return fmt.Errorf("hook: %w", err)
		}
	}
	e.setTimes(previous, r)
	if r.key() != key {
		return errors.New("a hook renamed the report")
	}
	for _, t := range conditionTypes {
		if r.Condition(t) == nil {
			return fmt.Errorf("a hook removed the condition %s", t)
		}
	}
	if errs := metavalidation.ValidateConditions(r.Conditions, field.NewPath("conditions")); len(errs) > 0 {
		return fmt.Errorf("invalid condition: %w", errs.ToAggregate())
	}
	rank := func(c metav1.Condition) uint { return uint(slices.Index(conditionTypes, c.Type)) } // others wrap round to last
	slices.SortStableFunc(r.Conditions, func(a, b metav1.Condition) int { return cmp.Compare(rank(a), rank(b)) })
	if r.Findings == nil {
		r.Findings = []Finding{}
	}
	return nil
}

func (e *evaluation) setTimes(previous, r *Report) {
	for i := range r.Conditions {
		c := &r.Conditions[i]
		c.LastTransitionTime = e.now
		if previous == nil {
			continue
		}
		if old := previous.Condition(c.Type); old != nil && old.Status == c.Status && !old.LastTransitionTime.IsZero() {
			c.LastTransitionTime = old.LastTransitionTime
		}
	}
}
