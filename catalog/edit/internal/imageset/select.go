package imageset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit/internal/subset"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Selector puts into a set the entries that oc-mirror takes:
//
//	              v2alpha1                 v1alpha2
//	no packages   every package            the same
//	no channels   the default channel      every channel
//	no range      the head                 the same
//	a range       the entries within it    the same, prereleases included
//	full          all channels, whole      the same, unless there is a range
type Selector struct {
	Catalog *catalog.Catalog
	Set     *subset.Set
	V1      bool
	// Heads takes only the newest of what is selected in each channel.
	Heads bool
	// Exact makes an error of a default channel that is left out, as oc-mirror does.
	Exact bool

	Findings []finding.Finding
}

func (s *Selector) report(pkg string, f finding.Finding) {
	f.Package = pkg
	s.Findings = append(s.Findings, f)
}

// Select selects what one item asks for.
func (s *Selector) Select(item Catalog) {
	if len(item.Packages) == 0 {
		for _, p := range s.Catalog.Packages {
			s.selectPackage(item, Package{Channel: Channel{Name: yamldoc.Text{Value: p.Name}}})
		}
	}
	for _, p := range item.Packages {
		if p.Name.Value == "" {
			s.report("", fault(item.Image.Node, "give it one", "a package of this catalog has no name"))
		} else if _, err := s.Catalog.Pick(p.Name.Value); err != nil {
			s.report(p.Name.Value, fault(p.Name.Node, "name a package of the catalog", "%v", err))
		} else {
			s.selectPackage(item, p)
		}
	}
}

func (s *Selector) selectPackage(item Catalog, p Package) {
	g := s.Set.Graph(p.Name.Value)
	if f, bad := s.conflict(item, p); bad {
		s.report(g.Name, f)
		return
	}
	before := len(s.Findings)
	defaultChannel := cmp.Or(p.DefaultChannel.Value, g.DefaultChannel)
	var taken []string
	for _, c := range s.channelsOf(item, p, defaultChannel) {
		chain := g.Chain(c.Name.Value)
		if chain == nil {
			var names []string
			for _, other := range g.Chains() {
				names = append(names, other.Name)
			}
			s.report(g.Name, fault(c.Name.Node, "name one of "+printable.List(names), "package %s has no channel %q", g.Name, c.Name.Value))
			continue
		}
		if entries := s.entriesOf(item, p, c, chain); len(entries) > 0 {
			s.Set.Want(g.Name, chain.Name, entries...)
			taken = append(taken, chain.Name)
		}
	}
	switch {
	case len(s.Findings) > before:
	case len(taken) == 0:
		s.report(g.Name, fault(p.Name.Node, "ask for versions that it has", "nothing of package %s is selected", g.Name))
	case slices.Contains(taken, defaultChannel):
		s.Set.Defaults[g.Name] = defaultChannel
	case p.DefaultChannel.Value != "":
		s.report(g.Name, fault(p.DefaultChannel.Node, "name one of "+printable.List(taken), "the defaultChannel %s is not among the channels that are mirrored", defaultChannel))
	default:
		f := fault(p.Name.Node, "add defaultChannel: "+taken[len(taken)-1], "the default channel of %s, %s, is left out, which oc-mirror refuses", g.Name, defaultChannel)
		if !s.Exact {
			f.Severity = finding.Warning
		}
		s.report(g.Name, f)
	}
}

// bound returns the first of the fields that set a range, which may be absent.
func (c Channel) bound() yamldoc.Node {
	for _, n := range []yamldoc.Node{c.MinVersion, c.MaxVersion, c.MinBundle} {
		if n.Text() != "" {
			return n
		}
	}
	return yamldoc.Node{}
}

// conflict finds fields that oc-mirror does not take together.
func (s *Selector) conflict(item Catalog, p Package) (finding.Finding, bool) {
	ofChannel := yamldoc.Node{}
	for _, c := range p.Channels {
		ofChannel = cmp.Or(ofChannel, c.bound())
	}
	switch bound := cmp.Or(p.bound(), ofChannel); {
	case item.Full && bound.Exists() && !s.V1:
		return fault(bound, "delete one of the two", "oc-mirror takes no range of versions together with full: true"), true
	case p.bound().Exists() && (ofChannel.Exists() || len(p.Channels) > 0 && !s.V1):
		return fault(bound, "move the range to the channels", "oc-mirror takes no range of versions on a package that lists channels"), true
	case len(p.Bundles) > 0 && (bound.Exists() || item.Full):
		return fault(p.Bundles[0].Name.Node, "delete one of the two", "oc-mirror takes no bundles together with a range of versions or full: true"), true
	}
	return finding.Finding{}, false
}

// channelsOf returns the channels to look in, each with the range that holds for it.
func (s *Selector) channelsOf(item Catalog, p Package, defaultChannel string) []Channel {
	channels := slices.Clone(p.Channels)
	if len(channels) == 0 && !s.V1 && !item.Full && len(p.Bundles) == 0 {
		channels = []Channel{{Name: yamldoc.Text{Value: defaultChannel, Node: cmp.Or(p.DefaultChannel.Node, p.Name.Node)}}}
	} else if len(channels) == 0 {
		for _, c := range s.Set.Graph(p.Name.Value).Chains() {
			channels = append(channels, Channel{Name: yamldoc.Text{Value: c.Name}})
		}
	}
	for i, c := range channels {
		if !c.bound().Exists() {
			channels[i] = p.Channel
			channels[i].Name = c.Name
		}
	}
	return channels
}

// entriesOf returns the entries that are taken of one channel.
func (s *Selector) entriesOf(item Catalog, p Package, c Channel, chain *graph.Chain) []string {
	g := s.Set.Graph(p.Name.Value)
	takes := func(graph.Bundle) bool { return true }
	switch {
	case len(p.Bundles) > 0:
		named := map[string]bool{}
		for _, b := range p.Bundles {
			if _, has := g.Bundle(b.Name.Value); !has {
				s.report(g.Name, fault(b.Name.Node, "name a bundle that it has", "package %s has no bundle %q", g.Name, b.Name.Value))
			}
			named[b.Name.Value] = true
		}
		takes = func(b graph.Bundle) bool { return named[b.Name] }
	case c.bound().Exists():
		var err error
		if takes, err = s.within(g, c); err != nil {
			s.report(g.Name, fault(c.bound(), "give a version such as 1.2.3, or a bundle that the package has", "%v", err))
			return nil
		}
	case !item.Full:
		return chain.Heads()
	}
	entries := subset.Pick(g, chain, takes, s.Heads)
	// A channel that was not named may well have nothing in the range.
	if len(entries) == 0 && c.bound().Exists() && c.Name.Node.Exists() {
		head, _ := chain.Head()
		f := fault(c.bound(), "widen the range, or name another channel", "channel %s of %s has no version in this range", chain.Name, g.Name)
		f.Detail = fmt.Sprintf("oc-mirror refuses an empty channel. The head is %s.", head.Name)
		s.report(g.Name, f)
	}
	return entries
}

// within returns the test of a range. The second oc-mirror reads it with another
// library than OLM does, for which a range without a prerelease holds none.
func (s *Selector) within(g *graph.Graph, c Channel) (func(graph.Bundle) bool, error) {
	lowest, highest := c.MinVersion.Text(), c.MaxVersion.Text()
	if name := c.MinBundle.Text(); name != "" {
		b, has := g.Bundle(name)
		if !has {
			return nil, fmt.Errorf("package %s has no bundle %q", g.Name, name)
		}
		lowest = b.Version.Semver.String()
	}
	var terms []string
	if lowest != "" {
		terms = append(terms, ">="+lowest)
	}
	if highest != "" {
		terms = append(terms, "<="+highest)
	}
	text := strings.Join(terms, " ")
	constraint, err := semver.NewConstraint(text)
	if err != nil {
		return nil, fmt.Errorf("%q is no range of versions", text)
	}
	constraint.IncludePrerelease = s.V1
	return func(b graph.Bundle) bool {
		v, err := semver.NewVersion(b.Version.Semver.String())
		return err == nil && constraint.Check(v)
	}, nil
}
