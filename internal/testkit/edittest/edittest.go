// Package edittest tells random stories of a package's releases, and checks
// after each edit that no cluster is left behind. Who says where a cluster goes
// is up to the test: olmgraph's model, or OLM itself.
package edittest

import (
	"context"
	"maps"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/graph"
)

// T is what testing and rapid have in common.
type T interface {
	Helper()
	Context() context.Context
	Fatalf(format string, args ...any)
}

// Walker returns the bundle on which a cluster ends if it stays in a channel.
type Walker func(channel string, from graph.Bundle) string

// Story is a catalog of one package, with every release that it has ever had.
type Story struct {
	Dir     string
	Options build.Options
	// Oracle returns the Walker for the catalog as it now is.
	Oracle func(t T, dir string) Walker

	published map[string]graph.Bundle
	// listed holds the bundles that each channel has had. A channel that is
	// pruned away starts afresh, as the package keeps no record of it.
	listed map[string]map[string]bool
}

// Do makes an edit, which must be accepted and, if repeated, change nothing.
func (s *Story) Do(t T, e edit.Edit) {
	t.Helper()
	if r := s.try(t, e); r.Refused() {
		t.Fatalf("%+v is refused: %+v", e, r.Findings)
	}
}

// try is Do for an edit that may be refused.
func (s *Story) try(t T, e edit.Edit) *edit.Result {
	t.Helper()
	r, err := edit.Apply(t.Context(), s.Dir, e, edit.Options{Build: s.Options})
	if err != nil {
		t.Fatalf("%+v fails: %v", e, err)
	}
	if r.Refused() {
		return r
	}
	again, err := edit.Apply(t.Context(), s.Dir, e, edit.Options{Build: s.Options})
	if err != nil || again.Refused() || len(again.Files) > 0 {
		t.Fatalf("%+v, repeated, gives %v and %+v", e, err, again)
	}
	if _, prunes := e.(edit.Prune); prunes {
		p := s.Package(t)
		maps.DeleteFunc(s.listed, func(channel string, _ map[string]bool) bool { return p.Channel(channel) == nil })
	}
	s.Check(t)
	return r
}

// Package returns the package as it now is.
func (s *Story) Package(t T) *catalog.Package {
	c, err := catalog.Load(t.Context(), s.Dir)
	if err != nil || len(c.Packages) != 1 {
		t.Fatalf("loading %s: %v", s.Dir, err)
	}
	return c.Packages[0]
}

// Check fails unless every release so far reaches the head of each channel that
// has listed it. Only those above a channel's head may wait there, and only
// since they were withdrawn. In the semver modes, every release must also reach
// the newest one with changes of channel.
func (s *Story) Check(t T) {
	t.Helper()
	p := s.Package(t)
	g, walk := p.Graph(), s.Oracle(t, s.Dir)
	if s.published == nil {
		s.published, s.listed = map[string]graph.Bundle{}, map[string]map[string]bool{}
	}
	for _, b := range g.Bundles() {
		s.published[b.Name] = b
	}
	moves := map[string]bool{}
	for _, c := range g.Chains() {
		head := s.noteEntries(c)
		for _, name := range slices.Sorted(maps.Keys(s.published)) {
			b := s.published[name]
			end := walk(c.Name, b)
			waits := b.Compare(head) > 0 && slices.ContainsFunc(p.Withdrawals(), func(w catalog.Withdrawal) bool { return w.Name == name })
			if s.published[end].Compare(b) < 0 || s.listed[c.Name][name] && !waits && end != head.Name {
				t.Fatalf("in channel %s, %s ends on %s and not on %s", c.Name, name, end, head.Name)
			}
			moves[name] = moves[name] || end != name
		}
	}
	newest, _ := g.Newest()
	for _, name := range slices.Sorted(maps.Keys(s.published)) {
		// Every move is upward, so one move from each leads to the top. No bridge
		// leads from a release to a prerelease.
		b := s.published[name]
		bridged := s.Options.Mode != graph.Declared && (b.Version.Prerelease() || !newest.Version.Prerelease())
		if bridged && b.Compare(newest) < 0 && !moves[name] {
			t.Fatalf("no channel leads on from %s toward %s", name, newest.Name)
		}
	}
}

// noteEntries adds a channel's entries to listed, and returns the newest.
func (s *Story) noteEntries(c *graph.Chain) (newest graph.Bundle) {
	if s.listed[c.Name] == nil {
		s.listed[c.Name] = map[string]bool{}
	}
	for _, e := range c.Entries() {
		s.listed[c.Name][e.Name] = true
		if newest.Name == "" || s.published[e.Name].Compare(newest) > 0 {
			newest = s.published[e.Name]
		}
	}
	return newest
}
