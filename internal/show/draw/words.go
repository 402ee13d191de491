package draw

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// marks is the set of things to say about a node. Every format says them in
// words, so that none depends on colour.
type marks uint32

const (
	head marks = 1 << iota
	deadEnd
	stranded
	newlyStranded
	loops
	downgraded
	hopFails // only the page looks at the bundles' objects
	inCycle
	missing
	prohibited
	skipped
	offChain
	deprecated
	outside
	added
	relinked
	removed
	versionless // not in the package, and its name gives no version

	faults = stranded | newlyStranded | loops | downgraded | hopFails | inCycle | missing
)

func (m marks) has(oneOf marks) bool { return m&oneOf != 0 }

func (m *marks) set(mark marks, on bool) {
	if on {
		*m |= mark
	}
}

// term is a line of the legend.
type term struct {
	mark          marks
	word, meaning string
}

var terms = []term{
	{head, "head", "nothing replaces or skips it; upgrades should end here"},
	{deadEnd, "dead end", "a newer release exists, but no change of channel leads on"},
	{stranded, "stranded", "clusters on it never reach the head"},
	{newlyStranded, "newly stranded", "clusters on it reached the head before this change"},
	{loops, "loops", "clusters on it upgrade in circles"},
	{downgraded, "downgraded", "OLM moves its clusters to a lower version"},
	{hopFails, "hop fails", "the upgrade or bridge from it will not install"},
	{inCycle, "cycle", "part of a cycle of replaces"},
	{missing, "no bundle", "an entry for a bundle that the package lacks"},
	{prohibited, "prohibited", "has the olm.deprecated property, so OLM never installs it"},
	{skipped, "skipped", "named in skips, so OLM never upgrades to it"},
	{offChain, "off chain", "not reached from the head by replaces, so OLM never upgrades to it"},
	{deprecated, "deprecated", "listed in olm.deprecations"},
	{outside, "not in channel", "named by an edge, but not an entry"},
	{added, "new", "this change adds it to the channel"},
	{relinked, "new edges", "this change alters its replaces, skips or skipRange"},
	{removed, "removed", "this change takes it out, but clusters may still run it"},
}

// said returns the marks without those that go without saying beside another.
func (m marks) said() marks {
	if m.has(newlyStranded) {
		m &^= stranded
	}
	if m.has(removed) {
		m &^= outside
	}
	return m
}

// What the three sorts of line mean.
const (
	takenMeaning    = "the upgrade that OLM takes"
	declaredMeaning = "declared, but not taken"
	bridgeMeaning   = "bridge: taken once the Subscription's channel is changed"
)

func (m marks) terms() []term {
	var found []term
	for _, t := range terms {
		if m.has(t.mark) {
			found = append(found, t)
		}
	}
	return found
}

func (m marks) String() string {
	var words []string
	for _, t := range m.said().terms() {
		words = append(words, t.word)
	}
	return strings.Join(words, ", ")
}

// tone is the look of a node, from the weightiest of its marks.
type tone string

const (
	tonePlain      tone = "plain"
	toneHead       tone = "head"
	toneDeadEnd    tone = "deadend"
	toneFault      tone = "fault"
	toneDeprecated tone = "deprecated"
	tonePassed     tone = "passed"
	toneOutside    tone = "outside"
)

func (m marks) tone() tone {
	switch {
	case m.has(faults):
		return toneFault
	case m.has(deadEnd):
		return toneDeadEnd
	case m.has(head):
		return toneHead
	case m.has(deprecated | prohibited):
		return toneDeprecated
	case m.has(outside | removed):
		return toneOutside
	case m.has(skipped | offChain):
		return tonePassed
	}
	return tonePlain
}

// legend is what some pictures hold that needs explaining.
type legend struct {
	taken, declared, bridge, ranges bool
	marks                           marks
}

func legendOf(pictures []*Picture) legend {
	var key legend
	for _, p := range pictures {
		for _, l := range p.lanes {
			key.taken = key.taken || l.taken != nil
			key.declared = key.declared || l.declared != nil
			key.bridge = key.bridge || l.bridge != nil
			for i := range l.nodes {
				key.marks |= l.nodes[i].marks.said()
				key.ranges = key.ranges || l.nodes[i].skipRange != ""
			}
		}
	}
	return key
}

// title returns the lane's name with its tags.
func (l *lane) title() string {
	if l.tags == nil {
		return l.name
	}
	return l.name + " (" + strings.Join(l.tags, ", ") + ")"
}

// hopNote says where OLM goes from a node that has a next one.
func (l *lane) hopNote(n *node) string { return l.nodes[n.next].label + " by " + string(n.via) }

// unusedNote says which edges from a node OLM does not take.
func (l *lane) unusedNote(n *node) string {
	var ends []string
	for _, k := range slices.Backward(n.unused) {
		ends = append(ends, l.nodes[k.row].label+" ("+string(k.via)+")")
	}
	return printable.List(ends)
}

// label returns a bundle's version, with its name unless that is an ordinary
// word that holds the version.
func label(b graph.Bundle) string {
	version := b.Version.String()
	core := version[:strings.IndexAny(version+"-", "-+")]
	odd := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(".+-_", r)
	}
	if strings.Contains(b.Name, core) && !strings.ContainsFunc(b.Name, odd) {
		return shown(version)
	}
	return shown(version + " " + b.Name)
}

// longest is the most characters shown of any name. One long name would
// otherwise widen, or be repeated on, every row.
const longest = 120

// shown makes text from the catalog fit to show.
func shown(s string) string {
	s = printable.Line(s)
	if len(s) > longest {
		if r := []rune(s); len(r) > longest {
			return string(r[:longest/2]) + "…" + string(r[len(r)-longest/2+1:])
		}
	}
	return s
}

// columns returns the width of text in a fixed-width font.
func columns(text string) int {
	n := 0
	for _, r := range text {
		if r <= unicode.MaxASCII {
			n++
		} else if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n += 2
		} else if !unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
			n++
		}
	}
	return n
}

// fold breaks text at spaces into lines of at most the given columns, as far
// as its words allow.
func fold(text string, most int) []string {
	if columns(text) <= most {
		return []string{text}
	}
	var lines []string
	for word := range strings.SplitSeq(text, " ") {
		if last := len(lines) - 1; last >= 0 && columns(lines[last])+1+columns(word) <= most {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// notes returns the small print of a node: its skipRange, and in words the
// edges from it that have no line.
func (l *lane) notes(row int, takenDrawn, declaredDrawn bool) []string {
	n := &l.nodes[row]
	var notes []string
	if n.skipRange != "" {
		notes = append(notes, "skipRange "+n.skipRange)
	}
	if !takenDrawn && n.next != none && n.next != row-1 {
		notes = append(notes, "→ "+l.hopNote(n))
	}
	if !declaredDrawn && n.unused != nil {
		notes = append(notes, fold("not taken: "+l.unusedNote(n), 44)...)
	}
	if b := l.bridge; b != nil && b.from == row && b.lane == nil {
		notes = append(notes, "bridge to "+b.label+" in "+b.channel)
	}
	return notes
}
