// Package draw pictures the upgrade graph of a package. New works out what a
// picture shows, asking packages graph and route for every hop, and each of
// Formats lays it out. Cost is near-linear in the size of the catalog.
package draw

import (
	"io"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/inventory"
)

// Format is a way to write pictures.
type Format struct {
	Name  string
	Write func(io.Writer, []*Picture, Setting) error
	// Reports is true if the format shows Setting.Report.
	Reports bool
}

// Formats lists every format, the default first.
var Formats = []Format{
	{Name: "text", Write: writeText},
	{Name: "mermaid", Write: writeMermaid},
	{Name: "dot", Write: writeDot},
	{Name: "svg", Write: writeSVG},
	{Name: "html", Write: writeHTML, Reports: true},
}

// Setting is what surrounds the pictures.
type Setting struct {
	// Width and Color describe the terminal, for the text format.
	Width int
	Color bool
	// Catalog names the catalog, and Report is the check of the pictures' packages.
	Catalog string
	Report  finding.Report
}

// Options are what a picture needs beyond the graph.
type Options struct {
	// Channels are the ones to draw; none means all.
	Channels     []string
	Deprecations inventory.Deprecations
	// Source, if set, is the package of the graph. With it, the page shows which
	// hops will not install and what would mend a dead end.
	Source *catalog.Package
	// Change, if set, is how the package differs from what is published.
	Change *diff.Package
}

func (o Options) draws(channel string) bool {
	return len(o.Channels) == 0 || slices.Contains(o.Channels, channel)
}

// Picture is one package as OLM v0 treats it. All text in it is printable, but
// each format must still escape it.
type Picture struct {
	name    string
	summary string
	lanes   []*lane
	graph   *graph.Graph
	routes  *route.Map
	source  *catalog.Package // may be nil
}

// lane is a channel.
type lane struct {
	name    string
	channel string         // as the catalog has it; empty for the bundles that are in no channel
	tags    []string       // such as "default"
	chain   *graph.Chain   // nil unless the package has the channel
	problem string         // why OLM cannot resolve it
	nodes   []node         // newest first; a node's index is its row
	rows    map[string]int // by bundle name
	// taken are the edges that OLM follows, and declared those that it does
	// not, as far as they can be drawn without clutter.
	taken, declared []arrow
	bridge          *bridge
}

// node is a bundle in a lane.
type node struct {
	bundle    graph.Bundle
	label     string
	marks     marks
	skipRange string
	next      int // the row that OLM moves to, or none
	via       graph.Edge
	fate      graph.Outcome
	// unused are the edges from this node that OLM does not take.
	unused []link
	// before is the course that a cluster had, if the change gives it another.
	before *diff.Course
}

// none is the row of no node.
const none = -1

// link is the far end of an edge.
type link struct {
	row int
	via graph.Edge
}

// arrow is every edge of one sort that leads to a node.
type arrow struct {
	from []link // by row
	to   int
}

// bridge is the first hop of the way onward from a lane's head.
type bridge struct {
	from    int
	hop     route.Hop
	label   string // of the bundle that it leads to
	channel string
	lane    *lane // nil if that channel is not drawn
	to      int
}

// New works out the picture of g.
func New(g *graph.Graph, o Options) *Picture {
	p := &Picture{name: shown(g.Name), graph: g, routes: route.NewMap(g), source: o.Source}
	p.summary = printable.Count(len(g.Bundles()), "bundle") + " in " + printable.Count(len(g.Chains()), "channel")
	if o.Deprecations.Package != nil {
		p.summary += ", deprecated"
	}
	var chains []*graph.Chain
	var bridges []*bridge
	bridged := map[graph.Membership]bool{}
	for _, c := range inventory.ByVersion(g) {
		if !o.draws(c.Name) {
			continue
		}
		b := p.findBridge(g, c)
		if b != nil {
			bridged[graph.Membership{Bundle: c.Heads()[0], Channel: b.hop.Channel}] = true
		}
		chains, bridges = append(chains, c), append(bridges, b)
	}

	lanes, changes := make(map[string]*lane, len(chains)), channelChanges(o.Change)
	for _, c := range chains {
		l := buildLane(g, c, bridged, changes[c.Name])
		if c.Name == g.DefaultChannel {
			l.tags = append(l.tags, "default")
		}
		if o.Deprecations.Channels[c.Name] != nil {
			l.tags = append(l.tags, "deprecated")
		}
		changes[c.Name].mark(l)
		lanes[c.Name], p.lanes = l, append(p.lanes, l)
	}
	for i, b := range bridges {
		l := p.lanes[i]
		top, _ := l.chain.Head()
		if _, dead := p.routes.DeadEnd(l.channel); dead {
			l.nodes[l.rows[top.Name]].marks |= deadEnd
		}
		if b == nil {
			continue
		}
		l.bridge, b.from = b, l.rows[top.Name]
		if target := lanes[b.hop.Channel]; target != nil {
			b.lane, b.to = target, target.rows[b.hop.Bundle]
		}
	}
	p.lanes = append(p.lanes, removedLanes(o)...)
	if l := unlisted(g); l != nil && len(o.Channels) == 0 {
		p.lanes = append(p.lanes, l)
	}
	return p
}

// findBridge returns nil if no change of channel leads on from the head.
func (p *Picture) findBridge(g *graph.Graph, c *graph.Chain) *bridge {
	head, ok := c.Head()
	if !ok {
		return nil
	}
	way, ok := p.routes.Onward(head, c.Name)
	if !ok || way.From.Name != head.Name {
		return nil
	}
	to, _ := g.Bundle(way.First.Bundle)
	return &bridge{hop: way.First.Hop, label: label(to), channel: shown(way.First.Channel)}
}

// unlisted returns a lane for the bundles that no channel holds, or nil.
func unlisted(g *graph.Graph) *lane {
	listed := make(map[string]bool, len(g.Bundles()))
	for _, c := range g.Chains() {
		for _, e := range c.Entries() {
			listed[e.Name] = true
		}
	}
	l := &lane{name: "(no channel)", problem: "opm rejects a bundle that is in no channel"}
	for _, b := range slices.Backward(g.Bundles()) {
		if !listed[b.Name] {
			l.addUnresolvable(b, 0)
		}
	}
	if len(l.nodes) == 0 {
		return nil
	}
	return l
}

// addUnresolvable adds a node to the foot of a lane that has no chain.
func (l *lane) addUnresolvable(b graph.Bundle, m marks) {
	if l.rows == nil {
		l.rows = map[string]int{}
	}
	l.rows[b.Name] = len(l.nodes)
	l.nodes = append(l.nodes, node{bundle: b, label: label(b), marks: m, next: none, fate: graph.Unresolvable})
}
