package draw

import (
	"bufio"
	_ "embed" // for the style sheet
	"encoding/xml"
	"fmt"
	"io"
	"strings"
)

//go:embed picture.css
var pictureCSS string

// svgWriter writes the drawing that the svg and html formats share.
type svgWriter struct{ *bufio.Writer }

// markup is text that is safe between tags and in a quoted attribute.
func markup(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder does not fail
	return b.String()
}

func (w svgWriter) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

func (w svgWriter) text(class string, x, y int, text string) {
	w.printf(`<text class="%s" x="%d" y="%d">%s</text>`, class, x, y, markup(text))
}

func (w svgWriter) line(sort, path string) {
	w.printf("<path class=\"edge %s\" d=\"%s\"/>\n", sort, path)
}

func (w svgWriter) open(width, height int, label string) {
	w.printf("<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"olmgraph\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %[1]d %[2]d\" role=\"group\" aria-label=\"%s\">\n", width, height, markup(label))
}

func (w svgWriter) arrowheads() {
	w.printf("<defs>\n")
	for _, sort := range []string{"taken", "declared", "bridge", "fault"} {
		w.printf(`<marker id="tip-%s" markerUnits="userSpaceOnUse" markerWidth="10" markerHeight="10" refX="2" refY="5" orient="auto"><path class="tip-%[1]s" d="M1 1L9 5L1 9z"/></marker>`+"\n", sort)
	}
	w.printf("</defs>\n")
}

func writeSVG(w io.Writer, pictures []*Picture, _ Setting) error {
	out := svgWriter{bufio.NewWriter(w)}
	key := legendOf(pictures).entries()
	var sheets []sheet
	right, y := margin+key.width(), margin
	for _, p := range pictures {
		s := newSheet(p, y)
		sheets, right, y = append(sheets, s), max(right, s.right), s.bottom+margin
	}
	out.open(right+margin, y+key.height()+margin/2, "Upgrade graph")
	out.printf("<style>\n%s</style>\n", pictureCSS)
	out.arrowheads()
	out.printf("<rect class=\"paper\" width=\"100%%\" height=\"100%%\" rx=\"8\"/>\n")
	for _, s := range sheets {
		out.text("package", margin, s.y+16, s.name)
		out.text("summary", margin+textWidth(s.name, 17)+12, s.y+16, s.summary)
		out.sheet(s)
	}
	out.legend(key, y)
	out.printf("</svg>\n")
	return out.Flush()
}

func (w svgWriter) sheet(s sheet) {
	for _, c := range s.cards {
		w.card(c)
	}
	for _, c := range s.cards {
		if b := c.bridge; b != nil && b.lane != nil {
			w.line("bridge", c.crossPath(b.from, s.cardOf[b.lane], b.to))
		}
	}
}

func (w svgWriter) card(c *card) {
	w.printf("\n<g class=\"lane\" data-channel=\"%s\">", markup(c.name))
	class := "card"
	if c.problem != nil {
		class += " broken"
	}
	w.printf(`<rect class="%s" x="%d" y="%d" width="%d" height="%d" rx="10"/>`, class, c.x, c.y, c.width, c.height)
	if c.titleHeight > 0 {
		w.text("channel", c.x+inset, c.y+23, c.name)
		if c.tags != nil {
			w.text("tags", c.x+inset+textWidth(c.name+" ", 13), c.y+23, strings.Join(c.tags, ", "))
		}
	}
	for i, line := range c.problem {
		w.text("problem", c.x+inset, c.y+c.titleHeight+20+i*noteHeight, line)
	}
	w.printf("\n")

	for _, a := range c.declaredSteps {
		w.line("declared", c.stepPath(a.to))
	}
	for i, t := range c.declaredTracks {
		for _, a := range t {
			w.line("declared", c.jumpPath(a, rightSide, i))
		}
	}
	for _, a := range c.takenSteps {
		w.line("taken", c.stepPath(a.to))
	}
	for i, t := range c.takenTracks {
		for _, a := range t {
			w.line("taken", c.jumpPath(a, leftSide, i))
		}
	}
	for row := range c.nodes {
		if c.addresses == nil {
			w.node(c, row)
			continue
		}
		n := &c.nodes[row]
		spoken := strings.TrimSuffix(n.label+" in "+c.name+", "+n.marks.String(), ", ")
		w.printf(`<a href="%s" aria-label="%s">`, markup(c.addresses[row]), markup(spoken))
		w.node(c, row)
		w.printf("</a>")
	}
	w.printf("</g>\n")
}

func (w svgWriter) node(c *card, row int) {
	n, top := &c.nodes[row], c.tops[row]
	w.printf(`<g class="node %s"><title>%s</title>`, n.marks.tone(), markup(shown(n.bundle.Name)))
	w.printf(`<rect x="%d" y="%d" width="%d" height="%d" rx="7"/>`, c.pillX, top, c.pillWidth, c.bottom(row)-top)
	w.changeSign(n.marks, c.pillX+c.pillWidth-1, top+1)
	w.text("label", c.pillX+pillInset, top+18, n.label)
	if words := n.marks.String(); words != "" {
		w.text("marks", c.pillX+c.pillWidth-pillInset, top+17, words)
	}
	for i, note := range c.notes[row] {
		w.text("note", c.pillX+pillInset, top+pillHeight+6+i*noteHeight, note)
	}
	w.printf("</g>\n")
}

// changeSign draws a dot around a point, with a sign for what the change does to a node.
func (w svgWriter) changeSign(m marks, x, y int) {
	var sign string
	switch {
	case m.has(added):
		sign = "m-3 0h6m-3 -3v6"
	case m.has(removed):
		sign = "m-3 0h6"
	case m.has(relinked):
		sign = "m-3 1q1.5 -4 3 -1t3 -1"
	default:
		return
	}
	w.printf(`<circle class="change" cx="%d" cy="%d" r="6"/><path class="sign" d="M%[1]d %[2]d%s"/>`, x, y, sign)
}

// keyEntry is a row of the drawn legend: a line or a node, and its meaning.
type keyEntry struct {
	line    string
	mark    marks
	meaning string
}

type keyEntries []keyEntry

const (
	keyRow    = 19
	keySample = 40
)

func (key legend) entries() keyEntries {
	var entries keyEntries
	if key.taken {
		entries = append(entries, keyEntry{line: "taken", meaning: takenMeaning})
	}
	if key.declared {
		entries = append(entries, keyEntry{line: "declared", meaning: declaredMeaning})
	}
	if key.bridge {
		entries = append(entries, keyEntry{line: "bridge", meaning: bridgeMeaning})
	}
	for _, t := range key.marks.terms() {
		entries = append(entries, keyEntry{mark: t.mark, meaning: t.word + ": " + t.meaning})
	}
	return entries
}

func (k keyEntries) height() int { return len(k) * keyRow }

func (k keyEntries) width() int {
	most := 0
	for _, e := range k {
		most = max(most, keySample+textWidth(e.meaning, 11))
	}
	return most
}

func (w svgWriter) legend(k keyEntries, y int) {
	w.printf("<g class=\"legend\">\n")
	for _, e := range k {
		w.text("meaning", margin+keySample, y+10, e.meaning)
		w.sample(e, margin, y)
		y += keyRow
	}
	w.printf("</g>\n")
}

// sample draws what an entry of the legend explains.
func (w svgWriter) sample(e keyEntry, x, y int) {
	if e.line != "" {
		w.line(e.line, fmt.Sprintf("M%d %dh23", x, y+6))
		return
	}
	w.printf("<g class=\"sample %s\"><rect x=\"%d\" y=\"%d\" width=\"29\" height=\"12\" rx=\"4\"/>", e.mark.tone(), x, y)
	w.changeSign(e.mark, x+24, y+6)
	w.printf("</g>\n")
}
