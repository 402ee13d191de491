// Package route says where a cluster goes: along its channel, and onward through
// changes of channel.
//
// [Ask] follows one cluster, with its dependencies, under either version of OLM,
// and explains the result. A [Map] leaves dependencies aside, and is cheap to
// ask about every bundle of a package. Both find the way onward by one search.
//
// An [Upgrade] follows whole clusters across the catalogs of several versions of
// OpenShift, and plans the changes of channel and the approvals that they need.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// OLM is a major version of OLM.
type OLM string

// The versions of OLM.
const (
	V0 OLM = "v0" // Subscriptions
	V1 OLM = "v1" // ClusterExtensions
)

// Question describes a cluster.
type Question struct {
	Catalog *catalog.Catalog
	// Package is one of Catalog's.
	Package *catalog.Package
	// OLM is V0 if empty.
	OLM OLM
	// Channels is empty for a Subscription or ClusterExtension that names none.
	Channels []string
	// From is the name or version of the installed bundle, which need not be in
	// the catalog. It is empty for a fresh install. FromVersion is needed only if
	// neither the catalog nor the name gives its version.
	From, FromVersion string
	// To is the name or version of the bundle to get to, or empty for the newest
	// release.
	To string

	// Providers are further catalogs, best first, and With names other
	// operators in the namespace, each as BUNDLE or BUNDLE@CHANNEL.
	// These and StartingCSV are for OLM v0.
	Providers   []*catalog.Catalog
	With        []string
	StartingCSV string

	// Version and ReleaseField are as in graph.ExtensionSpec, for OLM v1.
	Version      string
	ReleaseField bool

	// Unpack, if set, is given the bundles on the way whose objects are only in their
	// images. It sets the Unpacked of each, so that their hops can be judged.
	Unpack func(ctx context.Context, bundles []*catalog.Bundle) error
}

// station is a cluster between two hops.
type station struct {
	graph.Bundle
	// others is the rest of its namespace under OLM v0.
	others []graph.Subscription
}

// model is one version of OLM.
type model interface {
	// course follows the question's channels from a bundle, or from none.
	course(from *graph.Bundle) Course
	// step makes one hop in a channel.
	step(from station, channel string) (Hop, station, bool)
}

// subject is the question with its package indexed.
type subject struct {
	Question
	graph *graph.Graph
}

// check rejects a question that mixes the two versions of OLM, or contradicts
// itself.
func (q Question) check() error {
	under := func(olm OLM, problem string) error {
		return finding.Hint{Text: "ask about OLM " + string(olm), Option: "olm", Values: []string{string(olm)}}.Wrap(errors.New(problem))
	}
	switch {
	case q.Catalog == nil || !slices.Contains(q.Catalog.Packages, q.Package):
		return errors.New("the question needs a catalog, and one of its packages")
	case slices.Contains(q.Providers, nil):
		return errors.New("a provider's catalog is nil")
	case q.OLM != V0 && q.OLM != V1:
		return fmt.Errorf("%q is no version of OLM; there are %s and %s", q.OLM, V0, V1)
	case q.OLM == V0 && len(q.Channels) > 1:
		return under(V1, "a Subscription has one channel, and only a ClusterExtension takes several")
	case q.OLM == V0 && (q.Version != "" || q.ReleaseField):
		return under(V1, "OLM v0 has no version range, and does not order by the release field")
	case q.OLM == V1 && (q.StartingCSV != "" || len(q.With)+len(q.Providers) > 0):
		return under(V0, "OLM v1 has no startingCSV, and does not look at other catalogs or operators")
	case q.StartingCSV != "" && q.From+q.FromVersion != "":
		return errors.New("a startingCSV is for a fresh install; OLM ignores it once something is installed")
	}
	return nil
}

// Ask answers the question. An error means that the question is at fault, or is
// that of ctx or of its Unpack.
func Ask(ctx context.Context, q Question) (*Answer, error) {
	if q.OLM == "" {
		q.OLM = V0
	}
	if err := q.check(); err != nil {
		return nil, err
	}
	sources := sourcesOf(q)
	s := subject{q, sources[0].Packages[slices.Index(q.Catalog.Packages, q.Package)]}
	a := &Answer{Package: q.Package.Name, Channels: append([]string{}, q.Channels...)}
	from, err := s.start(&a.Notes)
	if err != nil {
		return nil, err
	}
	if from != nil {
		a.From = new(stopAt(*from))
	}
	target, hasTarget := s.graph.Newest()
	if q.To != "" {
		if target, err = s.target(); err != nil {
			return nil, err
		}
	}
	subscription, err := newV0(ctx, s, sources)
	if err != nil {
		return nil, err
	}
	extension, err := newV1(s)
	if err != nil {
		return nil, err
	}
	var asked, other model = subscription, extension
	if q.OLM == V1 {
		asked, other = other, asked
	}
	a.Course = asked.course(from)
	a.Hints = a.hints
	a.Notes = slices.Concat(a.Notes, a.notes, a.ties, s.deprecations(a.End))
	if len(q.Channels) <= 1 && q.StartingCSV == "" {
		if c := other.course(from); c.Outcome != a.Outcome || !slices.EqualFunc(c.Hops, a.Hops, func(a, b Hop) bool { return a.Stop == b.Stop }) {
			// That no edge leads from the same bundle needs saying only once.
			c.SameReason = c.edgeless && a.edgeless && *c.End == *a.End
			a.Differs, a.Notes = &c, append(a.Notes, c.ties...)
		}
	}
	if hasTarget {
		if err := s.goOn(ctx, a, asked, target); err != nil {
			return nil, err
		}
	}
	if subscription.gaveUp != nil && a.Outcome != graph.Undecided {
		a.Notes = append(a.Notes, fmt.Sprintf("A way through another channel may have been missed, as %v.", subscription.gaveUp))
	}
	s.preferChangeOfChannel(a)
	if err := s.judgeInstalls(ctx, a); err != nil {
		return nil, err
	}
	return a, ctx.Err()
}

// edgeless reports whether no entry of the question's channels has an edge from
// the bundle.
func (s subject) edgeless(b graph.Bundle) bool {
	return !slices.ContainsFunc(s.chains(), func(c *graph.Chain) bool { return len(c.Declared(b)) > 0 })
}

// describe gives the details of a hop from a bundle, which has no name before an install.
func describe(g *graph.Graph, from graph.Bundle, h graph.Hop) Hop {
	hop := Hop{
		Stop: stopAt(h.To), Channel: h.Channel, Via: h.Via, Deprecated: h.To.Deprecated,
		Downgrade: from.Name != "" && h.To.Version.Compare(from.Version) < 0,
	}
	if h.Via == graph.SkipRange {
		e, _ := g.Chain(h.Channel).Entry(h.To.Name)
		hop.SkipRange = e.SkipRange
	}
	return hop
}

// chains returns the channels that the question names and the package has, or
// if it names none then all, the default first.
func (s subject) chains() []*graph.Chain {
	return slices.DeleteFunc(defaultFirst(s.graph), func(c *graph.Chain) bool { return len(s.Channels) > 0 && !slices.Contains(s.Channels, c.Name) })
}

// defaultFirst returns a copy of the channels in the order in which OLM v0 tries them.
func defaultFirst(g *graph.Graph) []*graph.Chain { return withDefaultFirst(g, g.Chains()) }

// withDefaultFirst is defaultFirst for some of the channels.
func withDefaultFirst(g *graph.Graph, chains []*graph.Chain) []*graph.Chain {
	all := slices.Clone(chains)
	if i := slices.IndexFunc(all, func(c *graph.Chain) bool { return c.Name == g.DefaultChannel }); i > 0 {
		return slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	return all
}

// missingChannel describes a channel that is asked for and does not exist.
func (s subject) missingChannel() (string, bool) {
	i := slices.IndexFunc(s.Channels, func(name string) bool { return s.graph.Chain(name) == nil })
	if i < 0 {
		return "", false
	}
	var names []string
	for _, c := range s.graph.Chains() {
		names = append(names, c.Name)
	}
	text := fmt.Sprintf("Package %s has no channel %s", s.graph.Name, s.Channels[i])
	if len(names) == 0 {
		return text + ".", true
	}
	return text + ", only " + printable.List(names) + ".", true
}

// elsewhere returns a sentence, after a space, for a bundle that only other
// channels have: the question may simply name the wrong one.
func (s subject) elsewhere(b graph.Bundle) string {
	var names []string
	for _, c := range defaultFirst(s.graph) {
		if _, ok := c.Entry(b.Name); ok {
			if len(s.Channels) == 0 || slices.Contains(s.Channels, c.Name) {
				return ""
			}
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf(" It is an entry of %s, not of %s.", printable.List(names), printable.List(s.Channels))
}

// addSkip returns the fix that gives one bundle an edge from another.
func (s subject) addSkip(from, to graph.Bundle, channel string) string {
	r := graph.Remedy{Entry: to.Name, Edge: graph.Skips, Value: from.Name}
	return r.String() + s.place(channel, r)
}

// place returns the words that end a fix, and say where to make it.
func (s subject) place(channel string, r graph.Remedy) string {
	if r.Entry == "" {
		return " in channel " + channel
	}
	return " in channel " + channel + s.where(channel, r.Entry, r.Edge)
}

// where returns the place of an entry's edge, in brackets after a space.
func (s subject) where(channel, entry string, edge graph.Edge) string {
	entries := s.Package.Channel(channel).Entries
	pos := entries[slices.IndexFunc(entries, func(e catalog.Entry) bool { return e.Name == entry })].EdgePos(edge, "")
	return fmt.Sprintf(" (%s:%d)", pos.File, pos.Line)
}

// deprecations returns the messages that a cluster at the end would be shown.
func (s subject) deprecations(end *Stop) []string {
	var notes []string
	for _, d := range s.Package.Deprecations {
		switch {
		case d.Schema == declcfg.SchemaPackage:
			notes = append(notes, fmt.Sprintf("Package %s is deprecated: %s", s.graph.Name, oneLine(d.Message)))
		case d.Schema == declcfg.SchemaChannel && slices.Contains(s.Channels, d.Name):
			notes = append(notes, fmt.Sprintf("Channel %s is deprecated: %s", d.Name, oneLine(d.Message)))
		case d.Schema == declcfg.SchemaBundle && end != nil && d.Name == end.Bundle:
			notes = append(notes, fmt.Sprintf("%s is deprecated: %s", d.Name, oneLine(d.Message)))
		}
	}
	return notes
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
