package lint

import (
	"cmp"
	"iter"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// pass is one package as the rules see it, indexed once for all of them.
type pass struct {
	pkg   *catalog.Package
	graph *graph.Graph
	// channels and bundles hold the first of each name.
	channels []*channel
	named    map[string]*channel
	bundles  map[string]*catalog.Bundle
	// versions holds the bundles whose version parses.
	versions map[string]graph.Bundle

	// published is the same package in Options.Against, or nil.
	published *pass

	check   *check
	results []result
}

// channel pairs a channel's text with what OLM makes of it.
type channel struct {
	*catalog.Channel
	chain  *graph.Chain
	byName map[string]*catalog.Entry
}

func newPass(pkg *catalog.Package) *pass {
	p := &pass{pkg: pkg, graph: pkg.Graph()}
	p.bundles, p.versions = make(map[string]*catalog.Bundle, len(pkg.Bundles)), make(map[string]graph.Bundle, len(pkg.Bundles))
	for _, b := range pkg.Bundles {
		if p.bundles[b.Name] != nil {
			continue
		}
		p.bundles[b.Name] = b
		if _, err := b.Version(); err == nil {
			p.versions[b.Name], _ = p.graph.Bundle(b.Name)
		}
	}
	p.named = make(map[string]*channel, len(pkg.Channels))
	for _, c := range pkg.Channels {
		if p.named[c.Name] != nil {
			continue
		}
		byName := make(map[string]*catalog.Entry, len(c.Entries))
		for i := range c.Entries {
			if e := &c.Entries[i]; byName[e.Name] == nil {
				byName[e.Name] = e
			}
		}
		p.named[c.Name] = &channel{c, p.graph.Chain(c.Name), byName}
		p.channels = append(p.channels, p.named[c.Name])
	}
	return p
}

// entries yields the first entry of each name in each channel.
func (p *pass) entries() iter.Seq2[*channel, *catalog.Entry] {
	return func(yield func(*channel, *catalog.Entry) bool) {
		for _, c := range p.channels {
			for i := range c.Entries {
				if e := &c.Entries[i]; c.byName[e.Name] == e && !yield(c, e) {
					return
				}
			}
		}
	}
}

// whole reports whether the absence of a blob from the package is a fault of
// its own, and not the echo of one already reported.
func (p *pass) whole() bool { return !p.pkg.Partial && !p.pkg.Undeclared }

// report records a finding of the rule being run.
func (p *pass) report(f finding.Finding) { p.record(f, strings.Contains(f.Detail, "opm rejects")) }

// record is report for a rule whose findings opm refuses only sometimes.
func (p *pass) record(f finding.Finding, refused bool) {
	f.Rule, f.Severity, f.Package = p.check.rule, cmp.Or(f.Severity, p.check.severity()), p.pkg.Name
	p.results = append(p.results, result{f, refused})
}

// run applies the rules.
func (p *pass) run() []result {
	for _, p.check = range checks {
		p.check.run(p)
	}
	return p.results
}
