package lint

import (
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

var invalidDeprecation = &check{
	rule: "invalid-deprecation",
	run: func(p *pass) {
		type reference struct{ schema, name string }
		seen := map[reference]bool{}
		for _, d := range p.pkg.Deprecations {
			message, fix := deprecationFault(p, d)
			if ref := (reference{d.Schema, d.Name}); seen[ref] {
				message, fix = "this is deprecated twice", "delete one of the entries"
			} else {
				seen[ref] = true
			}
			if message != "" {
				p.report(finding.Finding{Position: d.Pos, Message: message, Detail: opmRejects, Fix: fix})
			}
		}
	},
}

func deprecationFault(p *pass, d catalog.Deprecation) (message, fix string) {
	const orDelete = "correct the name, or delete the entry"
	switch d.Schema {
	case declcfg.SchemaPackage:
		if d.Name != "" {
			return "a reference to the package takes no name", "delete the name"
		}
	case declcfg.SchemaChannel:
		if p.graph.Chain(d.Name) == nil && p.whole() {
			return fmt.Sprintf("there is no channel %q to deprecate", d.Name), orDelete
		}
	case declcfg.SchemaBundle:
		if p.bundles[d.Name] == nil && p.whole() {
			return fmt.Sprintf("there is no bundle %q to deprecate", d.Name), orDelete
		}
	default:
		return fmt.Sprintf("a deprecation cannot refer to the schema %q", d.Schema), "set reference.schema to olm.package, olm.channel or olm.bundle"
	}
	if d.Message == "" {
		return "this deprecation has no message", "add a message that tells users what to do"
	}
	return "", ""
}
