// Package mermaid writes Mermaid flowcharts in which every label stays text.
package mermaid

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Mermaid refuses a chart beyond these limits, which only the site that shows
// it can raise.
const (
	MaxEdges = 500
	MaxText  = 50_000
)

// Arrow is the line of an edge.
type Arrow string

// The arrows, which differ without colour.
const (
	Plain   Arrow = "-->"
	Thick   Arrow = "==>"
	Dotted  Arrow = "-.->"
	Crossed Arrow = "-.-x"
	Hidden  Arrow = "~~~"
)

// Shape is the outline of a node.
type Shape struct{ open, close string }

// The shapes.
var (
	Box     = Shape{"[", "]"}
	Rounded = Shape{"(", ")"}
	Stadium = Shape{"([", "])"}
	Framed  = Shape{"[[", "]]"}
	Hexagon = Shape{"{{", "}}"}
)

// ID names a node or a group. IDs are made up, so no input is ever syntax.
type ID int

func (id ID) String() string { return "n" + strconv.Itoa(int(id)) }

// Chart is a flowchart in the making. Labels may hold anything; directions,
// class names and styles are written as given and must not come from input.
type Chart struct {
	text       strings.Builder
	depth      int
	ids, edges int
}

// New starts a chart that flows in a direction such as "LR" or "BT".
func New(direction string) *Chart {
	c := &Chart{}
	c.line("flowchart " + direction)
	c.depth++
	return c
}

func (c *Chart) line(text string) {
	c.text.WriteString(strings.Repeat("  ", c.depth))
	c.text.WriteString(text)
	c.text.WriteByte('\n')
}

func (c *Chart) nextID() ID {
	c.ids++
	return ID(c.ids)
}

// Compact sets nodes closer together, and keeps each line of a label whole.
func (c *Chart) Compact() {
	c.line(`%%{init: {"flowchart": {"wrappingWidth": 700, "rankSpacing": 28, "nodeSpacing": 28}}}%%`)
}

// Class defines a class of nodes by a style such as "stroke:#c00,stroke-width:2px".
func (c *Chart) Class(name, style string) { c.line("classDef " + name + " " + style) }

// Node adds a node whose label has the given lines. The class may be empty.
func (c *Chart) Node(shape Shape, class string, lines ...string) ID {
	id := c.nextID()
	if class != "" {
		class = ":::" + class
	}
	c.line(id.String() + shape.open + label(lines...) + shape.close + class)
	return id
}

// Edge adds an arrow. The text may be empty.
func (c *Chart) Edge(from, to ID, arrow Arrow, text string) {
	if text != "" {
		text = "|" + label(text) + "|"
	}
	c.edges++
	c.line(from.String() + " " + string(arrow) + text + " " + to.String())
}

// Group frames the nodes that fill adds. The class may be empty.
func (c *Chart) Group(title, class string, fill func()) ID {
	id := c.nextID()
	c.line("subgraph " + id.String() + "[" + label(title) + "]")
	c.depth++
	fill()
	c.depth--
	c.line("end")
	if class != "" {
		c.line("class " + id.String() + " " + class)
	}
	return id
}

// Direction sets the flow of the group being filled.
func (c *Chart) Direction(direction string) { c.line("direction " + direction) }

// Fits reports whether the chart is within MaxEdges and MaxText.
func (c *Chart) Fits() bool { return c.edges <= MaxEdges && c.text.Len() <= MaxText }

// String returns the chart. It holds no backtick, so it is safe in a Markdown
// code fence.
func (c *Chart) String() string { return c.text.String() }

// lookalike matches plain characters that Mermaid would read as a Markdown
// list or link, or as a statement, even between quotes.
var lookalike = regexp.MustCompile(`(?i)^[ +-]|^\d+[.)]( |$)|www\.|direction `)

func label(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escape(printable.Line(line))
	}
	text := strings.Join(escaped, "<br>")
	if text == "" {
		text = " " // an empty label is a syntax error
	}
	return `"` + text + `"`
}

func escape(s string) string {
	plain := " .,+-()"
	if lookalike.MatchString(s) {
		plain = ""
	}
	var b strings.Builder
	for _, r := range s {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || strings.ContainsRune(plain, r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
