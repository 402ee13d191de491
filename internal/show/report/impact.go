package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var toneStyles = map[tone]Style{toneUnattended: Yellow, toneHarmful: Red}

// ImpactText prints an outline of each package that changes, and a summary.
func ImpactText(w io.Writer, change diff.Impact, color bool) error {
	out := bufio.NewWriter(w)
	for _, p := range change.Packages {
		title := "package " + p.Name
		if p.Change != diff.Changed {
			title += " (" + string(p.Change) + ")"
		}
		fmt.Fprintln(out, Bold.Paint(color, printable.Line(title)))
		for _, line := range newChangedPackage(&p).outline() {
			text := toneStyles[line.tone].Paint(color && line.tone != toneQuiet, printable.Line(line.text))
			fmt.Fprintln(out, strings.Repeat("  ", line.depth+1)+text)
		}
	}
	fmt.Fprintln(out, impactSummary(change))
	return out.Flush()
}

// ImpactCoverage is a sentence on how much was compared.
func ImpactCoverage(change diff.Impact) string {
	size := func(packages, bundles int) string {
		return printable.Count(packages, "package") + " with " + printable.Count(bundles, "bundle")
	}
	return fmt.Sprintf("Compared %s in the old catalog, and %s in the new.",
		size(change.OldPackages, change.Checked.Published), size(change.Checked.Packages, change.Checked.Bundles))
}

// effect is what a change does to the clusters on one version.
type effect int

const (
	startsUpgrading effect = iota
	startsInVain
	missesHead
	dependsOnChannel
)

// effectSentences each take a count of versions.
var effectSentences = []string{
	startsUpgrading:  "Clusters on %s will start upgrading, unattended where approval is automatic.",
	startsInVain:     "Clusters on %s will move, but only to get stuck or to loop.",
	missesHead:       "Clusters on %s will not reach the head of their channel.",
	dependsOnChannel: "For clusters on %s, what happens depends on their Subscription's channel.",
}

// impactSummary sums up the whole change, and counts each version only once.
func impactSummary(change diff.Impact) string {
	if len(change.Packages) == 0 {
		return "Nothing changes for clusters."
	}
	counts := make([]int, len(effectSentences))
	for _, p := range change.Packages {
		for _, e := range effectsOf(&p) {
			counts[e]++
		}
	}
	sentences := []string{printable.Count(len(change.Packages), "package") + " changed."}
	if counts[startsUpgrading]+counts[startsInVain]+counts[dependsOnChannel] == 0 {
		sentences = append(sentences, "No cluster will start upgrading.")
	}
	for e, n := range counts {
		if n > 0 {
			sentences = append(sentences, fmt.Sprintf(effectSentences[e], printable.Count(n, "version")))
		}
	}
	return strings.Join(sentences, " ")
}

// effectsOf returns, by bundle name, the effects that a summary tells of.
func effectsOf(p *diff.Package) map[string]effect {
	effects := map[string]effect{}
	add := func(m diff.Move, e effect) {
		for _, name := range m.From {
			if other, met := effects[name]; met && other != e {
				effects[name] = dependsOnChannel
			} else {
				effects[name] = e
			}
		}
	}
	for _, c := range p.Channels {
		for _, m := range c.Moves {
			switch arrives := m.New.Outcome == graph.AtHead; {
			case m.Kind == diff.Starts && arrives:
				add(m, startsUpgrading)
			case m.Kind == diff.Starts:
				add(m, startsInVain)
			case !arrives:
				add(m, missesHead)
			}
		}
	}
	// With no channel named, a cluster that rests on the head of an old channel
	// counts as stuck. That is no harm which the change has done.
	for _, m := range p.NoChannel {
		if m.Kind == diff.Starts {
			add(m, startsUpgrading)
		}
	}
	return effects
}

// ImpactMarkdown prints an outline and a picture of each package that changes, and
// what was compared.
func ImpactMarkdown(w io.Writer, change diff.Impact) error {
	_, err := io.WriteString(w, impactPage(change)+"\n"+ImpactCoverage(change)+"\n")
	return err
}

// diffMarks colour a line in a block of the language diff.
var diffMarks = map[tone]string{toneQuiet: "  ", toneUnattended: "! ", toneHarmful: "- "}

// impactPage gives the outlines first call on the room, and pictures what is left.
func impactPage(change diff.Impact) string {
	room := roomForImpact
	var sections []string
	for _, p := range change.Packages {
		lines := newChangedPackage(&p).outline()
		section := "\n### Package " + codeSpan(p.Name)
		if p.Change != diff.Changed {
			section += " (" + string(p.Change) + ")"
		}
		section += "\n\n" + block("diff", roomForImpact/2, len(lines), func(i int) string {
			return diffMarks[lines[i].tone] + strings.Repeat("  ", lines[i].depth) + printable.Line(lines[i].text)
		})
		if len(section) > room {
			break
		}
		room, sections = room-len(section), append(sections, section)
	}
	var page strings.Builder
	fmt.Fprintf(&page, "## What changes for clusters\n\n%s\n", impactSummary(change))
	for i, section := range sections {
		page.WriteString(section)
		if chart, ok := picture(&change.Packages[i]); ok && len(chart) < room {
			chart = "\n" + fenced("mermaid", chart)
			room -= len(chart)
			page.WriteString(chart)
		}
	}
	if rest := len(change.Packages) - len(sections); rest > 0 {
		fmt.Fprintf(&page, "\nThere is no room here for %s; `olmgraph diff` lists them all.\n", printable.Count(rest, "more package"))
	}
	return page.String()
}
