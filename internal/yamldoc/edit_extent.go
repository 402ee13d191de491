package yamldoc

import (
	"strings"
	"unicode"
)

// source finds where things begin and end in the text of a file, which the
// parser does not record. The text always ends in a line break.
type source struct {
	text string
	doc  *Doc
}

func (s source) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

func (s source) lineStart(i int) int { return strings.LastIndexByte(s.text[:i], '\n') + 1 }

// nextLine returns the offset after the line break at or after i.
func (s source) nextLine(i int) int { return i + strings.IndexByte(s.text[i:], '\n') + 1 }

// lineEnd returns the offset of the line break at or after i.
func (s source) lineEnd(i int) int {
	end := max(s.nextLine(i)-1, i)
	if end > i && s.text[end-1] == '\r' {
		end--
	}
	return end
}

// indentAt returns the space that opens the line of offset i.
func (s source) indentAt(i int) string {
	line := s.text[s.lineStart(i):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// skip returns the first offset from i that is not in a comment, space or also.
func (s source) skip(i int, also string) int {
	for ; i < len(s.text); i++ {
		if c := s.text[i]; c == '#' {
			i = s.nextLine(i) - 1
		} else if !strings.ContainsRune(space, rune(c)) && !strings.ContainsRune(also, rune(c)) {
			break
		}
	}
	return i
}

// until returns the first offset from i that holds one of the characters.
func (s source) until(i int, chars string) int {
	return i + max(strings.IndexAny(s.text[i:], chars), 0)
}

func (s source) start(y *element) int { return s.doc.node(y).offset() }

func (s source) column(y *element) int { return s.start(y) - s.lineStart(s.start(y)) }

// content returns where y's anchor and tag end, and where the rest begins.
func (s source) content(y *element) (afterProperties, start int) {
	start = s.start(y)
	afterProperties = start
	limit := len(s.text)
	if len(y.children) > 0 {
		limit = s.start(y.children[0]) // the first key may have its own
	}
	anchor, tag := y.anchor() != "", y.style&tagged != 0 || !omitted(y)
	for start < limit {
		switch {
		case anchor && s.at(start) == '&':
			afterProperties, anchor = min(start+1+len(y.anchor()), len(s.text)), false
		case tag && s.at(start) == '!':
			afterProperties, tag = s.until(start, space), false
		default:
			return afterProperties, start
		}
		start = s.skip(afterProperties, "")
	}
	return afterProperties, start
}

// omitted reports whether y is a value that was left out, as in "key:".
func omitted(y *element) bool {
	return y.isScalar() && y.raw == "" && y.style&^tagged == 0
}

func isBlockScalar(y *element) bool { return y.style&(literal|folded) != 0 }
func isFlow(y *element) bool        { return y.style&flow != 0 }
func isBlock(y *element) bool       { return len(y.children) > 0 && !isFlow(y) }

// bracketed tells a flow collection from the bare pair in [key: value].
func (s source) bracketed(y *element) bool {
	_, at := s.content(y)
	return isFlow(y) && (s.at(at) == '[' || s.at(at) == '{')
}

// end returns the offset after y, before any comment or line break.
func (s source) end(y *element) int {
	afterProperties, at := s.content(y)
	switch {
	case y.isAlias():
		return min(at+1+len(y.text()), len(s.text))
	case omitted(y):
		return afterProperties
	case !y.isScalar():
		if at++; len(y.children) > 0 {
			at = s.end(y.children[len(y.children)-1])
		}
		if s.bracketed(y) {
			at = s.skip(at, ",:") + 1
		}
		return min(at, len(s.text))
	case y.style&doubleQuoted != 0:
		for at++; at < len(s.text) && s.text[at] != '"'; at++ {
			if s.text[at] == '\\' {
				at++
			}
		}
		return min(at+1, len(s.text))
	case y.style&singleQuoted != 0:
		for range strings.Count(y.text(), "'")*2 + 1 {
			at = s.until(min(at+1, len(s.text)), "'")
		}
		return min(at+1, len(s.text))
	case isBlockScalar(y):
		return s.blockScalarEnd(y, at)
	default:
		return s.afterWords(at, y.text())
	}
}

// afterWords returns the offset after value, written from at on with its space
// folded or indented in some way.
func (s source) afterWords(at int, value string) int {
	for word := range strings.FieldsSeq(value) {
		at = len(s.text) - len(strings.TrimLeftFunc(s.text[at:], unicode.IsSpace))
		at = min(at+len(word), len(s.text))
	}
	return at
}

func (s source) blockScalarEnd(y *element, header int) int {
	value := y.text()
	end := s.lineEnd(s.afterWords(s.lineEnd(header), value))
	// Blank lines at the end are the scalar's if its value holds them.
	words := strings.TrimRightFunc(value, unicode.IsSpace)
	blank := strings.Count(strings.TrimSuffix(value[len(words):], "\n"), "\n")
	if words == "" && value != "" {
		blank++
	}
	for range blank {
		end = s.lineEnd(s.nextLine(end))
	}
	return end
}

// span is where an entry is written.
type span struct {
	entry
	start, end int
	// indicator is the offset after the colon or dash, or -1 if there is none.
	indicator int
}

func (s source) spans(y *element) []span {
	entries := entriesOf(y)
	spans := make([]span, len(entries))
	_, at := s.content(y)
	for i, en := range entries {
		p := span{entry: en, start: s.start(en.value), end: s.end(en.value), indicator: -1}
		if en.key != nil {
			keyEnd := s.end(en.key)
			if colon := s.skip(keyEnd, ""); s.at(colon) == ':' {
				p.indicator = colon + 1
			}
			if p.start = s.start(en.key); omitted(en.value) && en.value.anchor() == "" && en.value.style == 0 {
				p.end = max(keyEnd, p.indicator)
			}
		} else if isBlock(y) {
			p.start = s.skip(at, "")
			p.indicator = p.start + 1
		}
		spans[i], at = p, p.end
	}
	return spans
}
