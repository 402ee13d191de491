package draw

import (
	"fmt"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// routes is what the script needs to answer for each node of a picture. A hop is
// stored once however many routes share it, so the size is linear in that of the
// package. A number is an index into one of these lists or into the section's
// causes, or is none.
type routes struct {
	Channels []routeChannel `json:"channels"`
	Bundles  []routeBundle  `json:"bundles"`
	// Nodes are in the order of the drawing.
	Nodes []routeNode `json:"nodes"`
	Hops  []routeHop  `json:"hops"`
}

type routeChannel struct {
	Name string `json:"name"`
	// Problem is set if OLM cannot resolve it. Causes explain that, or a dead end.
	Problem string `json:"problem,omitempty"`
	DeadEnd bool   `json:"deadEnd,omitempty"`
	Causes  []int  `json:"causes,omitempty"`
}

type routeBundle struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Depends is true if it has dependencies, which these routes leave aside.
	Depends bool  `json:"depends,omitempty"`
	Causes  []int `json:"causes,omitempty"`
}

type routeNode struct {
	Bundle  int           `json:"bundle"`
	Channel int           `json:"channel"`
	Outcome graph.Outcome `json:"outcome"`
	// Hop is the one that OLM makes, and Way the first of the way onward.
	Hop    int   `json:"hop"`
	Way    int   `json:"way"`
	Causes []int `json:"causes,omitempty"`
	// Blocked is the edge that OLM will not take from a node on which clusters are stuck.
	Blocked *blockedEdge `json:"blocked,omitempty"`
	// Before is a sentence on where its clusters went before the change.
	Before string `json:"before,omitempty"`
}

type blockedEdge struct {
	Node int    `json:"node"`
	Line string `json:"line"`
}

type routeHop struct {
	// From and Bundle are the bundles at its ends, and Node is that of the second.
	From    int        `json:"from"`
	Bundle  int        `json:"bundle"`
	Node    int        `json:"node"`
	Channel int        `json:"channel"`
	Via     graph.Edge `json:"via"`
	// Next is the following hop of a way onward. OLM's own next hop is that of Node.
	Next int `json:"next"`
	// Line is empty if one of its ends is not drawn.
	Line       string `json:"line,omitempty"`
	Change     bool   `json:"change,omitempty"`
	Early      bool   `json:"early,omitempty"`
	Downgrade  bool   `json:"downgrade,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	Fails      bool   `json:"fails,omitempty"`
	MayFail    bool   `json:"mayFail,omitempty"`
	Unchecked  bool   `json:"unchecked,omitempty"`
	Causes     []int  `json:"causes,omitempty"`

	from, to spot
}

// tracer makes the routes of a picture from what packages route and lint say.
type tracer struct {
	*site
	data   routes
	survey *route.Survey // nil without the package's source
	causes []*problem

	// Where things are in the lists.
	firstNode map[*lane]int
	channels  map[string]int
	bundles   map[string]int
	legs      map[*route.Leg]int
	// The causes that the check found, by what they are about.
	ofChannel, ofBundle map[string][]int
	ofStart, ofHop      map[graph.Membership][]int
}

func newTracer(s *site, findings []finding.Finding) *tracer {
	t := &tracer{
		site: s, data: routes{[]routeChannel{}, []routeBundle{}, []routeNode{}, []routeHop{}},
		firstNode: map[*lane]int{}, channels: map[string]int{}, bundles: map[string]int{}, legs: map[*route.Leg]int{nil: none},
		ofChannel: map[string][]int{}, ofBundle: map[string][]int{}, ofStart: map[graph.Membership][]int{}, ofHop: map[graph.Membership][]int{},
	}
	if s.source != nil {
		t.survey = route.NewSurvey(s.source, s.routes)
	}
	for _, f := range findings {
		i, entry := t.cause(f), graph.Membership{Bundle: f.Bundle, Channel: f.Channel}
		if f.Channel != "" {
			t.ofChannel[f.Channel] = append(t.ofChannel[f.Channel], i)
		}
		switch f.Rule {
		case "stranded":
			t.ofStart[entry] = append(t.ofStart[entry], i)
		case "downgrade":
			t.ofHop[entry] = append(t.ofHop[entry], i)
		default:
			t.ofBundle[f.Bundle] = append(t.ofBundle[f.Bundle], i)
		}
	}
	nodes := 0
	for _, l := range s.lanes {
		t.firstNode[l], nodes = nodes, nodes+len(l.nodes)
	}
	return t
}

// cause adds a finding to the causes, and returns its index.
func (t *tracer) cause(f finding.Finding) int {
	p := newProblem(f, t.site)
	p.Index, t.causes = len(t.causes), append(t.causes, p)
	return p.Index
}

// remark is cause for what no rule reports, which has a label in place of a severity.
func (t *tracer) remark(label, tone string, f finding.Finding) []int {
	i := t.cause(f)
	t.causes[i].Label, t.causes[i].Tone = label, tone
	return []int{i}
}

func (t *tracer) nodeAt(at spot) int {
	if at.lane == nil {
		return none
	}
	return t.firstNode[at.lane] + at.row
}

func (t *tracer) bundle(name string) int {
	if i, ok := t.bundles[name]; ok {
		return i
	}
	b, _ := t.graph.Bundle(name)
	t.bundles[name] = len(t.data.Bundles)
	t.data.Bundles = append(t.data.Bundles, routeBundle{shown(name), t.spell(name), len(b.Dependencies()) > 0, t.ofBundle[name]})
	return t.bundles[name]
}

func (t *tracer) channel(name string) int {
	if i, ok := t.channels[name]; ok {
		return i
	}
	c := routeChannel{Name: shown(name)}
	if l := t.byChannel[name]; l != nil && l.problem != "" {
		c.Name, c.Problem, c.Causes = l.name, shown(l.problem), t.ofChannel[name]
	} else if newest, dead := t.routes.DeadEnd(name); dead {
		head, _ := t.graph.Chain(name).Head()
		f := finding.Finding{
			Channel: name, Bundle: head.Name,
			Message: fmt.Sprintf("no change of channel leads from %s to the newest release, %s", head.Name, newest.Name),
		}
		if t.survey != nil {
			lead := ""
			for _, fix := range t.survey.WayOut(name) {
				f.AppendFix(lead + fix)
				lead = "then "
			}
		}
		c.DeadEnd, c.Causes = true, t.remark("dead end", "deadend", f)
	}
	t.channels[name], t.data.Channels = len(t.data.Channels), append(t.data.Channels, c)
	return t.channels[name]
}

// findHops lists every node with its hop and way onward, and marks those whose hop fails.
func (t *tracer) findHops() {
	for _, l := range t.lanes {
		for row := range l.nodes {
			n := &l.nodes[row]
			entry := graph.Membership{Bundle: n.bundle.Name, Channel: l.channel}
			r := routeNode{
				Bundle: t.bundle(n.bundle.Name), Channel: t.channel(l.channel), Outcome: n.fate,
				Hop: none, Way: none, Causes: t.whyStranded(l, n), Before: t.before(n),
			}
			if n.next != none {
				hop, _ := t.routes.Hop(n.bundle, l.channel)
				r.Hop = t.addHop(entry, hop)
				own := &t.data.Hops[r.Hop]
				own.Causes = append(own.Causes, t.ofHop[entry]...)
			}
			if l.chain != nil && !n.marks.has(versionless) {
				r.Way = t.addWay(n.bundle, l.channel)
			}
			drawn := r.Hop
			if l.bridge != nil && l.bridge.from == row {
				drawn = r.Way
			}
			n.marks.set(hopFails, drawn != none && t.data.Hops[drawn].Fails)
			t.data.Nodes = append(t.data.Nodes, r)
		}
	}
}

// addHop lists the hop of a cluster that is on a bundle, in a channel.
func (t *tracer) addHop(from graph.Membership, hop route.Hop) int {
	whole := false
	if t.survey != nil {
		hop, whole = t.survey.Judge(from.Bundle, hop)
	}
	r := routeHop{
		From: t.bundle(from.Bundle), Bundle: t.bundle(hop.Bundle), Channel: t.channel(hop.Channel), Via: hop.Via, Next: none,
		Change: hop.Channel != from.Channel, Early: hop.Early, Downgrade: hop.Downgrade, Deprecated: hop.Deprecated,
		Fails: hop.Fails(), MayFail: !hop.Fails() && len(hop.Failures) > 0, Unchecked: !whole,
	}
	r.from, _ = t.find(from.Channel, from.Bundle)
	r.to, _ = t.find(hop.Channel, hop.Bundle)
	r.Node = t.nodeAt(r.to)
	for _, f := range hop.Failures {
		r.Causes = append(r.Causes, t.cause(f))
	}
	t.data.Hops = append(t.data.Hops, r)
	return len(t.data.Hops) - 1
}

// addWay returns the first hop of a way onward, and lists those that no other way has.
func (t *tracer) addWay(installed graph.Bundle, channel string) int {
	way, ok := t.routes.Onward(installed, channel)
	if !ok {
		return none
	}
	from, previous := graph.Membership{Bundle: way.From.Name, Channel: channel}, none
	for leg := way.First; ; leg = leg.Next {
		i, listed := t.legs[leg]
		if !listed {
			i = t.addHop(from, leg.Hop)
			t.legs[leg] = i
		}
		if previous != none {
			t.data.Hops[previous].Next = i
		}
		if listed {
			return t.legs[way.First]
		}
		from, previous = graph.Membership{Bundle: leg.Bundle, Channel: leg.Channel}, i
	}
}

// whyStranded returns the check's finding. Where that has none, as for a bundle that
// was pruned long ago, it gives the diagnosis from which one would be made.
func (t *tracer) whyStranded(l *lane, n *node) []int {
	found := t.ofStart[graph.Membership{Bundle: n.bundle.Name, Channel: l.channel}]
	if found != nil || n.fate != graph.Stuck {
		return found
	}
	d, _ := l.chain.WhyStuck(n.bundle)
	return t.remark("stranded", "error", finding.Finding{
		Channel: l.channel, Bundle: n.bundle.Name, Detail: d.Reason(), Fix: d.Fix(),
		Message: fmt.Sprintf("clusters on %s do not reach the head of channel %s", n.bundle.Name, l.channel),
	})
}

func (t *tracer) before(n *node) string {
	var did string
	switch was := n.before; {
	case was == nil:
		return ""
	case was.Outcome == graph.Unresolvable:
		did = "did not resolve"
	case was.Outcome == graph.Loop:
		did = "upgraded in circles"
	case was.Outcome == graph.Stuck:
		did = "was stranded"
	case was.End == "":
		did = "was on the head"
	case was.Next == "" || was.Next == was.End:
		did = "ended on " + t.spell(was.End)
	default:
		did = "went to " + t.spell(was.Next) + " and ended on " + t.spell(was.End)
	}
	return "Before this change it " + did + "."
}

// finish adds the lines, once the picture is laid out.
func (t *tracer) finish(s sheet) routes {
	for i := range t.data.Hops {
		h := &t.data.Hops[i]
		switch from, to := s.cardOf[h.from.lane], s.cardOf[h.to.lane]; {
		case from == nil || to == nil:
		case from == to:
			h.Line = from.edgePath(h.from.row, h.to.row, leftSide)
		default:
			h.Line = from.crossPath(h.from.row, to, h.to.row)
		}
	}
	for _, c := range s.cards {
		for row := range c.nodes {
			if n := &c.nodes[row]; n.fate != graph.Stuck || n.next != none {
				continue
			}
			d, _ := c.chain.WhyStuck(c.nodes[row].bundle)
			if to, ok := c.rows[d.Successor]; ok && to != row {
				t.data.Nodes[t.nodeAt(spot{c.lane, row})].Blocked = &blockedEdge{t.nodeAt(spot{c.lane, to}), c.edgePath(row, to, rightSide)}
			}
		}
	}
	return t.data
}
