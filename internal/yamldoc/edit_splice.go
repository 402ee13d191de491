package yamldoc

import (
	"strings"
)

// splice replaces the text between two offsets.
type splice struct {
	from, to int
	text     string
}

// splicer turns the changes to one document into splices.
type splicer struct {
	source
	style
	tree    *tree
	newline string
	// lost is set where the text is not laid out as expected.
	lost bool
}

// fresh gives rendered text the file's line breaks.
func (w *splicer) fresh(text string) string { return strings.ReplaceAll(text, "\n", w.newline) }

// apply returns the text between two offsets, with splices that are in order.
func (w *splicer) apply(from, to int, splices []splice) string {
	var b strings.Builder
	for _, s := range append(splices, splice{from: to, to: to}) {
		if s.from < from || s.to < s.from || s.to > to {
			w.lost = true
			return ""
		}
		b.WriteString(w.text[from:s.from])
		b.WriteString(s.text)
		from = s.to
	}
	return b.String()
}

func (w *splicer) cut(from, to int) string { return w.apply(from, to, nil) }

// entry returns the splices within an entry of parent. The root of a document
// is an entry with no parent.
func (w *splicer) entry(p span, parent *element) []splice {
	var splices []splice
	if p.key != nil {
		if name := w.tree.slot(p.key).value; name != nil {
			splices = []splice{{w.start(p.key), w.end(p.key), w.scalar(name, p.key.style, isFlow(parent))}}
		}
	}
	s, y := w.tree.slot(p.value), p.value
	switch {
	case !s.touched, s.value == nil && !s.reshaped() && len(y.children) == 0:
		return splices
	case s.value == nil && !s.reshaped():
		for _, child := range w.spans(y) {
			splices = append(splices, w.entry(child, y)...)
		}
		return splices
	case s.value != nil, len(y.children) == 0, len(s.added) == 0 && len(s.dropped) == len(entriesOf(y)):
	case isBlock(y):
		return append(splices, w.blockEntries(s))
	case w.bracketed(y):
		return append(splices, w.flowEntries(s))
	}
	if parent != nil && isBlock(parent) {
		return append(splices, w.replaceInBlock(p, w.tree.result(y))...)
	}
	return append(splices, w.replaceInFlow(p, parent, w.tree.result(y)))
}

func (w *splicer) replaceInFlow(p span, parent, value *element) splice {
	from := w.start(p.value)
	if parent == nil && isBlock(p.value) && len(written(value)) > 0 {
		return splice{from, p.end, w.fresh(strings.TrimSpace(w.lines(written(value), from-w.lineStart(from), 0)))}
	}
	var indent string
	spread := w.json && w.unit != "" && (parent == nil || strings.TrimSpace(w.cut(w.lineStart(p.start), p.start)) == "")
	if spread {
		indent = w.indentAt(p.start)
	}
	text := w.fresh(w.flow(value, indent, spread, p.value.style, true))
	switch {
	case p.key == nil || !omitted(p.value):
		return splice{from, p.end, text}
	case p.indicator < 0:
		return splice{p.end, p.end, ": " + text}
	default:
		return splice{p.indicator, p.end, " " + text}
	}
}

// replaceInBlock writes the first line of the new value over that of the old,
// and the rest below, so that a comment on that line stays.
func (w *splicer) replaceInBlock(p span, value *element) []splice {
	old := p.value
	if p.indicator < 0 || p.indicator > p.end {
		w.lost = true
		return nil
	}
	text := w.block(value, p.start-w.lineStart(p.start), p.key == nil, old.style&^(flow|tagged))
	head, body, below := strings.Cut(text, "\n")
	if below {
		body = w.fresh("\n" + body)
	}
	afterProperties, at := w.content(old)
	if lineEnd := w.lineEnd(p.indicator); at > lineEnd && !omitted(old) {
		if !isBlock(old) && !isBlockScalar(old) && !below {
			return []splice{{w.start(old), p.end, head[1:]}}
		}
		if afterProperties > lineEnd {
			afterProperties = p.indicator
		}
		return []splice{{p.indicator, afterProperties, head}, {w.lineEnd(max(w.lineStart(at)-len(w.newline), lineEnd)), w.lineEnd(p.end), body}}
	}
	from, to := p.indicator, p.end
	if isBlockScalar(old) {
		to = w.until(at, space+"#")
	}
	if !omitted(old) && head != "" && len(written(value)) == 0 {
		from, head = w.start(old), head[1:]
	}
	return []splice{{from, to, head}, {w.lineEnd(to), w.lineEnd(p.end), body}}
}

// blockEntries rewrites a block collection that gains or loses entries, by
// whole lines.
func (w *splicer) blockEntries(s *slot) splice {
	spans := w.spans(s.y)
	from := w.lineStart(spans[0].start)
	// The first line may open with the dashes of enclosing lists. They are
	// taken off, and put on whichever line comes first in the end.
	dashes := w.cut(from, spans[0].start)
	column := len(dashes)
	if s.parent != nil && strings.TrimSpace(dashes) == "" {
		for from > 0 && strings.HasPrefix(w.text[w.lineStart(from-1):], dashes+"#") {
			from = w.lineStart(from - 1)
		}
	}
	var b strings.Builder
	quote := w.chosenQuote(spans[0].entry)
	b.WriteString(w.fresh(w.lines(s.added[0], column, quote)))
	at := from
	for i, p := range spans {
		start, end := w.lineStart(p.start), w.nextLine(p.end)
		if s.dropped[i] {
			b.WriteString(w.cut(at, w.commentsAbove(start, column, at)))
		} else {
			b.WriteString(w.cut(at, start))
		}
		// Comments indented below an entry are part of it.
		for strings.HasPrefix(w.text[end:], pad(column+1)) && strings.HasPrefix(strings.TrimLeft(w.text[end:], " "), "#") && s.y.kind == List {
			end = w.nextLine(end)
		}
		if at = end; !s.dropped[i] {
			b.WriteString(w.reprefix(w.apply(start, end, w.entry(p, s.y)), pad(column)))
		}
		b.WriteString(w.fresh(w.lines(s.added[i+1], column, quote)))
	}
	return splice{from, at, w.reprefix(b.String(), dashes)}
}

// reprefix overwrites the start of the first line that is no comment.
func (w *splicer) reprefix(lines, prefix string) string {
	text := source{text: lines}
	at := text.lineStart(text.skip(0, ""))
	if at+len(prefix) > len(lines) {
		w.lost = true
		return ""
	}
	return lines[:at] + prefix + lines[at+len(prefix):]
}

// piece is an entry of a flow collection, with the text around it.
type piece struct {
	lead, text string
	// after is the comma and the comment on the same line, where they exist.
	after string
	comma int // its offset in after, or -1
	// commented is true if after ends in a comment.
	commented bool
}

// pieces cuts up what lies between the brackets of y. The first piece has only
// what follows the opening bracket, and the last only what leads to the other.
func (w *splicer) pieces(y *element, spans []span) []piece {
	_, at := w.content(y)
	at++
	pieces := make([]piece, len(spans)+2)
	for i := range len(spans) + 1 {
		var to int
		if i < len(spans) {
			to = spans[i].start
		} else {
			to = w.end(y) - 1
		}
		p, end := &pieces[i], at
		if p.comma = -1; w.at(w.skip(at, "")) == ',' {
			end = w.skip(at, "") + 1
			p.comma = end - 1 - at
		}
		if gap := w.cut(end, to); strings.Contains(gap, "\n") {
			p.commented = strings.HasPrefix(strings.TrimLeft(gap, " \t"), "#")
			end = w.lineEnd(end)
		}
		p.after, pieces[i+1].lead = w.cut(at, end), w.cut(end, to)
		if i < len(spans) {
			at = spans[i].end
			pieces[i+1].text = w.apply(to, at, w.entry(spans[i], y))
		}
	}
	return pieces
}

// lastLine parts a lead into its comment lines and the break before the entry.
func (w *splicer) lastLine(lead string) (comments, last string) {
	i := max(strings.LastIndex(lead, w.newline), 0)
	return lead[:i], lead[i:]
}

// flowEntries rewrites a flow collection that gains or loses entries.
func (w *splicer) flowEntries(s *slot) splice {
	spans := w.spans(s.y)
	old := w.pieces(s.y, spans)
	n := len(spans)
	_, first := w.lastLine(old[1].lead)
	_, usual := w.lastLine(old[n].lead)
	ownLines := strings.Contains(usual, "\n")
	if n == 1 && !ownLines {
		usual = w.gap()
	}
	// A collection is spread over lines unless its neighbour is not.
	spread := ownLines && w.json && (len(spans[n-1].value.children) == 0 || strings.Contains(old[n].text, "\n"))
	var kept []piece
	comments := ""
	for i := range n + 1 {
		for _, en := range s.added[i] {
			text := w.flowEntry(en, strings.TrimLeft(usual, "\r\n"), spread, w.chosenQuote(spans[0].entry))
			kept = append(kept, piece{lead: usual, text: w.fresh(text), comma: -1})
		}
		p := old[i+1]
		if i == 0 && !strings.Contains(p.lead, "\n") {
			p.lead = usual
		}
		if s.dropped[i] {
			above, last := w.lastLine(p.lead)
			lines := source{text: above + w.newline}
			above = lines.text[:lines.commentsAbove(len(lines.text), len(strings.TrimLeft(last, "\r\n")), 0)]
			comments += strings.TrimRight(above, space)
			continue
		}
		if comments != "" && !strings.Contains(p.lead, "\n") {
			p.lead = w.newline + w.indentAt(spans[n-1].start)
		}
		p.lead, comments = comments+p.lead, ""
		kept = append(kept, p)
	}
	if !strings.Contains(kept[0].lead, "#") {
		kept[0].lead = first
	}
	var b strings.Builder
	b.WriteString(old[0].after)
	previous := old[0]
	for i, p := range kept {
		if previous.commented && !strings.Contains(p.lead, "\n") {
			p.lead = w.newline + w.indentAt(spans[n-1].start)
		}
		switch comma := i < len(kept)-2 || i == len(kept)-2 && old[n].comma >= 0; {
		case i == len(kept)-1:
		case comma && p.comma < 0:
			p.after = "," + p.after
		case !comma && p.comma >= 0:
			p.after = p.after[:p.comma] + p.after[p.comma+1:]
		}
		b.WriteString(p.lead + p.text + p.after)
		previous = p
	}
	_, open := w.content(s.y)
	return splice{open + 1, w.end(s.y) - 1, b.String()}
}
