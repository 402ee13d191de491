package build

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Options adjust a build. The zero value needs no registry and no settings.
// Wherever they refer to a bundle, its name or its version will do, as
// graph.Lookup reads them. A version that several bundles share is an error.
type Options struct {
	// Mode overrides each package's ci.yaml, which overrides graph.Semver.
	Mode graph.Mode
	// NoBridges leaves channels unlinked, as a mode from ci.yaml does.
	NoBridges bool
	// Image names each bundle's image. Without it, a bundle that was not
	// pulled from one has its objects inline.
	Image *ImageTemplate
	// Digests gives bundles a digest in place of the tag from Image, or a whole
	// image reference.
	Digests map[string]string
	// BundleObjects writes olm.bundle.object beside an image, in place of
	// olm.csv.metadata.
	BundleObjects bool
	// Exclude leaves out bundles, each given by its name, version or folder.
	Exclude []string
	// SkipRange is given to each bundle that has none of its own, when it is first
	// linked or added. Those that the existing package has stay as they are.
	SkipRange *RangeTemplate
	// Icon is the package's, in place of one from a bundle or a template.
	Icon *declcfg.Icon

	// Channels put a bundle in the channel of each rule that it matches, in
	// place of those that it declares. One that matches none keeps those.
	Channels []ChannelRule
	// Promotions list, by channel, bundles that are in it besides.
	Promotions map[string][]string
	// DefaultChannel overrides what the bundles declare. It is named after the
	// newest release.
	DefaultChannel *ChannelName
	// Withdrawn are releases to take out as edit.Remove would. Name is enough
	// for one that the sources or the existing catalog have.
	Withdrawn []catalog.Withdrawal
	// PruneBelow drops older releases as edit.Prune would.
	PruneBelow *graph.Version
	// NoPruneEdges has that add no edge, so their clusters move on only where one
	// is there already.
	NoPruneEdges bool
	// Heads gives, by channel, the newest entry that this catalog offers.
	Heads map[string]string
	// Without leaves bundles out once the package is linked, as by a template. An
	// entry that replaces one takes over its edges.
	Without []string
	// Deprecations are written to olm.deprecations.
	Deprecations []catalog.Deprecation

	// Packages holds, by name, options that take the place of all those above.
	Packages map[string]Options

	// Over is the folder of a catalog that the build continues, if it exists.
	// Each package is checked against what it is there, and keeps what edits
	// have done to it.
	Over string
	// Like are the folders of its sibling catalogs. A package that Over lacks starts
	// as the first of them has it: it keeps those edits and that layout of files, and
	// a fault that they share is pre-existing.
	Like []string
	// Pin, if set, returns the given images with digests in place of tags. It
	// is not asked about a bundle that is already published by digest.
	Pin func(ctx context.Context, images []string) ([]string, error)
	// Omit, if set, picks the bundles that this catalog does not offer, though
	// its clusters may run them. Their successors take over their edges.
	Omit func(*bundle.Bundle) (bool, []finding.Finding)
	// Lint adjusts the check of each package.
	Lint lint.Options
	// Progress, if set, is told how many bundles have been read. It may be
	// called from several goroutines at once.
	Progress func(done, total int)
}

// For returns the options that hold for one package.
func (o Options) For(pkg string) Options {
	own, ok := o.Packages[pkg]
	if !ok {
		return o
	}
	own.Over, own.Like, own.Pin, own.Omit, own.Lint, own.Progress = o.Over, o.Like, o.Pin, o.Omit, o.Lint, o.Progress
	return own
}

// forOnePackage reports whether the options say what can hold for only one.
func (o Options) forOnePackage() bool {
	return len(o.Withdrawn)+len(o.Promotions)+len(o.Deprecations)+len(o.Digests) > 0 || o.PruneBelow != nil
}

// Withdraws returns the item of Withdrawn that is about the bundle. It knows of
// no other bundle, so 1.0.0 means 1.0.0+2 unless the options are from
// Result.Resolve.
func (o Options) Withdraws(b graph.Bundle) (catalog.Withdrawal, bool) {
	for _, w := range o.Withdrawn {
		if couldMean(w.Name, b) {
			return w, true
		}
	}
	return catalog.Withdrawal{}, false
}

// channelsOf returns the channels of a release under options from Result.Resolve.
func (o Options) channelsOf(r graph.Release) []string {
	var channels []string
	for _, rule := range o.Channels {
		if (rule.Prereleases || !r.Version.Prerelease()) && (rule.Versions == nil || rule.Versions.Contains(r.Version)) {
			channels = append(channels, rule.Name.For(r.Version))
		}
	}
	if channels == nil {
		channels = slices.Clone(r.Channels)
	}
	for _, channel := range slices.Sorted(maps.Keys(o.Promotions)) {
		if slices.Contains(o.Promotions[channel], r.Name) {
			channels = append(channels, channel)
		}
	}
	return channels
}

// ChannelRule says which bundles are in a channel.
type ChannelRule struct {
	Name *ChannelName
	// Versions is nil for all of them.
	Versions *graph.Range
	// Prereleases match only if this is set.
	Prereleases bool
}

// ChannelName names a channel, or one for each major or minor version.
type ChannelName struct{ template *template.Template }

// ParseChannelName reads a Go template over .Major and .Minor, such as
// "stable-{{.Major}}.{{.Minor}}".
func ParseChannelName(text string) (*ChannelName, error) {
	parsed, err := template.New("channel").Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the channel's name does not parse: %w", err)
	}
	var name strings.Builder
	if err := parsed.Execute(&name, channelFields{}); err != nil {
		return nil, fmt.Errorf("a channel's name can use .Major and .Minor: %w", err)
	}
	if strings.TrimSpace(name.String()) == "" {
		return nil, fmt.Errorf("the channel's name %q is empty", text)
	}
	return &ChannelName{parsed}, nil
}

type channelFields struct{ Major, Minor uint64 }

// For returns the name of the channel for a version.
func (n *ChannelName) For(v graph.Version) string {
	var name strings.Builder
	// A branch that fails leaves the name short or empty, for lint to report.
	_ = n.template.Execute(&name, channelFields{v.Semver.Major, v.Semver.Minor})
	return name.String()
}

// place gives a bundle its channels, and the edges that it was added with. If it
// was added to named channels, the options' channel rules do not apply to it.
func (o Options) place(b *bundle.Bundle, given relink.Given) {
	given.Apply(b)
	if len(given.Channels) > 0 {
		o.Channels = nil
	}
	b.Channels = o.channelsOf(b.Release)
}

// drops reports whether the options withdraw or prune a bundle.
func (o Options) drops(b graph.Bundle) bool {
	_, withdrawn := o.Withdraws(b)
	pruned := o.PruneBelow != nil && b.Version.Compare(*o.PruneBelow) < 0
	return b.Name != "" && (withdrawn || pruned)
}
