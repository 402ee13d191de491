package install

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Remedies words the fixes that a catalog can make for faults in bundles that are
// published, and so cannot be changed.
type Remedies struct {
	Cache    *Cache
	Platform Platform
	// Bundle returns the package's bundle of a name, or nil.
	Bundle func(name string) *catalog.Bundle
}

// searched bounds the search for a sound release, which decodes each that it tries.
const searched = 32

// later returns the nearest entries that are closer to the head than one is, nearest
// first. OLM prefers any of them to that entry.
func (r Remedies) later(c *graph.Chain, name string) []*Set {
	order := c.Order()
	var sets []*Set
	for i := slices.IndexFunc(order, func(e graph.Entry) bool { return e.Name == name }) - 1; i >= 0 && len(sets) < searched; i-- {
		if b := r.Bundle(order[i].Name); b != nil {
			sets = append(sets, r.Cache.Of(b))
		}
	}
	return sets
}

// installs reports whether a release is known not to have the fault, nor any other
// that fails every install.
func (r Remedies) installs(s *Set, fault Fault) bool {
	return !slices.ContainsFunc(s.Faults(r.Platform), func(f Fault) bool {
		return f.What == fault.What || f.Severity == finding.Error && f.Rule != RuleRemovedAPI
	})
}

// ForUpgrade returns the fix for a fault of the upgrades from some bundles to an entry of the channel.
func (r Remedies) ForUpgrade(f Fault, c *graph.Chain, from []*catalog.Bundle, to string) string {
	versions := make([]string, len(from))
	for i, b := range from {
		versions[i] = b.Identity.Version
	}
	covered := printable.List(versions)
	for _, s := range r.later(c, to) {
		refuses := func(b *catalog.Bundle) bool { return len(upgradeFailures(r.Cache.Of(b), s)) > 0 }
		if s.Whole() && !slices.ContainsFunc(from, refuses) && r.installs(s, f) {
			return fmt.Sprintf("cover %s with the skipRange of %s, which those clusters can upgrade to", covered, s.bundle.Name)
		}
	}
	if f.escape == "" {
		return fmt.Sprintf("keep those clusters in a channel without %s, and publish releases there that undo the change", to)
	}
	return fmt.Sprintf("publish a release that %s, with a skipRange that covers %s", f.escape, covered)
}

// ForBundle returns the fix for a fault of an entry of the channel.
func (r Remedies) ForBundle(f Fault, c *graph.Chain, name string) string {
	for _, s := range r.later(c, name) {
		if (s.Whole() || f.in == nil) && r.installs(s, f) {
			return fmt.Sprintf("withdraw what has this fault (olmgraph remove), so that clusters skip to %s", s.bundle.Name)
		}
	}
	if f.Rule == RuleMinKube {
		return "leave it out of this catalog, or publish a release with a lower minKubeVersion that skips it"
	}
	return f.Fix + "; if this release is published, do so in a new one that skips it"
}
