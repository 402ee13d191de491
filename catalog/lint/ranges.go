package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// skipRange is an entry's range with what it holds.
type skipRange struct {
	*catalog.Entry
	channel *channel
	holds   graph.Range
	err     error
}

func (p *pass) findSkipRanges() []skipRange {
	var all []skipRange
	for c, e := range p.entries() {
		if e.SkipRange == "" {
			continue
		}
		r := skipRange{Entry: e, channel: c, holds: c.chain.Range(e.Name)}
		if r.holds.Empty() {
			_, r.err = graph.ParseRange(e.SkipRange)
		}
		all = append(all, r)
	}
	return all
}

func (r skipRange) finding(message, detail string) finding.Finding {
	return finding.Finding{
		Position: r.EdgePos(graph.SkipRange, ""), Channel: r.channel.Name, Bundle: r.Name, Detail: detail,
		Message: fmt.Sprintf("the skipRange %q of %s %s", r.SkipRange, r.Name, message),
	}
}

// rewriteRange returns the fix that gives an entry another skipRange, or none.
func rewriteRange(e *catalog.Entry, text string) (string, []finding.Edit) {
	if text == "" {
		return "delete the skipRange of " + e.Name, edit(e.SkipRangePos, finding.Delete, "", "")
	}
	return fmt.Sprintf("change the skipRange of %s to %q", e.Name, text), edit(e.SkipRangePos, finding.Set, "", text)
}

// belowEntry returns the text of a range, cut short if it reaches above the
// entry's own version.
func (p *pass) belowEntry(e *catalog.Entry, text string) string {
	r, err := graph.ParseRange(text)
	if b, known := p.versions[e.Name]; known && err == nil && !r.Above(b.Version).Empty() {
		return r.Below(b.Version).String()
	}
	return text
}

var invalidRange = &check{
	rule: "invalid-range",
	run: func(p *pass) {
		for _, r := range p.skipRanges() {
			if r.err == nil {
				continue
			}
			f := r.finding("does not parse", "opm rejects this, and OLM would not make the upgrades that it is meant to allow.")
			f.Fix = `write it like ">=1.0.0 <1.2.0": full versions with no "v", a space for AND and || for OR`
			if respelt, ok := graph.RespellRange(r.SkipRange); ok {
				f.Fix, f.Edits = rewriteRange(r.Entry, p.belowEntry(r.Entry, respelt))
			}
			p.report(f)
		}
	},
}

var (
	hyphenRange = regexp.MustCompile(`(\d\S*) +- +(\d\S*)`)
	tildeRange  = regexp.MustCompile(`~ *(\d+\.(?:\d+\.)?x)`)
	caretRange  = regexp.MustCompile(`\^ *([1-9]\d*)\.(\d+\.)?x`)
)

// misread returns what a range in npm's dialect means there, if that parses
// and OLM reads something else.
func misread(text string, holds graph.Range) (string, bool) {
	if !strings.ContainsAny(text, "x~^") && !strings.Contains(text, " - ") {
		return "", false
	}
	meant := hyphenRange.ReplaceAllString(strings.ReplaceAll(text, ".x.x", ".x"), ">=$1 <=$2")
	meant = caretRange.ReplaceAllString(tildeRange.ReplaceAllString(meant, "$1"), ">=$1.${2}x <=$1.x")
	r, err := graph.ParseRange(meant)
	return r.String(), err == nil && !r.Empty() && r.String() != holds.String()
}

func holdings(r graph.Range) string {
	if r.Empty() {
		return "no version at all"
	}
	return r.String()
}

var misleadingRange = &check{
	rule: "misleading-range",
	run: func(p *pass) {
		for _, r := range p.skipRanges() {
			if meant, ok := misread(r.SkipRange, r.holds); ok && r.err == nil {
				f := r.finding("does not mean what it seems to", fmt.Sprintf("opm accepts it, but to OLM it holds %s.", holdings(r.holds)))
				f.Fix, f.Edits = rewriteRange(r.Entry, p.belowEntry(r.Entry, meant))
				p.report(f)
			}
		}
	},
}

var emptyRange = &check{
	rule: "empty-range",
	run: func(p *pass) {
		for _, r := range p.skipRanges() {
			if _, misleads := misread(r.SkipRange, r.holds); r.err != nil || misleads {
				continue
			}
			b, known := p.versions[r.Name]
			if !r.holds.Empty() && (!known || !r.holds.Contains(b.Version)) {
				continue
			}
			f := r.finding("holds no version at all", "opm accepts it, but no cluster upgrades by it.")
			f.Fix = "give the oldest version that may upgrade, then the entry's own, as in \">=1.0.0 <1.2.0\""
			switch {
			case known && r.SkipRange == fmt.Sprintf(">=%s <%[1]s", b.Version.Semver):
				// A template for "my minor line so far" gives this to a line's first release.
				f.Severity = finding.Note
			case known && !r.holds.Empty() && r.holds.Below(b.Version).Empty() && r.holds.Above(b.Version).Empty() && len(b.Version.Semver.Build) == 0 && b.Version.Release == "":
				f.Message = r.finding("holds only that entry's own version", "").Message
			case !r.holds.Empty():
				continue
			}
			p.report(f)
		}
	},
}

var rangeCoversLater = &check{
	rule: "range-covers-later",
	run: func(p *pass) {
		downgrading := map[finding.Position]bool{}
		for _, c := range p.channels {
			for _, f := range c.downgrades() {
				for _, e := range append(slices.Clip(f.Edits), finding.Edit{Position: f.Position}) {
					downgrading[placeOf(e.Position)] = true
				}
			}
		}
		for _, r := range p.skipRanges() {
			b, known := p.versions[r.Name]
			// OLM v0 ignores the range of an entry that is off the chain.
			if !known || r.holds.Above(b.Version).Empty() || r.channel.chain.Err() == nil && !r.channel.chain.OnChain(r.Name) {
				continue
			}
			if _, misleads := misread(r.SkipRange, r.holds); misleads || downgrading[placeOf(r.EdgePos(graph.SkipRange, ""))] {
				continue
			}
			f := r.finding("holds later versions", fmt.Sprintf(
				"It holds %s. No cluster is hurt today, but OLM v0 moves one back to %s when it runs such a version and nothing nearer the head takes it on.",
				r.holds.Above(b.Version), r.Name))
			if f.Fix, f.Edits = rewriteRange(r.Entry, r.holds.Below(b.Version).String()); r.holds.Below(b.Version).Empty() {
				f.Fix, f.Edits = fmt.Sprintf("give the older versions that may upgrade to it, as in \"<%s\"", b.Version.Semver), nil
			}
			p.report(f)
		}
	},
}

// placeOf strips a position of its line's text, which may be a whole file.
func placeOf(pos finding.Position) finding.Position {
	return finding.Position{File: pos.File, Line: pos.Line, Column: pos.Column}
}
