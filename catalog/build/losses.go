package build

import (
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// droppedFrom returns a test for whether a package, which may be nil, records a
// bundle as withdrawn or pruned.
func droppedFrom(p *catalog.Package) func(graph.Bundle) bool {
	if p == nil {
		return func(graph.Bundle) bool { return false }
	}
	withdrawn, present := map[string]bool{}, map[string]bool{}
	for _, w := range p.Withdrawals() {
		withdrawn[w.Name] = true
	}
	for _, b := range p.Bundles {
		present[b.Name] = true
	}
	below, pruned := p.PrunedBelow()
	return func(b graph.Bundle) bool {
		if b.Name == "" || present[b.Name] {
			return false
		}
		return withdrawn[b.Name] || pruned && b.Version.Compare(below) < 0
	}
}

// explainLosses reports the bundles of the existing package that no source has,
// with the lines of olmgraph.yaml that would withdraw them. With flat, those are
// for the top of the file, and otherwise for its packages key. The finding is an
// error if lint has found that the loss hurts clusters, and its fix then takes
// the place of lint's.
func (r *Result) explainLosses(sources []*bundle.Bundle, o Options, flat bool) {
	was := r.existing()
	if was == nil {
		return
	}
	known := map[string]bool{}
	for _, b := range sources {
		known[b.Name] = true
	}
	for _, w := range r.Package.Withdrawals() {
		known[w.Name] = true
	}
	g, lost := was.Graph(), map[string]bool{}
	var names []string
	for _, b := range g.Bundles() {
		if !known[b.Name] && !o.drops(b) {
			names, lost[b.Name] = append(names, b.Name), true
		}
	}
	allDropped := func(channel string) bool {
		for _, e := range g.Chain(channel).Entries() {
			if b, _ := g.Bundle(e.Name); !o.drops(b) {
				return false
			}
		}
		return true
	}
	f := finding.Finding{Rule: "source-missing", Severity: finding.Warning}
	for i, other := range r.Findings {
		emptied := other.Rule == "channel-removed" && other.Severity == finding.Error
		if emptied && allDropped(other.Channel) {
			r.Findings[i].Fix = "lower pruneBelow, or if the channel is to go, first drop it from the catalog with olmgraph prune"
		} else if emptied || other.Severity == finding.Error && lost[other.Bundle] {
			f.Severity, r.Findings[i].Fix = finding.Error, "restore or withdraw what the sources lack"
		}
	}
	if len(names) == 0 {
		return
	}
	f.Position, f.Message = was.Bundle(names[0]).Pos, fmt.Sprintf("the catalog has %s, but the sources do not", printable.List(names))
	if len(names) == 1 {
		f.Bundle = names[0]
	}
	f.Fix = "restore what is missing to the sources, or withdraw it with these lines in olmgraph.yaml:"
	f.AppendFix(strings.Split(withdrawnLines(r.Name, names, flat), "\n")...)
	f.Package = r.Name
	r.Findings = append(r.Findings, o.Lint.Adjust([]finding.Finding{f})...)
}

func withdrawnLines(pkg string, names []string, flat bool) string {
	lines := []string{"withdrawn:"}
	for _, name := range names {
		lines = append(lines, "  - "+yamldoc.Quoted(name))
	}
	if flat {
		return strings.Join(lines, "\n")
	}
	return "packages:\n  " + yamldoc.Quoted(pkg) + ":\n    " + strings.Join(lines, "\n    ")
}
