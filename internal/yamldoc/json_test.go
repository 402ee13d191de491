package yamldoc

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

var jsonSeeds = []string{
	`{"a": [1, -0.5e+3, true, null, {}, []], "b": "x\n\u00e9\ud83d\ude00\ud83d\/ <&> é` + "\u2028" + `", "\u0061b": 0}`,
	"{\n  \"a\": {\n    \"b\": 1\n  }\n}\n{\n  \"c\": [\n{}\n]\n}\r\n\n{}",
	`{"a":1}{"b":2}`, "{\"a\":1}\n---\nb: 2\n", "{a: 1}\n{b: 2}", `{"a": 01}`, `{"a": 1.}`, `{"a": 1,}`, `[1 2]`, `{"a": "\x"}`, "\"\t\"", `{"a"`, `tru`,
	`{"name": "n", "NAME": "m", "sizes": [1, 2], "labels": {"a": "b"}, "data": "YQ==", "next": {"sizes": ["1"]}, "raw": [1]}`,
}

// FuzzJSON holds the parser and the writer to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, text := range jsonSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, _, err := parseJSON(text, new(arena))
		if strings.Count(text, "[")+strings.Count(text, "{") > MaxDepth {
			return
		}
		if (err == nil) != json.Valid([]byte(text)) {
			t.Fatalf("%q: the parser says %v, unlike encoding/json", text, err)
		}
		var got, want any
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		n := Node{y: root}
		if err := json.Unmarshal(n.JSON(), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q is read as %s (%v)", text, n.JSON(), err)
		}
		var escaped bytes.Buffer
		if json.HTMLEscape(&escaped, n.JSON()); !bytes.Equal(n.EscapedJSON(), escaped.Bytes()) {
			t.Fatalf("%q is escaped as %s", text, n.EscapedJSON())
		}
	})
}

func FuzzGuess(f *testing.F) {
	for _, text := range jsonSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		guessed := Guess("f", []byte(text))
		for _, err := range guessed.Roots() {
			if err != nil && guessed.Guessed {
				return
			}
		}
		same := func(a, b *Doc) bool { return a.End == b.End && a.JSON == b.JSON && a.broken == b.broken }
		if !slices.EqualFunc(guessed.Docs, New("f", []byte(text)).Docs, same) {
			t.Fatalf("%q is split otherwise than by New", text)
		}
	})
}

type sample struct {
	Name   string            `json:"name"`
	Sizes  []int8            `json:"sizes"`
	Labels map[string]string `json:"labels"`
	Data   []byte            `json:"data"`
	Raw    json.RawMessage   `json:"raw"`
	Next   *sample           `json:"next"`
}

// FuzzCheck holds Check to Decode, and Unmarshal to encoding/json.
func FuzzCheck(f *testing.F) {
	for _, text := range jsonSeeds {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for root := range New("f", []byte(text)).Roots() {
			if got, want := Check[sample](root), root.Decode(new(sample)); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q: Check gives %v, and Decode %v", text, got, want)
			}
		}
		var want sample
		if json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if got, err := Unmarshal[sample]([]byte(text)); err != nil || got.Name != want.Name || !bytes.Equal(got.Data, want.Data) || !reflect.DeepEqual(got.Labels, want.Labels) {
			t.Fatalf("%q: got %+v (%v), want %+v", text, got, err, want)
		}
	})
}

func TestPositionsInLongLines(t *testing.T) {
	long := strings.Repeat("é", 3*stride)
	text := "a\n" + long + "\n\n" + long + "x\r\n" + strings.Repeat("b\n", stride) + long
	d := New("f", []byte(text)).Docs[0]
	for offset := range text {
		from := strings.LastIndexByte(text[:offset], '\n') + 1
		source, _, _ := strings.Cut(text[from:], "\n")
		line, column := 1+strings.Count(text[:offset], "\n"), 1+utf8.RuneCountInString(text[from:offset])
		if got := d.PosAt(offset, 1); got.Line != line || got.Column != column || got.Source != strings.TrimSuffix(source, "\r") {
			t.Fatalf("offset %d is at %s in a line of %d bytes, want %d:%d", offset, got.Location(), len(got.Source), line, column)
		}
	}
}

func TestTooManyValuesAreRefused(t *testing.T) {
	for name, text := range map[string]string{
		"block":           strings.Repeat("- 1\n", MaxValues+2),
		"flow":            "[" + strings.Repeat("a,", MaxValues+2) + "]",
		"JSON":            `{"a":[` + strings.Repeat(`"",`, MaxValues) + "1]}",
		"for the library": "!!seq\n" + strings.Repeat("- 1\n", MaxValues+2),
	} {
		_, err := Guess("f", []byte(text)).Docs[0].Parse()
		if err == nil || !strings.Contains(err.Error(), "f:1:1: this document has more than the limit of 2 million values") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := New("f", []byte(strings.Repeat("- some value\n", MaxValues+2))).Docs[0].Parse(); err != nil {
		t.Errorf("a document with room for its values: %v", err)
	}
}

func TestTooManyDocumentsAreRefused(t *testing.T) {
	for _, doc := range []string{"---\n", "{}\n"} {
		text := []byte(strings.Repeat(doc, MaxDocuments+9))
		for _, f := range []*File{New("f", text), Guess("f", text)} {
			last := f.Docs[len(f.Docs)-1]
			_, err := last.Parse()
			if last.End != len(text) || err == nil || !strings.Contains(err.Error(), "f:500001:1: this file has more than the limit of 500000 documents") {
				t.Errorf("%q: got %d documents, and %v", doc, len(f.Docs), err)
			}
		}
		if docs := New("f", text[:MaxDocuments*len(doc)]).Docs; docs[len(docs)-1].surplus {
			t.Errorf("%q: a file at the limit is refused", doc)
		}
	}
}
