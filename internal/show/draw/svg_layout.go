package draw

import (
	"fmt"
	"strings"
)

// Sizes in pixels. All text is fixed-width, so it can be measured without a font.
const (
	margin        = 20
	gutter        = 36 // between lanes
	inset         = 14 // from a lane's border to what it holds
	trackGap      = 11
	rowGap        = 18
	pillHeight    = 26
	pillInset     = 10
	noteHeight    = 14
	titleHeight   = 24
	mostSVGTracks = 24
)

// textWidth returns the width of text at a font size.
func textWidth(text string, size int) int { return (columns(text)*size*61 + 99) / 100 }

// card is a lane with its place on the page. Arrows that OLM takes run left
// of the nodes, and the others right.
type card struct {
	*lane
	x, y, width, height int
	pillX, pillWidth    int
	tops                []int // of each node, and of the one that would follow
	notes               [][]string
	problem             []string
	place               int      // among the cards of its sheet
	titleHeight         int      // 0 on the page, which keeps the titles in view above the cards
	addresses           []string // on the page, the link of each node

	takenSteps, declaredSteps   []arrow
	takenTracks, declaredTracks []track
	trackTo                     map[trackEnd]int
}

// trackEnd is the side and row of a node at which an arrow on a track arrives.
type trackEnd struct {
	side side
	row  int
}

func newCard(l *lane, x, y, titleHeight int) *card {
	c := &card{lane: l, x: x, y: y, titleHeight: titleHeight, tops: make([]int, len(l.nodes)+1), notes: make([][]string, len(l.nodes))}
	var jumps []arrow
	var takenDrawn, declaredDrawn bool
	c.takenSteps, jumps = splitSteps(l.taken)
	if c.takenTracks, takenDrawn = layTracks(jumps, mostSVGTracks); !takenDrawn {
		for _, a := range jumps {
			if l.nodes[min(a.to+1, len(l.nodes)-1)].next == a.to {
				c.takenSteps = append(c.takenSteps, arrow{[]link{{row: a.to + 1}}, a.to})
			}
		}
	}
	c.declaredSteps, jumps = splitSteps(l.declared)
	if c.declaredTracks, declaredDrawn = layTracks(jumps, mostDeclaredTracks); !declaredDrawn {
		c.declaredSteps = nil
	}
	c.trackTo = map[trackEnd]int{}
	for s, tracks := range map[side][]track{leftSide: c.takenTracks, rightSide: c.declaredTracks} {
		for i, t := range tracks {
			for _, a := range t {
				c.trackTo[trackEnd{s, a.to}] = i
			}
		}
	}

	c.pillWidth = 72
	for row := range l.nodes {
		n := &l.nodes[row]
		width := textWidth(n.label, 13)
		if words := n.marks.String(); words != "" {
			width += 12 + textWidth(words, 11)
		}
		c.notes[row] = l.notes(row, takenDrawn, declaredDrawn)
		for _, note := range c.notes[row] {
			width = max(width, textWidth(note, 10))
		}
		c.pillWidth = max(c.pillWidth, width+2*pillInset)
	}
	before, after := tracksWidth(c.takenTracks), tracksWidth(c.declaredTracks)
	c.pillWidth = max(c.pillWidth, textWidth(l.title(), 13)-before-after)
	if l.problem != "" {
		c.pillWidth = max(c.pillWidth, 180)
		c.problem = fold(l.problem, (before+c.pillWidth+after)/7)
	}
	c.pillX, c.width = x+inset+before, before+c.pillWidth+after+2*inset

	c.tops[0] = y + titleHeight + inset
	if c.problem != nil {
		c.tops[0] += len(c.problem)*noteHeight + inset/2
	}
	for row := range l.nodes {
		c.tops[row+1] = c.tops[row] + pillHeight + len(c.notes[row])*noteHeight + rowGap
	}
	c.height = max(c.tops[0], c.tops[len(l.nodes)]-rowGap+inset) - y
	return c
}

func tracksWidth(tracks []track) int {
	if len(tracks) == 0 {
		return 0
	}
	return (len(tracks) + 1) * trackGap
}

func (c *card) bottom(row int) int { return c.tops[row+1] - rowGap }

// stepPath returns the line straight up to a node from the one below.
func (c *card) stepPath(to int) string {
	return fmt.Sprintf("M%d %dV%d", c.pillX+c.pillWidth/2, c.tops[to+1], c.bottom(to)+tipLength)
}

// tipLength is how far an arrowhead reaches beyond the end of its line.
const tipLength = 7

// side is the side of the nodes on which a track runs.
type side int

const (
	leftSide  side = -1
	rightSide side = 1
)

// jumpPath returns the lines of an arrow that runs along a track. It ends at
// the target, so that it has one arrowhead. Lines arrive below the point at
// which they leave, so two arrows on one track do not touch.
func (c *card) jumpPath(a arrow, s side, track int) string {
	const radius = 6
	out := int(s)
	edge := c.pillX + (1+out)/2*c.pillWidth
	x, toY := edge+out*(track+2)*trackGap, c.tops[a.to]+pillHeight-8
	var d strings.Builder
	for i, k := range a.from {
		y, way := c.tops[k.row]+8, 1
		if k.row > a.to {
			way = -1
		}
		fmt.Fprintf(&d, "M%d %dH%dQ%d %d %d %d", edge, y, x-out*radius, x, y, x, y+way*radius)
		if way > 0 && i == 0 || way < 0 && i == len(a.from)-1 {
			fmt.Fprintf(&d, "V%dQ%d %d %d %d", toY-way*radius, x, toY, x-out*radius, toY)
		}
	}
	fmt.Fprintf(&d, "M%d %dH%d", x-out*radius, toY, edge+out*tipLength)
	return d.String()
}

// edgePath returns the line of one edge, which lies on its arrow if that is drawn.
func (c *card) edgePath(from, to int, s side) string {
	track, onTrack := c.trackTo[trackEnd{s, to}]
	if !onTrack && from == to+1 {
		return c.stepPath(to)
	}
	return c.jumpPath(arrow{[]link{{row: from}}, to}, s, track)
}

// crossPath returns the line from a node to one of another card, over the top of
// any cards between them.
func (c *card) crossPath(from int, to *card, row int) string {
	fromY, toY := c.tops[from]+8, to.tops[row]+8
	if next := to.nodes[row].next; next != none && next != row-1 {
		toY += 5 // clear of the line that leaves there
	}
	shift := c.place%3*6 - 6
	points := [][2]int{{c.pillX + c.pillWidth, fromY}}
	if x := c.x + c.width + gutter/2; x != to.x-gutter/2 {
		over, before := c.y-12+shift/2, to.x-gutter/2+6
		points = append(points, [2]int{x - 6, fromY}, [2]int{x - 6, over}, [2]int{before, over}, [2]int{before, toY})
	} else if fromY != toY {
		points = append(points, [2]int{x, fromY}, [2]int{x, toY})
	}
	return rounded(append(points, [2]int{to.pillX - tipLength, toY}))
}

// rounded returns a path of level and upright lines with rounded corners.
func rounded(points [][2]int) string {
	near := func(p, q [2]int) (int, int) {
		return p[0] + max(-6, min(6, (q[0]-p[0])/2)), p[1] + max(-6, min(6, (q[1]-p[1])/2))
	}
	d := fmt.Sprintf("M%d %d", points[0][0], points[0][1])
	for i := 1; i < len(points)-1; i++ {
		x1, y1 := near(points[i], points[i-1])
		x2, y2 := near(points[i], points[i+1])
		d += fmt.Sprintf("L%d %dQ%d %d %d %d", x1, y1, points[i][0], points[i][1], x2, y2)
	}
	last := points[len(points)-1]
	return d + fmt.Sprintf("L%d %d", last[0], last[1])
}

// sheet is a picture with its place on the page.
type sheet struct {
	*Picture
	cards            []*card
	cardOf           map[*lane]*card
	y, right, bottom int
}

// newSheet lays a picture out beneath its name and summary.
func newSheet(p *Picture, y int) sheet {
	s := sheet{Picture: p, y: y, right: margin + textWidth(p.name, 17) + 12 + textWidth(p.summary, 12), bottom: y + 24}
	s.layCards(y+42, titleHeight)
	return s
}

func (s *sheet) layCards(y, titleHeight int) {
	s.cardOf = make(map[*lane]*card, len(s.lanes))
	x := margin
	for i, l := range s.lanes {
		c := newCard(l, x, y, titleHeight)
		c.place, s.cardOf[l] = i, c
		s.cards, x = append(s.cards, c), x+c.width+gutter
		s.right, s.bottom = max(s.right, c.x+c.width), max(s.bottom, c.y+c.height)
	}
}
