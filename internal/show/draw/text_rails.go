package draw

import (
	"slices"
	"strings"
)

// joint is the ways in which a track leaves a character cell.
type joint uint8

const (
	up joint = 1 << iota
	down
	right
	left
	arrives // not a way: an arrow ends on this row
)

var jointGlyphs = map[joint]string{
	0: " ", left | right: "─", up | down: "│",
	down | right: "╭", up | right: "╰", up | down | right: "├",
	down | right | left: "┬", up | right | left: "┴", up | down | right | left: "┼",
}

// rails holds the joint of each track on each row, the outermost track first.
type rails [][]joint

// layRails returns the lines of the edges that OLM takes upward; one character
// cannot show which way a line runs. A lane too tangled for them has none.
// Each row names its next hop anyway.
func layRails(l *lane) rails {
	var upward []arrow
	for _, a := range l.taken {
		if i := slices.IndexFunc(a.from, func(k link) bool { return k.row > a.to }); i >= 0 {
			upward = append(upward, arrow{a.from[i:], a.to})
		}
	}
	tracks, _ := layTracks(upward, mostTextTracks)
	r := make(rails, len(tracks))
	for i, t := range tracks {
		joints := make([]joint, len(l.nodes))
		for _, a := range t {
			top, bottom := a.span()
			for row := top; row < bottom; row++ {
				joints[row] |= down
				joints[row+1] |= up
			}
			for _, k := range a.from {
				joints[k.row] |= right
			}
			joints[a.to] |= right | arrives
		}
		r[len(tracks)-1-i] = joints
	}
	return r
}

// row returns the rails beside a row, and beside further lines of its text.
func (r rails) row(row int) (here, below string) {
	var h, b strings.Builder
	var seen joint
	for _, joints := range r {
		j := joints[row] &^ arrives
		// A track that only passes by is not joined to the line that crosses it.
		if seen&right != 0 && j != up|down {
			j |= left | right
		}
		seen |= joints[row]
		h.WriteString(jointGlyphs[j])
		if j&down != 0 {
			b.WriteString("│")
		} else {
			b.WriteString(" ")
		}
	}
	if len(r) == 0 {
		h.WriteString(" ")
		b.WriteString(" ")
	}
	switch {
	case seen&arrives != 0:
		h.WriteString("─▶ ")
	case seen&right != 0:
		h.WriteString("── ")
	default:
		h.WriteString("   ")
	}
	return h.String(), b.String() + "   "
}
