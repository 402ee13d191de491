package draw

import (
	"cmp"
	"slices"
)

// span returns the first and last row that an arrow touches.
func (a arrow) span() (top, bottom int) {
	return min(a.to, a.from[0].row), max(a.to, a.from[len(a.from)-1].row)
}

// step reports whether the arrow only comes from the row below.
func (a arrow) step() bool { return len(a.from) == 1 && a.from[0].row == a.to+1 }

// track is a vertical line beside a lane: arrows that do not overlap, from
// the top down. One may end on the row that the one above starts from.
type track []arrow

// layTracks shares arrows out among few tracks, the one for the shortest
// arrows first. It is false if that takes more than most.
func layTracks(arrows []arrow, most int) ([]track, bool) {
	sorted := slices.SortedStableFunc(slices.Values(arrows), func(a, b arrow) int {
		topA, _ := a.span()
		topB, _ := b.span()
		return topA - topB
	})
	var tracks []track
	for _, a := range sorted {
		top, _ := a.span()
		i := slices.IndexFunc(tracks, func(t track) bool {
			last := t[len(t)-1]
			lastTop, bottom := last.span()
			return bottom < top || bottom == top && a.to == top && last.to == lastTop
		})
		if i < 0 {
			if i = len(tracks); i == most {
				return nil, false
			}
			tracks = append(tracks, nil)
		}
		tracks[i] = append(tracks[i], a)
	}
	slices.SortStableFunc(tracks, func(s, t track) int { return cmp.Compare(s.longest(), t.longest()) })
	return tracks, true
}

func (t track) longest() int {
	most := 0
	for _, a := range t {
		top, bottom := a.span()
		most = max(most, bottom-top)
	}
	return most
}

// splitSteps parts the arrows that can run straight from the others.
func splitSteps(arrows []arrow) (steps, jumps []arrow) {
	for _, a := range arrows {
		if a.step() {
			steps = append(steps, a)
		} else {
			jumps = append(jumps, a)
		}
	}
	return steps, jumps
}

// mostDeclaredTracks is how many arrows that OLM does not take may run side by
// side before a lane gives them in words instead.
const mostDeclaredTracks = 8
