package lint

import (
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var invalidDependency = &check{
	rule: "invalid-dependency",
	run: func(p *pass) {
		for name, b := range p.bundles {
			for _, d := range b.Dependencies() {
				if d.Err == nil {
					continue
				}
				f := finding.Finding{
					Position: d.Property.Pos, Bundle: name, Message: fmt.Sprintf("OLM cannot read an %s of %s: %v", d.Property.Type, name, d.Err),
					Detail: "opm accepts this, but OLM v0 fails to resolve the namespace whenever the bundle is a candidate.",
					Fix:    "correct the constraint",
				}
				if d.Property.Type != property.TypeConstraint {
					var required property.PackageRequired
					if json.Unmarshal(d.Property.Value, &required) != nil {
						continue // a field of the wrong type is reported on loading
					}
					f.Fix = `write the versionRange like ">=1.0.0 <2.0.0": full versions with no "v", a space for AND and || for OR`
					if respelt, ok := graph.RespellRange(required.VersionRange); ok {
						f.Fix = fmt.Sprintf("write the versionRange as %q", respelt)
					}
				}
				p.report(f)
			}
		}
	},
}

var costlyConstraint = &check{
	rule: "costly-constraint",
	run: func(p *pass) {
		for name, b := range p.bundles {
			if !b.Has(property.TypeConstraint) {
				continue
			}
			for _, d := range b.Dependencies() {
				if d.GaveUp == nil || p.providers.supply(d.Dependency) != undecided {
					continue
				}
				p.report(finding.Finding{
					Position: d.Property.Pos, Bundle: name, Message: fmt.Sprintf("a CEL rule of %s costs more than olmgraph's limit", name),
					Detail: "So it is not known whether the dependency is met. OLM v0 has no limit, and evaluates the rule on every bundle of every catalog.",
					Fix:    "write the rule with fewer loops inside each other, as in properties.exists(p, ...)",
				})
			}
		}
	},
}

// providers finds the bundles of a catalog that meet a dependency. It is safe
// for concurrent use.
type providers struct {
	passes map[string]*pass
	// complete is false if the catalog has packages that are not here.
	complete bool
	// interrupt is the Err of the run's context.
	interrupt func() error
	verdicts  sync.Map // the text of a dependency to its supply
}

// supply is how near a catalog comes to meeting a dependency.
type supply int

const (
	absent supply = iota
	otherVersions
	neverChosen
	available
	// undecided is for a dependency that gave up on some bundle.
	undecided
)

func (all *providers) supply(d graph.Dependency) supply {
	if known, ok := all.verdicts.Load(d.Text); ok {
		return known.(supply)
	}
	best := absent
	if d.Package == "" {
		for _, p := range all.passes {
			best = max(best, all.supplyOf(p.graph, d))
			if isFinal(best, d) {
				break
			}
		}
	} else if p := all.passes[d.Package]; p != nil {
		best = all.supplyOf(p.graph, d)
	}
	all.verdicts.Store(d.Text, best)
	return best
}

// isFinal reports whether no further bundle can change a supply. A dependency that may
// give up is tried on all, as OLM does, so that their order plays no part.
func isFinal(s supply, d graph.Dependency) bool {
	return s == undecided || s == available && d.GaveUp == nil
}

func (all *providers) supplyOf(g *graph.Graph, d graph.Dependency) supply {
	best := absent
	for _, b := range slices.Backward(g.Bundles()) {
		if isFinal(best, d) || all.interrupt() != nil {
			break
		}
		switch met := d.MetBy(graph.Operator{Package: g.Name, Bundle: b}); {
		case d.GaveUp != nil && d.GaveUp():
			best = undecided
		case !met:
			if d.Package != "" {
				best = max(best, otherVersions)
			}
		case !b.Prohibited && slices.ContainsFunc(g.Chains(), func(c *graph.Chain) bool { return c.Err() != nil || c.OnChain(b.Name) }):
			best = available
		default:
			best = max(best, neverChosen)
		}
	}
	return best
}

// prereleaseFor returns the newest prerelease that misses a dependency which its
// release would meet, and the version of that release.
func (all *providers) prereleaseFor(d graph.Dependency) (near graph.Bundle, release graph.Version, ok bool) {
	if all.supply(d) != otherVersions {
		return near, release, false
	}
	for _, b := range slices.Backward(all.passes[d.Package].graph.Bundles()) {
		released := b
		released.Version.Semver.Pre, released.Version.Semver.Build, released.Version.Release = nil, nil, ""
		if len(b.Version.Semver.Pre) > 0 && d.MetBy(graph.Operator{Package: d.Package, Bundle: released}) {
			return b, released.Version, true
		}
	}
	return near, release, false
}

// admitPrereleases words the change that lets a dependency take the prereleases of a release.
func admitPrereleases(d catalog.Dependency, release graph.Version) string {
	var required property.PackageRequired
	if d.Property.Type == property.TypePackageRequired && json.Unmarshal(d.Property.Value, &required) == nil {
		declared, _ := graph.ParseRange(required.VersionRange) // a dependency with no Err has a valid one
		prereleases, _ := graph.ParseRange(fmt.Sprintf(">=%s-0 <%[1]s", release))
		return fmt.Sprintf("write the versionRange as %q", declared.Union(prereleases))
	}
	return fmt.Sprintf("start the range at %s-0, which takes its prereleases too", release)
}

var unmetDependency = &check{
	rule: "unmet-dependency",
	run: func(p *pass) {
		if !p.providers.complete {
			return
		}
		needers, declared := map[string][]string{}, map[string]catalog.Dependency{}
		for _, b := range slices.Backward(p.graph.Bundles()) {
			for _, d := range p.bundles[b.Name].Dependencies() {
				if d.Err != nil || d.MetBy(graph.Operator{Package: p.pkg.Name, Bundle: b}) || p.providers.supply(d.Dependency) >= available {
					continue
				}
				if needers[d.Text] = append(needers[d.Text], b.Name); len(needers[d.Text]) == 1 {
					declared[d.Text] = d
				}
			}
		}
		for text, names := range needers {
			detail := map[supply]string{
				otherVersions: "The package is here, but at no such version. ",
				neverChosen:   "Only bundles that are skipped or off their channel's chain have it, and OLM v0 never chooses those. ",
			}[p.providers.supply(declared[text].Dependency)]
			fix := "add a provider, or tell users which catalog has one"
			if near, release, ok := p.providers.prereleaseFor(declared[text].Dependency); ok {
				detail = fmt.Sprintf("%s is here, but the prerelease %s sorts below %s. ", near.Name, near.Version.Semver, release)
				fix = fmt.Sprintf("publish %s %s, or %s", declared[text].Package, release, admitPrereleases(declared[text], release))
			}
			detail += "OLM v0 installs the bundle only on a cluster that has another catalog with it, or has it installed."
			if names = slices.Compact(names); len(names) > 1 {
				detail += fmt.Sprintf(" The same goes for %s.", printable.List(names[1:]))
			}
			p.report(finding.Finding{
				Position: declared[text].Property.Pos, Bundle: names[0], Detail: detail,
				Message: fmt.Sprintf("%s needs %s, which this catalog does not provide", names[0], text),
				Fix:     fix,
			})
		}
	},
}
