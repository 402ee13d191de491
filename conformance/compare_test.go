package conformance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/graph"
)

// fataler is what testing.T and rapid.T have in common.
type fataler interface{ Fatalf(string, ...any) }

// pair is our resolver and OLM's over the same catalogs.
type pair struct {
	texts   []string
	sources []graph.Source
	ours    *graph.Resolver
	theirs  *olm.Cluster
}

// sourceName is such that priority and name give opposite orders.
func sourceName(i int) string { return string(rune('z' - i)) }

// newPair has each side read the catalogs' text for itself.
func newPair(t fataler, texts ...string) pair {
	p := pair{texts: texts}
	var served []olm.Catalog
	for i, text := range texts {
		c, err := catalog.Read(context.Background(), strings.NewReader(text), sourceName(i))
		if err != nil || len(c.Problems) > 0 {
			t.Fatalf("we cannot read the catalog: %v %v", err, c)
		}
		config, err := declcfg.LoadReader(strings.NewReader(text))
		if err != nil {
			t.Fatalf("opm cannot read the catalog: %v", err)
		}
		p.sources, served = append(p.sources, c.Source()), append(served, olm.Catalog{Name: sourceName(i), Config: config})
	}
	var err error
	if p.theirs, err = olm.New(served...); err != nil {
		t.Fatalf("%v", err)
	}
	p.ours = graph.NewResolver(p.sources...)
	p.ours.Complete = true
	return p
}

func csvOf(b graph.Bundle) olm.CSV { return olm.CSV{Name: b.Name, Version: b.Version.Semver.String()} }

// The verdicts on a namespace that does not resolve.
const (
	unsatisfiable = "ConstraintsNotSatisfiable"
	prevented     = "ErrorPreventedResolution"
)

// ask returns OLM's verdict on a namespace: its plan, or the kind of failure.
func (p pair) ask(ns graph.Namespace) (string, error) {
	var subs []olm.Subscription
	for _, s := range ns.Subscriptions {
		subs = append(subs, olm.Subscription{Source: s.Source, Package: s.Package, Channel: s.Channel, StartingCSV: s.StartingCSV})
		if s.Installed != nil {
			subs[len(subs)-1].Installed = csvOf(*s.Installed)
		}
	}
	var orphans []olm.CSV
	for _, o := range ns.Orphans {
		orphans = append(orphans, csvOf(o.Bundle))
	}
	steps, err := p.theirs.Resolve(subs, orphans...)
	if olm.Unsatisfiable(err) {
		return unsatisfiable, err
	} else if err != nil {
		return prevented, err
	}
	return plan(steps), nil
}

func plan(steps []olm.Step) string {
	var lines []string
	for _, s := range steps {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s/%s %s", s.Source, s.Name, s.NewChannel)))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%q", lines)
}

// predict is ask for our resolver.
func (p pair) predict(ns graph.Namespace) (string, graph.Round, error) {
	round, err := p.ours.Resolve(ns)
	if _, ok := errors.AsType[*graph.Obstacle](err); ok || errors.Is(err, graph.ErrNotFound) {
		return unsatisfiable, round, err
	} else if err != nil {
		return prevented, round, err
	}
	var steps []olm.Step
	for _, s := range round.Steps {
		steps = append(steps, olm.Step{CSV: csvOf(s.To), Source: s.Source})
		if s.RequiredBy != "" {
			steps[len(steps)-1].NewChannel = s.Channel
		}
	}
	return plan(steps), round, nil
}

// agree fails unless OLM's verdict on the namespace is ours. OLM feeds its
// solver in the order of a Go map, and where that makes it give several plans
// for a namespace of several operators, ours must be among them.
func (p pair) agree(t fataler, ns graph.Namespace) (verdict string, round graph.Round, raced bool) {
	const attempts = 500
	got, round, ourErr := p.predict(ns)
	plans := map[string]int{}
	for range attempts {
		want, theirErr := p.ask(ns)
		if got == want {
			return got, round, len(plans) > 0
		} else if ourErr != nil || theirErr != nil || len(round.After.Subscriptions)+len(ns.Orphans) == 1 {
			t.Fatalf("for %s\nwe predict %s (%v)\nOLM makes  %s (%v)", describe(ns), got, ourErr, want, theirErr)
		}
		plans[want]++
	}
	t.Fatalf("for %s\nwe predict %s\nOLM makes  %v", describe(ns), got, plans)
	return "", round, false
}

func describe(ns graph.Namespace) string {
	var lines []string
	for _, s := range ns.Subscriptions {
		line := fmt.Sprintf("subscription source=%q package=%s channel=%q startingCSV=%q", s.Source, s.Package, s.Channel, s.StartingCSV)
		if s.Installed != nil {
			line += " installed=" + s.Installed.Name
		}
		lines = append(lines, line)
	}
	for _, o := range ns.Orphans {
		lines = append(lines, "orphan "+o.Name)
	}
	return strings.Join(lines, "\n    ")
}
