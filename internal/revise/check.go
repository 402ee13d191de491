package revise

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
)

// RuleChannelRemoved is the rule of package lint that AllowRemoval lowers.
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

// AllowRemoval lowers to a warning the finding that a channel is gone, for each
// channel that the user has agreed to lose.
func AllowRemoval(findings []finding.Finding, allowed func(channel string) bool) {
	for i := range findings {
		if f := &findings[i]; f.Rule == RuleChannelRemoved && f.Severity == finding.Error && allowed(f.Channel) {
			f.Severity, f.Fix = finding.Warning, ""
		}
	}
}
