package lint

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

var emptySkip = &check{
	rule: "empty-skip",
	run: func(p *pass) {
		for c, e := range p.entries() {
			if slices.Contains(e.Skips, "") {
				p.report(finding.Finding{
					Position: e.EdgePos(graph.Skips, ""), Channel: c.Name, Bundle: e.Name, Detail: opmRejects,
					Message: fmt.Sprintf("the skips of %s hold an empty name", e.Name), Fix: "delete that item",
				})
			}
		}
	},
}

var invalidRange = &check{
	rule: "invalid-range",
	run: func(p *pass) {
		for c, e := range p.entries() {
			if e.SkipRange == "" || !c.chain.Range(e.Name).Empty() {
				continue
			}
			if _, err := graph.ParseRange(e.SkipRange); err == nil {
				continue
			}
			fix := `write it like ">=1.0.0 <1.2.0": full versions with no "v", a space for AND and || for OR`
			if respelt, ok := graph.RespellRange(e.SkipRange); ok {
				fix = fmt.Sprintf("write it as %q", respelt)
			}
			p.report(finding.Finding{
				Position: e.EdgePos(graph.SkipRange, ""), Channel: c.Name, Bundle: e.Name, Fix: fix,
				Message: fmt.Sprintf("the skipRange %q of %s does not parse", e.SkipRange, e.Name),
				Detail:  "opm rejects this, and OLM would not make the upgrades that it is meant to allow.",
			})
		}
	},
}
