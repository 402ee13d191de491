package yamldoc

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
	sigsyaml "sigs.k8s.io/yaml"
)

// runScript applies operations, parted by "; ", of the form "verb path
// argument value". A path such as 0.a.2 starts with the index of a document.
func runScript(f *File, script string) ([]byte, *Error) {
	e := f.Edit()
	for op := range strings.SplitSeq(script, "; ") {
		words := append(strings.SplitN(op, " ", 4), "", "")
		steps := strings.Split(words[1], ".")
		doc, _ := strconv.Atoi(steps[0])
		var n, parent Node
		if doc < len(f.Docs) {
			n, _ = f.Docs[doc].Parse()
		}
		for _, step := range steps[1:] {
			if i, err := strconv.Atoi(step); err == nil {
				parent, n = n, n.Items()[i]
			} else {
				parent, n = n, n.Get(step)
			}
		}
		index, _ := strconv.Atoi(words[2])
		rest, last := json.RawMessage(words[2]+" "+words[3]), json.RawMessage(words[3])
		map[string]func(){
			"set":    func() { e.Set(n, rest) },
			"put":    func() { e.Put(n, words[2], last) },
			"delete": func() { e.Delete(n, words[2]) },
			"rename": func() { e.Rename(parent.Field(steps[len(steps)-1]), words[2]) },
			"insert": func() { e.Insert(n, index, last) },
			"append": func() { e.Append(n, rest) },
			"remove": func() { e.Remove(n) },
			"doc":    func() { e.InsertDoc(doc, rest) },
		}[words[0]]()
	}
	return e.Bytes()
}

var editCases = []struct{ text, script, want string }{
	{"a:   'x'  # c\nb: \"y\"\nc: z\n", `set 0.a "it's"; set 0.b "1"; set 0.c "1.10"`, "a:   'it''s'  # c\nb: \"1\"\nc: \"1.10\"\n"},
	{"a: 4.10\nb: x\nc:\nd: # c\n", `set 0.a "4.10"; set 0.b ">=1 <2"; set 0.c "no"; set 0.d 1`, "a: \"4.10\"\nb: '>=1 <2'\nc: \"no\"\nd: 1 # c\n"},
	{"a: one\n  two # c\nb: >- # d\n  x\n\n  y\n\nc: 1", `set 0.a "z"; set 0.b "p\nq"`, "a: z # c\nb: |- # d\n  p\n  q\n\nc: 1"},
	{"a: x # c\nb: 1\n", `set 0.a ["x"]`, "a: # c\n- x\nb: 1\n"},
	{"a: # c\n- x\nb: 1\n", `remove 0.a.0`, "a: [] # c\nb: 1\n"},
	{"a: []\nb:\n", `append 0.a {"k":1}; put 0.b k 2`, "a:\n- k: 1\nb:\n  k: 2\n"},
	{"m:\n    l:\n        -   a: 1\n", `append 0.m.l {"a":{"b":[2]}}`, "m:\n    l:\n        -   a: 1\n        -   a:\n                b:\n                    - 2\n"},
	{"b: 1\n# about d\nd: 2\n", `put 0 e 5; put 0 c 3; put 0 a 0; put 0 bb 4`, "a: 0\nb: 1\nbb: 4\nc: 3\n# about d\nd: 2\ne: 5\n"},
	{"z: 1\ny: 2", `put 0 a 3; rename 0.z on`, "\"on\": 1\ny: 2\na: 3\n"},
	{"- a: 1 # gone\n  # kept\n  b: 2\n", `delete 0.0 a`, "  # kept\n- b: 2\n"},
	{"- - b: 1\n  - c\n", `put 0.0.0 a 0; insert 0.0 0 "x"; insert 0 0 "w"`, "- w\n- - x\n  - a: 0\n    b: 1\n  - c\n"},
	{"l:\n# first\n- 'a'\n- 'b'\n", `insert 0.l 0 "z"; remove 0.l.1; append 0.l "c"`, "l:\n- 'z'\n# first\n- 'a'\n- 'c'\n"},
	{"a: |\n  text", `put 0 b 1`, "a: |-\n  text\nb: 1\n"},
	{"a: |+\n  text\n\nc: 1\n", `put 0 b 1`, "a: |+\n  text\n\nb: 1\nc: 1\n"},
	{"a: 1\n    # c\n", `set 0.a "x\ny"`, "a: \"x\\ny\"\n    # c\n"},
	{"a: 1\nb: 2\na: 3\n", `delete 0 a`, "b: 2\n"},
	{"l: [a, b, c] # c\nm: { k: 1 }\n", `remove 0.l.0; remove 0.l.2; append 0.l "x,y"; put 0.m a 0`, "l: [b, 'x,y'] # c\nm: { a: 0, k: 1 }\n"},
	{"l: [ # open\n  a, # one\n  # two\n  b # three\n]\n", `remove 0.l.0; append 0.l "c"`, "l: [ # open\n  # two\n  b, # three\n  c\n]\n"},
	{"{a, b: , c: [k: 1]}", `set 0.a 1; set 0.b 2; put 0.c.0 l 2`, "{a: 1, b: 2 , c: [{k: 1, l: 2}]}"},
	{`{"a":[1],"c":"é"}{"b":2}`, `append 0.a {"x":"<"}; put 0 b null; delete 1 b`, `{"a":[1,{"x":"<"}],"b":null,"c":"é"}{}`},
	{"{\n\t\"a\": [],\n\t\"b\": 1\n}\n", `append 0.a 1; put 0 c {"d":2}; doc 1 {"e":3}`,
		"{\n\t\"a\": [\n\t\t1\n\t],\n\t\"b\": 1,\n\t\"c\": {\n\t\t\"d\": 2\n\t}\n}\n{\n\t\"e\": 3\n}\n"},
	{"# licence\n\n# a\na: 1\n# b\n---\nb: 1\n---\nc: 1", `remove 0; remove 2`, "# licence\n\n# b\n\nb: 1\n"},
	{"---\n# licence\n\na: 1\n---\nb: 1\n", `remove 0`, "---\n# licence\n\nb: 1\n"},
	{"# ours\nname: x1\n---\nb: 1\n", `remove 0`, "# ours\n\nb: 1\n"},
	{"# about x1\nname: x1\n---\nb: 1\n", `remove 0`, "---\nb: 1\n"},
	{"a: 1\n# b\n---\n# b too\nb: 1\n# c\n---\nc: 1\n", `remove 1`, "a: 1\n# c\n---\nc: 1\n"},
	{"a: 1\n# a\n\n---\n# section\n\nb: 1\n  # in b\n# end\n", `remove 1`, "a: 1\n# a\n\n# section\n\n# end\n"},
	{"a: 1\n# b\n---\nb: 1\n# end\n", `doc 1 {"x":1}; doc 2 {"z":1}`, "a: 1\n---\nx: 1\n# b\n---\nb: 1\n# end\n\n---\nz: 1\n"},
	{"l:\n# a\n- a\n# section\n\n# b\n# b too\n- b\n# c\n- c\n", `remove 0.l.0; remove 0.l.1`, "l:\n# section\n\n# c\n- c\n"},
	{"l:\n# - name: old\n- name: a\n- name: b\n", `remove 0.l.0`, "l:\n# - name: old\n- name: b\n"},
	{"a: 1\n# b\nb: 2\nc: 3\n", `delete 0 b`, "a: 1\nc: 3\n"},
	{"l: [\n  a,\n  # b\n  b,\n  c\n]\n", `remove 0.l.1`, "l: [\n  a,\n  c\n]\n"},
	{"# licence\n\na: 1", `doc 0 {"z":[1]}; doc 1 {"b":2}`, "# licence\n\nz:\n- 1\n---\na: 1\n---\nb: 2\n"},
	{"", `doc 0 {"a":1}`, "---\na: 1\n"},
	{"a: [\n---\nb: 1\n", `set 1.b 2`, "a: [\n---\nb: 2\n"},
	{"l:\n- name: a # one\n- name: b # two\n  r: a\nx: 1\n", `set 0 {"l":[{"name":"b"},{"name":"c"}],"x":1}`, "l:\n- name: b # two\n- name: c\nx: 1\n"},
	{"a: &x [1]\nb: *x\nc: *x\n", `append 0.b 2; set 0.c 3`, "a: &x [1]\nb:\n- 1\n- 2\nc: 3\n"},
	{"a: &x {k: 1}\nb:\n  <<: *x\n", `put 0.b k 2`, "a: &x {k: 1}\nb:\n  <<: *x\n  k: 2\n"},
	{"a: &x\n  k: 1\n", `put 0.a j 2`, "a: &x\n  j: 2\n  k: 1\n"},
	{"a: &x {k: 1}\nb: *x\n", `set 0.b.k 2`, "f:1:11: changing this would also change line 2, which repeats it as *x"},
	{"a: &x 1\nb: *x\n", `delete 0 a`, "f:1:4: this cannot be removed, because line 2 repeats it as *x"},
	{"a: &x {k: 1}\nb: {<<: *x, k: 2}\n", `delete 0.b k`, "f:2:5: k cannot be removed, because this merge key brings it in"},
	{"a: 1\n", `set 0.a 2; set 0.a 3`, "f:1:4: " + msgConflict},
	{"a: {b: 1}\n", `set 0.a.b 2; set 0.a 3`, "f:1:4: " + msgConflict},
	{"a: 1\nb: 2\n", `rename 0.a b`, "f:1:1: the edit would write a key twice in this document"},
	{"a: 1\n", `append 0.a 2`, "f:1:4: this must be a list to be edited, not a number"},
	{"a: |\n  x\nb: 1\n  # c\n", `delete 0 b`, "f:1:1: this is written in a way that cannot be edited safely"},
}

func TestEdit(t *testing.T) {
	encodings := map[string]func(string) []byte{
		"plain":  Encoding{}.Encode,
		"UTF-16": Encoding{BOM: true, UTF16: true, order: unicode.LittleEndian}.Encode,
		"CRLF":   func(s string) []byte { return []byte(bom + strings.ReplaceAll(s, "\n", "\r\n")) },
	}
	for _, c := range editCases {
		for name, encode := range encodings {
			if name == "CRLF" && !strings.Contains(c.text, "\n") {
				continue
			}
			got, err := runScript(New("f", encode(c.text)), c.script)
			want := encode(c.want)
			if err != nil {
				got, want = []byte(err.Error()), []byte(c.want)
			}
			if string(got) != string(want) {
				t.Errorf("%s, %s, on %q\n got %q\nwant %q", name, c.script, c.text, got, want)
			}
		}
	}
}

func TestEditCopiesADocumentAsWritten(t *testing.T) {
	e := New("f", []byte("a: 1\n")).Edit()
	e.InsertDoc(1, New("g", []byte("---\nb:   [x] # c\n")).Docs[0])
	if got, err := e.Bytes(); string(got) != "a: 1\n---\nb:   [x] # c\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

// TestMain makes the property tests repeatable. -rapid.seed overrides the seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawValue(t *rapid.T, depth int) any {
	words := rapid.SampledFrom([]string{"a", "b", "name", "no", "1.10", "", "x: y", "- é", "it's", "a,b", "#", "two\nlines\n", " pad", "\t\"", "<<", strings.Repeat("long ", 30) + "end"})
	switch kind := rapid.IntRange(0, 5).Draw(t, "kind"); {
	case depth > 0 && kind >= 4 || depth == 3:
		m := map[string]any{}
		for range rapid.IntRange(0, 4).Draw(t, "keys") {
			m[rapid.SampledFrom([]string{"a", "b", "name", "on", "x y", "é:"}).Draw(t, "key")] = drawValue(t, depth-1)
		}
		return m
	case depth > 0 && kind >= 2:
		list := []any{}
		for range rapid.IntRange(0, 4).Draw(t, "items") {
			list = append(list, drawValue(t, depth-1))
		}
		return list
	case kind == 0:
		return rapid.SampledFrom([]any{nil, true, 7.0}).Draw(t, "other")
	default:
		return words.Draw(t, "text")
	}
}

// drawEdits changes n at random, and returns what it should then be.
func drawEdits(t *rapid.T, e *Editor, n Node, value any, root bool) any {
	chance := func() bool { return rapid.IntRange(0, 3).Draw(t, "edit") == 3 }
	if !root && chance() {
		value = drawValue(t, 2)
		e.Set(n, value)
		return value
	}
	switch v := value.(type) {
	case map[string]any:
		for _, f := range n.Fields() {
			if chance() {
				e.Delete(n, f.Name)
				delete(v, f.Name)
			} else if v[f.Name] = drawEdits(t, e, f.Value, v[f.Name], false); chance() {
				e.Rename(f, f.Name+"2")
				v[f.Name+"2"] = v[f.Name]
				delete(v, f.Name)
			}
		}
		for _, key := range []string{"z", "0", "c"} {
			if chance() {
				v[key] = drawValue(t, 2)
				e.Put(n, key, v[key])
			}
		}
	case []any:
		list := []any{}
		for i, item := range append(n.Items(), Node{}) {
			if chance() {
				list = append(list, drawValue(t, 2))
				e.Insert(n, i, list[len(list)-1])
			}
			if item.Exists() && chance() {
				e.Remove(item)
			} else if item.Exists() {
				list = append(list, drawEdits(t, e, item, v[i], false))
			}
		}
		return list
	}
	return value
}

// TestEditsMeanWhatTheySay has other writers lay the file out and Kubernetes'
// reader judge the result. No edit of such a file may be refused.
func TestEditsMeanWhatTheySay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := drawValue(t, 3)
		var data []byte
		layout := rapid.IntRange(0, 6).Draw(t, "layout")
		switch layout {
		case 0:
			data, _ = json.Marshal(value)
		case 1:
			data, _ = json.MarshalIndent(value, "", "   ")
		case 2:
			data, _ = sigsyaml.Marshal(value)
		default:
			var y yaml.Node
			compact, _ := json.Marshal(value)
			_ = yaml.Unmarshal(compact, &y)
			restyle(t, y.Content[0], false)
			b := &strings.Builder{}
			enc := yaml.NewEncoder(b)
			enc.SetIndent(layout - 1)
			_ = enc.Encode(&y)
			data = []byte(b.String())
		}
		text := string(data)
		if rapid.Bool().Draw(t, "unended") {
			text = strings.TrimSuffix(text, "\n")
		}
		if rapid.Bool().Draw(t, "CRLF") {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		f := New("f", []byte(text))
		root, err := f.Docs[0].Parse()
		if err != nil || json.Unmarshal(root.JSON(), &value) != nil {
			t.Skip("the writer made a mistake")
		}
		e := f.Edit()
		want := drawEdits(t, e, root, value, true)
		edited, err := e.Bytes()
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
		var got any
		if err := sigsyaml.Unmarshal(edited, &got); err != nil || layout < 2 && !json.Valid(edited) {
			t.Fatalf("%v\n%s", err, edited)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("%s\nbecame\n%s\n%s", text, edited, diff)
		}
	})
}

func restyle(t *rapid.T, y *yaml.Node, inFlow bool) {
	switch {
	case y.Kind != yaml.ScalarNode:
		if inFlow = inFlow || rapid.IntRange(0, 3).Draw(t, "flow") == 3; !inFlow {
			y.Style = 0
		}
	case y.Tag == "!!str" && resolvePlain(y.Value).kind == String && y.Value != "<<":
		y.Style = rapid.SampledFrom([]yaml.Style{0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle}).Draw(t, "quotes")
	}
	for i, child := range y.Content {
		restyle(t, child, inFlow)
		if child.Kind == yaml.ScalarNode && (i%2 == 1 || y.Kind == yaml.SequenceNode) && rapid.Bool().Draw(t, "comment") {
			child.LineComment = "# note"
		}
	}
}

func TestEditALongList(t *testing.T) {
	const size = 20_000
	var list []string
	for i := range size {
		list = append(list, fmt.Sprint("v", i))
	}
	minified, _ := json.Marshal(map[string]any{"l": list})
	for _, text := range []string{string(minified), "l:\n- " + strings.Join(list, "\n- ")} {
		f := New("f", []byte(text))
		root, _ := f.Docs[0].Parse()
		e := f.Edit()
		e.Set(root.Get("l"), slices.Concat(list[size/2:], []string{"new"}))
		got, err := e.Bytes()
		if err != nil || strings.Count(string(got), "v") != size/2 || !strings.Contains(string(got), "new") {
			t.Errorf("%d bytes, %v", len(got), err)
		}
	}
}

// FuzzEdit changes one node of any text. The edit may be refused, but what it
// gives must parse, and an Editor with no changes must give the text back.
func FuzzEdit(f *testing.F) {
	for i, c := range editCases {
		f.Add(c.text, uint8(i), uint8(i))
	}
	f.Add("? a\n: !!str &b c\n? d\n...\n", uint8(1), uint8(0))
	f.Add("a:\n  !", uint8(1), uint8(1))
	f.Fuzz(func(t *testing.T, text string, which, op uint8) {
		file := New("f", []byte(text))
		if same, err := file.Edit().Bytes(); err != nil || string(same) != text {
			t.Fatalf("no edit gives %q, %v", same, err)
		}
		var nodes []Node
		for root, err := range file.Roots() {
			if err != nil {
				return
			}
			nodes = append(nodes, root)
		}
		for i := 0; i < len(nodes) && i < 256; i++ {
			nodes = append(nodes, nodes[i].Items()...)
			for _, field := range nodes[i].Fields() {
				nodes = append(nodes, field.Value)
			}
		}
		if len(nodes) == 0 {
			return
		}
		e, n, value := file.Edit(), nodes[int(which)%len(nodes)], map[string][]string{"k": {"x\ny"}}
		[]func(){
			func() { e.Set(n, "v") }, func() { e.Set(n, value) }, func() { e.Put(n, "m", value) },
			func() { e.Insert(n, 0, value) }, func() { e.Append(n, 1) }, func() { e.Remove(n) },
			func() { e.InsertDoc(int(which)%len(file.Docs), value) },
		}[op%7]()
		edited, _ := e.Bytes()
		for _, err := range New("f", edited).Roots() {
			if err != nil {
				t.Fatalf("%q: %v", edited, err)
			}
		}
	})
}
