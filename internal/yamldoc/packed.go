package yamldoc

import (
	"bytes"
	"strings"
	"sync"
	"unsafe"
	"weak"

	"github.com/klauspost/compress/s2"
)

// packed is text that is kept compressed. The releases of a package are so alike that a
// catalog shrinks to about a tenth, at more than a gigabyte a second.
type packed struct {
	data []byte
	size int

	mu sync.Mutex
	// unpacked serves further readers until the garbage collector takes it.
	unpacked weak.Pointer[byte]
}

var sparePackBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (f *File) pack() {
	if f.Text == "" {
		return
	}
	buffer := sparePackBuffers.Get().(*[]byte)
	defer sparePackBuffers.Put(buffer)
	*buffer = s2.Encode(*buffer, bytesOf(f.Text))
	f.packed = &packed{data: bytes.Clone(*buffer), size: len(f.Text)}
	f.Text, f.breaks, f.characters = "", tally{}, tally{}
}

func (p *packed) text() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	start := p.unpacked.Value()
	if start == nil {
		data, _ := s2.Decode(nil, p.data) // it was encoded here
		start = &data[0]
		p.unpacked = weak.Make(start)
	}
	return unsafe.String(start, p.size)
}

// Content returns Text, also of a File that Piece.Pack has compressed.
func (f *File) Content() string {
	if f.packed != nil {
		return f.packed.text()
	}
	return f.Text
}

// unpacked returns the document in a File that has its Text.
func (d *Doc) unpacked() *Doc {
	if d.File.packed == nil {
		return d
	}
	again := *d
	again.File = &File{Name: d.File.Name, Text: d.File.Content(), linesBefore: d.File.linesBefore}
	return &again
}

// handOut returns a part of the text for a caller to keep. What an edit makes has a nil Doc.
func (d *Doc) handOut(part string) string {
	if d != nil && d.File.copies {
		return strings.Clone(part)
	}
	return part
}

// Excerpt is the Text of a node, left where it is written if it stands there verbatim.
// Unlike a Bookmark it is read without parsing.
type Excerpt struct {
	file     *File
	from, to int32
	// resolved is the text if file is nil.
	resolved string
}

// Excerpt returns what gives n.Text again, also after the Borrow that gave n has ended.
func (n Node) Excerpt() Excerpt {
	if n.Kind() != String {
		return Excerpt{resolved: n.Text()}
	}
	f, from, text := n.doc.File, n.offset(), resolve(target(n.y)).text
	if n.y.style&(singleQuoted|doubleQuoted) != 0 {
		from++
	}
	if !strings.HasPrefix(f.Text[from:], text) {
		return Excerpt{resolved: n.doc.handOut(text)}
	}
	return Excerpt{file: f, from: int32(from), to: int32(from + len(text))}
}

// Text returns the text, which is empty for the zero Excerpt.
func (e Excerpt) Text() string {
	if e.file == nil {
		return e.resolved
	}
	return e.file.Content()[e.from:e.to]
}

// Bytes is Text without a copy. The result must not be changed.
func (e Excerpt) Bytes() []byte { return bytesOf(e.Text()) }
