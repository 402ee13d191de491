package status

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// The periods that WaitOptions default to.
const (
	DefaultInterval = 2 * time.Second
	DefaultSettle   = 30 * time.Second
)

// WaitOptions adjust Wait. Previous is for the first reading only.
type WaitOptions struct {
	Options
	// Interval is the pause between readings.
	Interval time.Duration
	// Settle is how long an operator must stay well at one version before that
	// counts as its last: between two upgrades, OLM looks exactly as it does at
	// the end. It is not needed at Version, or at the head of a catalog. Zero
	// means the default, and a negative value no time.
	Settle time.Duration
	// Progress, if set, is called after each reading.
	Progress func(Progress)
}

// Progress is the state of a Wait.
type Progress struct {
	// Reports are from the last reading that succeeded.
	Reports []Report
	// Waiting says what is awaited, one item an operator, or why the reading
	// failed. It is empty at the end.
	Waiting []string
}

// Wait reads the source until there are operators and all are available, settled
// and not degraded. Faults do not end it, since many pass, and nor does a lost
// connection. If ctx ends first, Wait returns the last reports with ctx's error.
func Wait(ctx context.Context, source Source, opts WaitOptions) ([]Report, error) {
	w := waiter{WaitOptions: opts, calm: map[reportKey]calm{}}
	w.Settle = cmp.Or(w.Settle, DefaultSettle)
	var reports []Report
	for {
		var waiting []string
		s, err := source.Read(ctx)
		switch {
		case ctx.Err() != nil:
			return reports, ctx.Err()
		case err != nil && !passing(err):
			return reports, err
		case err != nil:
			// Anything may have happened unseen.
			clear(w.calm)
			waiting = []string{err.Error() + "; trying again"}
		default:
			last := reports
			if reports, err = EvaluateContext(ctx, s, w.Options); ctx.Err() != nil {
				return last, ctx.Err()
			} else if err != nil {
				return nil, err
			}
			w.Previous, waiting = reports, w.awaited(s, reports)
		}
		if opts.Progress != nil {
			opts.Progress(Progress{reports, waiting})
		}
		if len(waiting) == 0 {
			return reports, nil
		}
		if err := sleep(ctx, cmp.Or(opts.Interval, DefaultInterval)); err != nil {
			return reports, err
		}
	}
}

// passing reports whether a failed reading may succeed later. That includes a
// cluster whose OLM is still being installed.
func passing(err error) bool {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.code != http.StatusUnauthorized && r.code != http.StatusForbidden
	}
	return errors.As(err, new(interruption)) && !errors.As(err, new(*tls.CertificateVerificationError))
}

type waiter struct {
	WaitOptions
	calm map[reportKey]calm
}

// calm is a stretch of readings in which an operator was well and its objects
// did not change.
type calm struct {
	since   time.Time
	objects []Step
}

func (w *waiter) awaited(s *Snapshot, reports []Report) []string {
	var waiting []string
	if missing := s.Unmatched(w.Names); len(missing) > 0 && len(w.Names) > 0 {
		waiting = append(waiting, "there is no operator "+printable.List(missing)+" yet")
	} else if len(w.Names) == 0 && !slices.ContainsFunc(reports, func(r Report) bool { return r.Kind != kindCatalog.Kind }) {
		waiting = append(waiting, "there is no operator yet")
	}
	for _, p := range s.Problems {
		if p.Severity == finding.Error {
			waiting = append(waiting, p.Location()+": "+p.Message)
		}
	}
	before, now := w.calm, time.Now()
	w.calm = map[reportKey]calm{}
	for i := range reports {
		r := &reports[i]
		id := r.key()
		why := w.unsettled(r)
		if why == "" && !w.arrived(r) {
			c, ok := before[id]
			if objects := olmSteps(r); !ok || !slices.Equal(c.objects, objects) {
				c = calm{now, objects}
			}
			if w.calm[id] = c; now.Sub(c.since) < w.Settle {
				why = fmt.Sprintf("%s is up; watching for %s in case another upgrade follows", r.CSV, span(w.Settle))
			}
		}
		if why != "" {
			waiting = append(waiting, r.title()+": "+why)
		}
	}
	return waiting
}

// olmSteps leaves out pods and operands, which may come and go for ever.
func olmSteps(r *Report) []Step {
	return slices.DeleteFunc(slices.Clone(r.Objects), func(s Step) bool {
		return s.Kind != kindSubscription.Kind && s.Kind != kindPlan.Kind && s.Kind != kindCSV.Kind && s.Kind != kindExtension.Kind
	})
}

// unsettled returns the weightiest thing that keeps r from being done, if any.
func (w *waiter) unsettled(r *Report) string {
	if r.find(catalogDisabled) != nil {
		return ""
	}
	for _, t := range []string{Degraded, Progressing, Available} {
		if c := r.Condition(t); c.Status != normal(t) {
			return fmt.Sprintf("%s=%s %s: %s", t, c.Status, c.Reason, c.Message)
		}
	}
	held := cmp.Or(r.find(approvalRequired), r.find(upgradeBlocked))
	if f := r.find(wrongVersion); f != nil && held != nil {
		return f.Message + "; " + held.Message
	} else if f != nil {
		return f.Message
	}
	// What is in its grace period is either about to pass or about to count.
	for _, c := range graced {
		if f := r.find(c); f != nil && f.Condition == "" {
			return f.Message
		}
	}
	if f := r.find(unsatisfiable); f != nil && r.Kind == kindExtension.Kind {
		return f.Message
	}
	if f := r.find(resolutionOutdated); f != nil && !w.arrived(r) {
		return f.Message
	}
	if f := r.find(upgradesRemain); f != nil && held == nil && !w.atVersion(r) {
		return f.Message
	}
	return ""
}

// arrived reports whether r is known to be at the end of its upgrades.
func (w *waiter) arrived(r *Report) bool {
	return r.Kind == kindCatalog.Kind || w.atVersion(r) || r.Outcome == graph.AtHead && len(r.Remaining) == 0
}
