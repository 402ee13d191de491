package yamldoc

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Each function here that reads a scalar runs once to find where that ends. It runs
// again, decoding, if the scalar has escapes or several lines and its text is asked for.

// leaf reads a scalar or a flow collection, and moves to the token after it.
func (p *shortcut) leaf(parent int) *element {
	if c := p.peek(p.at); c == '[' || c == '{' {
		y := p.flowValue(parent)
		p.finishLine()
		return y
	}
	y := p.scalar(parent)
	if y.style&(singleQuoted|doubleQuoted) != 0 {
		p.finishLine()
	} else {
		p.seekToken()
	}
	return y
}

func (p *shortcut) scalar(parent int) *element {
	y, start := p.element(String, p.at), p.at
	text, style, encoded := p.scalarText(parent)
	switch y.style, y.traits = style, sound; {
	case encoded && parent+1 > math.MaxUint8:
		return p.giveUp()
	case encoded:
		y.raw, y.traits, y.parent = p.text[start:p.at], sound|encodedYAML, uint8(parent+1)
	case style == 0:
		y.setPlain(text)
	default:
		y.raw = text
	}
	return y
}

// appendYAMLText decodes a scalar that the shortcut has left encoded.
func appendYAMLText(b []byte, y *element) []byte {
	p := shortcut{text: y.raw, lineStart: -1, decoding: true, out: b}
	p.scalarText(int(y.parent) - 1)
	return p.out
}

// scalarText returns the text only if it stands in the document as it is.
func (p *shortcut) scalarText(parent int) (text string, style form, encoded bool) {
	switch c := p.peek(p.at); {
	case p.atPlain():
		text, encoded = p.plain(parent)
	case c == '|':
		style, encoded = literal, true
		p.block(parent, false)
	case c == '>':
		style, encoded = folded, true
		p.block(parent, true)
	case c == '"':
		style = doubleQuoted
		text, encoded = p.quoted(c)
	case c == '\'':
		style = singleQuoted
		text, encoded = p.quoted(c)
	default:
		p.giveUp()
	}
	return text, style, encoded
}

func (p *shortcut) write(s string) {
	if p.decoding {
		p.out = append(p.out, s...)
	}
}

// fold joins two lines that have the given number of empty ones between them.
func (p *shortcut) fold(breaks int) {
	if breaks == 0 {
		p.write(" ")
	}
	p.newlines(breaks)
}

func (p *shortcut) newlines(n int) {
	for ; p.decoding && n > 0; n-- {
		p.out = append(p.out, '\n')
	}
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

// plain reads an unquoted scalar, which goes on over lines indented beyond parent.
func (p *shortcut) plain(parent int) (text string, encoded bool) {
	text, more := p.plainLine()
	p.write(text)
	for breaks := 0; more && p.nextLine(); {
		if p.peek(p.at) == '\n' {
			breaks++
			continue
		}
		if p.indent() <= parent || p.peek(p.at) == '#' {
			break
		}
		var line string
		line, more = p.plainLine()
		p.fold(breaks)
		p.write(line)
		breaks, encoded = 0, true
	}
	return text, encoded
}

// plainLine reads up to the end of the line, or up to a comment, after which
// there can be no more of the scalar.
func (p *shortcut) plainLine() (line string, more bool) {
	start := p.at
	for at := afterPlain(p.text, start); ; at = afterPlain(p.text, at+1) {
		switch c := p.peek(at); {
		case c == '\n', c == '#' && p.text[at-1] == ' ':
			p.at = at
			return trimSpaces(p.text[start:at]), c == '\n'
		case c == '\t', c == ':' && p.blankAt(at+1):
			p.giveUp()
			return "", false
		}
	}
}

func (p *shortcut) quoted(quote byte) (text string, encoded bool) {
	for p.at++; !p.failed; encoded = true {
		end := afterQuoted(p.text, p.at, quote)
		if end == len(p.text) {
			break
		}
		run := p.text[p.at:end]
		p.at = end
		switch c := p.text[end]; {
		case c == '\n':
			p.write(strings.TrimRight(run, " \t"))
			p.fold(p.skipBreaks())
		case c == '\\':
			p.write(run)
			p.escape()
		case c == '\'' && p.peek(end+1) == '\'':
			p.write(run)
			p.write("'")
			p.at += len("''")
		default:
			p.write(run)
			p.at++
			return run, encoded
		}
	}
	p.giveUp()
	return "", false
}

// skipBreaks moves from the end of a line to the next text, and returns how
// many empty lines lay between.
func (p *shortcut) skipBreaks() int {
	breaks := -1
	for p.peek(p.at) == '\n' && p.nextLine() {
		breaks++
	}
	if p.peek(p.at) == '\t' {
		p.giveUp()
	}
	return breaks
}

var yamlEscapes = [256]string{
	'0': "\x00", 'a': "\a", 'b': "\b", 't': "\t", 'n': "\n", 'v': "\v", 'f': "\f", 'r': "\r", 'e': "\x1b", ' ': " ", '"': `"`, '\\': `\`,
	'N': "\u0085", '_': nbsp, 'L': "\u2028", 'P': "\u2029",
}

func (p *shortcut) escape() {
	p.at++
	c := p.peek(p.at)
	if text := yamlEscapes[c]; text != "" {
		p.write(text)
		p.at++
		return
	}
	if c == '\n' {
		p.newlines(p.skipBreaks())
		return
	}
	if i := strings.IndexByte("xuU", c); i >= 0 {
		end := min(p.at+1+2<<i, len(p.text))
		if code, err := strconv.ParseUint(p.text[p.at+1:end], 16, 31); err == nil && utf8.ValidRune(rune(code)) {
			p.write(string(rune(code)))
			p.at = end
			return
		}
	}
	p.giveUp()
}

// blockHeader reads what follows | or >. Chomping is '-', '+' or 0, and indent is 0
// unless it is given.
func (p *shortcut) blockHeader(parent int) (chomping byte, indent int) {
	for p.at++; ; p.at++ {
		switch c := p.peek(p.at); {
		case (c == '-' || c == '+') && chomping == 0:
			chomping = c
		case c >= '1' && c <= '9' && indent == 0:
			indent = max(parent, 0) + int(c-'0')
		default:
			if p.skipSpaces(); !p.atLineEnd() {
				p.giveUp()
			}
			return chomping, indent
		}
	}
}

// block reads a literal or folded scalar.
func (p *shortcut) block(parent int, folds bool) {
	chomping, indent := p.blockHeader(parent)
	// breaks counts the line breaks since the last text, or since the header's line.
	widestEmpty, breaks, begun, lastIndented := 0, -1, false, false
	for p.nextLine() {
		breaks++
		width := p.at - p.lineStart
		if p.peek(p.at) == '\n' && (indent == 0 || width <= indent) {
			widestEmpty = max(widestEmpty, width)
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
		if begun && folds && !indented && !lastIndented {
			p.fold(breaks - 1)
		} else {
			p.newlines(breaks)
		}
		p.write(line)
		breaks, begun, lastIndented = 0, true, indented
	}
	switch {
	case chomping == '+':
		p.newlines(breaks)
	case chomping == 0 && begun:
		p.newlines(min(breaks, 1))
	}
}
