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
	// mayRefuse marks those of clusterChecks that find something which opm rejects.
	mayRefuse bool
	// run examines one package.
	run func(*pass)
}

func (c *check) severity() finding.Severity { return rules.Must(c.rule).Severity }

// opmChecks find only what opm rejects.
var opmChecks = []*check{
	missingPackage, packageName, defaultChannel, emptyChannel, missingName, duplicateName,
	missingBundle, unlistedBundle, invalidDeprecation,
	packageProperty, invalidVersion, duplicateVersion, releaseName, missingImage, invalidImage,
	emptySkip, invalidRange, multipleHeads, brokenChain,
}

// clusterChecks find what hurts clusters, and say for themselves where opm
// rejects it too.
var clusterChecks = []*check{
	invalidName, nameVersion, duplicateProperty, maxOpenShift, invalidWithdrawal,
	mistypedEdge, cycle, stranded, downgrade, emptyRange, misleadingRange, rangeCoversLater, headNotHighest, v1Stalls,
	apiVersionDropped, storedVersionDropped, crdIncompatible, installModeLost,
	invalidDependency, costlyConstraint, unmetDependency,
	channelRemoved, bundleChanged, defaultChannelChanged, switchLost, prunedPathLost, startingCSVLost,
	minorHop, unpinnedImage, registryNotAllowed,
	v1Refusal, v1Tie,
}

// Who is hurt, as a finding's detail ends.
const (
	opmRejects = "opm rejects this."
	bothRefuse = "opm rejects this, and OLM v0 cannot resolve the channel."
)

// edit returns one edit, or none where the value was not read from a file.
func edit(at finding.Position, action finding.Action, key, value string) []finding.Edit {
	if at.Line == 0 {
		return nil
	}
	return []finding.Edit{{Position: at, Action: action, Key: key, Value: value}}
}
