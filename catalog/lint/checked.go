package lint

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// gaps counts what the rules had to pass over, for each reason.
type gaps struct {
	// channels are those that OLM v0 cannot resolve.
	channels int
	// entries are those of the other channels whose version is unknown.
	entries int
	// packed are the bundles whose objects, or some of them, are only in their images.
	packed int
	// dependents are the bundles whose dependencies were not looked for.
	dependents int
}

// account says what a run covered. The passes, by package, must have been run.
func account(c *catalog.Catalog, passes map[string]*pass, o Options, silenced []finding.Finding) finding.Checked {
	checked := finding.Checked{Packages: len(c.Packages)}
	var missed gaps
	var unpaired int
	for _, p := range passes {
		checked.Bundles += len(p.bundles)
		missed.add(p)
		if p.published == nil {
			unpaired++
		} else {
			checked.Published += len(p.published.bundles)
		}
	}
	note := func(n int, before, noun, after, why string) {
		if n > 0 {
			checked.Unchecked = append(checked.Unchecked, finding.Unchecked{What: before + printable.Count(n, noun) + after, Why: why})
		}
	}

	note(unreadFiles(c), "", "file", " not checked in full", "not all of the text can be read")
	if o.Against != nil {
		checked.Against = o.Against.Name
		note(unreadFiles(o.Against), "", "file", " of the earlier catalog not compared in full", "not all of the text can be read")
		note(unpaired, "", "package", " not compared", whyUnpaired(c, o.Against, unpaired))
	}
	note(missed.channels, "upgrades in ", "channel", " not checked", "OLM v0 cannot resolve a channel that is empty, has a cycle or has several heads")
	note(missed.entries, "upgrades from ", "entry", " not checked", "the bundle is missing or has no valid version")
	note(missed.packed, "installs of ", "bundle", " not checked", "their objects are in images")
	accountForV1(&checked, passes, o)
	whyNoProviders := "a provider may be in text that cannot be read"
	if o.Excerpt {
		whyNoProviders = "only some of the catalog's packages were looked at"
	}
	note(missed.dependents, "dependencies of ", "bundle", " not checked", whyNoProviders)
	note(len(silenced), "", "finding", " not shown", "the settings silence "+printable.List(distinct(silenced, func(f finding.Finding) string { return f.Rule })))
	return checked
}

// add counts the gaps of one package.
func (g *gaps) add(p *pass) {
	for _, c := range p.channels {
		if c.chain.Err() != nil {
			g.channels++
			continue
		}
		for e := range c.entries() {
			if _, known := p.versions[e.Name]; !known {
				g.entries++
			}
		}
	}
	g.packed += p.packed
	if p.providers.complete {
		return
	}
	for _, b := range p.bundles {
		if len(b.Dependencies()) > 0 {
			g.dependents++
		}
	}
}

// whyUnpaired says why n packages of c have no counterpart in the baseline.
func whyUnpaired(c, baseline *catalog.Catalog, n int) string {
	switch {
	case len(baseline.Packages) == 0:
		return "the earlier catalog has no packages"
	case n == len(c.Packages):
		return "the earlier catalog has only other packages"
	}
	var names []string
	for _, p := range c.Packages {
		if baseline.Package(p.Name) == nil {
			names = append(names, p.Name)
		}
	}
	return "the earlier catalog lacks " + printable.List(names)
}

func unreadFiles(c *catalog.Catalog) int {
	return len(distinct(unread(c), func(f finding.Finding) string { return f.File }))
}

// distinct returns the values of one field of the findings, sorted, each once.
func distinct(findings []finding.Finding, field func(finding.Finding) string) []string {
	values := make([]string, len(findings))
	for i, f := range findings {
		values[i] = field(f)
	}
	slices.Sort(values)
	return slices.Compact(values)
}
