package relink

import (
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
)

// LikelyDefault returns the channel that a new user would want. It prefers one
// called stable, then one whose head is no prerelease, then the newest head.
func LikelyDefault(g *graph.Graph) *graph.Chain {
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
