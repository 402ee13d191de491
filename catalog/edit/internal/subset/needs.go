package subset

import (
	"context"
	"errors"
	"iter"

	"github.com/olmgraph/olmgraph/graph"
)

// Need is a dependency of a bundle that stays.
type Need struct {
	// Dependent has it, and Text describes it.
	Dependent graph.Operator
	Text      string
	// Provider is the entry that was selected for it. It has no package if the catalog
	// has nothing that meets the need.
	Provider graph.Step
}

// Needs is what MeetNeeds has found.
type Needs struct {
	Added, Unmet []Need
	// Unresolved counts the bundles whose dependencies were each met, but not tried
	// together, as that would have taken too long.
	Unresolved int
	Undecided  []Undecided
}

// Undecided is a bundle on which the resolver gave up.
type Undecided struct {
	graph.Operator
	Limit error
}

// meeting is a run of MeetNeeds.
type meeting struct {
	*Set
	Needs
	// part resolves against what stayed when the present pass began.
	part *graph.Resolver
	// whole resolves against the original.
	whole *graph.Resolver
	// assumes is true while both take what is lacking to come from another catalog.
	assumes bool
	// met holds the texts of the dependencies that have been seen to, and lacking those
	// that nothing in the catalog meets.
	met, lacking map[string]bool
	// resolved holds the bundles that are known to install, or not to in the original.
	resolved map[[2]string]bool
}

// MeetNeeds selects a provider for each dependency that what stays does not meet: the
// one that OLM would pick from the whole catalog. It ends with a Close.
func (s *Set) MeetNeeds(ctx context.Context) (Needs, error) {
	m := &meeting{Set: s, lacking: map[string]bool{}, resolved: map[[2]string]bool{}}
	m.whole = m.resolverOf(ctx, s.source)
	for {
		if err := s.Close(ctx, false); err != nil {
			return Needs{}, err
		}
		source, before := s.Source(), len(m.Added)
		m.part, m.met = m.resolverOf(ctx, source), map[string]bool{}
		if m.meetEach(source); len(m.Added) == before {
			m.meetTogether(ctx, source)
		}
		if len(m.Added) == before {
			return m.Needs, ctx.Err()
		}
	}
}

func (m *meeting) resolverOf(ctx context.Context, source graph.Source) *graph.Resolver {
	r := graph.NewResolver(source)
	r.Interrupt = ctx.Err
	r.Complete, r.Elsewhere = true, func(need graph.Dependency) bool {
		if !m.assumes {
			return false
		}
		_, provided := first(m.whole.Providers(need), nil)
		return !provided
	}
	return r
}

func first(steps iter.Seq[graph.Step], test func(graph.Step) bool) (graph.Step, bool) {
	for step := range steps {
		if test == nil || test(step) {
			return step, true
		}
	}
	return graph.Step{}, false
}

// meetEach looks at one dependency at a time, the newest bundles first, and then at
// those of the providers.
func (m *meeting) meetEach(source graph.Source) {
	var work []graph.Operator
	for _, g := range source.Packages {
		for i := len(g.Bundles()) - 1; i >= 0; i-- {
			work = append(work, graph.Operator{Package: g.Name, Bundle: g.Bundles()[i]})
		}
	}
	selected := func(step graph.Step) bool { return m.has(step.Package, step.Channel, step.To.Name) }
	for ; len(work) > 0; work = work[1:] {
		for _, need := range work[0].Dependencies() {
			if need.Err != nil || m.met[need.Text] || m.lacking[need.Text] || need.MetBy(work[0]) {
				continue
			}
			m.met[need.Text] = true
			if _, met := first(m.part.Providers(need), nil); met {
				continue
			}
			if _, met := first(m.whole.Providers(need), selected); met {
				continue
			}
			if provider, found := first(m.whole.Providers(need), nil); found {
				m.add(work[0], provider)
				work = append(work, graph.Operator{Package: provider.Package, Bundle: provider.To})
			} else if need.GaveUp == nil || !need.GaveUp() { // which meetTogether reports
				m.lacking[need.Text], m.Unmet = true, append(m.Unmet, Need{Dependent: work[0], Text: need.Text})
			}
		}
	}
}

func (m *meeting) add(dependent graph.Operator, provider graph.Step) {
	m.Want(provider.Package, provider.Channel, provider.To.Name)
	m.Added = append(m.Added, Need{dependent, provider.Need, provider})
}

// meetTogether resolves each bundle, as providers may exclude each other. Where only
// the whole catalog has a solution, it selects that.
func (m *meeting) meetTogether(ctx context.Context, source graph.Source) {
	// Resolving costs the square of a solution's size, and a look at every provider.
	budget := 5_000_000
	for _, g := range source.Packages {
		budget += 200 * len(g.Bundles())
	}
	m.Unresolved = 0
	for _, c := range m.all() {
		for _, b := range c.oldestFirst(c.kept) {
			if len(b.Dependencies()) == 0 || m.resolved[[2]string{c.graph.Name, b.Name}] || ctx.Err() != nil {
				continue
			}
			if budget < 0 {
				m.Unresolved++
				continue
			}
			budget -= m.resolve(graph.Operator{Package: c.graph.Name, Bundle: b}, c.Name)
		}
	}
}

// resolve is meetTogether for one bundle. It returns a measure of the work done.
func (m *meeting) resolve(o graph.Operator, channel string) (work int) {
	ns := graph.Namespace{Subscriptions: []graph.Subscription{{Package: o.Package, Channel: channel, StartingCSV: o.Name}}}
	round, onlyInWhole, limit := m.solve(ns)
	if limit != nil {
		m.Undecided = append(m.Undecided, Undecided{o, limit})
	}
	m.resolved[[2]string{o.Package, o.Name}] = true
	for _, step := range round.Steps {
		if len(round.Assumed) == 0 {
			m.resolved[[2]string{step.Package, step.To.Name}] = true
		}
		if step.RequiredBy == "" {
			continue
		}
		if onlyInWhole && !m.has(step.Package, step.Channel, step.To.Name) {
			m.add(o, step)
		}
		if work += len(round.Steps); m.met[step.Need] {
			m.met[step.Need] = false // the resolver keeps what it has looked at
			work += len(m.channels[step.Package][step.Channel].kept)
		}
	}
	return work
}

// solve prefers a solution that needs no other catalog, and then one within what stays.
// The round is empty if the original has none either, or if the resolver reached a limit.
func (m *meeting) solve(ns graph.Namespace) (round graph.Round, onlyInWhole bool, limit error) {
	for _, m.assumes = range []bool{false, true} {
		for _, r := range []*graph.Resolver{m.part, m.whole} {
			round, err := r.Resolve(ns)
			if err == nil {
				return round, r == m.whole, nil
			} else if errors.Is(err, graph.ErrLimit) {
				limit = err
			}
		}
	}
	return graph.Round{}, false, limit
}
