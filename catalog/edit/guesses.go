package edit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// channelGuesses says what is in doubt about the channels of p, which b has left:
// where more than one catalog would have come to was by adding it.
func channelGuesses(was *graph.Graph, p *catalog.Package, b graph.Bundle, mode graph.Mode) []string {
	var guesses []string
	now := p.Graph()
	for _, c := range was.Chains() {
		e, listed := c.Entry(b.Name)
		if !listed {
			continue
		}
		left := now.Chain(c.Name)
		for _, version := range waitingAgain(p, left, c.Name, e) {
			guesses = append(guesses, fmt.Sprintf("the withdrawn %s waits again, with the edges that it seems to have left", version))
		}
		if left == nil {
			continue
		}
		if mode == graph.Declared {
			for _, name := range sharedWith(now, left, e) {
				guesses = append(guesses, fmt.Sprintf("channel %s keeps %s, which may have joined it with that bundle", c.Name, name))
			}
		} else if first, ok := mayHaveReplaced(p, c, left, b); ok {
			guesses = append(guesses, fmt.Sprintf("%s may have replaced a bundle that it now skips", first))
		}
	}
	if reshaped := reshapedRanges(was, now, b); len(reshaped) > 0 && len(was.Chains()) > 1 && mode != graph.Declared {
		guesses = append(guesses, fmt.Sprintf("the bridges to %s may have had other bounds", printable.List(reshaped)))
	}
	return guesses
}

// waitingAgain returns the withdrawn releases that have lost their successor in a
// channel, if its entry had edges that may have been theirs. What is left of the
// channel may be nil.
func waitingAgain(p *catalog.Package, left *graph.Chain, channel string, gone graph.Entry) []graph.Version {
	if len(gone.Skips) < 2 && gone.SkipRange == "" {
		return nil
	}
	var versions []graph.Version
	for _, w := range p.Withdrawals() {
		b, _ := w.Bundle() // lint reports a malformed record
		waits := left == nil || left.Fate(b).Outcome == graph.Stuck
		if waits && slices.Contains(w.Channels, channel) && slices.Contains(gone.Skips, w.Name) {
			versions = append(versions, b.Version)
		}
	}
	return versions
}

// sharedWith returns the bundles that the gone entry named, and that are on the
// chain both of c and of another channel.
func sharedWith(g *graph.Graph, c *graph.Chain, gone graph.Entry) []string {
	return slices.DeleteFunc(append([]string{gone.Replaces}, gone.Skips...), func(name string) bool {
		elsewhere := slices.ContainsFunc(g.Chains(), func(other *graph.Chain) bool { return other != c && other.OnChain(name) })
		return !c.OnChain(name) || !elsewhere
	})
}

// mayHaveReplaced returns the entry that now starts the chain in b's place, if it
// skips a bundle outside the channel and the catalog does not show its CSV.
func mayHaveReplaced(p *catalog.Package, was, now *graph.Chain, b graph.Bundle) (string, bool) {
	outside := func(name string) bool {
		_, listed := now.Entry(name)
		return !listed
	}
	for _, e := range now.Order() {
		old, _ := was.Entry(e.Name)
		if blob := p.Bundle(e.Name); old.Replaces == b.Name && e.Replaces == "" && blob != nil && len(blob.Objects()) == 0 {
			return e.Name, slices.ContainsFunc(e.Skips, outside)
		}
	}
	return "", false
}

// reshapedRanges returns the versions of the entries whose skipRange has changed as
// b left, or holds b, or has its version as a bound.
func reshapedRanges(was, now *graph.Graph, b graph.Bundle) []string {
	var versions []string
	for _, c := range now.Chains() {
		for _, e := range c.Entries() {
			old, _ := was.Chain(c.Name).Entry(e.Name)
			target, _ := now.Bundle(e.Name)
			touches := c.Range(e.Name).Contains(b.Version) || strings.Contains(e.SkipRange, b.Version.Semver.String())
			if (old.SkipRange != e.SkipRange || touches) && !slices.Contains(versions, target.Version.String()) {
				versions = append(versions, target.Version.String())
			}
		}
	}
	return versions
}
