package build

import (
	"cmp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// This file is about a package from a semver template, which cannot state an edge.

// supplement withdraws from the package what the options do, and what the existing
// package has on record, whether or not the template still lists it.
func (r *Result) supplement(o Options) {
	p, was := r.Package, r.existing()
	if was == nil && o.Lint.Against != nil {
		was = o.Lint.Against.Package(r.Name)
	}
	was = cmp.Or(was, &catalog.Package{})
	relink.KeepRecords(p, was)
	absent := &plan{releases: listedReleases(p)}
	for _, w := range o.Withdrawn {
		if onRecord(p, w.Name) {
			continue
		}
		listed := slices.Concat(absent.releases, listedReleases(was))
		if i := slices.IndexFunc(listed, func(release graph.Release) bool { return release.Name == w.Name }); i >= 0 {
			w.Version, w.Release, w.Channels = listed[i].Version.Semver.String(), listed[i].Version.Release, listed[i].Channels
			absent.absent = append(absent.absent, w)
		} else if len(absent.releases) > 0 {
			r.planAbsent(absent, absent.releases, w)
		}
	}
	for _, w := range absent.absent {
		p.Properties = append(p.Properties, w.Property())
	}
	relink.Supplement(p, was)
}

func onRecord(p *catalog.Package, name string) bool {
	return slices.ContainsFunc(p.Withdrawals(), func(w catalog.Withdrawal) bool { return w.Name == name })
}

// listedReleases returns a package's bundles with their channels, oldest first.
func listedReleases(p *catalog.Package) []graph.Release {
	g := p.Graph()
	var releases []graph.Release
	for _, b := range g.Bundles() {
		release := graph.Release{Bundle: b}
		for _, c := range g.Chains() {
			if lists(g, c.Name, b.Name) {
				release.Channels = append(release.Channels, c.Name)
			}
		}
		releases = append(releases, release)
	}
	return releases
}

// adviseWithoutEdges replaces each fix that asks for an edge or a default channel.
func (r *Result) adviseWithoutEdges(flat bool) {
	for i := range r.Findings {
		f := &r.Findings[i]
		switch {
		case f.Rule == "stranded" && f.Bundle != "" && r.Package.Bundle(f.Bundle) == nil && !onRecord(r.Package, f.Bundle):
			f.Fix = "list it in the template again, or withdraw it with these lines in olmgraph.yaml:"
			f.AppendFix(strings.Split(withdrawnLines(r.Name, []string{f.Bundle}, flat), "\n")...)
		case f.Rule == "stranded":
			f.Fix = "list it, or a newer release of its line, under this channel's tier"
		case f.Rule == "default-channel-changed":
			f.Fix = "if that is not meant, list the newest release under a lower tier, as the default channel follows the newest of the highest tier"
		case f.Fix != "" && (slices.Contains(edgeRules, f.Rule) || slices.ContainsFunc(f.Edits, editsEdge)):
			f.Fix = "change which bundles the tiers list; a semver template cannot set an edge, which takes a basic template"
		default:
			continue
		}
		f.Edits = nil
	}
}

// edgeRules are the rules whose fix is an edge, though they may offer no edit.
var edgeRules = []string{"channel-switch-lost", "downgrade", "pruned-path-lost", "head-not-highest", "olm-v1-stalls"}

func editsEdge(e finding.Edit) bool {
	return slices.Contains([]graph.Edge{graph.Replaces, graph.Skips, graph.SkipRange}, graph.Edge(e.Key))
}
