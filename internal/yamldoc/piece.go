package yamldoc

import (
	"bufio"
	"bytes"
	"io"
	"iter"
)

// Piece is a run of whole documents of a file. Pieces can be read side by side, and
// without the whole file in memory.
type Piece struct {
	// Data is never empty. The pieces of a file cover it without gaps.
	Data []byte

	name        string
	linesBefore int
}

// Cutter cuts one file after another into pieces.
type Cutter struct {
	// Size is about how large pieces are, unless documents are larger.
	Size int

	buffer []byte
}

// longestPiece bounds, as a multiple of Cutter.Size, the search for the end of a document.
const longestPiece = 16

// Cut yields the pieces of r, which messages call name. It cuts by layout alone, as Guess
// does, and yields an error if that finds no place to cut.
//
// The pieces have the documents that New finds in the whole, as long as each is in
// plain UTF-8 and all of its documents parse.
func (c *Cutter) Cut(name string, r io.Reader) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		if c.buffer == nil {
			c.buffer = make([]byte, c.Size)
		}
		var lastCut func(string) int
		scanner := bufio.NewScanner(r)
		scanner.Buffer(c.buffer, longestPiece*c.Size)
		scanner.Split(func(data []byte, atEnd bool) (int, []byte, error) {
			end := len(data)
			if !atEnd {
				if len(data) < c.Size || len(bytes.TrimLeft(data, space)) == 0 {
					return 0, nil, nil
				}
				if lastCut == nil {
					lastCut = cutterFor(asText(data))
				}
				end = lastCut(asText(data))
			}
			if end == 0 {
				return 0, nil, nil
			}
			return end, data[:end], nil
		})
		for lines := 0; scanner.Scan(); lines += bytes.Count(scanner.Bytes(), []byte("\n")) {
			if !yield(Piece{Data: bytes.Clone(scanner.Bytes()), name: name, linesBefore: lines}, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(Piece{}, err)
		}
	}
}

// cutterFor returns what finds the start of the last document but the first, or else 0,
// in any part of a file that has this beginning.
func cutterFor(beginning string) func(string) int {
	next := nextYAMLDocument
	if opensLikeJSON(beginning) {
		next = nextJSONValue
	}
	return func(text string) (last int) {
		// Searching forward is many times faster, so it starts near the end and steps back.
		for from := len(text); last == 0 && from > 0; {
			from = max(0, from-max(stride, 2*(len(text)-from)))
			for at := next(text, from); at < len(text); at = next(text, at) {
				last = at
			}
		}
		return last
	}
}

// Read calls use with the piece as Guess gives it, with positions in the whole file, and
// returns that File.
func (p Piece) Read(use func(*File)) *File {
	f := Guess(p.name, p.Data)
	f.linesBefore = p.linesBefore
	use(f)
	return f
}

// Pack is Read, but then compresses the text. Of the File only Name and Content remain
// of use, and its Bookmarks and Excerpts. Node.Text gives copies meanwhile, as does
// Node.Pos of all but long lines, so that keeping those does not keep the plain text.
func (p Piece) Pack(use func(*File)) *File {
	return p.Read(func(f *File) {
		f.copies = true
		use(f)
		f.pack()
	})
}
