package edit

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// publishedPackage returns the package as it has shipped, or nil.
func (s *transaction) publishedPackage(name string) *catalog.Package {
	if s.published == nil {
		return nil
	}
	return s.published.Package(name)
}

// shipped reports whether the published catalog has a bundle, or has withdrawn it.
func (s *transaction) shipped(pkg, name string) bool {
	return slices.ContainsFunc(s.publishedPackage(pkg).KnownBundles(), func(b graph.Bundle) bool { return b.Name == name })
}

func (s *transaction) refuseShipped(p *catalog.Package, name string, at finding.Position, fix string) {
	s.refuse(p, finding.Finding{
		Rule: "bundle-shipped", Position: at, Bundle: name, Fix: fix,
		Message: fmt.Sprintf("%s has shipped in %s, so clusters may run it", name, s.published.Name),
	})
}

// cancel is Remove for a bundle that never shipped. If the package has no other,
// it goes too.
func (s *transaction) cancel(p *catalog.Package, r release) {
	if s.shipped(p.Name, r.Name) {
		at := p.Pos
		if b := p.Bundle(r.Name); b != nil {
			at = b.Pos
		}
		s.refuseShipped(p, r.Name, at, "withdraw it instead, which keeps a way forward for its clusters")
		return
	}
	for _, guess := range s.undoAdd(p, r.Bundle, s.linkOptions(p)) {
		s.report(p, guess)
	}
	if len(p.Bundles) == 0 {
		*p = catalog.Package{Name: p.Name, Undeclared: true, Others: p.Others}
	}
	s.unshipped = append(s.unshipped, unshipped{name: p.Name, without: p, against: s.publishedPackage(p.Name)})
}

// undoAdd makes p what it was before a bundle was added. It returns a note for
// each thing that neither p nor the published package shows.
func (s *transaction) undoAdd(p *catalog.Package, b graph.Bundle, o graph.LinkOptions) []finding.Finding {
	was, published := relink.Clone(p), s.publishedPackage(p.Name)
	var guesses []string
	if exact := relink.Cancel(p, published, b.Name, o); !exact {
		guesses = channelGuesses(was.Graph(), p, b, o.Mode)
	}
	if len(p.Bundles) == 0 {
		p.DefaultChannel = ""
		return nil
	}
	if guessed := s.undoDefault(p, was, b); guessed {
		guesses = append(guesses, "the default channel is taken to have been "+p.DefaultChannel)
	}
	if head := relink.DefaultHead(was); head != nil && head.Name == b.Name {
		unknown := relink.Undescribe(p, published, head)
		if s.options.For(p.Name).Icon != nil {
			p.Icon, unknown = was.Icon, slices.DeleteFunc(unknown, func(what string) bool { return what == "icon" })
		}
		if len(unknown) > 0 {
			guesses = append(guesses, fmt.Sprintf("the package keeps its %s, which may have come with that bundle", printable.List(unknown)))
		}
	}
	notes := make([]finding.Finding, len(guesses))
	for i, guess := range guesses {
		notes[i] = finding.Finding{
			Rule: "undo-guessed", Severity: finding.Note, Bundle: b.Name,
			Message: fmt.Sprintf("the catalog does not show all that adding %s changed: %s", b.Name, guess),
			Fix:     "compare the result with the catalog as it was, and correct it by hand",
		}
		if s.published == nil {
			notes[i].Hints = []finding.Hint{{Text: "or give the published catalog", Option: "against"}}
		}
	}
	return notes
}

// undoDefault gives p the default channel that it had before b, which it has lost,
// and reports whether that is a guess.
func (s *transaction) undoDefault(p, was *catalog.Package, b graph.Bundle) (guessed bool) {
	g := p.Graph()
	newest, _ := g.Newest()
	last := g.Bundles()[len(g.Bundles())-1]
	wasLast, wasListed := b.Compare(last) > 0, false
	if c := was.Graph().Chain(p.DefaultChannel); c != nil {
		_, wasListed = c.Entry(b.Name)
	}
	if !wasLast && !wasListed {
		return false
	}
	if setting := s.options.For(p.Name).DefaultChannel; setting != nil && g.Chain(setting.For(newest.Version)) != nil {
		p.DefaultChannel = setting.For(newest.Version)
		return false
	}
	// A newer bundle that has not shipped may have named a default channel of its own.
	if published := s.publishedPackage(p.Name); s.shipped(p.Name, last.Name) && g.Chain(published.DefaultChannel) != nil {
		p.DefaultChannel = published.DefaultChannel
		return false
	}
	if g.Chain(p.DefaultChannel) == nil {
		_ = settleDefault(p, "") // it fails only for a channel that is asked for
		return len(p.Channels) > 1
	}
	return wasLast && len(p.Channels) > 1
}

// unshipped is a package in which an edit has cancelled or swapped bundles. No
// cluster has seen them, so the edit is not judged against the catalog as it was.
type unshipped struct {
	name string
	// without is the package as if they had never been added. Against is what the
	// result is checked against, and may be nil.
	without, against *catalog.Package
}

// replaceUnshipped returns c with the packages that pick gives in place of those
// of their names. It leaves out one that is nil or has no bundle.
func (s *transaction) replaceUnshipped(c *catalog.Catalog, pick func(unshipped) *catalog.Package) *catalog.Catalog {
	replaced := *c
	replaced.Packages = slices.Clone(c.Packages)
	for _, u := range s.unshipped {
		replaced.Packages = slices.DeleteFunc(replaced.Packages, func(p *catalog.Package) bool { return p.Name == u.name })
		if p := pick(u); p != nil && len(p.Bundles) > 0 {
			replaced.Packages = append(replaced.Packages, p)
		}
	}
	slices.SortFunc(replaced.Packages, func(a, b *catalog.Package) int { return cmp.Compare(a.Name, b.Name) })
	return &replaced
}

// lintChange checks the catalog after the edit against the one before it. For the
// unshipped packages, it checks both against what clusters have seen, and takes the
// faults that both have for pre-existing.
func (s *transaction) lintChange(ctx context.Context, before, after *catalog.Catalog) ([]finding.Finding, error) {
	o := s.options.Lint
	o.Against = s.replaceUnshipped(before, func(u unshipped) *catalog.Package { return u.against })
	findings, err := lint.Check(ctx, after, o)
	if err != nil || len(s.unshipped) == 0 {
		return findings, err
	}
	if len(after.Packages) == 0 && len(o.Against.Packages) == 0 {
		return nil, nil // the catalog is empty again
	}
	old, err := lint.Check(ctx, before, o)
	finding.MarkPreexisting(findings, old)
	// A fault that bundles share is told of the newest, which may be the one that went.
	for i, f := range findings {
		p := after.Package(f.Package)
		if p == nil || f.Channel != "" || rules.Must(f.Rule).Topic != "Installs" {
			continue
		}
		if b := p.Bundle(f.Bundle); b != nil && b.Unpacked == nil {
			findings[i].Preexisting = true
		}
	}
	return findings, err
}

// removeEmptyHomes deletes the folder that Add made for a package which is now
// cancelled. It must follow the writing of the files.
func (s *transaction) removeEmptyHomes() {
	for _, u := range s.unshipped {
		home := filepath.Join(s.catalog.Name, u.name)
		for _, f := range s.Files {
			if f.New == nil && filepath.Dir(f.Path) == home {
				_ = os.Remove(home) // fails, rightly, if anything else is in it
			}
		}
	}
}
