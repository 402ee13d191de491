package template

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Release asks for a local bundle to be added to a basic or semver template.
type Release struct {
	// Dir is the folder of one of the Supply's bundles.
	Dir string
	// Channels are tiers for a semver template. There is at least one.
	Channels []yamldoc.Text
	// DefaultChannel counts only if the template has no package yet.
	DefaultChannel yamldoc.Text
	// Entry has the edges for a basic template, and the position of the request.
	Entry catalog.Entry
}

// release applies the releases that are still to come, oldest first.
func (r *rendering) release(ctx context.Context) error {
	if len(r.Releases) == 0 {
		return nil
	}
	local, err := r.Supply.folders(ctx)
	if err != nil {
		return err
	}
	byDir := map[string][]Release{}
	for _, release := range r.Releases {
		dir := filepath.Clean(release.Dir)
		byDir[dir] = append(byDir[dir], release)
	}
	had, first := r.history(), len(r.uses)
	for _, b := range slices.SortedStableFunc(slices.Values(local), func(a, b reading) int { return a.Compare(b.Bundle.Bundle) }) {
		releases := byDir[filepath.Clean(b.Dir)]
		if len(releases) == 0 || b.Name != "" && had(b.Bundle.Bundle) {
			continue
		}
		if failed(b.findings) {
			r.add(b.findings...)
			continue
		}
		image, err := r.releasedImage(b)
		if err != nil {
			return err
		}
		r.addRelease(b, image, releases)
	}
	if failed(r.findings) {
		return nil
	}
	return r.fetch(ctx, r.uses[first:])
}

// history returns a test for whether a bundle has been in the template. Release
// files stay behind, and must not bring back what was withdrawn, which edges
// still name, or pruned, which is older than all the rest.
func (r *rendering) history() func(graph.Bundle) bool {
	named := map[string]bool{}
	var versions []graph.Version
	for _, s := range r.supplied {
		named[s.Name] = true
		if v, err := s.Version(); err == nil {
			versions = append(versions, v)
		}
	}
	for _, p := range r.packages {
		for _, c := range p.Channels {
			for _, e := range c.Entries {
				named[e.Replaces] = true
				for _, name := range e.Skips {
					named[name] = true
				}
			}
		}
	}
	slices.SortFunc(versions, graph.Version.Compare)
	return func(b graph.Bundle) bool {
		return named[b.Name] || len(versions) > 0 && b.Version.Compare(versions[0]) < 0
	}
}

// releasedImage returns the image that is set for the bundle, else the one that
// a catalog at hand gives it, else "".
func (r *rendering) releasedImage(b reading) (string, error) {
	if image := r.Supply.imageOf(b.Bundle); image != "" {
		return image, nil
	}
	for _, shelf := range r.Shelves {
		c, err := shelf.load()
		if err != nil {
			return "", err
		}
		if p := c.Package(b.Package); p != nil && p.Bundle(b.Name) != nil && p.Bundle(b.Name).Image != "" {
			return p.Bundle(b.Name).Image, nil
		}
	}
	return "", nil
}

func (r *rendering) addRelease(b reading, image string, releases []Release) {
	f := finding.Finding{
		Rule: "release-pending", Severity: finding.Note, Position: releases[0].Entry.Pos, Package: b.Package, Bundle: b.Name,
		Message: fmt.Sprintf("%s is not in %s yet; adding it to the catalog as the release would", b.Name, r.Path),
		Fix:     "if it was taken out of the template on purpose, delete this item",
	}
	if image == "" {
		f.Rule, f.Severity = ruleUnavailable, finding.Error
		f.Message = fmt.Sprintf("%s is to be added to %s, but its image is not known", b.Name, r.Path)
		f.Hints = []finding.Hint{{Text: "otherwise name its image", Option: "image"}}
	}
	if r.add(f); image == "" {
		return
	}
	if r.Schema == Basic {
		r.uses = append(r.uses, use{image: image, pos: f.Position})
	}
	for _, release := range releases {
		for _, channel := range release.Channels {
			switch tier := strings.ToLower(channel.Value); {
			case r.Schema == Basic:
				r.addEntry(b, release, channel)
			case r.Schema == Semver && slices.Contains(tiers, tier):
				r.checkSpelling(b, channel)
				r.uses = append(r.uses, use{image: image, pos: channel.Node.Pos(), tier: tier})
			default:
				r.add(invalid(channel.Node.Pos(), fmt.Sprintf("%s, an %s, has no tier %s", r.Path, r.Schema, channel.Value), "write Candidate, Fast or Stable"))
			}
		}
	}
}

// checkSpelling reports a tier that opm would read in any case, but that Red Hat's
// pipeline would not. The channel names one of the tiers.
func (r *rendering) checkSpelling(b reading, channel yamldoc.Text) {
	name := strings.ToUpper(channel.Value[:1]) + strings.ToLower(channel.Value[1:])
	if channel.Value != name {
		f := invalid(channel.Node.Pos(), fmt.Sprintf("the tier %s must be spelt %s", channel.Value, name), "write "+name)
		f.Detail = "Red Hat's pipeline refuses any other spelling in a release for a semver template."
		r.add(f)
	}
	tier := r.root.FieldFold(name)
	list := tier.Value.FieldFold("bundles")
	if tier.Key.Exists() && tier.Name != name {
		f := invalid(tier.Key.Pos(), fmt.Sprintf("the key %s must be spelt %s, or the release of %s is lost", tier.Name, name, b.Name), "write "+name)
		f.Detail = fmt.Sprintf("Red Hat's pipeline would add a second key, %s, and opm reads only one of the two.", name)
		r.add(f)
	}
	if list.Key.Exists() && list.Name != "Bundles" {
		f := invalid(list.Key.Pos(), fmt.Sprintf("the key %s must be spelt Bundles, or the release of %s fails", list.Name, b.Name), "write Bundles")
		f.Detail = "Red Hat's pipeline looks for that spelling when it adds the bundle."
		r.add(f)
	}
}

func (r *rendering) addEntry(b reading, release Release, channel yamldoc.Text) {
	p := r.packages[b.Package]
	if p == nil {
		chosen := cmp.Or(release.DefaultChannel, release.Channels[0])
		p = &catalog.Package{Name: b.Package, DefaultChannel: chosen.Value, Pos: release.Entry.Pos, DefaultChannelPos: chosen.Node.Pos()}
		r.packages[p.Name] = p
	}
	c := p.Channel(channel.Value)
	if c == nil {
		c = &catalog.Channel{Name: channel.Value, Pos: channel.Node.Pos()}
		p.Channels = append(p.Channels, c)
	}
	entry := release.Entry
	entry.Name = b.Name
	if !slices.ContainsFunc(c.Entries, func(e catalog.Entry) bool { return e.Name == b.Name }) {
		c.Entries = append(c.Entries, entry)
	}
}
