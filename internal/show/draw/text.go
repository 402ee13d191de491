package draw

import (
	"bufio"
	"io"
	"strings"

	"github.com/olmgraph/olmgraph/internal/show/report"
)

const (
	mostTextTracks = 8
	widestColumn   = 30 // a longer cell pushes its own row out, not all of them
)

var toneStyles = map[tone]report.Style{
	toneHead: report.Green, toneDeadEnd: report.Yellow, toneFault: report.Red,
	toneDeprecated: report.Yellow, tonePassed: report.Faint, toneOutside: report.Faint,
}

var toneGlyphs = map[tone]string{
	tonePlain: "●", toneHead: "◆", toneDeadEnd: "■", toneFault: "✗", toneDeprecated: "●", tonePassed: "○", toneOutside: "◌",
}

type textWriter struct {
	*bufio.Writer
	Setting
}

// phrase is text in one style, which may be none.
type phrase struct {
	text  string
	style report.Style
}

func writeText(w io.Writer, pictures []*Picture, t Setting) error {
	out := textWriter{bufio.NewWriter(w), t}
	for _, p := range pictures {
		out.flow("", "  ", 0, phrase{p.name, report.Bold}, phrase{text: p.summary})
		for _, l := range p.lanes {
			out.put("\n")
			out.lane(l)
		}
		out.put("\n")
	}
	out.legend(legendOf(pictures))
	return out.Flush()
}

func (w textWriter) put(texts ...string) {
	for _, text := range texts {
		_, _ = w.WriteString(text) // Flush returns the error
	}
}

func (w textWriter) paint(style report.Style, text string) string {
	return style.Paint(w.Color && style != "", text)
}

// flow prints phrases after lead, which is the given number of columns wide,
// and goes on after hang where they pass the edge of the terminal.
func (w textWriter) flow(lead, hang string, used int, phrases ...phrase) {
	room := max(w.Width-max(used, 2), 24)
	left, gap := room, ""
	for _, p := range phrases {
		if p.text == "" {
			continue
		}
		for i, line := range fold(p.text, room) {
			if gap != "" && (i > 0 || len(gap)+columns(line) > left) {
				lead, left, gap = "\n"+hang, room, ""
			}
			w.put(lead, gap, w.paint(p.style, line))
			lead, left, gap = "", left-len(gap)-columns(line), "  "
		}
	}
	w.put(strings.TrimRight(lead, " "), "\n")
}

func pad(text string, width int) string { return strings.Repeat(" ", max(0, width-columns(text))) }

func (w textWriter) lane(l *lane) {
	w.flow("", "  ", 0, phrase{l.title(), report.Bold}, phrase{l.problem, report.Red})
	rails := layRails(l)
	labels := 0
	for i := range l.nodes {
		if n := columns(l.nodes[i].label); n <= widestColumn {
			labels = max(labels, n)
		}
	}
	for row := range l.nodes {
		n := &l.nodes[row]
		tone := n.marks.tone()
		here, below := rails.row(row)
		lead := "  " + w.paint(report.Cyan, here) + w.paint(toneStyles[tone], toneGlyphs[tone]+" "+n.label) + pad(n.label, labels) + "  "
		hang := "  " + w.paint(report.Cyan, below) + pad("", labels+4)
		w.flow(lead, hang, columns(here)+max(labels, columns(n.label))+6, rowPhrases(l, row)...)
	}
}

func rowPhrases(l *lane, row int) []phrase {
	n := &l.nodes[row]
	var phrases []phrase
	if n.next > row {
		phrases = append(phrases, phrase{"↓ " + l.hopNote(n), report.Yellow})
	} else if n.next != none {
		phrases = append(phrases, phrase{text: "→ " + l.hopNote(n)})
	}
	phrases = append(phrases, phrase{n.marks.String(), toneStyles[n.marks.tone()]})
	if b := l.bridge; b != nil && b.from == row {
		phrases = append(phrases, phrase{"⇒ bridge to " + b.label + " in " + b.channel, report.Cyan})
	}
	if n.skipRange != "" {
		phrases = append(phrases, phrase{"[" + n.skipRange + "]", report.Faint})
	}
	if n.unused != nil {
		phrases = append(phrases, phrase{"⇢ " + l.unusedNote(n), report.Faint})
	}
	return phrases
}

func (w textWriter) legend(key legend) {
	const keyWidth = 18
	line := func(show bool, style report.Style, sign, meaning string) {
		if show {
			w.flow(w.paint(style, sign)+pad(sign, keyWidth), pad("", keyWidth), keyWidth, phrase{meaning, report.Faint})
		}
	}
	line(key.taken, report.Cyan, "╰─▶ and →", takenMeaning+", up to the next ▶")
	line(key.declared, report.Faint, "⇢", declaredMeaning)
	line(key.bridge, report.Cyan, "⇒", bridgeMeaning)
	line(key.ranges, report.Faint, "[ ]", "the entry's skipRange")
	for _, t := range key.marks.terms() {
		line(true, toneStyles[t.mark.tone()], toneGlyphs[t.mark.tone()]+" "+t.word, t.meaning)
	}
}
