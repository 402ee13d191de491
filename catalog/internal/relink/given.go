package relink

import (
	"encoding/json"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
)

// typeGiven is the type of the olm.package property that records a Given.
const typeGiven = "olmgraph.given"

// Given holds the channels and edges that a bundle was added with in place of
// its own. The package records them, as a build would else go back to the CSV.
type Given struct {
	Name      string   `json:"name"`
	Channels  []string `json:"channels,omitempty"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// Apply has the bundle declare what is given, and returns the part of that
// which it did not declare already. Skips add to its own.
func (g Given) Apply(b *bundle.Bundle) (changed Given) {
	changed.Name = b.Name
	if len(g.Channels) > 0 {
		if !slices.Equal(set(g.Channels), set(b.Channels)) {
			changed.Channels = set(g.Channels)
		}
		b.Channels = slices.Clone(g.Channels)
		if !slices.Contains(g.Channels, b.DefaultChannel) {
			b.DefaultChannel = ""
		}
	}
	if g.Replaces != "" && g.Replaces != b.Replaces {
		changed.Replaces, b.Replaces, b.Pos.Replaces = g.Replaces, g.Replaces, b.Pos.Name
	}
	if g.SkipRange != "" && g.SkipRange != b.SkipRange {
		changed.SkipRange, b.SkipRange, b.Pos.SkipRange = g.SkipRange, g.SkipRange, b.Pos.Name
	}
	for _, name := range g.Skips {
		if !slices.Contains(b.Skips, name) {
			changed.Skips = append(changed.Skips, name)
			b.Skips, b.Pos.Skips = append(b.Skips, name), append(b.Pos.Skips, b.Pos.Name)
		}
	}
	return changed
}

// Empty reports whether nothing is given.
func (g Given) Empty() bool {
	return len(g.Channels)+len(g.Replaces)+len(g.Skips)+len(g.SkipRange) == 0
}

// Equal reports whether the same is given, to whichever bundle.
func (g Given) Equal(h Given) bool {
	return slices.Equal(set(g.Channels), set(h.Channels)) && g.Replaces == h.Replaces && slices.Equal(set(g.Skips), set(h.Skips)) && g.SkipRange == h.SkipRange
}

// Record adds g to the properties of p, unless nothing is given.
func (g Given) Record(p *catalog.Package) {
	if !g.Empty() {
		value, _ := json.Marshal(g) // strings cannot fail
		p.Properties = append(p.Properties, catalog.Property{Type: typeGiven, Value: value})
	}
}

// GivenIn returns the records of a package, which may be nil, by bundle.
func GivenIn(p *catalog.Package) map[string]Given {
	if p == nil {
		return nil
	}
	all := map[string]Given{}
	for _, property := range p.Properties {
		if g, ok := asGiven(property); ok {
			all[g.Name] = g
		}
	}
	return all
}

func asGiven(p catalog.Property) (g Given, ok bool) {
	ok = p.Type == typeGiven && json.Unmarshal(p.Value, &g) == nil
	return g, ok
}
