package yamldoc

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/olmgraph/olmgraph/finding"
)

// stride is the distance between the offsets for which a File keeps counts.
const stride = 512

// tally counts something in a text up to any offset, without reading all that lies before.
type tally struct {
	once   sync.Once
	before []int32 // for each multiple of stride
}

func (t *tally) upTo(text string, offset int, count func(string) int) int {
	t.once.Do(func() {
		t.before = make([]int32, len(text)/stride+1)
		for i := 1; i < len(t.before); i++ {
			t.before[i] = t.before[i-1] + int32(count(text[(i-1)*stride:i*stride]))
		}
	})
	return int(t.before[offset/stride]) + count(text[offset/stride*stride:offset])
}

func lineBreaks(s string) int { return strings.Count(s, "\n") }

// characters counts the bytes that begin a character, so that s may be cut anywhere.
func characters(s string) int {
	n := 0
	for i := range len(s) {
		if utf8.RuneStart(s[i]) {
			n++
		}
	}
	return n
}

// lineAt returns the number and the bounds of the line that holds an offset. It takes
// logarithmic time, also where the whole file is one line.
func (f *File) lineAt(offset int) (line, from, to int) {
	breaks := f.breaks.upTo(f.Text, offset, lineBreaks)
	// near returns the start of the stride that holds the nth line break, from 1.
	near := func(n int) int {
		return stride * (sort.Search(len(f.breaks.before), func(i int) bool { return int(f.breaks.before[i]) >= n }) - 1)
	}
	if breaks > 0 {
		from = strings.LastIndexByte(f.Text[:min(near(breaks)+stride, offset)], '\n') + 1
	}
	rest := max(near(breaks+1), offset)
	if n := strings.IndexByte(f.Text[rest:], '\n'); n >= 0 {
		return breaks + 1, from, rest + n
	}
	return breaks + 1, from, len(f.Text)
}

// between counts the characters from one offset to another.
func (f *File) between(from, to int) int {
	if to-from <= 2*stride {
		return characters(f.Text[from:to])
	}
	return f.characters.upTo(f.Text, to, characters) - f.characters.upTo(f.Text, from, characters)
}

// PosAt returns the position of an offset of File.Text that lies in d, marking
// up to width characters of its line.
func (d *Doc) PosAt(offset, width int) finding.Position {
	f := d.File
	line, from, to := f.lineAt(offset)
	if offset == d.End && !d.JSON { // the next line belongs to the next document
		to = offset
	}
	source := strings.TrimSuffix(f.Text[from:to], "\r")
	// A long line may hold thousands of values, and a copy for each would cost more than the file.
	if len(source) <= stride {
		source = d.handOut(source)
	}
	return finding.Position{
		File: f.Name, Line: f.linesBefore + line, Column: f.between(from, offset) + 1,
		Width:  min(width, characters(f.Text[offset:min(to, offset+utf8.UTFMax*max(width, 0))])),
		Source: source,
	}
}
