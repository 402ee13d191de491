// Package routetext prints the answer of olmgraph path for a person to read.
package routetext

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

type printer struct {
	*bufio.Writer
	color bool
	// width is that of the column of bundle names.
	width int
	// catalog is the one whose name goes without saying.
	catalog string
}

func (p printer) line(style report.Style, format string, args ...any) {
	// Flush reports the first error.
	_, _ = fmt.Fprintln(p, style.Paint(p.color && style != "", printable.Line(fmt.Sprintf(format, args...))))
}

// Write prints the answer to a question.
func Write(w io.Writer, q route.Question, a *route.Answer, color bool) error {
	p := printer{Writer: bufio.NewWriter(w), color: color, catalog: q.Catalog.Name}
	const widest = 60
	for _, hops := range [][]route.Hop{a.Hops, a.Onward} {
		for _, hop := range hops {
			p.width = min(max(p.width, len(hop.Bundle)), widest)
		}
	}
	start := "A fresh install of " + a.Package
	if a.From != nil {
		start = a.From.Bundle
	}
	p.line(report.Bold, "%s %s, under OLM %s:", start, scope(q, a), a.OLM)
	held := map[string]bool{}
	for _, hop := range a.Hops {
		p.hop(hop, len(a.Channels) != 1, held)
	}
	for _, provider := range a.Providers {
		p.provider("then", provider)
	}
	p.ending(a)
	p.onward(a, held)
	var notes []string
	for _, assumed := range a.Assumed {
		notes = append(notes, fmt.Sprintf("%s needs %s, which no catalog given has. It is assumed to come from another.", assumed.Bundle, assumed.Need))
	}
	notes = append(notes, a.Notes...)
	if a.Differs != nil {
		notes = append(notes, difference(a))
	}
	if a.Unchecked > 0 {
		notes = append(notes, fmt.Sprintf("Whether %s will install was not checked, as the objects are in images. --pull fetches them.", printable.Count(a.Unchecked, "hop")))
	}
	if len(notes) > 0 {
		p.line("", "")
	}
	for _, note := range notes {
		p.line("", "note: %s", note)
	}
	return p.Flush()
}

func scope(q route.Question, a *route.Answer) string {
	scope := "with no channel named"
	if len(a.Channels) == 1 {
		scope = "in channel " + a.Channels[0]
	} else if len(a.Channels) > 1 {
		scope = "in channels " + printable.List(a.Channels)
	}
	if q.Version != "" {
		scope += fmt.Sprintf(", version %q", q.Version)
	}
	return scope
}

// hop prints a hop with what comes along. held has the bundles already said to
// be held back.
func (p printer) hop(h route.Hop, withChannel bool, held map[string]bool) {
	for _, provider := range h.Providers {
		if provider.Before {
			p.provider("then", provider)
		}
	}
	style, cause := report.Style(""), strings.TrimSpace(string(h.Via)+" "+h.SkipRange)
	if h.Via == graph.SameVersion {
		cause = "the same version"
	}
	if withChannel && h.Channel != "" {
		cause += ", in channel " + h.Channel
	}
	if h.Deprecated {
		cause += " (deprecated)"
	}
	if h.Downgrade {
		style, cause = report.Red, cause+" (a downgrade)"
	}
	if h.Fails() {
		style, cause = report.Red, cause+" (fails to install)"
	}
	p.line(style, "  -> %-*s  %s", p.width, h.Bundle, cause)
	for _, provider := range h.Providers {
		if !provider.Before {
			p.provider("with", provider)
		}
	}
	for _, f := range h.Failures {
		p.failure(f)
	}
	if h.HeldBack != nil && !held[h.HeldBack.Bundle] {
		held[h.HeldBack.Bundle] = true
		p.line(report.Yellow, "       %s is held back: %s", h.HeldBack.Bundle, h.HeldBack.Reason)
	}
}

func (p printer) failure(f finding.Finding) {
	if f.Severity != finding.Error {
		p.line(report.Yellow, "       may fail: %s [%s]", f.Message, f.Rule)
		return
	}
	p.line(report.Red, "       %s [%s]", f.Message, f.Rule)
	for line := range strings.Lines(f.Detail) {
		p.line("", "       %s", strings.TrimSuffix(line, "\n"))
	}
	p.line("", "       fix: %s", f.Fix)
}

func (p printer) provider(when string, v route.Provider) {
	if v.RequiredBy == "" {
		p.line(report.Cyan, "       %s %s, as its own Subscription upgrades", when, v.Bundle)
		return
	}
	from := "channel " + v.Channel
	if v.Catalog != p.catalog {
		from += " of " + v.Catalog
	}
	p.line(report.Cyan, "       %s %s from %s, as %s needs %s", when, v.Bundle, from, v.RequiredBy, v.Need)
}

// verdict completes the sentence "It ...".
func verdict(c *route.Course) string {
	switch {
	case c.Outcome == graph.Undecided && c.End == nil:
		return "is not known to install anything"
	case c.Outcome == graph.Undecided:
		return "is not known to go on from " + c.End.Bundle
	case c.End == nil:
		return "installs nothing"
	case c.Outcome == graph.Loop:
		return "loops"
	case c.Outcome == graph.Unresolvable:
		return "stays on " + c.End.Bundle + ", with an error"
	case c.Outcome == graph.Stuck:
		return "is stuck on " + c.End.Bundle + ", with no error"
	}
	verb, place := "ends", "the head"
	if len(c.Hops) == 0 {
		verb = "stays"
	}
	if c.OLM == route.V1 {
		place = "the highest version that it can choose"
	}
	return fmt.Sprintf("%s on %s, %s", verb, c.End.Bundle, place)
}

func (p printer) ending(a *route.Answer) {
	style := report.Red
	if a.Outcome == graph.AtHead {
		style = report.Green
	}
	if i := slices.IndexFunc(a.Hops, route.Hop.Fails); i >= 0 {
		p.line(report.Red, "It gets no further than the hop to %s, which fails to install. Past that, it %s.", a.Hops[i].Bundle, verdict(&a.Course))
	} else {
		p.line(style, "It %s.", verdict(&a.Course))
	}
	if a.Reason != "" {
		p.line("", "  %s", a.Reason)
	}
	if a.Fix != "" {
		p.line("", "  fix: %s", a.Fix)
	}
}

func (p printer) onward(a *route.Answer, held map[string]bool) {
	t := a.Target
	if t == nil {
		return
	}
	name, hold := t.Bundle, "Manual approval"
	if !t.Asked {
		name = "the newest release, " + name
	}
	if a.OLM == route.V1 {
		hold = "a version range"
	}
	p.line("", "")
	switch {
	case t.Reached && len(a.Onward) == 0 && !a.Arrives():
		p.line(report.Red, "Only that failure keeps it from %s.", name)
	case t.Reached && len(a.Onward) == 0:
		p.line(report.Green, "It gets to %s with no change of channel.", name)
	case t.Reached:
		p.line(report.Bold, "The shortest way on to %s:", name)
	case len(a.Onward) > 0:
		p.line(report.Yellow, "No change of channel leads to %s. The furthest it can go:", name)
	default:
		p.line(report.Yellow, "No change of channel leads to %s.", name)
	}
	for i, hop := range a.Onward {
		at := a.OnwardFrom.Bundle
		if i > 0 {
			at = a.Onward[i-1].Bundle
		}
		if hop.Early {
			p.line("", "  hold it on %s with %s, and change to channel %s", at, hold, hop.Channel)
		} else if i == 0 || hop.Channel != a.Onward[i-1].Channel {
			p.line("", "  on %s, change to channel %s", at, hop.Channel)
		}
		p.hop(hop, false, held)
	}
	if t.Passed {
		p.line("", "OLM goes on from %s unless it is held there with %s.", t.Bundle, hold)
	}
}

// difference tells in a line or two what the other version of OLM does.
func difference(a *route.Answer) string {
	c := a.Differs
	var stops []string
	if a.From != nil {
		stops = append(stops, a.From.Bundle)
	}
	for _, hop := range c.Hops {
		stops = append(stops, hop.Bundle)
	}
	text := fmt.Sprintf("OLM %s differs: it ", c.OLM)
	if len(stops) > 1 && c.Hops[0].Via == graph.Install {
		text += "installs " + printable.Route(stops) + " and "
	} else if len(stops) > 1 {
		text += "goes " + printable.Route(stops) + " and "
	}
	text += verdict(c) + "."
	if c.Reason == "" || c.SameReason {
		return text
	}
	return text + " " + c.Reason
}
