package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

// JSON returns the node as compact JSON with sorted keys. It is nil for an
// absent node.
func (n Node) JSON() []byte { return n.appendJSON(nil) }

// EscapedJSON is JSON with <, > and & escaped, which is how opm writes what it
// copies out of a bundle.
func (n Node) EscapedJSON() []byte {
	data := n.JSON()
	if !bytes.ContainsAny(data, "<>&") {
		return data
	}
	var escaped bytes.Buffer
	json.HTMLEscape(&escaped, data)
	return escaped.Bytes()
}

func (n Node) appendJSON(b []byte) []byte {
	switch n.Kind() {
	case Absent:
		return b
	case Map:
		fields := n.Fields()
		slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
		b = append(b, '{')
		for i, f := range fields {
			if i > 0 {
				b = append(b, ',')
			}
			b = f.Value.appendJSON(append(appendString(b, f.Name), ':'))
		}
		return append(b, '}')
	case List:
		b = append(b, '[')
		for i, y := range target(n.y).Content {
			if i > 0 {
				b = append(b, ',')
			}
			b = n.doc.node(y).appendJSON(b)
		}
		return append(b, ']')
	case String:
		return appendString(b, n.Text())
	default:
		return append(b, resolve(target(n.y)).text...)
	}
}

// verbatim marks the bytes that a JSON string holds as they are.
var verbatim = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// appendString writes s as encoding/json does with HTML escaping off. Calling
// that for each string would cost more than parsing the file did.
func appendString(b []byte, s string) []byte {
	b = append(slices.Grow(b, len(s)+8), '"')
	for len(s) > 0 {
		run := 0
		for run < len(s) && verbatim[s[run]] {
			run++
		}
		if b, s = append(b, s[:run]...), s[run:]; s == "" {
			break
		}
		r, size := utf8.DecodeRuneInString(s)
		switch short := strings.IndexRune("\"\\\b\f\n\r\t", r); {
		case short >= 0:
			b = append(b, '\\', `"\bfnrt`[short])
		case r < ' ', r == '\u2028', r == '\u2029', r == utf8.RuneError && size == 1:
			hex := strconv.FormatInt(int64(r), 16)
			b = append(append(b, `\u0000`[:6-len(hex)]...), hex...)
		default:
			b = append(b, s[:size]...)
		}
		s = s[size:]
	}
	return append(b, '"')
}

// YAML returns the node as block YAML with sorted keys, as opm and kubectl
// write it.
func (n Node) YAML() ([]byte, error) { return yamlv2.Marshal(n.plain()) }

// plain returns the node as the values that an encoder takes.
func (n Node) plain() any {
	switch n.Kind() {
	case Map:
		m := map[string]any{}
		for _, f := range n.Fields() {
			m[f.Name] = f.Value.plain()
		}
		return m
	case List:
		list := []any{}
		for _, item := range n.Items() {
			list = append(list, item.plain())
		}
		return list
	case String:
		return n.Text()
	case Bool:
		return n.Resolved() == "true"
	case Number:
		s := resolve(target(n.y))
		if i, err := strconv.ParseInt(s.text, 10, 64); err == nil {
			return i
		}
		if u, err := strconv.ParseUint(s.text, 10, 64); err == nil {
			return u
		}
		return s.float
	default:
		return nil
	}
}

// From returns the node of a value that encoding/json can marshal.
func From(value any) (Node, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return Node{}, err
	}
	f := &File{Text: string(data)}
	f.add(len(data), true)
	return f.Docs[0].node((&jsonTree{text: f.Text}).value()), nil
}
