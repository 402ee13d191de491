// Package draw pictures the upgrade graph of a package. New works out what a
// picture shows, asking packages graph and route for every hop, and each of
// Formats lays it out. Cost is near-linear in the size of the catalog.
package draw

import (
	"io"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/show/inventory"
)

// Format is a way to write pictures.
type Format struct {
	Name  string
	Write func(io.Writer, []*Picture, Terminal) error
}

// Formats lists every format, the default first.
var Formats = []Format{
	{"text", writeText}, {"mermaid", writeMermaid}, {"dot", writeDot}, {"svg", writeSVG}, {"html", writeHTML},
}

// Options are what a picture needs beyond the graph.
type Options struct {
	// Channels are the ones to draw; none means all.
	Channels     []string
	Deprecations inventory.Deprecations
}

// Picture is one package as OLM v0 treats it. All text in it is printable, but
// each format must still escape it.
type Picture struct {
	name    string
	summary string
	lanes   []*lane
	routes  *route.Map
}

// lane is a channel.
type lane struct {
	name    string
	tags    []string     // such as "default"
	chain   *graph.Chain // nil for the bundles that are in no channel
	problem string       // why OLM cannot resolve it
	nodes   []node       // newest first; a node's index is its row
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
	p := &Picture{name: shown(g.Name), routes: route.NewMap(g)}
	p.summary = printable.Count(len(g.Bundles()), "bundle") + " in " + printable.Count(len(g.Chains()), "channel")
	if o.Deprecations.Package != nil {
		p.summary += ", deprecated"
	}
	var chains []*graph.Chain
	var bridges []*bridge
	bridged := map[graph.Membership]bool{}
	for _, c := range inventory.ByVersion(g) {
		if len(o.Channels) > 0 && !slices.Contains(o.Channels, c.Name) {
			continue
		}
		b := p.findBridge(g, c)
		if b != nil {
			bridged[graph.Membership{Bundle: c.Heads()[0], Channel: b.hop.Channel}] = true
		}
		chains, bridges = append(chains, c), append(bridges, b)
	}

	builders := make(map[string]*builder, len(chains))
	for _, c := range chains {
		b := buildLane(g, c, bridged)
		if c.Name == g.DefaultChannel {
			b.tags = append(b.tags, "default")
		}
		if o.Deprecations.Channels[c.Name] != nil {
			b.tags = append(b.tags, "deprecated")
		}
		builders[c.Name], p.lanes = b, append(p.lanes, b.lane)
	}
	newest, _ := g.Newest()
	for i, b := range bridges {
		top, ok := chains[i].Head()
		row := builders[chains[i].Name].rows[top.Name]
		if b == nil {
			if ok && row == 0 && top.Version.Compare(newest.Version) < 0 {
				p.lanes[i].nodes[row].marks |= deadEnd
			}
			continue
		}
		p.lanes[i].bridge, b.from = b, row
		if target := builders[b.hop.Channel]; target != nil {
			b.lane, b.to = target.lane, target.rows[b.hop.Bundle]
		}
	}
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
			l.nodes = append(l.nodes, node{bundle: b, label: label(b), next: none, fate: graph.Unresolvable})
		}
	}
	if len(l.nodes) == 0 {
		return nil
	}
	return l
}
