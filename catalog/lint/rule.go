package lint

import (
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// check finds one kind of fault. It knows nothing of drivers or output formats.
type check struct {
	// rule names the page in internal/rules that gives its severity, its
	// documentation and its example.
	rule string
	// run examines one package.
	run func(*pass)
}

func (c *check) severity() finding.Severity { return rules.Must(c.rule).Severity }

var checks = []*check{
	missingPackage, packageName, defaultChannel, emptyChannel, missingName, duplicateName,
	missingBundle, unlistedBundle, invalidDeprecation,
	packageProperty, invalidVersion, duplicateVersion, releaseName, missingImage, invalidImage,
	emptySkip, invalidRange, multipleHeads, cycle, brokenChain, stranded, downgrade,
	channelRemoved, bundleChanged, defaultChannelChanged, switchLost, prunedPathLost, startingCSVLost,
}

// Who is hurt, as a finding's detail ends.
const (
	opmRejects = "opm rejects this."
	bothRefuse = "opm rejects this, and OLM v0 cannot resolve the channel."
)
