package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/revise"
)

// folder is the catalog that a build continues.
type folder struct {
	dir string
	// holds is nil until the whole folder has been searched for a package.
	holds map[string]bool
}

// load sets the result's Existing. It reads only the package's own folder if
// that has the package, so that one package at a time is in memory.
func (f *folder) load(ctx context.Context, r *Result) error {
	if f.dir == "" || !filepath.IsLocal(r.Name) {
		return nil
	}
	c, err := loadIfThere(ctx, filepath.Join(f.dir, r.Name))
	if err != nil {
		return err
	}
	for _, problem := range c.Problems {
		if p := c.Package(r.Name); p != nil && p.Partial || strings.HasPrefix(filepath.Base(problem.File), "catalog.") {
			problem.Fix = strings.TrimPrefix(problem.Fix+"\nto replace the catalog without checking against it, build with --fresh", "\n")
			r.add(problem)
		}
	}
	if p := c.Package(r.Name); (p == nil || p.Undeclared) && (f.holds == nil || f.holds[r.Name]) {
		if c, err = loadIfThere(ctx, f.dir); err != nil {
			return err
		}
		f.holds = map[string]bool{}
		for _, p := range c.Packages {
			f.holds[p.Name] = true
		}
	}
	if p := c.Package(r.Name); p != nil {
		r.Existing = revise.Only(c, r.Name)
	}
	return nil
}

func loadIfThere(ctx context.Context, path string) (*catalog.Catalog, error) {
	c, err := catalog.Load(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return &catalog.Catalog{}, nil
	}
	return c, err
}

// existing returns the package that the build continues, or nil.
func (r *Result) existing() *catalog.Package {
	if r.Existing == nil {
		return nil
	}
	return r.Existing.Package(r.Name)
}

// droppedFrom returns a test for whether a package, which may be nil, records a
// bundle as withdrawn or pruned.
func droppedFrom(p *catalog.Package) func(graph.Bundle) bool {
	if p == nil {
		return func(graph.Bundle) bool { return false }
	}
	gone := map[string]bool{}
	for _, w := range p.Withdrawals() {
		gone[w.Name] = true
	}
	for _, b := range p.Bundles {
		gone[b.Name] = false
	}
	below, pruned := p.PrunedBelow()
	return func(b graph.Bundle) bool {
		withdrawn, known := gone[b.Name]
		return b.Name != "" && (withdrawn || !known && pruned && b.Version.Compare(below) < 0)
	}
}

// place gives a bundle its channels, and the edges that it was added with.
// Channels that it was added with go before the options' rules, as they did then.
func (o Options) place(b *bundle.Bundle, given revise.Given) {
	if given.Apply(b); len(given.Channels) > 0 {
		o.Channels = nil
	}
	b.Channels = o.channelsOf(b.Release)
}

// drops reports whether the options withdraw or prune a bundle.
func (o Options) drops(b graph.Bundle) bool {
	_, withdrawn := o.Withdraws(b)
	return b.Name != "" && (withdrawn || o.PruneBelow != nil && b.Version.Compare(*o.PruneBelow) < 0)
}

// explainLosses reports the published bundles that no source has. Where lint
// has found their clusters stranded, it gives the settings that mend that: for
// the top of olmgraph.yaml if it is flat, and else under packages.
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
		return !slices.ContainsFunc(g.Chain(channel).Entries(), func(e graph.Entry) bool { b, _ := g.Bundle(e.Name); return !o.drops(b) })
	}
	f := finding.Finding{Rule: "source-missing", Severity: finding.Warning}
	for i, other := range r.Findings {
		emptied := other.Rule == revise.RuleChannelRemoved && other.Severity == finding.Error
		if emptied && allDropped(other.Channel) {
			r.Findings[i].Fix = "lower pruneBelow, or if the channel is to go, drop it once with olmgraph prune --drop-channels"
		} else if emptied || other.Severity == finding.Error && lost[other.Bundle] {
			f.Severity, r.Findings[i].Fix = finding.Error, ""
		}
	}
	if len(names) == 0 {
		return
	}
	f.Position, f.Message = was.Bundle(names[0]).Pos, fmt.Sprintf("the catalog has %s, which no source does", printable.List(names))
	if len(names) == 1 {
		f.Bundle = names[0]
	}
	f.Fix = "restore what is missing to the sources, or withdraw it with these lines in olmgraph.yaml:\n" + withdrawnLines(r.Name, names, flat)
	f.Package = r.Name
	r.Findings = append(r.Findings, revise.Adjust(o.Lint, []finding.Finding{f})...)
}

func withdrawnLines(pkg string, names []string, flat bool) string {
	lines := []string{"withdrawn:"}
	for _, name := range names {
		lines = append(lines, "  - "+revise.Quoted(name))
	}
	if flat {
		return strings.Join(lines, "\n")
	}
	return "packages:\n  " + revise.Quoted(pkg) + ":\n    " + strings.Join(lines, "\n    ")
}
