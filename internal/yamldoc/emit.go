package yamldoc

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

// YAML returns the node as block YAML with sorted keys, as opm and kubectl
// write it.
func (n Node) YAML() ([]byte, error) {
	if text, ok := emit(n); ok {
		return text, nil
	}
	return yamlv2.Marshal(n.plain())
}

// emit is the shortcut for writing: it gives the bytes that the YAML library
// would, in a fraction of its time, and returns false for anything unusual.
// FuzzEmit holds the two to the same result.
func emit(root Node) ([]byte, bool) {
	if root.Kind() != Map {
		return nil, false
	}
	e := spareEmitters.Get().(*emitter)
	defer spareEmitters.Put(e)
	*e = emitter{out: e.out[:0]}
	e.value(root, 0, false)
	return bytes.Clone(e.out), !e.gaveUp
}

var spareEmitters = sync.Pool{New: func() any { return new(emitter) }}

const (
	// foldWidth is the column after which the next space in a string ends the line.
	foldWidth = 80
	// longestSimpleKey is the most bytes that a key can have without a "? " before it.
	longestSimpleKey = 128
	indentStep       = 2
)

type emitter struct {
	out    []byte
	column int
	gaveUp bool
}

func (e *emitter) write(text string) {
	e.out = append(e.out, text...)
	e.column += utf8.RuneCountInString(text)
}

func (e *emitter) endLine() { e.out, e.column = append(e.out, '\n'), 0 }

func (e *emitter) padTo(column int) {
	for ; e.column < column; e.column++ {
		e.out = append(e.out, ' ')
	}
}

// value writes n to the end of its last line. Its lines after the first start at indent.
func (e *emitter) value(n Node, indent int, afterKey bool) {
	var fields []Field
	var items []Node
	switch n.Kind() {
	case Map:
		fields = n.Fields()
	case List:
		items = n.Items()
	}
	isBlock := len(fields)+len(items) > 0
	switch {
	case afterKey && isBlock:
		e.endLine()
	case afterKey:
		e.write(" ")
	}
	switch {
	case len(fields) > 0:
		e.mapping(fields, indent)
	case len(items) > 0 && afterKey:
		e.list(items, indent-indentStep) // the dashes line up with the key
	case len(items) > 0:
		e.list(items, indent)
	case n.Kind() == String:
		e.text(n.Text(), indent)
	default:
		e.write(e.word(n))
		e.endLine()
	}
}

func (e *emitter) mapping(fields []Field, indent int) {
	slices.SortFunc(fields, func(a, b Field) int { return e.compareKeys(a.Name, b.Name) })
	for _, f := range fields {
		style := styleOf(f.Name)
		if e.gaveUp = e.gaveUp || style != plainStyle || len(f.Name) > longestSimpleKey; e.gaveUp {
			return
		}
		e.padTo(indent)
		e.write(f.Name)
		e.write(":")
		e.value(f.Value, indent+indentStep, true)
	}
}

// compareKeys puts letters after other characters. It gives up where the library
// would compare numbers.
func (e *emitter) compareKeys(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	if i == len(a) || i == len(b) {
		e.gaveUp = e.gaveUp || a == b
		return cmp.Compare(len(a), len(b))
	}
	isLetter := func(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	switch x, y := a[i], b[i]; {
	case max(x, y) >= utf8.RuneSelf, !isLetter(x) && !isLetter(y) && (isDigit(x) || isDigit(y)):
		e.gaveUp = true
	case isLetter(x) && !isLetter(y):
		return 1
	case isLetter(y) && !isLetter(x):
		return -1
	}
	return cmp.Compare(a[i], b[i])
}

func (e *emitter) list(items []Node, indent int) {
	for _, item := range items {
		e.padTo(indent)
		e.write("- ")
		e.value(item, indent+indentStep, false)
	}
}

// word returns an empty collection, or a scalar that is no string.
func (e *emitter) word(n Node) string {
	switch n.Kind() {
	case Map:
		return "{}"
	case List:
		return "[]"
	case Bool:
		return n.Resolved()
	case Number:
		integer, ok := n.plain().(int64)
		e.gaveUp = e.gaveUp || !ok
		return strconv.FormatInt(integer, 10)
	}
	return "null"
}

func (e *emitter) text(s string, indent int) {
	switch styleOf(s) {
	case plainStyle:
		e.fold("", s, indent)
	case singleQuotes:
		e.fold("'", strings.ReplaceAll(s, "'", "''"), indent)
	case doubleQuotes:
		e.fold(`"`, withEscapes(s), indent)
	case literalStyle:
		e.literal(s, indent)
	case libraryStyle:
		e.gaveUp = true
	}
}

// fold writes s between quotes, and turns spaces past foldWidth into line breaks.
// Only double quotes can break before a second space, which they then escape.
func (e *emitter) fold(quote, s string, indent int) {
	e.write(quote)
	for {
		word, rest, found := strings.Cut(s, " ")
		e.write(word)
		if s = rest; !found {
			break
		}
		switch spaceFollows := strings.HasPrefix(rest, " "); {
		case e.column <= foldWidth || word == "" || rest == "" || spaceFollows && quote != `"`:
			e.write(" ")
		default:
			e.endLine()
			e.padTo(indent)
			if spaceFollows {
				e.write(`\`)
			}
		}
	}
	e.write(quote)
	e.endLine()
}

func (e *emitter) literal(s string, indent int) {
	e.write("|")
	if s[0] == ' ' || s[0] == '\n' {
		e.write(strconv.Itoa(indentStep))
	}
	s, endsLine := strings.CutSuffix(s, "\n")
	if !endsLine {
		e.write("-")
	}
	e.endLine()
	for line := range strings.SplitSeq(s, "\n") {
		if line != "" {
			e.padTo(indent)
			e.out = append(e.out, line...)
		}
		e.endLine()
	}
}
