package report

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/mermaid"
)

// A picture stays small enough to take in at a glance; the outline has the rest.
const (
	mostChannels = 6
	mostDrawn    = 8 // moves, and again new entries, in one channel
)

// picture draws the hops that change in a package's channels. It is false if
// there is nothing to draw. Words in the labels say all that colours do.
func picture(change *diff.Package) (string, bool) {
	p := newChangedPackage(change)
	groups := slices.DeleteFunc(p.alike(), func(g channelGroup) bool {
		return g.Change == diff.Removed || g.Problem != "" || g.Moves == nil && g.Entries.Added == nil
	})
	chart := mermaid.New("LR")
	chart.Class("added", "stroke:#2da44e,stroke-width:3px")
	chart.Class("starts", "stroke:#bf8700,stroke-width:3px")
	chart.Class("stuck", "stroke:#e5484d,stroke-width:3px")
	chart.Class("removed", "stroke-dasharray:4 3")
	chart.Class("frame", "fill:transparent,stroke:#8c959f")
	for _, g := range groups[:min(len(groups), mostChannels)] {
		chart.Group(shorten(g.title()), "frame", func() {
			chart.Direction("LR")
			(&channelPicture{chart: chart, p: p, c: g.Channel, chain: p.New.Chain(g.Name), ids: map[string]mermaid.ID{}}).draw()
		})
	}
	if rest := len(groups) - mostChannels; rest > 0 {
		chart.Node(mermaid.Rounded, "frame", "not drawn: "+printable.Count(rest, "more channel"))
	}
	return chart.String(), len(groups) > 0 && chart.Fits()
}

type channelPicture struct {
	chart *mermaid.Chart
	p     changedPackage
	c     *diff.Channel
	chain *graph.Chain
	ids   map[string]mermaid.ID
}

func (d *channelPicture) draw() {
	moves, added := d.c.Moves[:min(len(d.c.Moves), mostDrawn)], d.c.Entries.Added
	// These get a node of their own; other bundles may share one.
	stops := append(slices.Clone(added[max(0, len(added)-mostDrawn):]), d.c.Head.New)
	for _, m := range moves {
		stops = append(stops, m.Old.Next, m.New.Next, m.New.End)
		if len(m.From) <= 2 {
			stops = append(stops, m.From...)
		}
	}
	moved := map[string]*diff.Move{}
	for i, m := range moves {
		var others []string
		for _, name := range m.From {
			if slices.Contains(stops, name) {
				moved[name] = &moves[i]
			} else {
				others = append(others, name)
			}
		}
		switch n := len(others); n {
		case 0:
		case 1:
			stops, moved[others[0]] = append(stops, others[0]), &moves[i]
		default:
			class, words := fate(&moves[i])
			lines := append([]string{fmt.Sprintf("%d versions", n), shorten(d.p.version(others[0]) + " to " + d.p.version(others[n-1]))}, words...)
			d.edges(d.chart.Node(mermaid.Framed, class, lines...), &moves[i], moves[i].New.Next, moves[i].New.End)
		}
	}
	drawn := map[string]bool{"": true}
	for _, name := range stops {
		if drawn[name] {
			continue
		}
		drawn[name] = true
		b := d.p.Installed(name)
		hop, ok := d.chain.Next(b)
		next, end := hop.To.Name, ""
		if ok && !slices.Contains(stops, next) {
			next, end = "", d.chain.Fate(b).End.Name
		}
		d.edges(d.node(name), moved[name], next, end)
	}
	if rest := len(d.c.Moves) - len(moves) + max(0, len(added)-mostDrawn); rest > 0 {
		d.chart.Node(mermaid.Rounded, "frame", "not drawn: "+printable.Count(rest, "more change"))
	}
}

// edges draws the way to next or, if that is empty, all the way to end; and the
// hop that the move, which may be nil, no longer takes.
func (d *channelPicture) edges(from mermaid.ID, m *diff.Move, next, end string) {
	switch {
	case next != "" && m != nil && m.Downgrade:
		d.chart.Edge(from, d.node(next), mermaid.Thick, "new: a downgrade")
	case next != "" && m != nil && m.Kind != diff.NewEnd:
		d.chart.Edge(from, d.node(next), mermaid.Thick, "new")
	case next != "":
		d.chart.Edge(from, d.node(next), mermaid.Plain, "")
	case end != "":
		d.chart.Edge(from, d.node(end), mermaid.Dotted, "in the end")
	}
	if m != nil && m.Old.Next != "" {
		d.chart.Edge(from, d.node(m.Old.Next), mermaid.Crossed, "no longer")
	}
}

func fate(m *diff.Move) (class string, words []string) {
	switch {
	case m.New.Outcome != graph.AtHead:
		return "stuck", []string{"never reaches the head"}
	case m.Kind == diff.Starts:
		return "starts", []string{"starts upgrading"}
	}
	return "", nil
}

func (d *channelPicture) node(name string) mermaid.ID {
	if id, ok := d.ids[name]; ok {
		return id
	}
	shape, class, lines := mermaid.Box, "", []string{shorten(d.p.version(name))}
	for word, names := range map[string][]string{"added": d.c.Entries.Added, "removed": d.c.Entries.Removed} {
		if slices.Contains(names, name) {
			class, lines = word, append(lines, word)
		}
	}
	if name == d.c.Head.New {
		shape, lines = mermaid.Stadium, append(lines, "head")
	}
	if i := slices.IndexFunc(d.c.Moves, func(m diff.Move) bool { return slices.Contains(m.From, name) }); i >= 0 {
		if urgent, words := fate(&d.c.Moves[i]); urgent != "" {
			class, lines = urgent, append(lines, words...)
		}
	}
	d.ids[name] = d.chart.Node(shape, class, lines...)
	return d.ids[name]
}
