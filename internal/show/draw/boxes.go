package draw

import (
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
)

// diagram is a lane as boxes and arrows, for the formats that another program
// lays out. Those cannot merge arrows, so versions that share a skipRange
// share a box.
type diagram struct {
	boxes []box // newest first
	boxOf []int // by row
	edges []edge
}

type box struct {
	lines []string
	name  string // of the bundle, if there is just one
	tone  tone
}

type edge struct {
	from, to int // boxes
	sort     edgeSort
	label    string
}

type edgeSort int

const (
	edgeTaken edgeSort = iota
	edgeDeclared
	edgeHidden // only keeps the boxes in version order
)

const (
	fewestShared = 3   // versions in a shared box
	mostListed   = 240 // versions that a shared box names
)

func newDiagram(l *lane) diagram {
	d := diagram{boxOf: make([]int, len(l.nodes))}
	_, jumps := splitSteps(l.declared)
	_, roomy := layTracks(jumps, mostDeclaredTracks)
	d.fill(l, roomy)

	joined := map[[2]int]bool{}
	join := func(from, to int, sort edgeSort, label string) {
		if pair := [2]int{from, to}; from != to && !joined[pair] {
			joined[pair], d.edges = true, append(d.edges, edge{from, to, sort, label})
		}
	}
	for _, a := range l.taken {
		for _, k := range a.from {
			join(d.boxOf[k.row], d.boxOf[a.to], edgeTaken, edgeLabel(k.via))
		}
	}
	for _, a := range l.declared {
		var inRange []int
		for _, k := range a.from {
			if k.via == graph.SkipRange {
				inRange = append(inRange, k.row)
			} else if roomy {
				join(d.boxOf[k.row], d.boxOf[a.to], edgeDeclared, edgeLabel(k.via))
			}
		}
		if n := len(inRange); n > 0 && roomy {
			label := string(graph.SkipRange)
			if n > 1 {
				label += fmt.Sprintf(" (and %d more)", n-1)
			}
			join(d.boxOf[inRange[n-1]], d.boxOf[a.to], edgeDeclared, label)
		}
	}
	for i := 1; i < len(d.boxes); i++ {
		join(i, i-1, edgeHidden, "")
	}
	return d
}

// edgeLabel leaves the commonest edge unlabelled.
func edgeLabel(via graph.Edge) string {
	if via == graph.Replaces {
		return ""
	}
	return string(via)
}

// fill makes the boxes. A run of versions shares one if the same skipRange
// takes them all, and nothing leads to any.
func (d *diagram) fill(l *lane, roomy bool) {
	reached := make([]bool, len(l.nodes))
	for _, a := range l.taken {
		reached[a.to] = true
	}
	for row := 0; row < len(l.nodes); {
		end := row
		for end < len(l.nodes) && l.nodes[end].via == graph.SkipRange && l.nodes[end].next == l.nodes[row].next && !reached[end] && !l.nodes[end].marks.has(head) {
			end++
		}
		if end-row >= fewestShared {
			d.boxes = append(d.boxes, sharedBox(l.nodes[row:end]))
		} else {
			d.boxes, end = append(d.boxes, singleBox(l, row, roomy)), row+1
		}
		for ; row < end; row++ {
			d.boxOf[row] = len(d.boxes) - 1
		}
	}
}

func singleBox(l *lane, row int, roomy bool) box {
	n := &l.nodes[row]
	b := box{lines: []string{n.label}, name: shown(n.bundle.Name), tone: n.marks.tone()}
	if words := n.marks.String(); words != "" {
		b.lines = append(b.lines, words)
	}
	b.lines = append(b.lines, l.notes(row, true, roomy)...)
	return b
}

func sharedBox(nodes []node) box {
	b := box{lines: []string{fmt.Sprintf("%d versions", len(nodes))}, tone: tonePlain}
	var items []string
	for i := range nodes {
		n := &nodes[len(nodes)-1-i]
		if n.marks.has(faults) {
			b.tone = toneFault
		}
		switch words := n.marks.String(); {
		case len(nodes) > mostListed && i == mostListed/2:
			items = append(items, fmt.Sprintf("(%d more)", len(nodes)-mostListed))
		case i >= mostListed/2 && i < len(nodes)-mostListed/2:
		case words != "":
			items = append(items, n.label+" ("+words+")")
		default:
			items = append(items, n.label)
		}
	}
	across := 1
	for across*across*3 < len(items) {
		across++
	}
	for ; len(items) > 0; items = items[min(across, len(items)):] {
		b.lines = append(b.lines, strings.Join(items[:min(across, len(items))], ", "))
	}
	return b
}

// lines returns the legend for boxes and arrows.
func (key legend) lines() []string {
	var lines []string
	if key.taken {
		lines = append(lines, "thick arrow: "+takenMeaning+" (replaces, unless labelled)")
	}
	if key.declared {
		lines = append(lines, "dotted arrow: "+declaredMeaning)
	}
	if key.bridge {
		lines = append(lines, bridgeMeaning)
	}
	for _, t := range key.marks.terms() {
		lines = append(lines, t.word+": "+t.meaning)
	}
	return lines
}

// paint is the look of a box. Each has its own fill and ink, and so reads on a
// light or a dark page.
type paint struct {
	tone              tone
	fill, stroke, ink string
	width             int
	dashed            bool
}

var paints = []paint{
	{tonePlain, "#ffffff", "#818b98", "#1f2328", 1, false},
	{toneHead, "#dafbe1", "#1a7f37", "#0f5323", 3, false},
	{toneDeadEnd, "#fff1e5", "#bc4c00", "#762c00", 3, false},
	{toneFault, "#ffebe9", "#cf222e", "#a40e26", 3, false},
	{toneDeprecated, "#fff8c5", "#9a6700", "#633c01", 1, false},
	{tonePassed, "#e6eaef", "#818b98", "#454c54", 1, true},
	{toneOutside, "#f6f8fa", "#818b98", "#59636e", 1, true},
}
