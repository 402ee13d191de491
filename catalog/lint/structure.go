package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var emptyCatalog = &check{rule: "empty-catalog"}

func emptyCatalogFinding(c *catalog.Catalog) finding.Finding {
	return finding.Finding{
		Rule: emptyCatalog.rule, Severity: emptyCatalog.severity(), Position: finding.Position{File: c.Name},
		Message: "the catalog holds no package",
		Detail:  "opm accepts this, but every Subscription to it would fail to resolve.",
		Fix:     "check the path, and any .indexignore",
	}
}

var missingPackage = &check{
	rule: "missing-package",
	run: func(p *pass) {
		switch {
		case !p.pkg.Undeclared || p.pkg.Partial:
		case p.pkg.Name == "":
			p.report(finding.Finding{Position: p.pkg.Pos, Message: "this blob names no package", Detail: opmRejects, Fix: "add a package key"})
		default:
			f := finding.Finding{
				Position: p.pkg.Pos, Message: fmt.Sprintf("package %s has no olm.package blob", p.pkg.Name), Detail: opmRejects,
				Fix: "correct the name, or add an olm.package blob with that name and a defaultChannel",
			}
			var declared []string
			for name, other := range p.providers.passes {
				if !other.pkg.Undeclared {
					declared = append(declared, name)
				}
			}
			if likely, ok := printable.Closest(p.pkg.Name, declared); ok {
				f.Message += "; did you mean " + likely + "?"
			}
			p.report(f)
		}
	},
}

var packageName = &check{
	rule: "package-name",
	run: func(p *pass) {
		if name := p.pkg.Name; name != "" && !p.pkg.Undeclared && len(validation.IsDNS1123Label(name)) > 0 {
			p.report(finding.Finding{
				Position: p.pkg.Pos, Message: fmt.Sprintf("the package name %q is not a DNS label", name), Detail: opmRejects,
				Fix: "use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end",
			})
		}
	},
}

var defaultChannel = &check{
	rule: "default-channel",
	run: func(p *pass) {
		name := p.pkg.DefaultChannel
		if p.pkg.Undeclared || len(p.channels) == 0 || name != "" && (p.pkg.Partial || p.named[name] != nil || p.named[""] != nil) {
			return
		}
		var names []string
		for _, c := range p.graph.Chains() {
			names = append(names, c.Name)
		}
		f := finding.Finding{
			Position: cmp.Or(p.pkg.DefaultChannelPos, p.pkg.Pos), Detail: opmRejects,
			Message: fmt.Sprintf("the default channel %s is not a channel of package %s", name, p.pkg.Name),
			Fix:     "set defaultChannel to one of " + printable.List(names),
		}
		if name == "" {
			f.Message = fmt.Sprintf("package %s has no default channel", p.pkg.Name)
		}
		if likely, ok := printable.Closest(name, names); ok || len(names) == 1 {
			likely = cmp.Or(likely, names[0])
			f.Fix = "set defaultChannel to " + likely
			// Of channels that differ in a number, the nearest spelling proves nothing.
			if len(names) == 1 || !strings.ContainsAny(name+likely, "0123456789") {
				f.Edits = edit(p.pkg.Pos, finding.Put, "defaultChannel", likely)
			}
		}
		p.report(f)
	},
}

var emptyChannel = &check{
	rule: "empty-channel",
	run: func(p *pass) {
		if len(p.channels) == 0 && p.whole() && p.pkg.Name != "" {
			p.report(finding.Finding{
				Position: p.pkg.Pos, Message: fmt.Sprintf("package %s has no channel", p.pkg.Name), Detail: opmRejects,
				Fix: "add an olm.channel blob that lists its bundles",
			})
		}
		for _, c := range p.channels {
			if len(c.Entries) == 0 {
				p.report(finding.Finding{
					Position: c.Pos, Channel: c.Name, Message: fmt.Sprintf("channel %s has no entries", c.Name), Detail: opmRejects,
					Fix: "list a bundle under entries, or delete the channel",
				})
			}
		}
	},
}

var missingName = &check{
	rule: "missing-name",
	run: func(p *pass) {
		need := func(name, what string, pos finding.Position) {
			if name == "" {
				p.report(finding.Finding{Position: pos, Message: "this " + what + " has no name", Detail: opmRejects, Fix: "add a name key"})
			}
		}
		if !p.pkg.Undeclared {
			need(p.pkg.Name, "package", p.pkg.Pos)
		}
		for _, c := range p.pkg.Channels {
			need(c.Name, "channel", c.Pos)
			for i := range c.Entries {
				need(c.Entries[i].Name, "entry", c.Entries[i].Pos)
			}
		}
		for _, b := range p.pkg.Bundles {
			need(b.Name, "bundle", b.Pos)
		}
	},
}

var duplicateName = &check{
	rule: "duplicate-name",
	run: func(p *pass) {
		again := func(f finding.Finding, first finding.Position) {
			f.Detail = fmt.Sprintf("The first is at %s. %s", first.Location(), opmRejects)
			f.Fix = "merge the two, or delete one"
			p.report(f)
		}
		channels := map[string]*catalog.Channel{}
		for _, c := range p.pkg.Channels {
			if first := channels[c.Name]; first != nil && c.Name != "" {
				again(finding.Finding{Position: c.Pos, Channel: c.Name, Message: fmt.Sprintf("channel %s is defined twice", c.Name)}, first.Pos)
			} else {
				channels[c.Name] = c
			}
		}
		for _, c := range p.channels {
			for i := range c.Entries {
				if e := &c.Entries[i]; c.byName[e.Name] != e && e.Name != "" {
					again(finding.Finding{
						Position: e.Pos, Channel: c.Name, Bundle: e.Name, Message: fmt.Sprintf("channel %s lists %s twice", c.Name, e.Name),
					}, c.byName[e.Name].Pos)
				}
			}
		}
		for _, b := range p.pkg.Bundles {
			if first := p.bundles[b.Name]; first != b && b.Name != "" {
				again(finding.Finding{Position: b.Pos, Bundle: b.Name, Message: fmt.Sprintf("bundle %s is defined twice", b.Name)}, first.Pos)
			}
		}
	},
}

// mismatches returns the bundles that no entry lists, and for each entry that
// has no bundle the one of those that it most likely means.
func (p *pass) mismatches() (unlisted []string, meant map[string]string) {
	listed := make(map[string]bool, len(p.bundles))
	for _, c := range p.pkg.Channels {
		for i := range c.Entries {
			listed[c.Entries[i].Name] = true
		}
	}
	for name := range p.bundles {
		if !listed[name] && name != "" {
			unlisted = append(unlisted, name)
		}
	}
	meant = map[string]string{}
	if len(unlisted) == 0 || len(unlisted) > mostCompared {
		return unlisted, meant
	}
	for name := range listed {
		if p.bundles[name] != nil || name == "" {
			continue
		}
		_, version := splitName(name)
		if likely := p.names().byVersion[version]; slices.Contains(unlisted, likely) {
			meant[name] = likely
		} else if likely, ok := printable.Closest(name, unlisted); ok {
			meant[name] = likely
		}
	}
	return unlisted, meant
}

var missingBundle = &check{
	rule: "missing-bundle",
	run: func(p *pass) {
		if !p.whole() {
			return
		}
		_, meant := p.mismatches()
		for c, e := range p.entries() {
			if p.bundles[e.Name] != nil || e.Name == "" {
				continue
			}
			f := finding.Finding{
				Position: e.Pos, Channel: c.Name, Bundle: e.Name, Detail: opmRejects,
				Message: fmt.Sprintf("channel %s lists %s, which has no olm.bundle blob", c.Name, e.Name),
				Fix:     "add the bundle, correct the name, or delete the entry",
			}
			if likely := meant[e.Name]; likely != "" {
				f.Detail = fmt.Sprintf("The bundle %s, at %s, is in no channel. %s", likely, p.bundles[likely].Pos.Location(), opmRejects)
				f.Fix = fmt.Sprintf("if they are the same release, name both %s or both %s", likely, e.Name)
			}
			p.report(f)
		}
	},
}

var unlistedBundle = &check{
	rule: "unlisted-bundle",
	run: func(p *pass) {
		if !p.whole() || len(p.channels) == 0 {
			return
		}
		unlisted, meant := p.mismatches()
		explained := slices.Collect(maps.Values(meant))
		for _, name := range unlisted {
			if !slices.Contains(explained, name) {
				p.report(finding.Finding{
					Position: p.bundles[name].Pos, Bundle: name, Message: fmt.Sprintf("bundle %s is in no channel", name), Detail: opmRejects,
					Fix: "add an entry for it to a channel, or delete the bundle",
				})
			}
		}
	},
}
