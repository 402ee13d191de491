package yamldoc

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// JSON returns the node as compact JSON with sorted keys. It is nil for an
// absent node.
func (n Node) JSON() []byte { return n.json(false) }

// EscapedJSON is JSON with <, > and & escaped, which is how opm writes what it
// copies out of a bundle.
func (n Node) EscapedJSON() []byte { return n.json(true) }

// jsonWriter has buffers that serve one conversion after another.
type jsonWriter struct{ out, text []byte }

var spareWriters = sync.Pool{New: func() any { return new(jsonWriter) }}

func (n Node) json(escapeHTML bool) []byte {
	if n.y == nil {
		return nil
	}
	w := spareWriters.Get().(*jsonWriter)
	defer spareWriters.Put(w)
	w.out = w.out[:0]
	w.value(n.y)
	if !escapeHTML {
		return bytes.Clone(w.out)
	}
	return escaped(w.out)
}

// escaped returns a copy of compact JSON in which <, > and & are escaped.
func escaped(data []byte) []byte {
	marks := bytes.Count(data, []byte("<")) + bytes.Count(data, []byte(">")) + bytes.Count(data, []byte("&"))
	out := make([]byte, 0, len(data)+marks*len(`u003c`))
	for range marks {
		n := afterHTMLSafe(asText(data))
		out, data = appendEscape(append(out, data[:n]...), rune(data[n])), data[n+1:]
	}
	return append(out, data...)
}

func (w *jsonWriter) value(y *element) {
	switch y = target(y); {
	case y.kind == Map:
		w.mapping(y)
	case y.kind == List:
		w.out = append(w.out, '[')
		for i, item := range y.children {
			if i > 0 {
				w.out = append(w.out, ',')
			}
			w.value(item)
		}
		w.out = append(w.out, ']')
	case y.has(encodedYAML | encodedJSON):
		w.text = y.appendText(w.text[:0])
		w.out = appendString(w.out, asText(w.text))
	case y.kind == String:
		w.out = appendString(w.out, resolve(y).text)
	default:
		w.out = append(w.out, resolve(y).text...)
	}
}

func (w *jsonWriter) mapping(y *element) {
	w.out = append(w.out, '{')
	start := len(w.out)
	field := func(name string, value *element) {
		if len(w.out) > start {
			w.out = append(w.out, ',')
		}
		w.out = append(appendString(w.out, name), ':')
		w.value(value)
	}
	if y.has(sorted) {
		for i := 0; i < len(y.children); i += 2 {
			field(y.children[i].raw, y.children[i+1])
		}
	} else {
		fields := Node{y: y}.Fields()
		slices.SortFunc(fields, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
		for _, f := range fields {
			field(f.Name, f.Value.y)
		}
	}
	w.out = append(w.out, '}')
}

// appendString writes s as encoding/json does with HTML escaping off. Calling
// that for each string would cost more than parsing the file did.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for {
		run := afterVerbatim(s, 0, highs)
		if b, s = append(b, s[:run]...), s[run:]; s == "" {
			return append(b, '"')
		}
		r, size := utf8.DecodeRuneInString(s)
		if r < utf8.RuneSelf || r == '\u2028' || r == '\u2029' || r == utf8.RuneError && size == 1 {
			b = appendEscape(b, r)
		} else {
			b = append(b, s[:size]...)
		}
		s = s[size:]
	}
}

func appendEscape(b []byte, r rune) []byte {
	if short := strings.IndexRune("\n\"\\\b\f\r\t", r); short >= 0 {
		return append(b, '\\', `n"\bfrt`[short])
	}
	const hex = "0123456789abcdef"
	return append(b, '\\', 'u', hex[r>>12&15], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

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
	d := jsonDoc(data)
	root, _, err := parseJSON(d.Text(), new(arena))
	if err != nil {
		return Node{}, err
	}
	return d.node(root), nil
}

// Graft puts a JSON value in the place of n, which is part of what From has returned.
// That whole is then only good for YAML.
func (n Node) Graft(data []byte) error {
	root, _, err := parseJSON(asText(data), new(arena))
	if err == nil {
		*n.y = *root
	}
	return err
}

// jsonDoc returns data, which it keeps, as the one document of a file with no name.
func jsonDoc(data []byte) *Doc {
	return (&File{Text: asText(data)}).add(len(data), true)
}
