package draw

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/olmgraph/olmgraph/internal/show/mermaid"
)

// ErrTooLarge follows a Mermaid chart that was written in full, but that
// Mermaid will not show unless its limits are raised.
var ErrTooLarge = errors.New("the chart is larger than Mermaid shows by default")

var mermaidArrows = map[edgeSort]mermaid.Arrow{edgeTaken: mermaid.Thick, edgeDeclared: mermaid.Dotted, edgeHidden: mermaid.Hidden}

var mermaidShapes = map[tone]mermaid.Shape{
	tonePlain: mermaid.Rounded, toneHead: mermaid.Stadium, toneDeadEnd: mermaid.Box, toneFault: mermaid.Hexagon,
	toneDeprecated: mermaid.Rounded, tonePassed: mermaid.Rounded, toneOutside: mermaid.Rounded,
}

func writeMermaid(w io.Writer, pictures []*Picture, _ Setting) error {
	// A page shrinks a chart to its width, so the longer side runs down.
	diagrams := map[*lane]diagram{}
	lanes, boxes := 0, 0
	for _, p := range pictures {
		lanes = max(lanes, len(p.lanes))
		for _, l := range p.lanes {
			diagrams[l] = newDiagram(l)
			boxes = max(boxes, len(diagrams[l].boxes))
		}
	}
	across, along := "LR", "BT"
	if boxes <= lanes {
		across, along = "TB", "LR"
	}

	c := mermaid.New("TB")
	c.Compact()
	for _, p := range paints {
		style := fmt.Sprintf("fill:%s,stroke:%s,color:%s,stroke-width:%dpx", p.fill, p.stroke, p.ink, p.width)
		if p.dashed {
			style += ",stroke-dasharray:4 3"
		}
		c.Class(string(p.tone), style)
	}
	c.Class("lane", "fill:#8888881a,stroke:#88888866")
	c.Class("bare", "fill:none,stroke:none")
	var parts []mermaid.ID
	for _, p := range pictures {
		parts = append(parts, c.Group(p.name, "bare", func() {
			c.Direction(across)
			ids := map[*lane]mermaid.ID{}
			for _, l := range p.lanes {
				ids[l] = c.Group(l.title(), "lane", func() {
					c.Direction(along)
					mermaidLane(c, l, diagrams[l])
				})
			}
			// An arrow between nodes of two groups would cost them their direction.
			for i, l := range p.lanes {
				b := l.bridge
				if b != nil && b.lane != nil {
					c.Edge(ids[l], ids[b.lane], mermaid.Plain, "bridge to "+b.label)
				}
				if i+1 < len(p.lanes) && (b == nil || b.lane != p.lanes[i+1]) {
					c.Edge(ids[l], ids[p.lanes[i+1]], mermaid.Hidden, "")
				}
			}
		}))
	}
	if lines := legendOf(pictures).lines(); lines != nil {
		parts = append(parts, c.Node(mermaid.Box, "bare", lines...))
	}
	for i := 1; i < len(parts); i++ {
		c.Edge(parts[i-1], parts[i], mermaid.Hidden, "")
	}
	if _, err := io.WriteString(w, c.String()); err != nil || c.Fits() {
		return err
	}
	return ErrTooLarge
}

func mermaidLane(c *mermaid.Chart, l *lane, d diagram) {
	ids := make([]mermaid.ID, len(d.boxes))
	for i, b := range slices.Backward(d.boxes) {
		shape := mermaidShapes[b.tone]
		if b.name == "" {
			shape = mermaid.Framed
		}
		ids[i] = c.Node(shape, string(b.tone), b.lines...)
	}
	for _, e := range slices.Backward(d.edges) {
		c.Edge(ids[e.from], ids[e.to], mermaidArrows[e.sort], e.label)
	}
	if l.problem != "" {
		if note := c.Node(mermaid.Box, string(toneFault), fold(l.problem, 28)...); len(ids) > 0 {
			c.Edge(ids[0], note, mermaid.Hidden, "")
		}
	}
}
