package draw

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
)

// section is the part of the page that shows one package.
type section struct {
	Name, Summary, Address string
	Badges                 []badge
	// Head is that of the default channel, if that is drawn and has one.
	Head          string
	Width, Height int
	Drawing       template.HTML
	Channels      []channelRow
	Legend        []legendRow
	// Problems are those that the check found, and Causes those that only an answer shows.
	Problems, Causes []*problem
	Routes           routes

	tally tally
}

// channelRow is a channel's title above its lane, and its line in the summary.
type channelRow struct {
	Name, Tags string
	// Left and Width are those of its lane, in percent of the drawing's width.
	Left, Width   string
	Head, Address string
	Badges        []badge
}

type legendRow struct {
	Sample        template.HTML
	Word, Meaning string
}

// pageTop leaves room above the cards for the bridges that pass over them.
const pageTop = 22

func newSection(p *Picture, findings []finding.Finding) *section {
	s := &section{Name: p.name, Summary: p.summary, Address: "#" + url.PathEscape(p.name)}
	site := newSite(p)
	for _, f := range findings {
		s.tally.count(f)
	}
	t := newTracer(site, findings)
	s.Problems = slices.SortedStableFunc(slices.Values(t.causes), gravestFirst)

	// A failing hop marks its node, which changes the layout, which the lines of hops follow.
	t.findHops()
	sheet := sheet{Picture: p}
	sheet.layCards(pageTop, 0)
	s.Routes, s.Causes = t.finish(sheet), t.causes[len(findings):]

	s.Width, s.Height = sheet.right+margin, sheet.bottom+margin
	for _, c := range sheet.cards {
		c.addresses = make([]string, len(c.nodes))
		for row := range c.nodes {
			c.addresses[row] = site.address(spot{c.lane, row})
		}
		s.addChannel(c)
	}
	s.Badges = s.tally.badges()
	s.Drawing = drawing(func(w svgWriter) {
		w.open(s.Width, s.Height, "Upgrade graph of "+p.name)
		w.sheet(sheet)
		w.printf(`<g class="overlay"></g></svg>`)
	})
	key := legendOf([]*Picture{p})
	// A change of channel that needs a hold is drawn only as part of a chosen route.
	key.bridge = key.bridge || slices.ContainsFunc(s.Routes.Hops, func(h routeHop) bool { return h.Change })
	for _, e := range key.entries() {
		row := legendRow{Sample: drawing(func(w svgWriter) { w.sample(e, 1, 2) }), Meaning: e.meaning}
		if word, meaning, ok := strings.Cut(e.meaning, ": "); ok {
			row.Word, row.Meaning = word, meaning
		}
		s.Legend = append(s.Legend, row)
	}
	return s
}

// addChannel sums a lane up, and counts what it holds.
func (s *section) addChannel(c *card) {
	percent := func(pixels int) string { return fmt.Sprintf("%.3f", 100*float64(pixels)/float64(s.Width)) }
	row := channelRow{Name: c.name, Tags: strings.Join(c.tags, ", "), Left: percent(c.x), Width: percent(c.width + gutter/2)}
	count := func(m marks) (n int) {
		for i := range c.nodes {
			if c.nodes[i].marks.said().has(m) {
				n++
			}
		}
		return n
	}
	add := func(m marks, tone string) {
		for _, t := range m.terms() {
			if n := count(t.mark); n > 0 {
				row.Badges = append(row.Badges, badge{fmt.Sprintf("%s: %d", t.word, n), tone})
			}
		}
	}
	if c.problem != nil {
		row.Badges = append(row.Badges, badge{"does not resolve", "error"})
	} else if top, ok := c.chain.Head(); ok {
		row.Head, row.Address = c.nodes[c.rows[top.Name]].label, c.addresses[c.rows[top.Name]]
	}
	add(faults, "error")
	if count(deadEnd) > 0 {
		row.Badges = append(row.Badges, badge{"dead end", "deadend"})
	} else if c.bridge != nil {
		row.Badges = append(row.Badges, badge{"bridge to " + c.bridge.channel, "bridge"})
	}
	add(added|relinked|removed, "changed")
	if slices.Contains(c.tags, "default") {
		s.Head = row.Head
	}
	s.Channels = append(s.Channels, row)
	s.tally.add(tally{failingCount: count(hopFails), deadEndCount: count(deadEnd), changeCount: count(added | relinked | removed)})
}

// spot is the place of a node. The zero spot is that of none.
type spot struct {
	lane *lane
	row  int
}

func (s spot) node() *node { return &s.lane.nodes[s.row] }

// site finds the nodes of a picture by name, and gives each an address.
type site struct {
	*Picture
	byChannel map[string]*lane
	// homes has the node that a bundle's name alone leads to. An entry is preferred
	// to a node outside its channel, and then the default channel to the others.
	homes map[string]spot
}

func newSite(p *Picture) *site {
	s := &site{Picture: p, byChannel: map[string]*lane{}, homes: map[string]spot{}}
	for _, l := range p.lanes {
		s.byChannel[l.channel] = l
		for row := range l.nodes {
			n := &l.nodes[row]
			isEntry := func(n *node) bool { return !n.marks.has(outside | removed) }
			home, met := s.homes[n.bundle.Name]
			if !met || isEntry(n) && (!isEntry(home.node()) || l.channel == p.graph.DefaultChannel) {
				s.homes[n.bundle.Name] = spot{l, row}
			}
		}
	}
	return s
}

// find returns the node of a bundle in a channel, and is false if that is not drawn.
func (s *site) find(channel, bundle string) (spot, bool) {
	if l := s.byChannel[channel]; l != nil {
		if row, ok := l.rows[bundle]; ok {
			return spot{l, row}, true
		}
	}
	return spot{}, false
}

// address is #PACKAGE/BUNDLE-NAME, with /CHANNEL unless the node is its bundle's home.
func (s *site) address(at spot) string {
	name := at.node().bundle.Name
	address := "#" + url.PathEscape(s.name) + "/" + url.PathEscape(name)
	if s.homes[name] != at {
		address += "/" + url.PathEscape(at.lane.name)
	}
	return address
}

// spell returns a bundle as the picture labels it.
func (s *site) spell(name string) string {
	if home, drawn := s.homes[name]; drawn {
		return home.node().label
	}
	if b, ok := s.graph.Bundle(name); ok {
		return label(b)
	}
	return shown(name)
}
