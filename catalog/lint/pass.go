package lint

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// pass is one package as the rules see it, indexed once for all of them. Only
// pkg and graph may be read from another package's pass.
type pass struct {
	pkg   *catalog.Package
	graph *graph.Graph
	// channels and bundles hold the first of each name.
	channels []*channel
	named    map[string]*channel
	bundles  map[string]*catalog.Bundle
	// versions holds the bundles whose version parses.
	versions map[string]graph.Bundle

	// providers is the catalog around the package.
	providers *providers
	// allowedRegistries are those of the options.
	allowedRegistries []string
	// published is the same package in Options.Against, or nil.
	published *pass

	// What several rules need is worked out once, if at all.
	withdrawals func() []catalog.Withdrawal
	names       func() *nameIndex
	moves       func() []arrival
	offered     func() map[string]*channel
	skipRanges  func() []skipRange
	unrefused   func() *graph.Graph
	modes       map[*catalog.Bundle][]v1alpha1.InstallMode
	// objects is set while the rules run, and is shared with published.
	objects *install.Cache
	// packed counts the bundles whose objects could not all be looked at.
	packed int
	// pooled is the package under OLM v1 with no channel named, as channel.v1 is.
	pooled      func() *graph.Extension
	v1Preflight func() *preflight

	check   *check
	results []finding.Finding
}

// channel pairs a channel's text with what OLM makes of it.
type channel struct {
	*catalog.Channel
	chain  *graph.Chain
	byName map[string]*catalog.Entry

	typos func() []typo
	// departed is only asked for once pass.published is set.
	departed   func() []departure
	opmStrands func() []*catalog.Entry
	downgrades func() []finding.Finding
	// v1 is the channel under OLM v1, whatever that would refuse to install.
	v1 func() *graph.Extension
}

func newPass(pkg *catalog.Package) *pass {
	p := &pass{pkg: pkg, graph: pkg.Graph(), withdrawals: sync.OnceValue(pkg.Withdrawals)}
	p.names, p.moves, p.unrefused = sync.OnceValue(p.indexNames), sync.OnceValue(p.findMoves), sync.OnceValue(p.withoutContent)
	p.skipRanges, p.offered = sync.OnceValue(p.findSkipRanges), sync.OnceValue(p.findOffered)
	p.pooled, p.v1Preflight = sync.OnceValue(func() *graph.Extension { return p.extension() }), sync.OnceValue(p.runPreflight)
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
	for _, text := range pkg.Channels {
		if p.named[text.Name] == nil {
			p.named[text.Name] = p.newChannel(text)
			p.channels = append(p.channels, p.named[text.Name])
		}
	}
	return p
}

func (p *pass) newChannel(text *catalog.Channel) *channel {
	c := &channel{Channel: text, chain: p.graph.Chain(text.Name), byName: make(map[string]*catalog.Entry, len(text.Entries))}
	for i := range c.Entries {
		if e := &c.Entries[i]; c.byName[e.Name] == nil {
			c.byName[e.Name] = e
		}
	}
	c.departed = sync.OnceValue(func() []departure { return p.findDeparted(c) })
	c.opmStrands = sync.OnceValue(func() []*catalog.Entry { return opmStrands(c) })
	c.typos = sync.OnceValue(func() []typo { return p.findTypos(c) })
	c.downgrades = sync.OnceValue(func() []finding.Finding { return p.findDowngrades(c) })
	c.v1 = sync.OnceValue(func() *graph.Extension { return p.extension(c.Name) })
	return c
}

// entries yields the first entry of each name.
func (c *channel) entries() iter.Seq[*catalog.Entry] {
	return func(yield func(*catalog.Entry) bool) {
		distinct := len(c.byName) == len(c.Entries)
		for i := range c.Entries {
			if e := &c.Entries[i]; (distinct || c.byName[e.Name] == e) && !yield(e) {
				return
			}
		}
	}
}

// entries yields the entries of every channel.
func (p *pass) entries() iter.Seq2[*channel, *catalog.Entry] {
	return func(yield func(*channel, *catalog.Entry) bool) {
		for _, c := range p.channels {
			for e := range c.entries() {
				if !yield(c, e) {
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
	f.Rule, f.Severity, f.Package = p.check.rule, cmp.Or(f.Severity, p.check.severity()), p.pkg.Name
	p.results = append(p.results, f)
}

// outcome holds the findings of one package.
type outcome struct {
	// compared are still to be compared with those of the baseline, which are before.
	compared, before []finding.Finding
	// installs know for themselves what is pre-existing.
	installs []finding.Finding
}

// examine runs all rules on the package. The caller must look at the error of ctx.
func (p *pass) examine(ctx context.Context, o Options) outcome {
	var out outcome
	p.objects = new(install.Cache)
	wanted := func(c *check) bool { return o.wants(c.rule) }
	out.compared = p.run(ctx, wanted)
	if unchanged := p.published != nil && p.published.pkg == p.pkg; !unchanged {
		refused := slices.ContainsFunc(out.compared, func(f finding.Finding) bool { return f.Refused })
		out.installs, p.packed = p.checkInstalls(ctx, o, !refused), p.countPacked()
	}
	if p.published != nil && len(out.compared) > 0 {
		p.published.objects = p.objects
		out.before = p.published.run(ctx, wanted)
		p.published.objects = nil
	}
	p.objects = nil // so that only the packages under way are decoded in memory
	return out
}

// run applies opm's rules, and those of the others that are wanted.
func (p *pass) run(ctx context.Context, wanted func(*check) bool) []finding.Finding {
	for _, p.check = range opmChecks {
		p.check.run(p)
	}
	for i := range p.results {
		p.results[i].Refused = true
	}
	for _, p.check = range clusterChecks {
		if wanted(p.check) && ctx.Err() == nil {
			p.check.run(p)
		}
	}
	return p.results
}
