package draw

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// problem is a finding as the page shows it.
type problem struct {
	// Index is its number among the causes of its section.
	Index int
	// Label is its severity, or a word that says more. Tone is a class of page.css.
	Label, Tone      string
	Rule, Message    string
	Detail, Fix      []string
	Location         string
	Package, Address string
	// Fault is the same for problems that differ only in their bundles, so that an
	// answer shows just the first.
	Fault string

	preexisting bool
}

// newProblem links a finding to the node that it is about. The site is nil for a
// finding of no package that is drawn.
func newProblem(f finding.Finding, s *site) *problem {
	p := &problem{
		Label: string(f.Severity), Tone: string(f.Severity), Rule: f.Rule, Message: printable.Line(f.Message),
		Detail: lines(f.Detail, f.Multiline), Fix: lines(f.Fix, f.Multiline), Location: printable.Line(f.Location()), Package: shown(f.Package),
		preexisting: f.Preexisting,
	}
	what, _, _ := strings.Cut(f.Message, " (pre-existing ")
	if _, rest, named := strings.Cut(what, f.Bundle+" "); named && f.Bundle != "" {
		what = rest
	}
	p.Fault = printable.Line(f.Rule + " " + what)
	if s == nil {
		return p
	}
	p.Message = s.respell(p.Message)
	for i, line := range p.Detail {
		p.Detail[i] = s.respell(line)
	}
	p.Address = "#" + url.PathEscape(s.name)
	if at, ok := s.find(f.Channel, f.Bundle); ok {
		p.Address = s.address(at)
	} else if home, ok := s.homes[f.Bundle]; ok {
		p.Address = s.address(home)
	} else if l := s.byChannel[f.Channel]; l != nil && l.problem != "" && f.Channel != "" && len(l.nodes) > 0 {
		p.Address = s.address(spot{l, 0}) // whose answer has the channel's findings
	}
	return p
}

func lines(text string, multiline bool) []string {
	if text == "" {
		return nil
	}
	all := []string{text}
	if multiline {
		all = strings.Split(text, "\n")
	}
	for i, line := range all {
		all[i] = printable.Line(line)
	}
	return all
}

// gravestFirst orders by severity, and then puts what a change brings before what it found.
func gravestFirst(a, b *problem) int {
	rank := func(p *problem) int {
		rank := 2 * slices.Index([]finding.Severity{finding.Error, finding.Warning, finding.Note}, finding.Severity(p.Tone))
		if p.preexisting {
			rank++
		}
		return rank
	}
	return cmp.Compare(rank(a), rank(b))
}

// word matches what may be an ordinary bundle's name or version, without a full stop after it.
var word = regexp.MustCompile(`[\w.+-]*\w`)

// respell writes the bundles that a text names as the picture labels them. A text that
// has both a bundle's name and its version is about the two, and stays as it is. A fix
// is never respelt, as it says what to write in a file.
func (s *site) respell(text string) string {
	words := map[string]bool{}
	for _, w := range word.FindAllString(text, -1) {
		words[w] = true
	}
	labels := map[string]string{}
	for w := range words {
		home, isBundle := s.homes[w]
		if !isBundle || home.node().label == w {
			continue
		}
		if labels[w] = home.node().label; words[home.node().bundle.Version.String()] {
			return text
		}
	}
	return word.ReplaceAllStringFunc(text, func(w string) string { return cmp.Or(labels[w], w) })
}
