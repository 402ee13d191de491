package lint

import (
	"cmp"
	"iter"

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
	bundles  map[string]*catalog.Bundle
	// versions holds the bundles whose version parses.
	versions map[string]graph.Bundle

	rule     *rule
	findings []finding.Finding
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
	seen := map[string]bool{}
	for _, c := range pkg.Channels {
		if seen[c.Name] {
			continue
		}
		seen[c.Name] = true
		byName := make(map[string]*catalog.Entry, len(c.Entries))
		for i := range c.Entries {
			if e := &c.Entries[i]; byName[e.Name] == nil {
				byName[e.Name] = e
			}
		}
		p.channels = append(p.channels, &channel{c, p.graph.Chain(c.Name), byName})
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
func (p *pass) report(f finding.Finding) {
	f.Rule, f.Severity, f.Package = p.rule.id, cmp.Or(f.Severity, p.rule.severity), p.pkg.Name
	p.findings = append(p.findings, f)
}
