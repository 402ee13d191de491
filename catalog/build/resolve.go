package build

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Resolve returns the options that hold for the package, with each reference in
// Withdrawn, Promotions, Deprecations and Digests replaced by the name of the
// bundle that it means. One that means no bundle stays as it is. So does one
// that could mean several, which adds an error to the findings.
func (r *Result) Resolve(o Options) Options {
	o = o.For(r.Name)
	known := slices.Clone(r.known)
	for _, b := range r.Bundles {
		known = append(known, b.Bundle)
	}
	known = append(known, absentBundles(o.Withdrawn, known)...)
	// find returns the bundle that the text means, or else one named by the text.
	find := func(text, setting string, at finding.Position) graph.Bundle {
		b, found, err := graph.LookupOne(known, text)
		if err != nil {
			r.add(ambiguous(setting, err, at))
		}
		if !found {
			return graph.Bundle{Name: text}
		}
		return b
	}

	o.Withdrawn = slices.Clone(o.Withdrawn)
	for i := range o.Withdrawn {
		w := &o.Withdrawn[i]
		b := find(w.Name, "withdrawn", w.Pos)
		if b.Name != w.Name && w.Version == "" {
			// The record needs the version even if the bundle is not linked.
			w.Version, w.Release = b.Version.Semver.String(), b.Version.Release
		}
		w.Name = b.Name
	}
	o.Deprecations = slices.Clone(o.Deprecations)
	for i, d := range o.Deprecations {
		if d.Schema == declcfg.SchemaBundle {
			o.Deprecations[i].Name = find(d.Name, "deprecations", d.Pos).Name
		}
	}
	promotions := map[string][]string{}
	for channel, texts := range o.Promotions {
		for _, text := range texts {
			promotions[channel] = append(promotions[channel], find(text, "promotions", finding.Position{}).Name)
		}
	}
	o.Promotions = promotions
	o.Digests = digestsByName(o.Digests, func(text string) string { return find(text, "digests", finding.Position{}).Name })
	return o
}

// remember adds the bundles of the existing package, and of the one that it is
// checked against, to those that a reference can mean.
func (r *Result) remember(o Options) {
	r.known = append(r.known, r.existing().KnownBundles()...)
	if o.Lint.Against != nil {
		r.known = append(r.known, o.Lint.Against.Package(r.Name).KnownBundles()...)
	}
}

// absentBundles returns the bundles that only a withdrawal tells of. The next
// build finds them on record, and must read each reference as this one does.
func absentBundles(withdrawn []catalog.Withdrawal, known []graph.Bundle) []graph.Bundle {
	var absent []graph.Bundle
	for _, w := range withdrawn {
		_, err := graph.ParseVersion(strings.TrimPrefix(w.Name, "v"), "")
		isVersion := err == nil
		if isVersion || len(graph.Lookup(known, w.Name)) > 0 {
			continue
		}
		if b, err := w.Bundle(); err == nil {
			absent = append(absent, b)
		} else if v, ok := graph.VersionInName(w.Name); ok {
			absent = append(absent, graph.Bundle{Name: w.Name, Version: v})
		}
	}
	return absent
}

// digestsByName returns the digests under the names that nameOf gives their
// keys. Of several keys for one bundle its name wins, and else the fullest version.
func digestsByName(digests map[string]string, nameOf func(text string) string) map[string]string {
	fullestFirst := func(a, b string) int {
		lengths := cmp.Compare(len(strings.TrimPrefix(b, "v")), len(strings.TrimPrefix(a, "v")))
		return cmp.Or(lengths, cmp.Compare(a, b))
	}
	byName := map[string]string{}
	for _, text := range slices.SortedFunc(maps.Keys(digests), fullestFirst) {
		if name := nameOf(text); name == text || byName[name] == "" {
			byName[name] = digests[text]
		}
	}
	return byName
}

// couldMean reports whether the text would mean the bundle if there were no other.
func couldMean(text string, b graph.Bundle) bool {
	return len(graph.Lookup([]graph.Bundle{b}, text)) > 0
}

// ambiguous is the finding for an error of graph.LookupOne about a setting.
func ambiguous(setting string, err error, at finding.Position) finding.Finding {
	return finding.Finding{
		Rule: "invalid-config", Severity: finding.Error, Position: at, Message: fmt.Sprintf("in %s, %v", setting, err),
		Fix: "write the full name of one bundle",
	}
}
