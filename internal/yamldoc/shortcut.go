package yamldoc

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// shortcut builds the nodes of plain block YAML, as opm, kubectl and
// controller-gen write it, several times faster than the library, whose
// scanner would otherwise be four fifths of every command's time.
//
// It never judges: at anything else (tags, flow collections with content,
// carriage returns, any mistake) it gives up, and the library parses
// the document. FuzzShortcut holds the two to the same nodes.
type shortcut struct {
	text      string
	at        int // offset of the next token
	line      int // of at, from 1
	lineStart int
	ended     bool // there is no next token
	failed    bool

	hasTabs, hasWide bool
	depth            int
	anchors          map[string]*yaml.Node

	// Nodes and their lists are cut from larger allocations.
	nodes   []yaml.Node
	lists   []*yaml.Node
	pending []*yaml.Node // children of the collections being read
	scratch []byte
}

// parseShortcut returns the root of a document, or false to leave it to the
// library. It overwrites room before it allocates any node.
func parseShortcut(text string, room []yaml.Node) (*yaml.Node, bool) {
	p := shortcut{text: text, line: 1, nodes: room}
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
	return root, !p.failed && p.ended && root.Kind != yaml.ScalarNode
}

// survey reports whether the text has only characters that need no care.
func (p *shortcut) survey() bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for i := 0; i < len(p.text); {
		// Eight at a time while they lie between space and tilde.
		for ; i+8 <= len(p.text); i += 8 {
			s := p.text[i : i+8]
			word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
				uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
			if ((word-' '*ones)|(word+ones)|word)&highs != 0 {
				break
			}
		}
		for end := min(i+8, len(p.text)); i < end; i++ {
			switch c := p.text[i]; {
			case c >= ' ' && c <= '~', c == '\n':
			case c == '\t':
				p.hasTabs = true
			default:
				r, size := utf8.DecodeRuneInString(p.text[i:])
				if r < 0xa0 || size == 1 || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r == 0xfffe || r == 0xffff {
					return false
				}
				p.hasWide, i = true, i+size-1
			}
		}
	}
	return true
}

// giveUp ends the parse. It returns a node so that callers need no checks.
func (p *shortcut) giveUp() *yaml.Node {
	p.failed, p.ended, p.at = true, true, len(p.text)
	return &yaml.Node{}
}

// peek returns the byte at an offset, with a line break for the end of text.
func (p *shortcut) peek(at int) byte {
	if at < len(p.text) {
		return p.text[at]
	}
	return '\n'
}

func (p *shortcut) blankAt(at int) bool { return p.peek(at) == ' ' || p.peek(at) == '\n' }

func (p *shortcut) skipSpaces() {
	at := p.at
	for at < len(p.text) && p.text[at] == ' ' {
		at++
	}
	p.at = at
}

func (p *shortcut) lineEnd() int {
	if n := strings.IndexByte(p.text[p.at:], '\n'); n >= 0 {
		return p.at + n
	}
	return len(p.text)
}

// nextLine moves to the start of the next line, if there is one.
func (p *shortcut) nextLine() bool {
	if p.peek(p.at) != '\n' {
		p.at = p.lineEnd()
	}
	if p.at >= len(p.text) {
		return false
	}
	p.at++
	p.line, p.lineStart = p.line+1, p.at
	if rest := p.text[p.at:]; strings.HasPrefix(rest, "---") || strings.HasPrefix(rest, "...") {
		p.giveUp()
	}
	return !p.failed
}

// seekToken moves over spaces, comments and line breaks.
func (p *shortcut) seekToken() {
	for p.skipSpaces(); p.atLineEnd(); p.skipSpaces() {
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

// node returns a new node at the current position.
func (p *shortcut) node(kind yaml.Kind) *yaml.Node {
	if len(p.nodes) == 0 {
		p.nodes = make([]yaml.Node, min(8+(len(p.text)-p.at)/48, 128))
	}
	n := &p.nodes[0]
	p.nodes = p.nodes[1:]
	*n = yaml.Node{Kind: kind, Line: p.line, Column: p.at - p.lineStart + 1}
	if p.hasWide {
		n.Column = characters(p.text[p.lineStart:p.at]) + 1
	}
	return n
}

// adopt gives n the children that have been pending since the mark.
func (p *shortcut) adopt(n *yaml.Node, mark int) *yaml.Node {
	count := len(p.pending) - mark
	if count > len(p.lists) {
		p.lists = make([]*yaml.Node, max(count, min(len(p.text)/16, 256)))
	}
	n.Content, p.lists = p.lists[:count:count], p.lists[count:]
	copy(n.Content, p.pending[mark:])
	p.pending = p.pending[:mark]
	return n
}

// value reads what starts a line or follows a dash, inside a collection that
// is indented by parent.
func (p *shortcut) value(parent int) *yaml.Node {
	if p.depth++; p.depth > MaxDepth {
		return p.giveUp()
	}
	var n *yaml.Node
	switch indent := p.indent(); {
	case p.atDash():
		n = p.list(indent)
	case p.atKey():
		n = p.mapping(indent)
	default:
		n = p.scalar(parent)
	}
	p.depth--
	return n
}

func (p *shortcut) list(indent int) *yaml.Node {
	n, mark := p.node(yaml.SequenceNode), len(p.pending)
	for p.indent() == indent && p.atDash() {
		p.at++
		item := p.after(indent, false)
		p.pending = append(p.pending, item)
	}
	if p.indent() > indent {
		p.giveUp()
	}
	return p.adopt(n, mark)
}

func (p *shortcut) mapping(indent int) *yaml.Node {
	n, mark := p.node(yaml.MappingNode), len(p.pending)
	for p.indent() == indent {
		p.pending = append(p.pending, p.key())
		value := p.after(indent, true)
		p.pending = append(p.pending, value)
	}
	if p.indent() > indent {
		p.giveUp()
	}
	return p.adopt(n, mark)
}

// after reads the value that follows a colon or a dash.
func (p *shortcut) after(indent int, ofKey bool) *yaml.Node {
	at, line, lineStart := p.at, p.line, p.lineStart
	switch p.skipSpaces(); {
	case p.atLineEnd():
	case p.peek(p.at) == '&':
		return p.anchored(indent, ofKey)
	case p.peek(p.at) == '*':
		return p.alias()
	case ofKey:
		return p.scalar(indent)
	default:
		return p.value(indent)
	}
	if p.seekToken(); p.indent() > indent || ofKey && p.indent() == indent && p.atDash() {
		return p.value(indent)
	}
	omitted := p.node(yaml.ScalarNode)
	omitted.Line, omitted.Column = line, characters(p.text[lineStart:at])+1
	return omitted
}

// anchored reads a value with an anchor of a new name at the end of a line.
func (p *shortcut) anchored(indent int, ofKey bool) *yaml.Node {
	mark, name := p.node(yaml.ScalarNode), p.anchorName()
	if _, again := p.anchors[name]; again || !p.atLineEnd() {
		return p.giveUp()
	}
	if p.anchors == nil {
		p.anchors = map[string]*yaml.Node{}
	}
	p.anchors[name] = nil // no alias may refer to it from inside
	n := p.after(indent, ofKey)
	n.Anchor, n.Line, n.Column = name, mark.Line, mark.Column
	p.anchors[name] = n
	return n
}

func (p *shortcut) alias() *yaml.Node {
	n := p.node(yaml.AliasNode)
	n.Value = p.anchorName()
	if n.Alias = p.anchors[n.Value]; n.Alias == nil {
		return p.giveUp()
	}
	p.finishLine()
	return n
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
	for i := p.at; i < limit; i++ {
		switch p.text[i] {
		case '\n', '\t', '#':
			return -1
		case ':':
			if p.blankAt(i + 1) {
				return i
			}
		}
	}
	return -1
}

func (p *shortcut) atKey() bool { return p.keyEnd() >= 0 }

func (p *shortcut) key() *yaml.Node {
	end := p.keyEnd()
	if end < 0 {
		return p.giveUp()
	}
	n := p.node(yaml.ScalarNode)
	switch n.Value = p.text[p.at:end]; n.Value[0] {
	case '"':
		n.Style, n.Value = yaml.DoubleQuotedStyle, n.Value[1:len(n.Value)-1]
	case '\'':
		n.Style, n.Value = yaml.SingleQuotedStyle, n.Value[1:len(n.Value)-1]
	default:
		n.Value = strings.TrimRight(n.Value, " ")
	}
	p.at = end + 1
	return n
}
