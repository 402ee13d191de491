package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// departure is a bundle that clusters of a channel may run, although the
// channel no longer lists it.
type departure struct {
	graph.Bundle
	withdrawn bool
}

// findDeparted returns the published entries and the withdrawn releases that the
// channel lacks.
func (p *pass) findDeparted(c *channel) []departure {
	var all []departure
	seen := map[string]bool{}
	for _, w := range p.withdrawals() {
		b, err := w.Bundle()
		if err == nil && w.Name != "" && c.byName[w.Name] == nil && !seen[w.Name] && slices.Contains(w.Channels, c.Name) {
			all, seen[w.Name] = append(all, departure{b, true}), true
		}
	}
	if p.published == nil || p.published.named[c.Name] == nil {
		return all
	}
	add := func(b graph.Bundle) {
		if c.byName[b.Name] == nil && !seen[b.Name] {
			all, seen[b.Name] = append(all, departure{Bundle: b}), true
		}
	}
	for _, e := range p.published.named[c.Name].chain.Entries() {
		if b, known := p.published.versions[e.Name]; known {
			add(b)
		}
	}
	return all
}

var (
	packageRemoved      = &check{rule: "package-removed"}
	publishedUnreadable = &check{rule: "published-unreadable"}
)

// unreadableBaseline reports that part of the baseline cannot be read. That is an
// error if the part may belong to a package that is being checked.
func unreadableBaseline(c, published *catalog.Catalog) []finding.Finding {
	problems := unread(published)
	if len(problems) == 0 {
		return nil
	}
	f := finding.Finding{
		Rule: publishedUnreadable.rule, Severity: publishedUnreadable.severity(), Position: finding.Position{File: published.Name},
		Message: "part of this catalog cannot be read, so the comparison with it may miss something",
		Detail:  fmt.Sprintf("%s: %s", problems[0].Location(), problems[0].Message),
	}
	if slices.ContainsFunc(c.Packages, func(p *catalog.Package) bool {
		was := published.Package(p.Name)
		return was != nil && was.Partial || mayHide(published, p.Name)
	}) {
		f.Severity = finding.Error
		f.Fix = "opm cannot serve it, so compare with the last version of the catalog that opm could"
		if len(published.Files) == 0 { // it was built, and its fault says best what to do
			f.Fix, f.Hints = problems[0].Fix, problems[0].Hints
		}
	}
	return []finding.Finding{f}
}

// unread returns the catalog's problems but for repeated blobs, which were read.
func unread(c *catalog.Catalog) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(c.Problems), func(f finding.Finding) bool { return f.Rule == duplicateName.rule })
}

// removedPackages reports the packages that only the baseline has.
func removedPackages(c, published *catalog.Catalog) []finding.Finding {
	var results []finding.Finding
	for _, was := range published.Packages {
		if was.Undeclared || was.Name == "" || c.Package(was.Name) != nil || mayHide(c, was.Name) {
			continue
		}
		results = append(results, finding.Finding{
			Rule: packageRemoved.rule, Severity: packageRemoved.severity(), Position: finding.Position{File: c.Name}, Package: was.Name,
			Message: fmt.Sprintf("package %s is no longer in the catalog", was.Name),
			Detail:  "Every Subscription to it fails to resolve, which also blocks the other Subscriptions of its namespace.",
			Fix:     "keep the package and mark it with olmgraph deprecate",
		})
	}
	return results
}

// mayHide reports whether the package may be in a file that could not be read.
func mayHide(c *catalog.Catalog, name string) bool {
	return slices.ContainsFunc(unread(c), func(f finding.Finding) bool {
		i, read := slices.BinarySearchFunc(c.Files, f.File, func(file catalog.File, name string) int { return cmp.Compare(file.Name, name) })
		ofAnother := f.Package != "" && f.Package != name
		return !read && !ofAnother || read && f.Line > 0 && strings.Contains(string(c.Files[i].Bytes()), name)
	})
}

var channelRemoved = &check{
	rule: "channel-removed",
	run: func(p *pass) {
		if p.published == nil || !p.whole() {
			return
		}
		for _, was := range p.published.channels {
			if p.named[was.Name] != nil || was.Name == "" {
				continue
			}
			f := finding.Finding{
				Position: p.pkg.Pos, Channel: was.Name,
				Message: fmt.Sprintf("channel %s is no longer in package %s", was.Name, p.pkg.Name),
				Detail:  "Every Subscription to it fails to resolve, which also blocks the other Subscriptions of its namespace.",
				Fix:     "keep the channel and mark it with olmgraph deprecate, or have its subscribers switch channel first",
			}
			if len(was.Entries) > 0 && !slices.ContainsFunc(was.Entries, func(e catalog.Entry) bool { return !p.names().withdrawn[e.Name] }) {
				f.Severity, f.Fix = finding.Warning, "add a release to the channel soon"
				f.Detail = "All that it held was withdrawn. " + f.Detail
			}
			p.report(f)
		}
	},
}

var startingCSVLost = &check{
	rule: "starting-csv-lost",
	run: func(p *pass) {
		for was, c := range p.keptChannels() {
			var names []string
			for _, b := range c.departed() {
				if fate := c.chain.Fate(b.Bundle); fate.Outcome == graph.AtHead && fate.End.Version.Compare(b.Version) >= 0 && was.byName[b.Name] != nil {
					names = append(names, b.Name)
				}
			}
			if len(names) == 0 {
				continue
			}
			f := finding.Finding{
				Position: c.Pos, Channel: c.Name,
				Message: fmt.Sprintf("%s can no longer be a startingCSV in channel %s", printable.List(names), c.Name),
				Detail:  "Installed clusters still upgrade, but a new Subscription that starts there fails to resolve.",
			}
			if len(names) == 1 {
				f.Bundle = names[0]
			}
			p.report(f)
		}
	},
}
