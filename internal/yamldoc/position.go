package yamldoc

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/olmgraph/olmgraph/finding"
)

// lineIndex converts between offsets and positions in logarithmic time, also
// where a whole document is one line. Its offsets count from Doc.Start.
type lineIndex struct {
	starts []int32 // of lines as editors count them
	// parserStarts are those of lines as the YAML parser counts them, which
	// also ends one at a lone CR, NEL, LS and PS.
	parserStarts []int32
	trailing     []int32 // bytes of a character other than its first
	// before and after extend the first and last line beyond the document.
	before, after int
}

func newLineIndex(d *Doc) *lineIndex {
	text := d.Text()
	x := &lineIndex{starts: make([]int32, 1, strings.Count(text, "\n")+1)}
	var odd []int32
	for at := 0; at < len(text); {
		end := len(text)
		if n := strings.IndexByte(text[at:], '\n'); n >= 0 {
			end = at + n + 1
			x.starts = append(x.starts, int32(end))
		}
		if line := strings.TrimSuffix(text[at:end], "\r\n"); !isASCII(line) || strings.Contains(line, "\r") {
			for i, r := range line {
				_, size := utf8.DecodeRuneInString(line[i:])
				for k := 1; k < size; k++ {
					x.trailing = append(x.trailing, int32(at+i+k))
				}
				if r == '\r' || r == '\u0085' || r == '\u2028' || r == '\u2029' {
					odd = append(odd, int32(at+i+size))
				}
			}
		}
		at = end
	}
	x.parserStarts = x.starts
	if odd != nil {
		x.parserStarts = slices.Concat(x.starts, odd)
		slices.Sort(x.parserStarts)
	}
	if all := d.File.Text; d.JSON {
		x.before = d.Start - (strings.LastIndexByte(all[:d.Start], '\n') + 1)
		if x.after = strings.IndexByte(all[d.End:], '\n'); x.after < 0 {
			x.after = len(all) - d.End
		}
	}
	return x
}

func isASCII(s string) bool {
	var bits byte
	for ; len(s) >= 8; s = s[8:] {
		bits |= s[0] | s[1] | s[2] | s[3] | s[4] | s[5] | s[6] | s[7]
	}
	for i := range len(s) {
		bits |= s[i]
	}
	return bits < utf8.RuneSelf
}

func characters(s string) int { return utf8.RuneCountInString(s) }

// between counts the characters from one offset to another.
func (x *lineIndex) between(from, to int) int {
	i, _ := slices.BinarySearch(x.trailing, int32(from))
	j, _ := slices.BinarySearch(x.trailing, int32(to))
	return to - from - (j - i)
}

// offsetOf returns the offset in File.Text of a line and column that the YAML
// parser gave for this document.
func (d *Doc) offsetOf(line, column int) int {
	x, size := d.index(), d.End-d.Start
	if line < 1 || line > len(x.parserStarts) {
		return d.End
	}
	start := int(x.parserStarts[line-1])
	if len(x.trailing) == 0 {
		return d.Start + min(start+column-1, size)
	}
	return d.Start + start + sort.Search(size-start, func(n int) bool { return x.between(start, start+n+1) >= column })
}

// PosAt returns the position of an offset of File.Text that lies in d, marking
// up to width characters of its line.
func (d *Doc) PosAt(offset, width int) finding.Position {
	x, at := d.index(), offset-d.Start
	i, exact := slices.BinarySearch(x.starts, int32(at))
	if !exact {
		i--
	}
	from, to := int(x.starts[i]), d.End-d.Start+x.after
	if i+1 < len(x.starts) {
		to = int(x.starts[i+1]) - 1
	}
	p := finding.Position{File: d.File.Name, Line: d.line + i, Column: x.between(from, at) + 1}
	p.Width = min(width, x.between(at, max(at, to)))
	if i == 0 {
		p.Column += d.column
		from -= x.before
	}
	p.Source = strings.TrimSuffix(d.File.Text[d.Start+from:d.Start+to], "\r")
	return p
}
