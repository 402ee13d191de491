// Package stuck puts into words why OLM v0 leaves a cluster where it is.
package stuck

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Reason explains a bundle for which c.Next is false. It looks at every entry.
func Reason(c *graph.Chain, end graph.Bundle) string {
	hops := c.Declared(end)
	if c.OnChain(end.Name) && c.Range(end.Name).Contains(end.Version) && len(hops) > 1 &&
		slices.ContainsFunc(hops, func(h graph.Hop) bool { return h.To.Name != end.Name && c.OnChain(h.To.Name) && !h.To.Prohibited }) {
		return fmt.Sprintf("The skipRange of %s holds its own version, so OLM v0 takes it for its own successor.", end.Name)
	}
	hops = slices.DeleteFunc(hops, func(h graph.Hop) bool { return h.To.Name == end.Name })
	if len(hops) == 0 {
		return fmt.Sprintf("No entry replaces or skips %s, or holds its version in a skipRange.", end.Name)
	}
	first := hops[0].To
	subject := fmt.Sprintf("The only successor of %s, %s,", end.Name, first.Name)
	if len(hops) > 1 {
		subject = fmt.Sprintf("None of the %d successors of %s can be chosen: %s", len(hops), end.Name, first.Name)
	}
	switch by := c.SkippedBy(first.Name); {
	case len(by) > 0:
		return fmt.Sprintf("%s is skipped by %s, and OLM v0 never installs a skipped bundle.", subject, printable.List(by))
	case first.Prohibited:
		return subject + " has the olm.deprecated property, and OLM v0 never installs such a bundle."
	}
	return subject + " is not on the replaces chain from the head, and OLM v0 looks nowhere else."
}
