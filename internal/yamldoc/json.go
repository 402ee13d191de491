package yamldoc

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

// This file finds the values of a JSON stream, and explains its mistakes.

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
			if f.add(end, true).surplus {
				return len(f.Text)
			}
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

// nextJSONValue returns the first offset past after at which a line opens with a brace just
// after another has closed, or else the end. That cannot happen within a value, so no sound
// value is cut there.
func nextJSONValue(text string, after int) int {
	for at := after + 1; at < len(text); at++ {
		next := strings.IndexByte(text[at:], '{')
		if next < 0 {
			break
		}
		if at += next; text[at-1] == '\n' && strings.HasSuffix(strings.TrimRight(text[:at], space), "}") {
			return at
		}
	}
	return len(text)
}

// readsAsYAML tells flow-style YAML, or YAML after one JSON value, from JSON
// with a mistake in it.
func readsAsYAML(text string) bool {
	first, _, _ := strings.Cut(text, "\n---")
	_, err := parseYAML(first, new(arena))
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
