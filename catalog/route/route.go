// Package route answers where one cluster will go, and why: it puts a
// question to the models of package graph and explains what they say.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// The versions of OLM.
const (
	V0 = "v0"
	V1 = "v1"
)

// Question describes a cluster.
type Question struct {
	Catalog *catalog.Catalog
	Package *catalog.Package
	OLM     string
	// Channels is empty for a Subscription or ClusterExtension that names none.
	Channels []string
	// From and To are each a bundle's name or version, and may be empty.
	From, FromVersion, To string

	// Providers are further catalogs, best first, and With names other
	// operators in the namespace. These and StartingCSV are for OLM v0.
	Providers   []*catalog.Catalog
	With        []string
	StartingCSV string

	// Version and ReleaseField are as in graph.ExtensionSpec, for OLM v1.
	Version      string
	ReleaseField bool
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
	switch {
	case q.OLM == V0 && len(q.Channels) > 1:
		return errors.New("a Subscription has one channel; only --olm v1 takes several")
	case q.OLM == V0 && (q.Version != "" || q.ReleaseField):
		return errors.New("--version and --release-field need --olm v1")
	case q.OLM == V1 && (q.StartingCSV != "" || len(q.With)+len(q.Providers) > 0):
		return errors.New("--starting-csv, --provider and --with need --olm v0")
	case q.StartingCSV != "" && q.From+q.FromVersion != "":
		return errors.New("--starting-csv is for a fresh install; OLM ignores it once something is installed")
	}
	return nil
}

// Ask answers the question. An error means that the question is at fault, or is
// that of ctx.
func Ask(ctx context.Context, q Question) (*Answer, error) {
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
	var asked, other model
	if asked, err = newV0(s, sources); err != nil {
		return nil, err
	}
	if other, err = newV1(s); err != nil {
		return nil, err
	}
	if q.OLM == V1 {
		asked, other = other, asked
	}
	a.Course = asked.course(from)
	a.Notes = slices.Concat(a.Notes, a.notes, s.deprecations(a.End))
	if len(q.Channels) <= 1 && q.StartingCSV == "" {
		if c := other.course(from); c.Outcome != a.Outcome || !slices.EqualFunc(c.Hops, a.Hops, func(a, b Hop) bool { return a.Stop == b.Stop }) {
			a.Differs = &c
		}
	}
	if hasTarget {
		if err := s.goOn(ctx, a, asked, target); err != nil {
			return nil, err
		}
	}
	s.preferChangeOfChannel(a)
	return a, ctx.Err()
}

// edgeless reports whether no entry of the question's channels has an edge from
// the bundle.
func (s subject) edgeless(b graph.Bundle) bool {
	return !slices.ContainsFunc(s.chains(), func(c *graph.Chain) bool { return len(c.Declared(b)) > 0 })
}

// hop describes a move from a bundle, which has no name before an install.
func (s subject) hop(from graph.Bundle, h graph.Hop) Hop {
	hop := Hop{
		Stop: stopAt(h.To), Channel: h.Channel, Via: h.Via, Deprecated: h.To.Deprecated,
		Downgrade: from.Name != "" && h.To.Version.Compare(from.Version) < 0,
	}
	if h.Via == graph.SkipRange {
		e, _ := s.graph.Chain(h.Channel).Entry(h.To.Name)
		hop.SkipRange = e.SkipRange
	}
	return hop
}

// chains returns the channels that the question names and the package has, or
// if it names none then all, the default first.
func (s subject) chains() []*graph.Chain {
	return slices.DeleteFunc(s.allChains(), func(c *graph.Chain) bool { return len(s.Channels) > 0 && !slices.Contains(s.Channels, c.Name) })
}

func (s subject) allChains() []*graph.Chain {
	all := slices.Clone(s.graph.Chains())
	if i := slices.IndexFunc(all, func(c *graph.Chain) bool { return c.Name == s.graph.DefaultChannel }); i > 0 {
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
	for _, c := range s.allChains() {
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
	return fmt.Sprintf("add %s to the skips of %s in channel %s%s", from.Name, to.Name, channel, s.where(channel, to.Name, graph.Skips))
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
