package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// outlineLine is a line of a package's outline. Its text is not yet escaped.
type outlineLine struct {
	// depth is 0 for a fact about the package, and 1 for one about the channel
	// named above it.
	depth int
	text  string
	tone  tone
}

// tone says how much attention a line deserves.
type tone int

const (
	toneQuiet      tone = iota
	toneUnattended      // clusters start upgrading
	toneHarmful         // clusters stop short, go back or fail to resolve
)

// mostMoves bounds the lines for one kind of move in one channel.
const mostMoves = 8

// moveLabels has a label for each kind of move.
var moveLabels = map[diff.Kind]string{
	diff.Starts:   "will start upgrading",
	diff.Stops:    "will not upgrade",
	diff.Rerouted: "will take another route",
	diff.NewEnd:   "will still upgrade, but to a different final version",
}

// changedPackage words the changes to a package.
type changedPackage struct {
	*diff.Package
	// names has the names of the bundles of each version, on either side.
	names map[string][]string
}

func newChangedPackage(p *diff.Package) changedPackage {
	names := map[string][]string{}
	for _, b := range slices.Concat(p.Old.Bundles(), p.New.Bundles()) {
		version := b.Version.String()
		if len(names[version]) < 2 && !slices.Contains(names[version], b.Name) {
			names[version] = append(names[version], b.Name)
		}
	}
	return changedPackage{p, names}
}

// version returns a bundle's version, or its name if the version is unknown or
// could be taken for another bundle's.
func (p changedPackage) version(name string) string {
	version := p.Installed(name).Version.String()
	unknown := version == graph.Version{}.String()
	if unknown || slices.ContainsFunc(p.names[version], func(other string) bool { return other != name }) {
		return name
	}
	return version
}

// span lists bundles that are in order of age, or gives the ends of many.
func (p changedPackage) span(names []string) string {
	if n := len(names); n > 3 {
		return fmt.Sprintf("%d versions from %s to %s", n, p.version(names[0]), p.version(names[n-1]))
	}
	var versions []string
	for _, name := range names {
		versions = append(versions, p.version(name))
	}
	return printable.List(versions)
}

// deprecated lists the subjects of deprecations, with bundles as versions.
func (p changedPackage) deprecated(subjects []string) string {
	subjects = slices.Clone(subjects)
	for i, subject := range subjects {
		if name, ok := strings.CutPrefix(subject, "bundle "); ok {
			subjects[i] = "bundle " + p.version(name)
		}
	}
	return printable.List(subjects)
}

// outline describes the changes in a few lines. Long lists are abridged, and
// channels that change alike are described once.
func (p changedPackage) outline() []outlineLine {
	if p.Change == diff.Removed {
		return []outlineLine{{0, fmt.Sprintf("Subscriptions to it no longer resolve; it had %s in %s",
			printable.Count(len(p.Bundles.Removed), "bundle"), printable.Count(len(p.Channels), "channel")), toneHarmful}}
	}
	lines := slices.Concat(
		listLine(0, "bundles added", p.Bundles.Added, p.span),
		listLine(0, "bundles removed", p.Bundles.Removed, p.span),
		listLine(0, "bundles with other content under the same name", p.Bundles.Changed, p.span))
	if p.DefaultChannel != (diff.Swap{}) {
		lines = append(lines, outlineLine{text: "default channel: " + swapText(p.DefaultChannel.Old, p.DefaultChannel.New)})
	}
	lines = slices.Concat(lines,
		listLine(0, "deprecated", p.Deprecations.Added, p.deprecated),
		listLine(0, "no longer deprecated", p.Deprecations.Removed, p.deprecated),
		listLine(0, "deprecation reworded", p.Deprecations.Changed, p.deprecated))
	for _, g := range p.alike() {
		outline := p.channelLines(g.Channel)
		outline[0].text = g.title() + ": " + outline[0].text
		lines = append(lines, outline...)
	}
	if p.NoChannel != nil {
		lines = append(lines, outlineLine{text: "Subscriptions that name no channel:"})
	}
	return append(lines, p.moveLines(p.NoChannel)...)
}

// listLine returns a line for the names, or none if there are no names.
func listLine(depth int, label string, names []string, list func([]string) string) []outlineLine {
	if len(names) == 0 {
		return nil
	}
	return []outlineLine{{depth: depth, text: label + ": " + list(names)}}
}

func swapText(before, after string) string {
	switch before {
	case "":
		return after
	case after:
		return after + ", as before"
	}
	return before + " -> " + cmp.Or(after, "none")
}

// channelGroup is channels that change alike. Channel is the first of them.
type channelGroup struct {
	*diff.Channel
	names []string
}

func (g channelGroup) title() string {
	if len(g.names) == 1 {
		return "channel " + g.Name
	}
	return "channels " + printable.List(g.names)
}

func (p changedPackage) alike() []channelGroup {
	var groups []channelGroup
	alike := map[string]int{}
	for i, c := range p.Channels {
		c.Name = ""
		key, _ := json.Marshal(c) // it holds nothing but text
		g, ok := alike[string(key)]
		if !ok {
			g, alike[string(key)] = len(groups), len(groups)
			groups = append(groups, channelGroup{Channel: &p.Channels[i]})
		}
		groups[g].names = append(groups[g].names, p.Channels[i].Name)
	}
	return groups
}

// channelLines begins with the line that follows the channel's name.
func (p changedPackage) channelLines(c *diff.Channel) []outlineLine {
	var lines []outlineLine
	switch {
	case c.Change == diff.Removed:
		return []outlineLine{{0, "removed; Subscriptions to it no longer resolve", toneHarmful}}
	case c.Problem != "":
		lines = []outlineLine{{0, "Subscriptions do not resolve, as " + c.Problem, toneHarmful}}
	case c.Change == diff.Added:
		return []outlineLine{{text: fmt.Sprintf("added, with %s and head %s", printable.Count(len(c.Entries.Added), "entry"), p.version(c.Head.New))}}
	default:
		lines = append([]outlineLine{{text: "head " + swapText(p.version(c.Head.Old), p.version(c.Head.New))}}, p.moveLines(c.Moves)...)
	}
	return slices.Concat(lines,
		listLine(1, "entries added", c.Entries.Added, p.span),
		listLine(1, "entries removed", c.Entries.Removed, p.span),
		listLine(1, "edges changed on", c.Entries.Changed, p.span))
}

// moveLines describes moves, which are in the order of their kinds.
func (p changedPackage) moveLines(moves []diff.Move) []outlineLine {
	var lines []outlineLine
	for len(moves) > 0 {
		kind, n := moves[0].Kind, 0
		others, worst := 0, toneQuiet
		for ; n < len(moves) && moves[n].Kind == kind; n++ {
			if m := &moves[n]; n < mostMoves {
				lines = append(lines, outlineLine{1, p.moveText(m), toneOf(m)})
			} else {
				others, worst = others+len(m.From), max(worst, toneOf(m))
			}
		}
		if others > 0 {
			lines = append(lines, outlineLine{1, moveLabels[kind] + ": " + printable.Count(others, "more version"), worst})
		}
		moves = moves[n:]
	}
	return lines
}

func toneOf(m *diff.Move) tone {
	switch {
	case m.Downgrade || m.New.Outcome != graph.AtHead:
		return toneHarmful
	case m.Kind == diff.Starts:
		return toneUnattended
	}
	return toneQuiet
}

func (p changedPackage) moveText(m *diff.Move) string {
	text := moveLabels[m.Kind] + ": " + p.span(m.From)
	switch {
	case m.Kind == diff.Stops && m.New.Outcome == graph.AtHead:
		return text + ", now the head"
	case m.Kind == diff.Stops:
		return text + ", with no way to the head"
	case m.New.Next != "":
		text += " -> " + p.version(m.New.Next)
	}
	if m.New.End != m.New.Next {
		text += " -> ... -> " + p.version(m.New.End)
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
	case m.Kind == diff.Rerouted:
		notes = append(notes, "the next upgrade was "+p.version(m.Old.Next))
	case m.Old.Outcome == graph.Stuck:
		notes = append(notes, "stuck until now")
	}
	if notes != nil {
		text += " (" + strings.Join(notes, "; ") + ")"
	}
	return text
}
