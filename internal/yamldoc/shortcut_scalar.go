package yamldoc

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// scalar reads a scalar or an empty flow collection, and moves to the token
// after it.
func (p *shortcut) scalar(parent int) *yaml.Node {
	n, start := p.node(yaml.ScalarNode), p.at
	switch rest := p.text[p.at:]; {
	case p.atPlain():
		n.Value = p.plain(parent)
	case strings.HasPrefix(rest, "|"):
		n.Style, n.Value = yaml.LiteralStyle, p.block(parent, false)
		return n
	case strings.HasPrefix(rest, ">"):
		n.Style, n.Value = yaml.FoldedStyle, p.block(parent, true)
		return n
	case strings.HasPrefix(rest, `"`):
		n.Style, n.Value = yaml.DoubleQuotedStyle, p.quoted(`"\`+"\n")
	case strings.HasPrefix(rest, "'"):
		n.Style, n.Value = yaml.SingleQuotedStyle, p.quoted("'\n")
	case strings.HasPrefix(rest, "{}"):
		n.Kind, n.Style, p.at = yaml.MappingNode, yaml.FlowStyle, p.at+2
	case strings.HasPrefix(rest, "[]"):
		n.Kind, n.Style, p.at = yaml.SequenceNode, yaml.FlowStyle, p.at+2
	default:
		return p.giveUp()
	}
	if p.hasTabs && strings.Contains(p.text[start:p.at], "\t") {
		return p.giveUp()
	}
	if n.Style != 0 {
		p.finishLine()
	}
	return n
}

// indicator marks the bytes with which a plain scalar does not start.
var indicator = byteSet("?,[]{}#&*!|>'\"%@` \t\n")

func (p *shortcut) atPlain() bool {
	switch c := p.peek(p.at); c {
	case '-', '.', ':':
		next := p.peek(p.at + 1)
		return next > ' ' && (next != c || p.at > p.lineStart)
	default:
		return !indicator[c]
	}
}

// plain reads an unquoted scalar, which goes on over lines indented beyond
// parent, and moves to the token after it.
func (p *shortcut) plain(parent int) string {
	first, more := p.plainLine()
	p.scratch = p.scratch[:0]
	for breaks := 0; more && p.nextLine(); {
		if p.skipSpaces(); p.peek(p.at) == '\n' {
			breaks++
			continue
		}
		if p.indent() <= parent || p.peek(p.at) == '#' {
			break
		}
		if len(p.scratch) == 0 {
			p.scratch = append(p.scratch, first...)
		}
		var line string
		line, more = p.plainLine()
		p.fold(breaks)
		p.scratch, breaks = append(p.scratch, line...), 0
	}
	if p.seekToken(); len(p.scratch) == 0 {
		return first
	}
	return string(p.scratch)
}

// plainLine reads up to the end of the line, or up to a comment, after which
// there can be no more of the scalar.
func (p *shortcut) plainLine() (line string, more bool) {
	line, more = p.text[p.at:p.lineEnd()], true
	if strings.IndexByte(line, '#') >= 0 {
		var commented bool
		line, _, commented = strings.Cut(line, " #")
		more = !commented
	}
	p.at += len(line)
	if strings.IndexByte(line, ':') >= 0 && (strings.Contains(line, ": ") || strings.HasSuffix(line, ":")) {
		p.giveUp()
	}
	return strings.TrimRight(line, " "), more
}

// fold joins two lines that have the given number of empty ones between them.
func (p *shortcut) fold(breaks int) {
	if breaks == 0 {
		p.scratch = append(p.scratch, ' ')
	}
	p.newlines(breaks)
}

func (p *shortcut) newlines(n int) {
	for range n {
		p.scratch = append(p.scratch, '\n')
	}
}

// quoted reads a scalar in which only the special bytes need attention. The
// first of those is the quote.
func (p *shortcut) quoted(special string) string {
	p.scratch = p.scratch[:0]
	for p.at++; !p.failed; {
		n := strings.IndexAny(p.text[p.at:], special)
		if n < 0 {
			break
		}
		run := p.text[p.at : p.at+n]
		p.at += n
		switch c := p.text[p.at]; {
		case c == '\n':
			p.scratch = append(p.scratch, strings.TrimRight(run, " ")...)
			p.fold(p.skipBreaks())
		case c == '\\':
			p.scratch = append(p.scratch, run...)
			p.escape()
		case c == '\'' && p.peek(p.at+1) == '\'':
			p.scratch, p.at = append(append(p.scratch, run...), c), p.at+2
		default:
			if p.at++; len(p.scratch) == 0 {
				return run
			}
			return string(append(p.scratch, run...))
		}
	}
	p.giveUp()
	return ""
}

// skipBreaks moves from the end of a line to the next text, and returns how
// many empty lines lay between.
func (p *shortcut) skipBreaks() int {
	breaks := -1
	for p.peek(p.at) == '\n' && p.nextLine() {
		p.skipSpaces()
		breaks++
	}
	return breaks
}

func (p *shortcut) escape() {
	p.at++
	c := p.peek(p.at)
	if i := strings.IndexByte(`"\ nrt`, c); i >= 0 {
		p.scratch, p.at = append(p.scratch, "\"\\ \n\r\t"[i]), p.at+1
		return
	}
	if c == '\n' {
		p.newlines(p.skipBreaks())
		return
	}
	if i := strings.IndexByte("xuU", c); i >= 0 {
		end := min(p.at+1+2<<i, len(p.text))
		if code, err := strconv.ParseUint(p.text[p.at+1:end], 16, 31); err == nil && utf8.ValidRune(rune(code)) {
			p.scratch, p.at = utf8.AppendRune(p.scratch, rune(code)), end
			return
		}
	}
	p.giveUp()
}

// block reads a literal or folded scalar, and moves to the token after it.
func (p *shortcut) block(parent int, folded bool) string {
	p.at++
	strip := p.peek(p.at) == '-'
	if strip {
		p.at++
	}
	if p.skipSpaces(); !p.atLineEnd() {
		p.giveUp()
	}
	p.scratch = p.scratch[:0]
	indent, widestEmpty, breaks, lastIndented := 0, 0, 0, false
	for p.nextLine() {
		p.skipSpaces()
		width := p.at - p.lineStart
		if p.peek(p.at) == '\n' && (indent == 0 || width <= indent) {
			widestEmpty, breaks = max(widestEmpty, width), breaks+1
			continue
		}
		if indent == 0 {
			// A tab or a longer empty line before the first text is a matter for the library.
			if indent = max(width, parent+1, 1); p.peek(p.at) == '\t' || widestEmpty > width {
				p.giveUp()
			}
		}
		if width < indent || p.failed {
			break
		}
		p.at = p.lineEnd()
		line := p.text[p.lineStart+indent : p.at]
		indented := line[0] == ' ' || line[0] == '\t'
		switch {
		case len(p.scratch) == 0:
			p.newlines(breaks)
		case folded && !indented && !lastIndented:
			p.fold(breaks)
		default:
			p.newlines(breaks + 1)
		}
		p.scratch, breaks, lastIndented = append(p.scratch, line...), 0, indented
		strip = strip || p.at == len(p.text)
	}
	if len(p.scratch) > 0 && !strip {
		p.newlines(1)
	}
	p.seekToken()
	return string(p.scratch)
}
