package draw

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
)

const dotPreamble = `digraph upgrades {
  graph [rankdir=BT, bgcolor="#ffffff", fontname="Helvetica", fontsize=13, fontcolor="#1f2328", ranksep=0.25, nodesep=0.3, pad=0.2, newrank=true]
  node [shape=box, fontname="Helvetica", fontsize=11, height=0.3, margin="0.12,0.05"]
  edge [fontname="Helvetica", fontsize=9, fontcolor="#59636e", arrowsize=0.7]
`

var dotEdges = map[edgeSort]string{
	edgeTaken:    `color="#0969da", penwidth=2.2`,
	edgeDeclared: `color="#59636e", style=dotted, arrowhead=empty`,
	edgeHidden:   `style=invis`,
}

// Graphviz expands backslashes and HTML entities even in a quoted string.
var dotEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\ufffe", "\ufffd", "\uffff", "\ufffd")

// dotText quotes lines, each on its own because Graphviz limits the length of
// a string.
func dotText(end string, lines ...string) string {
	quoted := make([]string, len(lines))
	for i, line := range lines {
		quoted[i] = `"` + dotEscaper.Replace(line) + end + `"`
	}
	return strings.Join(quoted, " + ")
}

func writeDot(w io.Writer, pictures []*Picture, _ Setting) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, dotPreamble)
	if lines := legendOf(pictures).lines(); lines != nil {
		fmt.Fprintf(out, "  graph [label=%s, labelloc=b, labeljust=l, fontsize=10]\n", dotText(`\l`, lines...))
	}
	for i, p := range pictures {
		// rankdir=BT turns a cluster's labelloc upside down.
		fmt.Fprintf(out, "  subgraph cluster_p%d {\n    graph [label=%s, labelloc=b, fontsize=16, peripheries=0]\n", i, dotText("", p.name))
		diagrams, prefixes := map[*lane]diagram{}, map[*lane]string{}
		for j, l := range slices.Backward(p.lanes) { // Graphviz fills in from the right
			diagrams[l], prefixes[l] = newDiagram(l), fmt.Sprintf("p%dc%d", i, j)
			dotLane(out, l, diagrams[l], prefixes[l])
		}
		for _, l := range p.lanes {
			if b := l.bridge; b != nil && b.lane != nil {
				fmt.Fprintf(out, "    %s_%d -> %s_%d [color=\"#8250df\", fontcolor=\"#8250df\", penwidth=1.6, style=dashed, label=\" bridge\"]\n",
					prefixes[l], diagrams[l].boxOf[b.from], prefixes[b.lane], diagrams[b.lane].boxOf[b.to])
			}
		}
		fmt.Fprintln(out, "  }")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func dotLane(out io.Writer, l *lane, d diagram, prefix string) {
	title, border := []string{l.title()}, "#d1d9e0"
	if l.bridge != nil {
		title[0] += strings.Repeat(" ", 2*columns(title[0])+6) // clear of the bridge, which leaves through the middle
	}
	if l.problem != "" {
		title, border = append(title, fold(l.problem, 28)...), "#cf222e"
	}
	fmt.Fprintf(out, "    subgraph cluster_%s {\n      graph [label=%s, fontsize=12, style=\"rounded,filled\", fillcolor=\"#f6f8fa\", color=%q, peripheries=1, margin=10]\n",
		prefix, dotText(`\l`, title...), border)
	if len(d.boxes) == 0 {
		fmt.Fprintf(out, "      %s_empty [label=\"no entries\", shape=plaintext]\n", prefix)
	}
	looks := map[tone]string{}
	for _, p := range paints {
		style := "rounded,filled"
		if p.dashed {
			style += ",dashed"
		}
		looks[p.tone] = fmt.Sprintf("style=%q, fillcolor=%q, color=%q, fontcolor=%q, penwidth=%d", style, p.fill, p.stroke, p.ink, min(p.width, 2))
	}
	for i, b := range d.boxes {
		fmt.Fprintf(out, "      %s_%d [label=%s, tooltip=%s, group=%s, %s]\n", prefix, i, dotText(`\n`, b.lines...), dotText("", b.name+" "), prefix, looks[b.tone])
	}
	for _, e := range d.edges {
		attributes := dotEdges[e.sort]
		if e.label != "" {
			attributes += ", label=" + dotText("", " "+e.label)
		}
		if e.to > e.from {
			attributes += ", constraint=false" // a downgrade must not reorder the lane
		} else if e.from == e.to+1 {
			attributes += ", weight=10"
		}
		fmt.Fprintf(out, "      %s_%d -> %s_%d [%s]\n", prefix, e.from, prefix, e.to, attributes)
	}
	fmt.Fprintln(out, "    }")
}
