package yamldoc

import (
	"strings"
)

// This file decides what a comment is about, and so whether it goes when that
// is removed. A comment is about an entry or a document if it stands directly
// above it. Any other comment stays.

// commentsAbove returns the start of the comment lines in the given column that
// end at the line at, looking no further up than limit. Lines that hold a list
// item or a document which was commented out describe nothing, and so stay.
func (s source) commentsAbove(at, column, limit int) int {
	start := at
	for start > limit {
		line := s.lineStart(start - 1)
		comment, isComment := strings.CutPrefix(s.text[line:start], pad(column)+"#")
		if !isComment || line < limit {
			break
		}
		comment = strings.TrimLeft(comment, "# ")
		if strings.HasPrefix(comment, "schema:") || isLoneItem(comment) {
			return at
		}
		start = line
	}
	return start
}

// isLoneItem reports whether a line is a list item of one word, or a mapping,
// and so not a point in a list of prose.
func isLoneItem(line string) bool {
	words := strings.Fields(line)
	return len(words) > 1 && words[0] == "-" && (len(words) == 2 || strings.HasSuffix(words[1], ":") || words[1][0] == '{')
}

// lineRange returns the lines that the value of a YAML document takes up. It is
// false for a document that is JSON, empty or broken.
func (w *splicer) lineRange(d *Doc) (from, to int, ok bool) {
	root, _ := d.Parse()
	if d.JSON || !root.Exists() {
		return 0, 0, false
	}
	s := source{w.text, d}
	return s.lineStart(s.start(root.y)), s.nextLine(max(s.end(root.y)-1, 0)), true
}

// header returns the end of the comments that open the file, such as a licence,
// or 0 if there are none. Those directly above the first document are its own if
// a blank line parts them from the header, if they give its name, or if they are
// the line that helm template puts above each document.
func (w *splicer) header(first *Doc) int {
	content, _, ok := w.lineRange(first)
	if !ok {
		return 0
	}
	end := w.commentsAbove(content, 0, 0)
	if strings.Contains(w.text[:end], "#") {
		return end
	}
	root, _ := first.Parse()
	name := root.FieldFold("name").Value.Text()
	comment := w.text[end:content]
	describes := name != "" && strings.Contains(comment, name) && !isNotice(comment)
	if comment == "" || describes || strings.HasPrefix(comment, "# Source: ") {
		return 0
	}
	return content
}

// isNotice reports whether a comment speaks of the file's licence or origin.
func isNotice(comment string) bool {
	comment = strings.ToLower(comment)
	return strings.Contains(comment, "copyright") || strings.Contains(comment, "licen") || strings.Contains(comment, "generated")
}

// boundary returns where the document at index begins: after the file's header,
// and with the comments directly above its "---".
func (e *Editor) boundary(w *splicer, index int) int {
	docs := e.file.Docs
	switch index {
	case len(docs):
		return len(w.text)
	case 0:
		return w.header(docs[0])
	}
	start := docs[index].Start
	if docs[index].JSON || w.commentsAbove(start, 0, 0) == start {
		return start
	}
	if _, limit, ok := w.lineRange(docs[index-1]); ok {
		return w.commentsAbove(start, 0, limit)
	}
	return start
}

// removeDoc takes out the document at index, with the comments that are its own.
func (e *Editor) removeDoc(w *splicer, index int) []splice {
	d, from, to := e.file.Docs[index], e.boundary(w, index), e.boundary(w, index+1)
	content, end, ok := w.lineRange(d)
	if !ok || end > to {
		return []splice{{from, to, ""}}
	}
	// Indented comments below the value are part of it.
	for end < to && w.at(end) == ' ' {
		end = w.nextLine(end)
	}
	if strings.Contains(w.text[end:to], "#") {
		to = end
	}
	if index > 0 {
		opening := w.nextLine(d.Start)
		if own := w.commentsAbove(content, 0, opening); opening < own && strings.Contains(w.text[opening:own], "#") {
			return []splice{{from, opening, ""}, {own, to, ""}}
		}
	}
	return []splice{{from, to, ""}}
}

// joinHeader drops the "---" between the comments that open a text and its first
// document, since opm would take those comments for a document of their own.
func joinHeader(text string) string {
	docs := New("", []byte(text)).Docs
	if len(docs) < 2 || !strings.Contains(docs[0].Text(), "#") {
		return text
	}
	if root, err := docs[0].Parse(); err != nil || root.Exists() {
		return text
	}
	header := docs[0].Text()
	rest := strings.TrimLeft(strings.TrimPrefix(text[docs[1].Start:], "---"), " \t")
	// The line break of the "---" stays as a blank line, unless there is one.
	if strings.HasSuffix(strings.ReplaceAll(header, "\r", ""), "\n\n") {
		rest = strings.TrimLeft(rest, "\r\n")
	}
	return header + rest
}
