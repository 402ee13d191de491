package graph

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// Range is the set of versions that a skipRange or versionRange holds. The
// zero Range is empty.
//
// The library that OLM uses gives only a predicate. A Range is that predicate
// as sorted intervals, so that it can be indexed, compared and printed.
type Range struct {
	// edges alternate: the first opens an interval and the second closes it.
	// After an odd number, the last interval has no end.
	edges []cut
}

// cut is a point between versions: just below a version, or just above it.
type cut struct {
	at    semver.Version
	above bool
}

// lowest is the cut below every version.
var lowest = below(semver.Version{Pre: []semver.PRVersion{{IsNum: true}}})

func below(v semver.Version) cut {
	v.Build = nil
	return cut{at: v}
}

func above(v semver.Version) cut {
	v.Build = nil
	return cut{at: v, above: true}
}

// next returns the lowest version above the cut.
func (c cut) next() semver.Version {
	v := c.at
	if c.above {
		if len(v.Pre) == 0 {
			v.Patch++
		}
		v.Pre = append(slices.Clip(v.Pre), semver.PRVersion{IsNum: true})
	}
	return v
}

func (c cut) compare(d cut) int {
	switch order := c.at.Compare(d.at); {
	case order != 0 || c.above == d.above:
		return order
	case c.above:
		return 1
	}
	return -1
}

var errEmptyAlternative = errors.New("an alternative between two || is empty")

// fewTerms is the most that are sampled as one. Sampling tests each term of a range at
// each version that the range names, so a longer one is taken in halves.
const fewTerms = 16

// ParseRange reads a range as opm and both versions of OLM do.
func ParseRange(text string) (Range, error) {
	if strings.Count(text, " ") < fewTerms {
		return sampleText(text)
	}
	if _, err := semver.ParseRange(text); err != nil {
		return Range{}, err
	}
	terms := termsOf(text)
	for i := 1; i < len(terms); i++ {
		if terms[i-1] != "||" || terms[i] != "||" {
			continue
		}
		// The library gets as far as an empty alternative unless those before it hold every version.
		r, err := sampleInHalves(terms[:i-1])
		if err == nil && !(Range{[]cut{lowest}}).Without(r).Empty() {
			return Range{}, errEmptyAlternative
		}
		return r, err
	}
	return sampleInHalves(terms)
}

// termsOf returns the comparisons and each || of a range. As in the library, a space after
// an operator parts nothing, and a term of one character is dropped.
func termsOf(text string) []string {
	var terms []string
	var term strings.Builder
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' }) {
		term.WriteString(word)
		if strings.TrimRight(word, "<>=") != word {
			continue
		}
		if term.Len() > 1 {
			terms = append(terms, term.String())
		}
		term.Reset()
	}
	return terms
}

// sampleInHalves parts the terms at the || nearest the middle or, within one
// alternative, at the middle.
func sampleInHalves(terms []string) (Range, error) {
	if len(terms) <= fewTerms {
		return sampleText(strings.Join(terms, " "))
	}
	middle := len(terms) / 2
	left, right, join := terms[:middle], terms[middle:], Range.intersect
	for offset := range 2*middle + 1 {
		i := middle + offset/2
		if offset%2 == 1 {
			i = middle - offset/2 - 1
		}
		if i < len(terms) && terms[i] == "||" {
			left, right, join = terms[:i], terms[i+1:], Range.Union
			break
		}
	}
	first, errFirst := sampleInHalves(left)
	second, errSecond := sampleInHalves(right)
	return join(first, second), cmp.Or(errFirst, errSecond)
}

// sampleText returns the range of the library's predicate for the text.
func sampleText(text string) (r Range, err error) {
	holds, err := semver.ParseRange(text)
	if err != nil {
		return Range{}, err
	}
	// The library accepts "a || || b", and crashes when it tests a version.
	defer func() {
		if recover() != nil {
			r, err = Range{}, errEmptyAlternative
		}
	}()
	// The predicate can change only beside a version that the text names.
	cuts, wild := append(make([]cut, 0, 8), lowest), strings.Contains(text, "x")
	for term := range strings.SplitSeq(text, " ") {
		for _, v := range namedVersions(term, wild) {
			cuts = append(cuts, below(v), above(v))
		}
	}
	slices.SortFunc(cuts, cut.compare)
	return sample(cuts, holds), nil
}

// namedVersions returns every version that a term could compare with. An x
// anywhere near it, even in its operator, may make it a wildcard.
func namedVersions(term string, wild bool) []semver.Version {
	term = strings.TrimLeftFunc(term, func(r rune) bool { return r < '0' || r > '9' })
	var named []semver.Version
	if v, err := semver.Parse(term); err == nil {
		named = append(named, v)
	}
	if !wild {
		return named
	}
	flat := strings.Replace(strings.Replace(term, ".x.x", ".x", 1), ".x", ".0", 1)
	if strings.Count(flat, ".") == 1 {
		flat += ".0"
	}
	if v, err := semver.Parse(flat); err == nil {
		minor, major := v, v
		minor.Minor++
		major.Major++
		named = append(named, v, minor, major)
	}
	return named
}

// sample returns the range of a predicate that changes only at the sorted cuts.
// It tests versions in rising order.
func sample(cuts []cut, holds func(semver.Version) bool) Range {
	var r Range
	for _, c := range cuts {
		if holds(c.next()) != (len(r.edges)%2 == 1) {
			r.edges = append(r.edges, c)
		}
	}
	return r
}

// between returns the versions from one cut to another.
func between(from, to cut) Range {
	if from.compare(to) >= 0 {
		return Range{}
	}
	return Range{[]cut{from, to}}
}

// Contains reports whether the range holds v. Build metadata and the release
// play no part.
func (r Range) Contains(v Version) bool { return r.holds(v.Semver) }

func (r Range) holds(v semver.Version) bool { return cutsBelow(r.edges, v)%2 == 1 }

// cutsBelow returns how many of the sorted cuts lie below v.
func cutsBelow(cuts []cut, v semver.Version) int {
	n, _ := slices.BinarySearchFunc(cuts, above(v), cut.compare)
	return n
}

// Empty reports whether the range holds no version at all.
func (r Range) Empty() bool { return len(r.edges) == 0 }

// Below returns the part of the range that lies below v.
func (r Range) Below(v Version) Range { return r.intersect(between(lowest, below(v.Semver))) }

// Above returns the part of the range that lies above v.
func (r Range) Above(v Version) Range { return r.intersect(Range{[]cut{above(v.Semver)}}) }

// Union returns the versions that either range holds.
func (r Range) Union(s Range) Range {
	return r.combine(s, func(inR, inS bool) bool { return inR || inS })
}

// Without returns the versions that r holds and s does not.
func (r Range) Without(s Range) Range {
	return r.combine(s, func(inR, inS bool) bool { return inR && !inS })
}

func (r Range) intersect(s Range) Range {
	return r.combine(s, func(inR, inS bool) bool { return inR && inS })
}

// combine returns the versions that keep accepts, in one pass over both ranges.
func (r Range) combine(s Range, keep func(inR, inS bool) bool) Range {
	cuts := make([]cut, 0, len(r.edges)+len(s.edges))
	rest := s.edges
	for _, c := range r.edges {
		for ; len(rest) > 0 && rest[0].compare(c) < 0; rest = rest[1:] {
			cuts = append(cuts, rest[0])
		}
		cuts = append(cuts, c)
	}
	inR, inS := r.rising(), s.rising()
	return sample(append(cuts, rest...), func(v semver.Version) bool { return keep(inR(v), inS(v)) })
}

// rising returns holds for versions that are tested in rising order.
func (r Range) rising() func(semver.Version) bool {
	passed := 0
	return func(v semver.Version) bool {
		for passed < len(r.edges) && r.edges[passed].compare(above(v)) < 0 {
			passed++
		}
		return passed%2 == 1
	}
}

// String returns the range as a skipRange, which is empty for an empty range.
func (r Range) String() string {
	var alternatives []string
	for pair := range slices.Chunk(r.edges, 2) {
		var terms []string
		if len(pair) == 1 || pair[0].compare(lowest) != 0 {
			terms = append(terms, pair[0].term(">=", ">"))
		}
		if len(pair) == 2 {
			terms = append(terms, pair[1].term("<", "<="))
		}
		alternatives = append(alternatives, strings.Join(terms, " "))
	}
	return strings.Join(alternatives, " || ")
}

func (c cut) term(ifBelow, ifAbove string) string {
	if !c.above {
		return ifBelow + c.at.String()
	}
	// The library takes any x for a wildcard, which only >= and < survive.
	if strings.Contains(c.at.String(), "x") {
		return ifBelow + c.next().String()
	}
	return ifAbove + c.at.String()
}

// text is String, or false where the library would misread that: it rewrites
// any identifier that begins with x.
func (r Range) text() (string, bool) {
	text := r.String()
	if !strings.Contains(text, "x") {
		return text, true
	}
	back, err := ParseRange(text)
	return text, err == nil && back.Without(r).Empty() && r.Without(back).Empty()
}

var rangeSpelling = strings.NewReplacer(",", " ", "||", " || ", "<", " <", ">", " >", `"`, "", "'", "", "\u00a0", " ", "\t", " ", "\n", " ")

// RespellRange returns the valid spelling of a range that does not parse but
// has only one reading, such as "<v1.4.0" or ">=1.0.0,<2.0.0".
func RespellRange(text string) (string, bool) {
	var terms []string
	operator := ""
	for term := range strings.FieldsSeq(rangeSpelling.Replace(text)) {
		version := strings.TrimLeft(term, "<>=!")
		operator += term[:len(term)-len(version)]
		if version == "" {
			continue
		}
		version = strings.TrimLeft(version, "vV")
		// ">=1.2" and "<1.2" mean 1.2.0 in every dialect; ">1.2" does not.
		if (operator == ">=" || operator == "<") && strings.Count(version, ".") == 1 && strings.Trim(version, "0123456789.") == "" {
			version += ".0"
		}
		if version != "||" && (version == "" || version[0] < '0' || version[0] > '9') {
			return "", false
		}
		terms, operator = append(terms, operator+version), ""
	}
	respelt := strings.Join(terms, " ")
	r, err := ParseRange(respelt)
	return respelt, err == nil && operator == "" && !r.Empty()
}
