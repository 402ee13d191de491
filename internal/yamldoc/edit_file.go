package yamldoc

import (
	"bytes"
	"path"
	"strings"
)

// Bytes returns the edited file in its original encoding. It has parsed the
// result and found that it means what was asked for; if not, it fails.
func (e *Editor) Bytes() ([]byte, *Error) {
	if e.err != nil {
		return nil, e.err
	}
	for _, d := range e.file.Docs {
		if t := e.changed(d); t != nil {
			if err := e.checkTree(t, t.root.y); err != nil {
				return nil, err
			}
		}
	}
	data, err := e.attempt(true)
	if err != nil && e.pinLastScalar() {
		data, err = e.attempt(true)
	}
	if err != nil {
		// A block scalar can swallow a comment that follows; quotes cannot.
		data, err = e.attempt(false)
	}
	return data, err
}

// changed returns the tree of a document that stays, but not as it was.
func (e *Editor) changed(d *Doc) *tree {
	if t := e.trees[d]; t != nil && !e.removed[d] && t.root.Exists() && t.slot(t.root.y).touched {
		return t
	}
	return nil
}

// pinLastScalar has a block scalar at the very end of the file written anew,
// since its value would gain a line break from any line added after it.
func (e *Editor) pinLastScalar() bool {
	if len(e.file.Docs) == 0 || strings.HasSuffix(e.file.Text, "\n") {
		return false
	}
	t := e.tree(e.file.Docs[len(e.file.Docs)-1])
	if t == nil || !t.root.Exists() {
		return false
	}
	y := t.root.y
	for len(y.children) > 0 {
		y = y.children[len(y.children)-1]
	}
	s := t.slot(y)
	if !isBlockScalar(y) || !s.survives() {
		return false
	}
	s.value = y
	s.touch()
	return true
}

func (e *Editor) attempt(literals bool) ([]byte, *Error) {
	f := e.file
	w := &splicer{source: source{text: f.Text}, newline: "\n"}
	if first, _, _ := strings.Cut(f.Text, "\n"); strings.HasSuffix(first, "\r") {
		w.newline = "\r\n"
	}
	unended := f.Text != "" && !strings.HasSuffix(f.Text, "\n")
	if unended {
		w.text += w.newline
	}
	var splices []splice
	for i := range len(f.Docs) + 1 {
		if len(e.added[i]) > 0 {
			splices = append(splices, e.insertDocs(w, i, literals))
		}
		if i == len(f.Docs) {
			break
		}
		if w.doc = f.Docs[i]; e.removed[w.doc] {
			splices = append(splices, e.removeDoc(w, i)...)
		} else if w.tree = e.changed(w.doc); w.tree != nil {
			root := w.tree.root.y
			w.style = w.styleOf(root)
			w.literals = literals
			splices = append(splices, w.entry(span{entry{value: root}, w.start(root), w.end(root), -1}, nil)...)
			if w.lost {
				return nil, e.unsafe(w.tree.root)
			}
		}
	}
	text := w.apply(0, len(w.text), splices)
	if len(f.Docs) > 0 && e.removed[f.Docs[0]] || len(f.Docs) == 1 && len(e.added[1]) > 0 {
		text = joinHeader(text)
	}
	if unended && (len(splices) == 0 || splices[len(splices)-1].to < len(w.text)) {
		text = strings.TrimSuffix(text, w.newline)
	}
	data := f.Encoding.Encode(text)
	if err := e.verify(New(f.Name, data)); err != nil {
		return nil, err
	}
	return data, nil
}

// insertDocs writes the documents that go before the one at index, in the
// style of the nearest one that is not empty.
func (e *Editor) insertDocs(w *splicer, index int, literals bool) splice {
	docs, st := e.file.Docs, defaultStyle
	st.json = strings.EqualFold(path.Ext(e.file.Name), ".json")
	for k := range docs {
		i := k
		if k < index {
			i = index - 1 - k
		}
		if root, _ := docs[i].Parse(); root.Exists() { // a broken one is no example
			st = source{w.text, docs[i]}.styleOf(root.y)
			st.json = docs[i].JSON
			break
		}
	}
	st.literals = literals
	at := e.boundary(w, index)
	// A first document that has no "---" left before it needs one after the new.
	bare := index == 0 && len(docs) > 0 && (at > 0 || !strings.HasPrefix(w.text, "---"))
	var b strings.Builder
	if index > 0 && index == len(docs) && !st.json && w.commentsAbove(at, 0, 0) < at {
		b.WriteString("\n") // the comment that ends the file is not about the new document
	}
	for _, v := range e.added[index] {
		switch text := st.document(v); {
		case st.json:
			b.WriteString(text)
		case bare:
			b.WriteString(text + "---\n")
		default:
			b.WriteString("---\n" + text)
		}
	}
	return splice{at, at, w.fresh(b.String())}
}

// document writes v with no "---" and with a final line break.
func (st style) document(v Node) string {
	switch {
	case v.doc != nil && v.doc.JSON == st.json && strings.HasSuffix(v.doc.Text(), "\n"):
		return strings.TrimPrefix(strings.ReplaceAll(v.doc.Text(), "\r\n", "\n"), "---\n")
	case st.json || len(written(v.y)) == 0:
		return st.flow(v.y, "", st.json, 0, false) + "\n"
	default:
		return st.lines(written(v.y), 0, 0)
	}
}

// verify compares the documents of the edited file with what they should be.
func (e *Editor) verify(edited *File) *Error {
	got := edited.Docs
	// next compares the next document that is not empty.
	next := func(want []byte) bool {
		for len(got) > 0 {
			root, err := got[0].Parse()
			if got = got[1:]; err != nil || root.Exists() {
				return err == nil && bytes.Equal(root.JSON(), want)
			}
		}
		return want == nil
	}
	for i := range len(e.file.Docs) + 1 {
		for _, v := range e.added[i] {
			if !next(v.JSON()) {
				return e.unsafe(Node{})
			}
		}
		if i == len(e.file.Docs) || e.removed[e.file.Docs[i]] {
			continue
		}
		d := e.file.Docs[i]
		if t := e.changed(d); t != nil {
			want := d.node(t.result(t.root.y))
			if len(want.Duplicates()) > len(t.root.Duplicates()) {
				return e.errorAt(t.root, "the edit would write a key twice in this document", "")
			}
			if !next(want.JSON()) {
				return e.unsafe(t.root)
			}
		} else if len(got) > 0 && got[0].JSON == d.JSON && got[0].Text() == d.Text() {
			got = got[1:]
		} else if root, err := d.Parse(); err != nil {
			return err
		} else if root.Exists() && !next(root.JSON()) {
			return e.unsafe(root)
		}
	}
	if !next(nil) {
		return e.unsafe(Node{})
	}
	return nil
}

func (e *Editor) unsafe(root Node) *Error {
	return e.errorAt(root, "this is written in a way that cannot be edited safely", "make the change by hand, or write it as plain block YAML")
}
