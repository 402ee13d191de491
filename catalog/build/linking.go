package build

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// reportLinking says where linking departed from what the bundles
// declare, or could not do all that it should.
func (r *Result) reportLinking(linked graph.Linked, g *graph.Graph, bundles []*bundle.Bundle) {
	r.Findings = append(r.Findings, LinkFindings(linked, bundles)...)
	droppedFrom := map[string][]string{}
	for _, m := range linked.Dropped {
		if c := g.Chain(m.Channel); c != nil {
			droppedFrom[m.Bundle] = append(droppedFrom[m.Bundle], m.Channel)
		}
	}
	for _, b := range bundles {
		if _, kept := g.Bundle(b.Name); !kept || droppedFrom[b.Name] != nil {
			r.add(dropped(b, droppedFrom[b.Name], g, r.Mode))
		}
	}
}

// LinkFindings says where linking departed from what the bundles declare,
// or could not bridge a channel.
func LinkFindings(linked graph.Linked, bundles []*bundle.Bundle) []finding.Finding {
	if len(bundles) == 0 {
		return nil
	}
	byName := map[string]*bundle.Bundle{}
	for _, b := range bundles {
		byName[b.Name] = b
	}
	var findings []finding.Finding
	for _, o := range linked.Overrides {
		if b := byName[o.Bundle]; b != nil {
			findings = append(findings, overridden(o, b))
		}
	}
	for _, m := range linked.DeadEnds {
		findings = append(findings, finding.Finding{
			Rule: "no-bridge", Severity: finding.Warning, Position: cmp.Or(byName[m.Bundle], bundles[len(bundles)-1]).Pos.Name, Channel: m.Channel, Bundle: m.Bundle,
			Message: fmt.Sprintf("no channel leads on from %s, the end of channel %s", m.Bundle, m.Channel),
			Detail:  "Every release of the next minor line is skipped, and a bridge never goes over a minor line.",
			Fix:     "if that upgrade is safe, name it in the skips of a later release",
		})
	}
	for i := range findings {
		findings[i].Package = bundles[0].Package
	}
	return findings
}

func overridden(o graph.Override, b *bundle.Bundle) finding.Finding {
	f := finding.Finding{Rule: "edge-overridden", Severity: finding.Warning, Position: declaredAt(b, o.Declared), Channel: o.Channel, Bundle: o.Bundle}
	switch {
	case o.Edge == graph.SkipRange:
		f.Position = b.Pos.SkipRange
		f.Message = fmt.Sprintf("the skipRange %q of %s would pull later versions back; using %s", o.Declared, o.Bundle, cmp.Or(quoted(o.Used), "none"))
		f.Fix = "end the range below the bundle's own version"
	case o.Downgrade || o.Declared == o.Bundle:
		f.Message = fmt.Sprintf("%s %s %s, which is not older; leaving that edge out", o.Bundle, o.Edge, o.Declared)
		f.Fix = "name only older bundles"
	case o.Edge == graph.Skips:
		f.Message = fmt.Sprintf("%s skips %s, which is on the replaces chain; taking over its edges", o.Bundle, o.Declared)
		f.Detail = fmt.Sprintf("OLM v0 ignores the edges of a skipped entry, so clusters that upgrade through %s would be stranded.", o.Declared)
		f.Position = cmp.Or(f.Position, b.Pos.Name)
		f.Fix = "in later releases, replace a bundle that nothing skips"
	default:
		f.Severity = finding.Note
		f.Message = fmt.Sprintf("%s declares that it replaces %s, but in channel %s it follows %s", o.Bundle, o.Declared, o.Channel, cmp.Or(o.Used, "no entry"))
	}
	return f
}

func quoted(s string) string {
	if s == "" {
		return ""
	}
	return fmt.Sprintf("%q", s)
}

// dropped is the finding for a bundle that is left out of the catalog, or of the
// given channels, which it declares.
func dropped(b *bundle.Bundle, channels []string, g *graph.Graph, mode graph.Mode) finding.Finding {
	f := finding.Finding{
		Rule: "bundle-dropped", Severity: finding.Warning, Position: b.Pos.Name, Bundle: b.Name,
		Message: fmt.Sprintf("%s is left out of the catalog, as no channel's head leads back to it", b.Name),
		Detail:  "Clusters on it still upgrade, but it can no longer be a startingCSV.",
		Fix:     "have a newer CSV replace or skip it",
	}
	reachesHead := func(c *graph.Chain) bool { return c.Fate(b.Bundle).Outcome == graph.AtHead }
	if len(channels) == 0 {
		if !slices.ContainsFunc(g.Chains(), reachesHead) {
			f.Detail = "Clusters on it are stranded: they never upgrade, in any channel."
		}
		if mode != graph.Declared && len(g.Chains()) > 1 {
			f.Detail += " It cannot be linked by version, as nothing says which channel it is in."
		}
		return f
	}
	if len(channels) == 1 {
		f.Channel = channels[0]
	}
	if _, kept := g.Bundle(b.Name); kept {
		f.Message = fmt.Sprintf("%s is left out of channel %s, whose head does not lead back to it", b.Name, printable.List(channels))
	}
	f.Hints = []finding.Hint{{Text: "or link by version", Option: "mode", Values: []string{string(graph.Semver)}}}
	if stuck := slices.DeleteFunc(slices.Clone(channels), func(c string) bool { return reachesHead(g.Chain(c)) }); len(stuck) > 0 {
		f.Detail = fmt.Sprintf("Clusters on it never upgrade in channel %s.", printable.List(stuck))
	}
	return f
}
