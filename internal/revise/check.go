package revise

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
)

// RuleChannelRemoved is the rule of package lint that a prune may be told to break.
const RuleChannelRemoved = "channel-removed"

// Only returns c with none but the named packages, and their remarks.
func Only(c *catalog.Catalog, names ...string) *catalog.Catalog {
	part := &catalog.Catalog{Name: c.Name, Files: c.Files}
	for _, p := range c.Packages {
		if slices.Contains(names, p.Name) {
			part.Packages = append(part.Packages, p)
		}
	}
	for _, f := range c.Remarks {
		if slices.Contains(names, f.Package) {
			part.Remarks = append(part.Remarks, f)
		}
	}
	return part
}

// Adjust applies a project's rule settings to findings that are not from package
// lint. Errors stay as they are: each means that the work could not be done.
func Adjust(o lint.Options, findings []finding.Finding) []finding.Finding {
	var errors, others []finding.Finding
	for _, f := range findings {
		if f.Severity == finding.Error {
			errors = append(errors, f)
		} else {
			others = append(others, f)
		}
	}
	return append(errors, o.Adjust(others)...)
}
