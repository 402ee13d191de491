package graph

import (
	"errors"
	"iter"
	"slices"
	"strings"
)

// Source is a catalog that OLM v0 can see.
type Source struct {
	Name     string
	Packages []*Graph
}

// Subscription is the part of a Subscription that resolution reads.
type Subscription struct {
	// Source is the name of the catalog, or empty for the first.
	Source  string
	Package string
	// Channel is empty for all channels, the default first.
	Channel string
	// StartingCSV counts only while nothing is installed.
	StartingCSV string
	// Installed is nil before the first install. It need not be in a catalog.
	Installed *Bundle
}

// Namespace is what OLM v0 resolves as one problem.
type Namespace struct {
	Subscriptions []Subscription
	// Orphans are the CSVs that no Subscription refers to, which must stay. One
	// that OLM did not install has no package, and conflicts only by its APIs.
	Orphans []Operator
}

// Step is one bundle of an InstallPlan.
type Step struct {
	Hop
	Source, Package string
	// Subscription is an index into the Subscriptions of the Round's After.
	Subscription int
	// RequiredBy names the bundle whose dependency, described by Need, pulls
	// this one in. Both are empty where an existing Subscription asks for it.
	RequiredBy, Need string
}

// Holdback is a bundle that a Subscription prefers but silently does not get.
type Holdback struct {
	Subscription int
	Wanted       Hop
	Obstacle     *Obstacle
}

// Assumption is a dependency that no known bundle could meet at any version,
// and that is taken to be met from elsewhere.
type Assumption struct{ Bundle, Need string }

// Round is the result of one resolution.
type Round struct {
	// Steps make up the InstallPlan. There is no plan if there are none.
	Steps []Step
	// Holdbacks has the first choice of each Subscription that did not get it.
	Holdbacks []Holdback
	Assumed   []Assumption
	// Contested is true if Subscriptions want things that exclude each other.
	// The first has won here, but on a cluster any may.
	Contested bool
	// After is the namespace once the plan is complete, with a Subscription
	// appended for each bundle that was pulled in.
	After Namespace
}

// Forecast is where repeated resolution takes a namespace.
type Forecast struct {
	// Rounds are those that make an InstallPlan, in order.
	Rounds []Round
	// Rest is the round that changes nothing. After a failure or in a loop, it
	// has only After.
	Rest Round
	// Fates runs parallel to the Subscriptions of Rest.After. End has no name
	// where nothing was ever installed.
	Fates []Fate
	// Err is the failure that ends the forecast, which affects every
	// Subscription.
	Err error
}

// Path returns the hops and fate of one Subscription.
func (f Forecast) Path(subscription int) Path {
	p := Path{Fate: f.Fates[subscription]}
	for _, round := range f.Rounds {
		for _, step := range round.Steps {
			if step.Subscription == subscription {
				p.Hops = append(p.Hops, step.Hop)
			}
		}
	}
	return p
}

// Rounds resolves again after each plan. It ends after an error, after a round
// without steps, or when the namespace is as it has been before.
func (r *Resolver) Rounds(ns Namespace) iter.Seq2[Round, error] {
	return func(yield func(Round, error) bool) {
		met := map[string]bool{}
		for ns := ns; !met[ns.state()]; {
			met[ns.state()] = true
			round, err := r.Resolve(ns)
			if !yield(round, err) || err != nil {
				return
			}
			ns = round.After
		}
	}
}

// Forecast collects the Rounds, and says how each Subscription ends.
func (r *Resolver) Forecast(ns Namespace) Forecast {
	f := Forecast{Rest: Round{After: ns}}
	var looping []Round
	for round, err := range r.Rounds(ns) {
		switch {
		case err != nil:
			f.Err, looping = err, nil
		case len(round.Steps) == 0:
			f.Rest, looping = round, nil
		default:
			f.Rounds, f.Rest = append(f.Rounds, round), Round{After: round.After}
			looping = f.Rounds
		}
	}
	// The rounds that lead into a loop are no part of it.
	for end := f.Rest.After.state(); len(looping) > 0 && ns.state() != end; looping = looping[1:] {
		ns = looping[0].After
	}
	ns = f.Rest.After
	f.Fates = make([]Fate, len(ns.Subscriptions))
	for i, sub := range ns.Subscriptions {
		fate := &f.Fates[i]
		if sub.Installed != nil {
			fate.End = *sub.Installed
		}
		switch {
		case errors.Is(f.Err, ErrLimit), f.Err != nil && r.interrupted() != nil:
			fate.Outcome = Undecided
		case f.Err != nil:
			fate.Outcome = Unresolvable
		case slices.ContainsFunc(looping, func(r Round) bool { return r.moves(i) }):
			fate.Outcome = Loop
		case r.atHead(sub):
			fate.Outcome = AtHead
		default:
			fate.Outcome = Stuck
		}
	}
	return f
}

func (ns Namespace) state() string {
	var b strings.Builder
	for _, sub := range ns.Subscriptions {
		if sub.Installed != nil {
			b.WriteString(sub.Installed.Name)
		}
		b.WriteByte(0)
	}
	return b.String()
}

func (r Round) moves(subscription int) bool {
	return slices.ContainsFunc(r.Steps, func(s Step) bool { return s.Subscription == subscription })
}

// atHead takes as the head of a Subscription without a channel that of the
// default channel, or of another if that is no older.
func (r *Resolver) atHead(sub Subscription) bool {
	feeds, _ := r.feedsOf(sub)
	for _, l := range feeds {
		if head, ok := l.Head(); ok && head.Name == sub.Installed.Name {
			first, _ := feeds[0].Head()
			return head.Compare(first) >= 0
		}
	}
	return false
}
