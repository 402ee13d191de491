package yamldoc

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	sigsyaml "sigs.k8s.io/yaml"
)

// read returns each document of text as JSON, or as its error.
func read(text string) []string {
	var out []string
	for root, err := range New("f", []byte(text)).Roots() {
		if err != nil {
			out = append(out, err.Error())
		} else {
			out = append(out, string(root.JSON()))
		}
	}
	return out
}

var likeUpstream = []string{
	"a: [yes, No, on, ~, 4.10, 1e3, 0x1F, 010, 1_000, .5, -0.0, 1.2.3, 2001-01-01, 12:30, +1, 0b11, 1e400, 18446744073709551615]",
	`a: ["yes", '4.10', !!str 5, !!int "7", !!binary aGk=, "<&>\u2028\x01\b\t\\", é]`,
	"1.10: a\nyes: b\n7: c",
	"a: 1\nb: 2\na: 3",
	"base: &b {x: 1, z: 2}\nover: {<<: *b, x: 5}\nunder: {x: 5, <<: *b}\nmany: {<<: [{x: 0}, *b]}",
	"text: |\n  one\n   two\nfolded: >-\n  one\n  two\n",
}

func TestAgreesWithKubernetes(t *testing.T) {
	for _, text := range likeUpstream {
		want, err := sigsyaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		root, perr := New("f", []byte(text)).Docs[0].Parse()
		if perr != nil {
			t.Fatal(perr)
		}
		if got := root.EscapedJSON(); !bytes.Equal(got, want) {
			t.Errorf("JSON of %s\n got %s\nwant %s", text, got, want)
		}
		want, _ = sigsyaml.JSONToYAML(want)
		if got, _ := root.YAML(); !bytes.Equal(got, want) {
			t.Errorf("YAML of %s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestFormsOfOneStream(t *testing.T) {
	const clean = "a: é😀\n---\nb: [1]\n"
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		s, _ := unicode.UTF16(order, mark).NewEncoder().String(clean)
		return s
	}
	for name, text := range map[string]string{
		"BOM":         bom + clean,
		"CRLF":        strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":          strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16LE":    utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":    utf16(unicode.BigEndian, unicode.UseBOM),
		"bare UTF-16": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"header":      "# header\n%YAML 1.1\n--- # one\n" + clean + "...\n---\n\n---\n",
		"JSON":        "\n{\n\t\"a\": \"\\u00e9\\ud83d\\ude00\"}{\"b\":[1]}\n",
		"JSON, YAML":  "{\"a\": \"é😀\"}\n---\nb: [1]",
		"flow":        "{a: é😀}\n---\n{b: [1]}",
	} {
		if diff := cmp.Diff(read(clean), read(text)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if got := New("f", []byte(text)).Bytes(); string(got) != text {
			t.Errorf("%s is written back as %q", name, got)
		}
	}
}

func laughs() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return text
}

var faulty = []struct{ text, want string }{
	{"x: 1\n---\na:\n  b: 1\n  c: 2\n\td: 3\n", "f:6:1: a tab"},
	{"a:\n  b: 1\n\u00a0\u00a0c: 2\n", "f:3:1: a non-breaking space"},
	{"a: 1\nb:\u00a02\nc: 3\n", "f:2:3: a non-breaking space"},
	{"a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> x\n", "f:2:1: a merge conflict"},
	{"a: 1\nb: {{ .Values.b }}\n", "f:2:5: a template placeholder"},
	{"a: 1\n{{- if .Values.b }}\nb: 1\n{{- end }}\n", "f:2:1: a template placeholder"},
	{"a: 1\nb: 2\nc: \"cut\n  short", "f:3:1: a quote opens here"},
	{"a: 1\nb: 2\nlon", "f:3:1: the file ends in the middle"},
	{"a:\n  - x: 1\n    y: 2\n    z: 3\n   w: 4\nb: 1\n", "f:5:4: invalid YAML"},
	{"a: 1\nb: 2\nc: *gone\nd: 1\n", "f:3:1: invalid YAML: unknown anchor"},
	{"a: 1\nskipRange: >=1.0.0\nb: 1\n", "f:2:1: invalid YAML"},
	{"a: 1\nb: caf\xe9\n", "f:2:7: byte 0xE9"},
	{"a: 1\nb: \x1b\n", "f:2:4: the control character U+001B"},
	{"a: 1\n...\nb: 2\n", "f:3:1: text follows"},
	{"a: .inf\n", "f:1:4: YAML reads .inf"},
	{"a: {<<: 1}\n", "f:1:9: only mappings"},
	{"a: &a [*a]\n", "alias contains itself"},
	{laughs(), "aliases expand"},
	{"{\"a\": 1}\n{\"b\": 2}\n{\"c\": 3,\n}", "f:4:1: invalid JSON"},
	{"{\n\"a\": [1,\n2", "f:3:1: the file ends in the middle"},
}

func TestErrorsNameTheCauseAndTrueLine(t *testing.T) {
	for _, tt := range faulty {
		if got := read(tt.text); !strings.Contains(got[len(got)-1], tt.want) {
			t.Errorf("%q:\n got %s\nwant %s", tt.text, got[len(got)-1], tt.want)
		}
	}
}

func TestPositions(t *testing.T) {
	for text, want := range map[string]string{
		"x: 1\n---\n# c\nkey: \"value\"\r\n":   `f:4:6 7 key: "value"`,
		"{é: \"a\u2028b\",\n ü: 1, key: wert}": `f:2:13 4  ü: 1, key: wert}`,
		`{"é":1} {"ü":2,"key":true}`:           `f:1:22 4 {"é":1} {"ü":2,"key":true}`,
	} {
		var got string
		for root := range New("f", []byte(text)).Roots() {
			p := root.Get("key").Pos()
			got = fmt.Sprint(p.Location(), " ", p.Width, " ", p.Source)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestDecodeReportsEveryMismatch(t *testing.T) {
	type inner struct {
		Size int32 `json:"size"`
	}
	var v struct {
		inner
		Name  Text     `json:"name"`
		Tags  []string `json:"tags"`
		Data  []byte   `json:"data"`
		Other *inner   `json:"other"`
	}
	root, _ := New("f", []byte("NAME: 4.10\nsize: 3\ntags: [a, {}]\ndata: aGk=\nother: {size: 1.5}\nextra: x\nextra: y")).Docs[0].Parse()
	var got []string
	dec := Decoder{Unknown: func(_ Node, f Field, _ []string) { got = append(got, "unknown "+f.Name) }}
	for _, err := range dec.Decode(root, &v) {
		got = append(got, err.Error())
	}
	got = append(got, fmt.Sprintf("%s %s %d %s %d", v.Name.Value, v.Name.Node.Resolved(), v.Size, v.Data, len(root.Duplicates())))
	want := []string{
		"unknown extra",
		"f:1:7: NAME must be text, but YAML reads 4.10 as a number",
		"f:3:11: an item of tags must be text, not a mapping",
		"f:5:15: size must be a number that fits int32, not 1.5",
		"4.10 4.1 3 hi 1",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

// FuzzRead checks that no input panics, that documents cover the file, and
// that a document's JSON reads back as itself.
func FuzzRead(f *testing.F) {
	for _, text := range likeUpstream {
		f.Add(text)
	}
	for _, tt := range faulty {
		f.Add(tt.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file := New("f", []byte(text))
		var joined strings.Builder
		for _, d := range file.Docs {
			joined.WriteString(d.Text())
		}
		if joined.String() != file.Text || string(file.Bytes()) != text {
			t.Fatal("the documents do not add up to the file")
		}
		for root := range file.Roots() {
			if root.Kind() != Map {
				continue
			}
			for _, field := range root.Fields() {
				if field.Value.Pos().Line == 0 {
					t.Errorf("%s has no position", field.Name)
				}
			}
			once := read(string(root.JSON()))
			if twice := read(once[0]); !cmp.Equal(once, twice) {
				t.Errorf("%s reads back as %s", once, twice)
			}
		}
	})
}

func TestDiscreetErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"a: *Q":              "an alias refers to no anchor",
		"{\"a\": Q\"Q\": [}": "invalid JSON",
		"a: Q\n\tb: Q\n":     "a tab",
		"a: {{ Q }}":         "placeholder",
		"Q: Q":               "wrong type",
	} {
		root, err := New("f", []byte(text)).Docs[0].Parse()
		if err == nil {
			err = root.Decode(new(map[string]int))[0]
		}
		if got := fmt.Sprintf("%#v", *err.Discreet()); strings.Contains(got, "Q") || !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %q", text, got, want)
		}
	}
}
