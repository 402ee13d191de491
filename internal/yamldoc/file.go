// Package yamldoc is olmgraph's one reader of YAML and JSON. It splits streams
// and resolves scalars as Kubernetes and opm do (YAML 1.1, the last of two
// equal keys wins), and keeps the position and the typed text of every value.
package yamldoc

import (
	"iter"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// File is a stream of documents. It is safe for concurrent use.
type File struct {
	Name string
	// Text is the content as UTF-8 with no byte order mark. Offsets index it.
	Text     string
	Encoding Encoding
	// Docs covers Text without gaps, so it includes empty documents.
	Docs []*Doc
	// Guessed is true if Guess has found the documents of a JSON stream without reading them.
	Guessed bool

	breaks, characters tally
	// The rest is set only for a Piece.
	linesBefore int
	copies      bool
	packed      *packed
}

// Doc is one document of a File, not yet parsed.
type Doc struct {
	File *File
	// Start and End bound the document in File.Text, with the "---" line
	// that opens it.
	Start, End int
	// JSON is true of a value in a JSON stream.
	JSON bool

	broken  bool // JSON that does not parse
	surplus bool // all that follows the most documents that a file may have
}

// New splits data, which messages call name, into documents. It keeps data,
// which the caller must not change afterwards.
func New(name string, data []byte) *File {
	f := &File{Name: name}
	f.Text, f.Encoding = decodeText(data)
	f.split()
	return f
}

// Guess is New for a caller that goes on to parse every document, and can do that in
// parallel. It splits a JSON stream by its layout alone. The result is that of New
// unless it is Guessed and one of its documents does not parse; then call New.
func Guess(name string, data []byte) *File {
	f := &File{Name: name}
	f.Text, f.Encoding = decodeText(data)
	if f.Guessed = opensLikeJSON(f.Text); f.Guessed {
		for at := 0; at < len(f.Text); {
			at = f.add(nextJSONValue(f.Text, at), true).End
		}
	} else {
		f.split()
	}
	return f
}

// Read is New for the file at p.
func Read(p disk.Path) (*File, error) {
	data, err := p.Read()
	if err != nil {
		return nil, err
	}
	return New(p.String(), data), nil
}

// Bytes returns the file as it was read.
func (f *File) Bytes() []byte { return f.Encoding.Encode(f.Text) }

// Roots parses the documents in order and yields each one's root or its
// error. Empty documents are left out.
func (f *File) Roots() iter.Seq2[Node, *Error] {
	return func(yield func(Node, *Error) bool) {
		for _, d := range f.Docs {
			root, err := d.Parse()
			if (err != nil || root.Exists()) && !yield(root, err) {
				return
			}
		}
	}
}

// Text returns the document as written.
func (d *Doc) Text() string { return d.File.Content()[d.Start:d.End] }

// Pos returns the position of the document's first character.
func (d *Doc) Pos() finding.Position { return d.PosAt(d.Start, 0) }

// add appends the document that runs from the end of the last one to end. The one that
// passes the limit on documents runs to the end of the text, and must be the last.
func (f *File) add(end int, isJSON bool) *Doc {
	d := &Doc{File: f, End: end, JSON: isJSON}
	if n := len(f.Docs); n > 0 {
		d.Start = f.Docs[n-1].End
	}
	if d.surplus = len(f.Docs) == mostDocuments(f.Text); d.surplus {
		d.End = len(f.Text)
	}
	f.Docs = append(f.Docs, d)
	return d
}

// split finds the documents as Kubernetes' decoder does: a text that opens
// with "{" is a JSON stream, unless that fails within its first two values.
// Anything else is cut at every line that begins with "---".
func (f *File) split() {
	at := 0
	if opensLikeJSON(f.Text) {
		at = f.splitJSON()
	}
	for at < len(f.Text) {
		at = f.add(nextYAMLDocument(f.Text, at), false).End
	}
}

// nextYAMLDocument returns the first offset past after at which a line begins with "---",
// or else the end.
func nextYAMLDocument(text string, after int) int {
	for at := after + 1; at < len(text); at++ {
		// Dashes are rarer than line breaks, and so quicker to search for.
		next := strings.Index(text[at:], "---")
		if next < 0 {
			break
		}
		if at += next; text[at-1] == '\n' {
			return at
		}
	}
	return len(text)
}

func opensLikeJSON(text string) bool { return strings.HasPrefix(strings.TrimLeft(text, space), "{") }

const space = " \t\r\n"
