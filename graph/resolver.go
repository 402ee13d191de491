package graph

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// ErrNotFound is wrapped by the error for a Subscription whose catalog,
// package, channel or startingCSV does not exist.
var ErrNotFound = errors.New("not found")

// Resolver is OLM v0's resolution of a namespace, with dependencies. It keeps
// what it learns about its catalogs, and is not safe for concurrent use.
type Resolver struct {
	// Interrupt, if set, is asked often, and may be the Err of a context. An error from it
	// ends the resolution under way, and the Resolver is then of no further use.
	Interrupt func() error
	// Complete says that the sources are all that the cluster has. Otherwise a
	// dependency that nothing could meet at any version is an Assumption. Set
	// it before the first use.
	Complete bool
	// Elsewhere, if set, makes exceptions to Complete: the dependencies for which it
	// is true may be assumed all the same.
	Elsewhere func(Dependency) bool

	sources []*source
	offers  map[string]*offer // by the dependency's text
	faults  faults
	// deadEnds counts toward maxDeadEnds.
	deadEnds int
}

type source struct {
	name  string
	feeds []*feed // in the order in which providers are tried
	// packages has the feeds of each package, the default first and the rest by name.
	packages map[string][]*feed
	// apis has the feeds with an entry that provides each API. It is nil until needed.
	apis map[API][]*feed
}

// feed is a channel of a package of a source.
type feed struct {
	*Chain
	source *source
}

// option is a bundle that resolution can select: an entry of a feed, or
// without a feed one that is installed.
type option struct {
	Operator
	feed *feed
	via  Edge
}

func (l *feed) option(b Bundle, via Edge) option { return option{Operator{l.graph.Name, b}, l, via} }

// at returns the entry of that rank on the chain.
func (l *feed) at(rank int) option {
	return l.option(l.bundle(l.entries[l.order[rank]].Name), Install)
}

func (l *feed) String() string { return fmt.Sprintf("channel %s of package %s", l.Name, l.graph.Name) }

// NewResolver returns a resolver over the sources, which are given in OLM's
// order of preference: by falling priority, then those of the namespace itself,
// then by name.
func NewResolver(sources ...Source) *Resolver {
	r := &Resolver{offers: map[string]*offer{}}
	for _, from := range sources {
		s := &source{name: from.Name, packages: map[string][]*feed{}}
		for _, g := range from.Packages {
			for _, c := range g.chains {
				if len(c.entries) > 0 {
					s.feeds = append(s.feeds, &feed{c, s})
				}
			}
		}
		other := func(l *feed) int {
			if l.Name == l.graph.DefaultChannel {
				return 0
			}
			return 1
		}
		slices.SortStableFunc(s.feeds, func(a, b *feed) int {
			return cmp.Or(other(a)-other(b), cmp.Compare(a.graph.Name, b.graph.Name))
		})
		for _, l := range s.feeds {
			s.packages[l.graph.Name] = append(s.packages[l.graph.Name], l)
		}
		r.sources = append(r.sources, s)
	}
	return r
}

// feedsOf returns the channels that a Subscription draws on, in order.
func (r *Resolver) feedsOf(sub Subscription) ([]*feed, error) {
	i := slices.IndexFunc(r.sources, func(s *source) bool { return sub.Source == "" || s.name == sub.Source })
	if i < 0 {
		return nil, fmt.Errorf("catalog %s %w", sub.Source, ErrNotFound)
	}
	feeds := r.sources[i].packages[sub.Package]
	if feeds == nil {
		return nil, fmt.Errorf("package %s %w in the catalog", sub.Package, ErrNotFound)
	}
	if sub.Channel == "" {
		return feeds, nil
	}
	if feeds[0].Name == sub.Channel {
		return feeds[:1], nil
	}
	others := feeds[1:]
	i, found := slices.BinarySearchFunc(others, sub.Channel, func(l *feed, name string) int { return cmp.Compare(l.Name, name) })
	if !found {
		return nil, fmt.Errorf("channel %s %w in package %s", sub.Channel, ErrNotFound, sub.Package)
	}
	return others[i : i+1], nil
}

// installed returns the option of leaving a Subscription as it is. A CSV keeps
// the properties that it was installed with, which never prohibit it.
func (sub Subscription) installed() option {
	o := option{Operator: Operator{sub.Package, *sub.Installed}}
	o.Prohibited = false
	return o
}

// optionsOf returns what would satisfy a Subscription, best first.
func (r *Resolver) optionsOf(sub Subscription) (iter.Seq[option], error) {
	feeds, err := r.feedsOf(sub)
	if err != nil {
		return nil, err
	}
	if sub.Installed == nil && sub.StartingCSV != "" {
		return r.startingOptions(sub, feeds)
	}
	for _, l := range feeds {
		if l.err != nil {
			return nil, fmt.Errorf("%s: %w", l, l.err)
		}
		if err := r.faultAmongOptions(l, sub.Installed); err != nil {
			return nil, err
		}
	}
	if sub.Installed == nil {
		return func(yield func(option) bool) {
			for _, l := range feeds {
				for rank := range l.order {
					if !yield(l.at(rank)) {
						return
					}
				}
			}
		}, nil
	}
	return func(yield func(option) bool) {
		for _, l := range feeds {
			for hop := range l.options(*sub.Installed) {
				if !yield(l.option(hop.To, hop.Via)) {
					return
				}
			}
		}
		yield(sub.installed())
	}, nil
}

// startingOptions picks the startingCSV out before channels are ordered, so it
// may be skipped or off the chain, and the rest of the channel may be broken.
func (r *Resolver) startingOptions(sub Subscription, feeds []*feed) (iter.Seq[option], error) {
	var options []option
	for _, l := range feeds {
		e, ok := l.Entry(sub.StartingCSV)
		if !ok {
			continue
		}
		if e.Replaces == e.Name || slices.Contains(e.Skips, e.Name) {
			return nil, fmt.Errorf("%s: %w", l, ErrNoHead)
		}
		o := l.option(l.bundle(e.Name), Install)
		if err := r.faultOf(o.Bundle); err != nil {
			return nil, err
		}
		options = append(options, o)
	}
	if options == nil && sub.Channel != "" {
		return nil, fmt.Errorf("startingCSV %s %w in %s", sub.StartingCSV, ErrNotFound, feeds[0])
	} else if options == nil {
		return nil, fmt.Errorf("startingCSV %s %w in package %s", sub.StartingCSV, ErrNotFound, sub.Package)
	}
	return slices.Values(options), nil
}

// Resolve makes one resolution. An *Obstacle or ErrNotFound is what OLM reports
// as ConstraintsNotSatisfiable. Other errors, such as a Chain's or a
// Dependency's, are its ErrorPreventedResolution. ErrLimit and the error of
// Interrupt leave open what OLM does.
func (r *Resolver) Resolve(ns Namespace) (Round, error) {
	r.deadEnds = max(0, min(r.deadEnds, maxDeadEnds)-deadEndsPerResolution)
	var present []option
	var anchors []choice
	for _, o := range ns.Orphans {
		o.Prohibited = false
		present = append(present, option{Operator: o})
		anchors = append(anchors, choice{options: slices.Values([]option{{Operator: o}}), subscription: -1})
	}
	var notFound error // which OLM meets only when it comes to search
	for i, sub := range ns.Subscriptions {
		options, err := r.optionsOf(sub)
		if errors.Is(err, ErrNotFound) {
			notFound = cmp.Or(notFound, err)
		} else if err != nil {
			return Round{}, err
		}
		if sub.Installed != nil {
			present = append(present, sub.installed())
		}
		anchors = append(anchors, choice{options: options, subscription: i})
	}
	for _, o := range present {
		if err := r.faultOf(o.Bundle); err != nil {
			return Round{}, err
		}
	}
	if notFound != nil {
		return Round{}, notFound
	}
	slices.SortStableFunc(present, func(a, b option) int { return cmp.Compare(a.Package, b.Package) })
	s, err := r.search(present, anchors)
	if err != nil {
		return Round{}, err
	}
	round, err := s.round(ns)
	// A Subscription that lost its first choice might win it by going first.
	for _, h := range round.Holdbacks {
		if h.Subscription == 0 || round.Contested {
			continue
		}
		i := len(ns.Orphans) + h.Subscription
		other, err := r.search(present, slices.Concat(anchors[i:i+1], anchors[:i], anchors[i+1:]))
		if err != nil {
			return Round{}, err
		}
		// Each anchor makes one selection, and they come first.
		round.Contested = other.selected[0].Name != s.selected[i].Name
	}
	return round, err
}

// round turns a finished search into an InstallPlan.
func (s *search) round(ns Namespace) (Round, error) {
	round := Round{After: Namespace{slices.Clone(ns.Subscriptions), ns.Orphans}}
	for _, p := range s.selected {
		round.Assumed = append(round.Assumed, p.assumed...)
		if p.passedOver != nil && p.subscription >= 0 {
			round.Holdbacks = append(round.Holdbacks, Holdback{p.subscription, p.preferred.hop(), p.passedOver})
		}
		if p.feed == nil {
			continue
		}
		if strings.Contains(p.feed.Name+p.Name, "/") {
			return Round{}, fmt.Errorf("%s in %s: OLM cannot parse a channel or bundle name that has a slash", p.Name, p.feed)
		}
		step := Step{Hop: p.hop(), Source: p.feed.source.name, Package: p.Package, Subscription: p.subscription}
		subs := &round.After.Subscriptions
		if p.subscription < 0 {
			step.Subscription, step.RequiredBy, step.Need = len(*subs), s.selected[p.dependent].Name, p.need.Text
			*subs = append(*subs, Subscription{Source: step.Source, Package: p.Package, Channel: step.Channel, StartingCSV: p.Name})
		}
		if sub := &(*subs)[step.Subscription]; sub.Installed == nil || sub.Installed.Name != p.Name {
			sub.Installed = new(p.Bundle)
			round.Steps = append(round.Steps, step)
		}
	}
	return round, nil
}

func (o option) hop() Hop {
	hop := Hop{To: o.Bundle, Via: o.via}
	if o.feed != nil {
		hop.Channel = o.feed.Name
	}
	return hop
}
