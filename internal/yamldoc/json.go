package yamldoc

import (
	"encoding/json"
	"errors"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

// splitJSON adds a document for each value of a JSON stream, and returns the
// offset from which the text must be read as YAML.
func (f *File) splitJSON() int {
	dec := json.NewDecoder(strings.NewReader(f.Text))
	for end := 0; ; {
		err := dec.Decode(new(discard))
		if errors.Is(err, io.EOF) {
			return len(f.Text)
		}
		if err == nil {
			// Trailing space goes with the value before it.
			end = len(f.Text) - len(strings.TrimLeft(f.Text[dec.InputOffset():], space))
			f.add(end, true)
			continue
		}
		if len(f.Docs) <= 1 && readsAsYAML(f.Text[end:]) {
			return end
		}
		d := f.add(len(f.Text), true)
		d.broken = true
		return len(f.Text)
	}
}

// readsAsYAML tells flow-style YAML, or YAML after one JSON value, from JSON
// with a mistake in it.
func readsAsYAML(text string) bool {
	first, _, _ := strings.Cut(text, "\n---")
	_, err := parseYAML(first, nil)
	return err == nil || strings.HasPrefix(text, "---")
}

// discard lets the JSON decoder check a value without building it.
type discard struct{}

func (*discard) UnmarshalJSON([]byte) error { return nil }

// jsonError explains why a broken document is not JSON.
func (d *Doc) jsonError() *Error {
	text := d.Text()
	if err := d.knownCause(0, len(text)); err != nil {
		return err
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(new(discard))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(int(syntax.Offset)-1, 0)
		if strings.HasSuffix(syntax.Error(), "exceeded max depth") {
			return d.errorAt(at, msgTooDeep, fixTooDeep)
		}
		return d.errorAt(at, "invalid JSON: "+syntax.Error(), "check the commas, quotes and brackets here").quoting("invalid JSON")
	}
	return d.errorAt(max(len(strings.TrimRight(text, space))-1, 0), "the file ends in the middle of a JSON value", fixTruncated)
}

// jsonTree builds the nodes of text that is known to be valid JSON. The YAML
// parser would refuse some of it, such as escaped surrogate pairs. A node's
// Line is 0 and its Column is its offset.
type jsonTree struct {
	text string
	at   int
}

func (t *jsonTree) skip() {
	for t.at < len(t.text) && (t.text[t.at] <= ' ' || t.text[t.at] == ',' || t.text[t.at] == ':') {
		t.at++
	}
}

func (t *jsonTree) value() *yaml.Node {
	t.skip()
	n := &yaml.Node{Kind: yaml.ScalarNode, Column: t.at}
	switch c := t.text[t.at]; c {
	case '{', '[':
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		if c == '{' {
			n.Kind = yaml.MappingNode
		}
		t.at++
		for t.skip(); t.text[t.at] != '}' && t.text[t.at] != ']'; t.skip() {
			n.Content = append(n.Content, t.value())
		}
		t.at++
	case '"':
		n.Style, n.Value = yaml.DoubleQuotedStyle, t.quoted()
	default:
		size := strings.IndexAny(t.text[t.at:], space+`,]}{["`)
		if size < 0 {
			size = len(t.text) - t.at
		}
		n.Value = t.text[t.at : t.at+size]
		t.at += size
	}
	return n
}

func (t *jsonTree) quoted() string {
	start := t.at
	for t.at++; ; {
		t.at += strings.IndexByte(t.text[t.at:], '"') + 1
		inside := t.text[start : t.at-1]
		if backslashes := len(inside) - len(strings.TrimRight(inside, `\`)); backslashes%2 == 0 {
			break
		}
	}
	s := t.text[start+1 : t.at-1]
	if strings.Contains(s, `\`) {
		_ = json.Unmarshal([]byte(t.text[start:t.at]), &s) // valid, so it cannot fail
	}
	return s
}
