package lint

import (
	"cmp"
	"fmt"

	"github.com/olmgraph/olmgraph/finding"
)

var emptySkip = &check{
	rule: "empty-skip",
	run: func(p *pass) {
		for c, e := range p.entries() {
			for i, name := range e.Skips {
				if name != "" {
					continue
				}
				var at finding.Position
				if i < len(e.SkipsPos) {
					at = e.SkipsPos[i]
				}
				p.report(finding.Finding{
					Position: cmp.Or(at, e.Pos), Channel: c.Name, Bundle: e.Name, Detail: opmRejects,
					Message: fmt.Sprintf("the skips of %s hold an empty name", e.Name), Fix: "delete that item",
					Edits: edit(at, finding.Delete, "", ""),
				})
			}
		}
	},
}
