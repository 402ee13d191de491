package lint

import "github.com/olmgraph/olmgraph/finding"

// rule is one kind of fault. It knows nothing of drivers or output formats.
type rule struct {
	// id is permanent.
	id string
	// severity is that of its findings, unless one says otherwise.
	severity finding.Severity
	summary  string
	// check examines one package. It is nil for a rule that is raised elsewhere.
	check func(*pass)
}

var rules = []*rule{
	emptyCatalog, missingPackage, packageName, defaultChannel, emptyChannel, missingName, duplicateName,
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
