package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// chooseDefaultChannel sets and returns the default channel: that of the newest
// bundle which names one, else the best guess, which it reports.
func (r *Result) chooseDefaultChannel(g *graph.Graph) *graph.Chain {
	if len(g.Chains()) == 0 {
		return nil
	}
	guess := likelyDefault(g)
	f := finding.Finding{
		Rule: "default-channel-guessed", Severity: finding.Note, Position: r.Bundles[len(r.Bundles)-1].Pos.Channels, Channel: guess.Name,
		Message: fmt.Sprintf("no bundle of %s names a default channel; using %s", r.Name, guess.Name),
		Fix:     "set the annotation operators.operatorframework.io.bundle.channel.default.v1 in the next release",
	}
	for _, b := range slices.Backward(r.Bundles) {
		if b.DefaultChannel == "" {
			continue
		}
		if chain := g.Chain(b.DefaultChannel); chain != nil {
			r.Package.DefaultChannel, r.Package.DefaultChannelPos = chain.Name, b.Pos.DefaultChannel
			return chain
		}
		f.Severity, f.Position, f.Bundle = finding.Warning, b.Pos.DefaultChannel, b.Name
		f.Message = fmt.Sprintf("%s names the default channel %s, which no bundle is in; using %s", b.Name, b.DefaultChannel, guess.Name)
		break
	}
	r.add(f)
	r.Package.DefaultChannel = guess.Name
	return guess
}

// likelyDefault returns the channel that a new user would want: one called
// stable if there is any, and among those the one with the newest release.
func likelyDefault(g *graph.Graph) *graph.Chain {
	merits := func(c *graph.Chain) ([]int, graph.Bundle) {
		head, _ := c.Head()
		merits := []int{0, 0}
		if name := strings.ToLower(c.Name); strings.Contains(name, "stable") && !strings.Contains(name, "unstable") {
			merits[0] = 1
		}
		if !head.Version.Prerelease() {
			merits[1] = 1
		}
		return merits, head
	}
	return slices.MaxFunc(g.Chains(), func(a, b *graph.Chain) int {
		meritsA, headA := merits(a)
		meritsB, headB := merits(b)
		if order := slices.Compare(meritsA, meritsB); order != 0 {
			return order
		}
		return headA.Compare(headB)
	})
}
