package edit

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file judges what follows from an edit: the catalog that it was made to, and
// any that is rebuilt because of it.

// terms are what the user has agreed to by asking for an edit.
type terms struct {
	// mayEmpty is true if the user has agreed to lose channels.
	mayEmpty bool
	// mayStrand are the bundles whose clusters the user has agreed to leave behind.
	mayStrand []string
	// unseen holds, by package, the bundles that the edit cancels or swaps.
	unseen map[string][]string
	// fix and hints, if set, are those of every error that the check finds.
	fix   string
	hints []finding.Hint
}

// Added returns those findings of a check against an earlier catalog that are not
// pre-existing. What the edit was asked to do is no error among them.
func (r *Result) Added(findings []finding.Finding) []finding.Finding {
	var added []finding.Finding
	for _, f := range findings {
		switch {
		case f.Preexisting, f.Rule == "pruned-path-lost" && slices.Contains(r.unseen[f.Package], f.Bundle):
			continue
		case f.Rule == "stranded" && !f.Refused && slices.Contains(r.mayStrand, f.Bundle):
			f.Severity = finding.Warning
		case f.Rule == "channel-removed" && r.mayEmpty:
			f.Severity = finding.Warning
			f.Fix = "a check against the published catalog takes this for an error; accept it with these lines in olmgraph.yaml:"
			f.AppendFix("ignore:", "  - rule: "+f.Rule, "    package: "+yamldoc.Quoted(f.Package), "    channel: "+yamldoc.Quoted(f.Channel), "    reason: It is pruned.")
		case f.Severity == finding.Error && r.fix != "":
			f.Fix, f.Hints = r.fix, r.hints
		}
		added = append(added, f)
	}
	return added
}

// Seen returns another catalog as clusters have seen it: without the bundles that
// the edit cancels or swaps. It is c itself if that has none of them.
func (r *Result) Seen(c *catalog.Catalog) *catalog.Catalog {
	seen, changed := *c, false
	seen.Packages = nil
	for _, p := range c.Packages {
		for _, name := range r.unseen[p.Name] {
			if p.Bundle(name) == nil {
				continue
			}
			p, changed = relink.Clone(p), true
			relink.Cancel(p, nil, name, relink.Habit(p))
			if before := r.Before.Package(p.Name); before != nil && p.Channel(before.DefaultChannel) != nil {
				p.DefaultChannel = before.DefaultChannel
			}
		}
		if len(p.Bundles) > 0 {
			seen.Packages = append(seen.Packages, p)
		}
	}
	if !changed {
		return c
	}
	return &seen
}

// noteUnseen finds the bundles of the edited packages that Before lacks.
func (s *transaction) noteUnseen() {
	s.unseen = map[string][]string{}
	for _, p := range s.packages {
		was, seen := s.catalog.Package(p.Name), s.Before.Package(p.Name)
		if was == nil {
			continue
		}
		isSeen := map[string]bool{}
		if seen != nil {
			for _, b := range seen.Bundles {
				isSeen[b.Name] = true
			}
		}
		for _, b := range was.Bundles {
			if !isSeen[b.Name] {
				s.unseen[p.Name] = append(s.unseen[p.Name], b.Name)
			}
		}
	}
}
