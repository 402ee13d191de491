package yamldoc

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// shortcut builds the elements of YAML as tools and most people write it, many times
// faster than the library, whose scanner would otherwise be most of every command's time.
//
// It never judges: at anything else (tags, explicit keys, tabs as separators, any
// mistake) it gives up, and the library parses the document. FuzzShortcut holds
// the two to the same elements.
type shortcut struct {
	*arena
	text      string
	at        int // offset of the next token
	lineStart int
	ended     bool // there is no next token
	failed    bool

	depth   int
	anchors map[string]*element

	// While decoding, the text of a scalar is added to out.
	decoding bool
	out      []byte
}

// parseShortcut returns the root of a document, or false to leave it to the library.
func parseShortcut(text string, a *arena) (*element, bool) {
	a.reset(text)
	if strings.Contains(text, "\r") {
		return parseCRLF(text, a)
	}
	p := shortcut{arena: a, text: text}
	if !p.survey() {
		return nil, false
	}
	if strings.HasPrefix(text, "---\n") || strings.HasPrefix(text, "--- ") {
		p.at = len("---")
		p.finishLine()
	} else {
		p.seekToken()
	}
	if p.ended {
		return nil, false
	}
	root := p.value(-1)
	return root, !p.failed && p.ended && !root.isScalar()
}

// parseCRLF parses the text without its carriage returns, which YAML drops before a
// line feed, and then moves each element to where it was.
func parseCRLF(text string, a *arena) (*element, bool) {
	var dropped []int32 // offsets in the shorter text
	for at := range len(text) {
		if text[at] != '\r' {
			continue
		}
		if !strings.HasPrefix(text[at:], "\r\n") {
			return nil, false
		}
		dropped = append(dropped, int32(at-len(dropped)))
	}
	var move func(y *element)
	move = func(y *element) {
		before, _ := slices.BinarySearch(dropped, y.offset)
		y.offset += int32(before)
		for _, child := range y.children {
			move(child)
		}
	}
	root, ok := parseShortcut(strings.ReplaceAll(text, "\r", ""), a)
	if ok {
		move(root)
	}
	return root, ok
}

// survey reports whether the text has only characters that need no care.
func (p *shortcut) survey() bool {
	for i := 0; i < len(p.text); {
		i = afterPrintable(p.text, i)
		for end := min(i+32, len(p.text)); i < end; i++ {
			switch c := p.text[i]; {
			case c >= ' ' && c <= '~', c == '\n', c == '\t':
			default:
				r, size := utf8.DecodeRuneInString(p.text[i:])
				if r < 0xa0 || size == 1 || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r == 0xfffe || r == 0xffff {
					return false
				}
				i += size - 1
			}
		}
	}
	return true
}

// giveUp ends the parse. It returns an element so that callers need no checks.
func (p *shortcut) giveUp() *element {
	p.failed, p.ended, p.at = true, true, len(p.text)
	return &element{kind: Null}
}

// peek returns the byte at an offset, with a line break for the end of text.
func (p *shortcut) peek(at int) byte {
	if at < len(p.text) {
		return p.text[at]
	}
	return '\n'
}

func (p *shortcut) blankAt(at int) bool { return p.peek(at) == ' ' || p.peek(at) == '\n' }

func (p *shortcut) skipSpaces() { p.at = afterSpaces(p.text, p.at) }

func (p *shortcut) lineEnd() int {
	if n := strings.IndexByte(p.text[p.at:], '\n'); n >= 0 {
		return p.at + n
	}
	return len(p.text)
}

// nextLine moves over the next line break and the spaces after it, if there is one.
func (p *shortcut) nextLine() bool {
	if p.peek(p.at) != '\n' {
		p.at = p.lineEnd()
	}
	if p.at >= len(p.text) {
		return false
	}
	p.lineStart = p.at + 1
	if p.at = afterSpaces(p.text, p.lineStart); p.at > p.lineStart {
		return true
	}
	if rest := p.text[p.at:]; strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...") {
		p.giveUp()
	}
	return !p.failed
}

// seekToken moves over spaces, comments and line breaks.
func (p *shortcut) seekToken() {
	if p.peek(p.at) == ' ' {
		p.skipSpaces()
	}
	for p.atLineEnd() {
		if !p.nextLine() {
			p.ended = true
			return
		}
	}
}

// atLineEnd reports whether at most a comment is left of the line.
func (p *shortcut) atLineEnd() bool {
	c := p.peek(p.at)
	return c == '\n' || c == '#' && (p.at == p.lineStart || p.text[p.at-1] == ' ')
}

// finishLine moves to the next token, which must be on a later line.
func (p *shortcut) finishLine() {
	if p.skipSpaces(); !p.atLineEnd() {
		p.giveUp()
	}
	p.seekToken()
}

// indent returns the column of the next token from 0, or -1 if there is none.
func (p *shortcut) indent() int {
	if p.ended {
		return -1
	}
	return p.at - p.lineStart
}

func (p *shortcut) atDash() bool { return p.peek(p.at) == '-' && p.blankAt(p.at+1) }

// value reads what starts a line or follows a dash, inside a collection that
// is indented by parent.
func (p *shortcut) value(parent int) *element {
	if p.depth++; p.depth >= MaxDepth {
		return p.giveUp()
	}
	var y *element
	if p.atDash() {
		y = p.list(p.indent())
	} else if colon := p.keyEnd(); colon >= 0 {
		y = p.mapping(p.indent(), colon)
	} else {
		y = p.leaf(parent)
	}
	p.depth--
	return y
}

func (p *shortcut) list(indent int) *element {
	y, mark := p.element(List, p.at), len(p.pending)
	for p.indent() == indent && p.atDash() {
		p.at++
		item := p.after(indent, false)
		p.pending = append(p.pending, item)
	}
	if p.indent() > indent {
		p.giveUp()
	}
	return p.adopt(y, mark)
}

// mapping reads one whose first key ends at the offset of colon.
func (p *shortcut) mapping(indent, colon int) *element {
	y, mark := p.element(Map, p.at), len(p.pending)
	for ; colon >= 0; colon = p.keyEnd() {
		p.pending = append(p.pending, p.key(colon))
		value := p.after(indent, true)
		if p.pending = append(p.pending, value); p.indent() != indent {
			break
		}
	}
	if p.indent() >= indent {
		p.giveUp()
	}
	return p.adopt(y, mark)
}

// after reads the value that follows a colon or a dash.
func (p *shortcut) after(indent int, ofKey bool) *element {
	at := p.at
	switch p.skipSpaces(); {
	case p.left < 0:
		return p.giveUp()
	case p.atLineEnd():
	case p.peek(p.at) == '&':
		return p.anchored(indent, ofKey)
	case p.peek(p.at) == '*':
		return p.alias()
	case ofKey:
		return p.leaf(indent)
	default:
		return p.value(indent)
	}
	if p.seekToken(); p.indent() > indent || ofKey && p.indent() == indent && p.atDash() {
		return p.value(indent)
	}
	omitted := p.element(Null, at)
	omitted.traits = sound
	return omitted
}

// anchored reads a value with an anchor of a new name.
func (p *shortcut) anchored(indent int, ofKey bool) *element {
	start := p.at
	name := p.anchorName()
	if _, again := p.anchors[name]; again {
		return p.giveUp()
	}
	if p.anchors == nil {
		p.anchors = map[string]*element{}
	}
	p.anchors[name] = nil // no alias may refer to it from inside
	var y *element
	if p.atLineEnd() {
		y = p.after(indent, ofKey)
	} else {
		y = p.leaf(indent)
	}
	y.rare, y.offset = &rarities{anchor: name}, int32(start)
	p.anchors[name] = y
	return y
}

func (p *shortcut) alias() *element {
	y := p.element(Absent, p.at)
	y.raw = p.anchorName()
	if y.rare = (&rarities{target: p.anchors[y.raw]}); y.rare.target == nil {
		return p.giveUp()
	}
	p.finishLine()
	return y
}

var inAnchorName = byteSet("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-")

func (p *shortcut) anchorName() string {
	start := p.at + 1
	for p.at++; inAnchorName[p.peek(p.at)]; {
		p.at++
	}
	name := p.text[start:p.at]
	if name == "" || !p.blankAt(p.at) {
		p.giveUp()
	}
	p.skipSpaces()
	return name
}

// longestKey stays below the library's limit on a key's length.
const longestKey = 1000

// keyEnd returns the offset of the colon after the key that starts here, or -1
// if none does.
func (p *shortcut) keyEnd() int {
	limit := min(p.at+longestKey, len(p.text))
	if quote := p.peek(p.at); quote == '"' || quote == '\'' {
		n := strings.IndexAny(p.text[p.at+1:limit], "\"'\\\n")
		if end := p.at + n + 2; n >= 0 && p.text[end-1] == quote && p.peek(end) == ':' && p.blankAt(end+1) {
			return end
		}
		return -1
	}
	if !p.atPlain() {
		return -1
	}
	for i := afterPlain(p.text, p.at); i < limit; i = afterPlain(p.text, i+1) {
		switch c := p.text[i]; {
		case c < ' ', c == '#' && p.text[i-1] == ' ':
			return -1
		case c == ':' && p.blankAt(i+1):
			return i
		}
	}
	return -1
}

// key reads one that ends at the offset of its colon.
func (p *shortcut) key(colon int) *element {
	y, text := p.element(String, p.at), p.text[p.at:colon]
	switch text[0] {
	case '"':
		y.style, y.traits, y.raw = doubleQuoted, sound, text[1:len(text)-1]
	case '\'':
		y.style, y.traits, y.raw = singleQuoted, sound, text[1:len(text)-1]
	default:
		y.setPlain(trimSpaces(text))
	}
	p.at = colon + 1
	return y
}

func trimSpaces(s string) string {
	for s != "" && s[len(s)-1] == ' ' {
		s = s[:len(s)-1]
	}
	return s
}
