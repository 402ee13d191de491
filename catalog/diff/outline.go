package diff

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Line is a line of an outline. Its text holds names as the catalog has them.
type Line struct {
	// Depth is 0 for a fact about the package, and 1 for one about the channel
	// named above it.
	Depth int
	Text  string
	Tone  Tone
}

// Tone says how much attention a Line deserves.
type Tone int

// The tones.
const (
	Plain      Tone = iota
	Unattended      // clusters start upgrading
	Harmful         // clusters stop short, go back or fail to resolve
)

// mostMoves bounds the lines for one kind of Move in one channel.
const mostMoves = 8

// Title names the package and what became of it.
func (p *Package) Title() string {
	if p.Change == Changed {
		return "package " + p.Name
	}
	return fmt.Sprintf("package %s (%s)", p.Name, p.Change)
}

// Outline describes the package's changes in a few lines. Long lists are
// abridged, and channels that change alike are described once.
func (p *Package) Outline() []Line {
	if p.Change == Removed {
		return []Line{{0, fmt.Sprintf("Subscriptions to it no longer resolve; it had %s in %s",
			printable.Count(len(p.Bundles.Removed), "bundle"), printable.Count(len(p.Channels), "channel")), Harmful}}
	}
	var lines []Line
	fact := func(label string, names []string, list func([]string) string) {
		if len(names) > 0 {
			lines = append(lines, Line{Text: label + ": " + list(names)})
		}
	}
	fact("bundles added", p.Bundles.Added, span)
	fact("bundles removed", p.Bundles.Removed, span)
	fact("bundles with other content under the same name", p.Bundles.Changed, span)
	if p.DefaultChannel != (Swap{}) {
		lines = append(lines, Line{Text: "default channel: " + p.DefaultChannel.text()})
	}
	fact("deprecated", p.Deprecations.Added, printable.List)
	fact("no longer deprecated", p.Deprecations.Removed, printable.List)
	fact("deprecation reworded", p.Deprecations.Changed, printable.List)

	for _, g := range p.Alike() {
		outline := g.outline()
		outline[0].Text = g.Title() + ": " + outline[0].Text
		lines = append(lines, outline...)
	}
	return lines
}

// Group is channels that change alike. Channel is the first of them.
type Group struct {
	*Channel
	Names []string
}

// Title names the channels.
func (g Group) Title() string {
	if len(g.Names) == 1 {
		return "channel " + g.Name
	}
	return "channels " + printable.List(g.Names)
}

// Alike groups the package's channels.
func (p *Package) Alike() []Group {
	var groups []Group
	alike := map[string]int{}
	for i, c := range p.Channels {
		c.Name = ""
		key, _ := json.Marshal(c) // it holds nothing but text
		g, ok := alike[string(key)]
		if !ok {
			g, alike[string(key)] = len(groups), len(groups)
			groups = append(groups, Group{Channel: &p.Channels[i]})
		}
		groups[g].Names = append(groups[g].Names, p.Channels[i].Name)
	}
	return groups
}

func (s Swap) text() string {
	switch s.Old {
	case "":
		return s.New
	case s.New:
		return s.New + ", as before"
	}
	return s.Old + " -> " + cmp.Or(s.New, "none")
}

// span lists bundles that are in order of age, or gives the ends of many.
func span(names []string) string {
	if n := len(names); n > 3 {
		return fmt.Sprintf("%d versions from %s to %s", n, names[0], names[n-1])
	}
	return printable.List(names)
}

// outline begins with the line that follows the channel's name.
func (c *Channel) outline() []Line {
	switch {
	case c.Change == Removed:
		return []Line{{0, "removed; Subscriptions to it no longer resolve", Harmful}}
	case c.Problem != "":
		return append([]Line{{0, "Subscriptions do not resolve, as " + c.Problem, Harmful}}, c.entryLines()...)
	case c.Change == Added:
		return []Line{{Text: fmt.Sprintf("added, with %s and head %s", printable.Count(len(c.Entries.Added), "entry"), c.Head.New)}}
	}
	lines := []Line{{Text: "head " + c.Head.text()}}
	for _, kind := range kinds {
		shown, rest := 0, Line{Depth: 1}
		var others int
		for _, m := range c.Moves {
			switch {
			case m.Kind != kind:
			case shown < mostMoves:
				shown++
				lines = append(lines, Line{1, m.text(), m.tone()})
			default:
				others, rest.Tone = others+len(m.From), max(rest.Tone, m.tone())
			}
		}
		if others > 0 {
			rest.Text = fmt.Sprintf("%s: %s", labels[kind], printable.Count(others, "more version"))
			lines = append(lines, rest)
		}
	}
	return append(lines, c.entryLines()...)
}

func (c *Channel) entryLines() []Line {
	var lines []Line
	for _, part := range []struct {
		label string
		names []string
	}{{"entries added", c.Entries.Added}, {"entries removed", c.Entries.Removed}, {"edges changed on", c.Entries.Changed}} {
		if len(part.names) > 0 {
			lines = append(lines, Line{Depth: 1, Text: part.label + ": " + span(part.names)})
		}
	}
	return lines
}

var labels = map[Kind]string{
	Starts:   "will start upgrading",
	Stops:    "will not upgrade",
	Rerouted: "will take another route",
	Onward:   "will end elsewhere",
}

func (m *Move) tone() Tone {
	switch {
	case m.Downgrade || m.New.Outcome != graph.AtHead:
		return Harmful
	case m.Kind == Starts:
		return Unattended
	}
	return Plain
}

func (m *Move) text() string {
	var b strings.Builder
	b.WriteString(labels[m.Kind] + ": " + span(m.From))
	switch m.Kind {
	case Stops:
		if m.New.Outcome == graph.AtHead {
			b.WriteString(", now the head")
		} else {
			b.WriteString(", with no way to the head")
		}
		return b.String()
	case Onward:
		b.WriteString(" -> ... -> " + m.New.End)
	default:
		b.WriteString(" -> " + m.New.Next)
		if m.New.End != m.New.Next {
			b.WriteString(" -> ... -> " + m.New.End)
		}
	}
	var notes []string
	if m.Downgrade {
		notes = append(notes, "a downgrade")
	}
	switch m.New.Outcome {
	case graph.Stuck:
		notes = append(notes, "stuck there")
	case graph.Loop:
		notes = append(notes, "in a loop")
	case graph.AtHead, graph.Unresolvable:
	}
	switch {
	case m.Kind == Rerouted:
		notes = append(notes, "the next was "+m.Old.Next)
	case m.Old.Outcome == graph.Stuck:
		notes = append(notes, "stuck until now")
	}
	if notes != nil {
		b.WriteString(" (" + strings.Join(notes, "; ") + ")")
	}
	return b.String()
}

// Summary is one sentence on the whole change.
func (i Impact) Summary() string {
	if len(i.Packages) == 0 {
		return "Nothing changes for clusters."
	}
	starts, harmed := 0, 0
	for _, p := range i.Packages {
		starting, hurt := map[string]bool{}, map[string]bool{}
		for _, c := range p.Channels {
			for _, m := range c.Moves {
				for _, name := range m.From {
					if m.Kind == Starts {
						starting[name] = true
					}
					if m.New.Outcome != graph.AtHead {
						hurt[name] = true
					}
				}
			}
		}
		starts, harmed = starts+len(starting), harmed+len(hurt)
	}
	text := printable.Count(len(i.Packages), "package") + " changed. "
	if starts == 0 {
		text += "No cluster will start upgrading."
	} else {
		text += "Clusters on " + printable.Count(starts, "version") + " will start upgrading, unattended where approval is automatic."
	}
	if harmed > 0 {
		text += " Clusters on " + printable.Count(harmed, "version") + " will not reach a head."
	}
	return text
}
