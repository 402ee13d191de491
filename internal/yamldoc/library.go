package yamldoc

import (
	"encoding/base64"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// This file has the YAML library parse what the shortcut does not.

var errTrailing = errors.New("text follows the end of the document")

func parseWithLibrary(text string) (*element, error) {
	if onlyDirectives(text) {
		return nil, nil
	}
	if fewestValues(text) > mostValues(text) {
		return nil, errTooMany
	}
	dec := yaml.NewDecoder(strings.NewReader(text))
	var doc, next yaml.Node
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// opm would drop the rest without a word.
	if err := dec.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	c := conversion{lines: newParserLines(text), anchored: map[*yaml.Node]*element{}}
	return c.element(doc.Content[0], 0), nil
}

// fewestValues estimates the values of a text by the marks that introduce one, as the
// library cannot be stopped once it has begun.
func fewestValues(text string) int {
	n := 0
	for _, mark := range []string{",", ":", "[", "{", "- ", "-\t", "-\n", "-\r", "?"} {
		n += strings.Count(text, mark)
	}
	return n
}

// onlyDirectives reports whether text holds nothing but lines such as
// "%YAML 1.1", which splitting has parted from their document.
func onlyDirectives(text string) bool {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, space); rest != "" && rest[0] != '#' && line[0] != '%' {
			return false
		}
	}
	return true
}

// conversion turns the library's nodes into elements.
type conversion struct {
	lines    parserLines
	anchored map[*yaml.Node]*element
}

func (c conversion) element(n *yaml.Node, depth int) *element {
	y := &element{style: form(n.Style), offset: int32(c.lines.offsetOf(n.Line, n.Column)), raw: n.Value}
	if n.Anchor != "" {
		y.rare, c.anchored[n] = &rarities{anchor: n.Anchor}, y
	}
	switch n.Kind {
	case yaml.AliasNode:
		y.rare = &rarities{target: c.anchored[n.Alias]}
	case yaml.ScalarNode:
		y.setScalar(n)
	default:
		if y.kind = List; n.Kind == yaml.MappingNode {
			y.kind = Map
		}
		y.children = make([]*element, len(n.Content))
		for i, child := range n.Content {
			y.children[i] = c.element(child, depth+1)
		}
		y.settle()
	}
	if depth > MaxDepth {
		y.traits = 0 // for the checker to find
	}
	return y
}

func (y *element) setScalar(n *yaml.Node) {
	y.kind, y.traits = String, sound
	switch isTagged := y.style&tagged != 0; {
	case y.style == 0, isTagged && slices.Contains([]string{"!!null", "!!bool", "!!int", "!!float"}, n.Tag):
		y.setPlain(n.Value)
	case isTagged && n.Tag == "!!binary":
		if data, err := base64.StdEncoding.DecodeString(n.Value); err == nil {
			y.rare = &rarities{anchor: n.Anchor, binary: new(string(data))}
		}
	}
}

// parserLines converts the library's lines and columns into offsets.
type parserLines struct {
	// starts are those of lines as the library counts them, which also ends one at a
	// lone CR, NEL, LS and PS.
	starts []int
	// trailing holds the offsets of the bytes of a character other than its first.
	trailing []int
	size     int
}

func newParserLines(text string) parserLines {
	x := parserLines{starts: []int{0}, size: len(text)}
	for i, r := range text {
		size := 1
		if r >= utf8.RuneSelf {
			_, size = utf8.DecodeRuneInString(text[i:])
		}
		for k := 1; k < size; k++ {
			x.trailing = append(x.trailing, i+k)
		}
		if r == '\n' || r == '\r' && !strings.HasPrefix(text[i:], "\r\n") || r == '\u0085' || r == '\u2028' || r == '\u2029' {
			x.starts = append(x.starts, i+size)
		}
	}
	return x
}

func (x parserLines) offsetOf(line, column int) int {
	if line < 1 || line > len(x.starts) {
		return x.size
	}
	start := x.starts[line-1]
	skipped := sort.SearchInts(x.trailing, start)
	if skipped == len(x.trailing) || x.trailing[skipped] >= start+column {
		return min(start+column-1, x.size)
	}
	return start + sort.Search(x.size-start, func(n int) bool {
		return n+1-(sort.SearchInts(x.trailing, start+n+1)-skipped) >= column
	})
}
