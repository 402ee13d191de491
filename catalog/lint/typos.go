package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// typo is a name in replaces or skips that cannot be that of a pruned bundle.
type typo struct {
	entry *catalog.Entry
	edge  graph.Edge
	name  string
	// likely is the name that was meant, if that is known, and sure is whether
	// nothing else can have been.
	likely string
	sure   bool
	// leavesHead is true if likely is a head only for want of this edge.
	leavesHead bool
}

const rangeSigns = "<>=*"

var endsInVersion = regexp.MustCompile(`^(.*?)(\d+\.\d+\.\d+(?:[-+].*)?)$`)

// splitName cuts a name such as widget.v1.2.0 before its version.
func splitName(name string) (prefix, version string) {
	if m := endsInVersion.FindStringSubmatch(strings.TrimSpace(name)); m != nil {
		return m[1], m[2]
	}
	return name, ""
}

// nameIndex is how a package names its bundles.
type nameIndex struct {
	// byVersion is by the version in the name, and empty where two share one.
	byVersion map[string]string
	prefixes  []string
	// versioned is true if every name ends in a version.
	versioned bool
	withdrawn map[string]bool
}

func (p *pass) indexNames() *nameIndex {
	x := &nameIndex{byVersion: map[string]string{}, versioned: len(p.bundles) > 0, withdrawn: map[string]bool{}}
	for name := range p.bundles {
		prefix, version := splitName(name)
		if _, ok := graph.VersionInName(name); !ok {
			x.versioned = false
			continue
		}
		if _, taken := x.byVersion[version]; taken {
			name = ""
		}
		x.byVersion[version], x.prefixes = name, append(x.prefixes, prefix)
	}
	slices.Sort(x.prefixes)
	x.prefixes = slices.Compact(x.prefixes)
	for _, w := range p.withdrawals() {
		x.withdrawn[w.Name] = true
	}
	return x
}

func (p *pass) findTypos(c *channel) []typo {
	var found []typo
	spare := map[string]bool{}
	if heads := c.chain.Heads(); len(heads) > 1 {
		for _, name := range heads[:len(heads)-1] {
			spare[name] = true
		}
	}
	for e := range c.entries() {
		examine := func(edge graph.Edge, name string) {
			if name == "" || c.byName[name] != nil || p.bundles[name] != nil || p.names().withdrawn[name] ||
				p.published != nil && p.published.bundles[name] != nil {
				return
			}
			if t := (typo{entry: e, edge: edge, name: name}); p.diagnose(c, &t, spare) {
				t.leavesHead = spare[t.likely]
				found = append(found, t)
			}
		}
		examine(graph.Replaces, e.Replaces)
		for _, name := range e.Skips {
			examine(graph.Skips, name)
		}
	}
	return found
}

// diagnose reports whether a name that no bundle has is a typo, and fills in
// what was meant. spare holds the heads that the channel should not have.
func (p *pass) diagnose(c *channel, t *typo, spare map[string]bool) bool {
	if strings.ContainsAny(t.name, rangeSigns) {
		return true
	}
	names := p.names()
	prefix, version := splitName(t.name)
	bare := version != "" && strings.Trim(prefix, "vV.") == "" && !slices.Contains(names.prefixes, prefix)
	if likely := names.byVersion[version]; likely != "" {
		// An operator that was renamed has old names for the same versions.
		likelyPrefix, _ := splitName(likely)
		_, near := printable.Closest(prefix, []string{likelyPrefix})
		if likely == t.entry.Name || likely == t.entry.Replaces || slices.Contains(c.chain.SkippedBy(likely), t.entry.Name) {
			return false
		}
		t.likely, t.sure = likely, bare || near
		return t.sure || spare[likely]
	}
	if _, parses := graph.VersionInName(t.name); parses || !names.versioned {
		if bare && len(names.prefixes) == 1 {
			t.likely = names.prefixes[0] + version
		}
		return bare && names.versioned
	}
	if completed := t.name + ".0"; p.bundles[completed] != nil && completed != t.entry.Name {
		t.likely, t.sure = completed, spare[completed]
	} else if heads := c.chain.Heads(); len(heads) > 1 && len(heads) <= mostCompared {
		if likely, ok := printable.Closest(t.name, heads[:len(heads)-1]); ok && likely != t.entry.Name {
			t.likely = likely
		}
	}
	return true
}

// mostCompared bounds a search by spelling, which looks at every candidate.
const mostCompared = 100

var mistypedEdge = &check{
	rule:      "mistyped-edge",
	mayRefuse: true,
	run: func(p *pass) {
		for _, c := range p.channels {
			for _, t := range c.typos() {
				p.report(t.finding(c))
			}
		}
	},
}

func (t typo) finding(c *channel) finding.Finding {
	f := finding.Finding{
		Severity: finding.Warning, Position: t.entry.EdgePos(t.edge, t.name), Channel: c.Name, Bundle: t.entry.Name,
		Message: fmt.Sprintf("%s %s %q, which is no bundle's name; did you mean %s?", t.entry.Name, t.edge, t.name, t.likely),
		Detail:  fmt.Sprintf("OLM compares whole names, so this edge does nothing for clusters on %s.", t.likely),
		Fix:     "write " + t.likely,
	}
	switch {
	case t.likely == "":
		f.Message = fmt.Sprintf("%s %s %q, which is no bundle's name and does not end in a version", t.entry.Name, t.edge, t.name)
		f.Detail = "Naming a pruned bundle is fine, but every bundle of this package ends in a version such as 1.2.0."
		f.Fix = "write the full name of one bundle"
		if strings.ContainsAny(t.name, rangeSigns) {
			f.Message, f.Detail = fmt.Sprintf("%s %s %q, which is a range and not a name", t.entry.Name, t.edge, t.name), "OLM compares it with names, so it does nothing."
			f.Fix = "move it to skipRange; replaces and skips take only names"
		}
	case t.leavesHead:
		f.Severity, f.Refused = finding.Error, true
		f.Detail = fmt.Sprintf("That leaves %s as a second head of channel %s. %s", t.likely, c.Name, bothRefuse)
	}
	if t.sure && f.Position != t.entry.Pos {
		f.Edits = edit(f.Position, finding.Set, "", t.likely)
	}
	return f
}
