package yamldoc

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

var errNotJSON = errors.New("the text is not one JSON value")

// jsonParser builds the elements of one JSON value in a single pass. The YAML parser
// would refuse some JSON, such as escaped surrogate pairs. It only finds that there is a
// mistake, and encoding/json words it. FuzzJSON holds the two to the same verdict and value.
type jsonParser struct {
	*arena
	text string
	at   int
	err  error
	// stop is where err arose.
	stop int
}

// parseJSON returns the value that is all of text, or an error with its offset.
func parseJSON(text string, a *arena) (root *element, at int, err error) {
	a.reset(text)
	p := jsonParser{arena: a, text: text}
	root = p.value(0)
	if p.next(); p.at < len(text) {
		p.fail(errNotJSON)
	}
	return root, p.stop, p.err
}

// fail ends the parse. It returns an element so that callers need no checks.
func (p *jsonParser) fail(err error) *element {
	if p.err == nil {
		p.err, p.stop = err, p.at
	}
	p.at = len(p.text)
	return &element{kind: Null}
}

// next moves over space and returns the byte that follows, or 0 at the end.
func (p *jsonParser) next() byte {
	for p.at < len(p.text) {
		switch c := p.text[p.at]; {
		case c > ' ':
			return c
		case c == '\n' || c == ' ' || c == '\t' || c == '\r':
			p.at = afterSpaces(p.text, p.at+1)
		default:
			return 0
		}
	}
	return 0
}

// take moves over the next byte if that is c.
func (p *jsonParser) take(c byte) bool {
	if p.next() != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) value(depth int) *element {
	switch c := p.next(); {
	case depth > MaxDepth:
		return p.fail(errTooDeep)
	case p.left <= 0:
		return p.fail(errTooMany)
	case c == '"':
		return p.quoted()
	case c == '{':
		return p.collection(Map, '}', depth)
	case c == '[':
		return p.collection(List, ']', depth)
	}
	size := bareLength(p.text[p.at:])
	if size == 0 {
		return p.fail(errNotJSON)
	}
	y := p.element(Null, p.at)
	y.setPlain(p.text[p.at : p.at+size])
	p.at += size
	return y
}

func (p *jsonParser) collection(kind Kind, closing byte, depth int) *element {
	y, mark := p.element(kind, p.at), len(p.pending)
	p.at++
	for more := p.next() != closing; more; more = p.take(',') {
		if kind == Map {
			p.pending = append(p.pending, p.key())
		}
		value := p.value(depth + 1)
		p.pending = append(p.pending, value)
	}
	if !p.take(closing) {
		return p.fail(errNotJSON)
	}
	y.style, y.raw = flow, p.text[y.offset:p.at]
	return p.adopt(y, mark)
}

func (p *jsonParser) key() *element {
	if p.next() != '"' {
		return p.fail(errNotJSON)
	}
	key := p.quoted()
	if key.has(encodedJSON) {
		key.raw, key.traits = key.text(), sound
	}
	if !p.take(':') {
		return p.fail(errNotJSON)
	}
	return key
}

func (p *jsonParser) quoted() *element {
	y := p.element(String, p.at)
	y.style, y.traits = doubleQuoted, sound
	for at := p.at + 1; ; {
		if at = afterVerbatim(p.text, at, 0); at < len(p.text) && p.text[at] == '"' {
			y.raw, p.at = p.text[p.at+1:at], at+1
			return y
		}
		_, size := jsonEscape(p.text[at:])
		if size == 0 {
			return p.fail(errNotJSON)
		}
		y.traits, at = sound|encodedJSON, at+size
	}
}

// jsonEscape returns what the escape at the start of s stands for, and its length, which
// is 0 if there is none.
func jsonEscape(s string) (r rune, size int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if r := shortEscapes[s[1]]; r != 0 {
		return rune(r), 2
	}
	if s[1] == 'u' && len(s) >= 6 {
		if code, err := strconv.ParseUint(s[2:6], 16, 16); err == nil {
			return rune(code), 6
		}
	}
	return 0, 0
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// appendJSONText decodes what stands between the quotes of a valid string.
func appendJSONText(b []byte, s string) []byte {
	for {
		n := strings.IndexByte(s, '\\')
		if n < 0 {
			return append(b, s...)
		}
		r, size := jsonEscape(s[n:])
		b, s = append(b, s[:n]...), s[n+size:]
		if utf16.IsSurrogate(r) {
			low, size := jsonEscape(s)
			if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
				s = s[size:]
			}
		}
		b = utf8.AppendRune(b, r)
	}
}

// bareLength returns the length of the null, boolean or number at the start of s, or 0.
func bareLength(s string) int {
	for _, name := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(s, name) {
			return len(name)
		}
	}
	at := 0
	take := func(oneOf string) bool {
		found := at < len(s) && strings.IndexByte(oneOf, s[at]) >= 0
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		start := at
		for at < len(s) && s[at] >= '0' && s[at] <= '9' {
			at++
		}
		return at > start
	}
	if take("-"); !take("0") && !digits() || take(".") && !digits() {
		return 0
	}
	if take("eE") {
		if take("+-"); !digits() {
			return 0
		}
	}
	return at
}
