package template

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	"github.com/operator-framework/operator-registry/alpha/template/semver"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// tiers are the keys of a semver template that list bundles.
var tiers = []string{"candidate", "fast", "stable"}

// streams say which channels a semver template generates.
type streams struct {
	Major      bool   `json:"generateMajorChannels"`
	Minor      bool   `json:"generateMinorChannels"`
	Preference string `json:"defaultChannelTypePreference"`
}

type tier struct {
	Bundles []tierBundle `json:"bundles"`
}

type tierBundle struct {
	Image string `json:"image"`
}

type semverFile struct {
	Schema Schema `json:"schema"`
	streams
	Candidate tier `json:"candidate"`
	Fast      tier `json:"fast"`
	Stable    tier `json:"stable"`
}

func (t *Template) readSemver() {
	var file semverFile
	t.decode(&file)
	t.streams = file.streams
	for _, d := range t.root.Duplicates() {
		t.reject(d.Second.Key.Pos(), fmt.Sprintf("%s is already set on line %d", d.Second.Name, d.First.Key.Pos().Line), "merge the two")
	}
	for _, name := range tiers {
		for _, item := range t.root.FieldFold(name).Value.FieldFold("bundles").Value.Items() {
			// Any other kind has been reported.
			if image := item.FieldFold("image").Value; item.Kind() == yamldoc.Null || item.Kind() == yamldoc.Map && image.Kind() <= yamldoc.String {
				t.use(use{image: image.Text(), pos: cmp.Or(image, item).Pos(), tier: name})
			}
		}
	}
	at := t.root.FieldFold("defaultChannelTypePreference").Value.Pos()
	switch s := t.streams; {
	case s.Preference == "major" && !s.Major:
		t.reject(at, "major channels are preferred, but not generated", "set generateMajorChannels: true")
	case s.Preference == "minor" && !s.Minor && s.Major:
		t.reject(at, "minor channels are preferred, but not generated", "set generateMinorChannels: true")
	case s.Preference != "" && s.Preference != "major" && s.Preference != "minor":
		t.reject(at, fmt.Sprintf("%q is not a type of channel", s.Preference), "write major or minor")
	}
}

// checkTiers reports the bundles that opm cannot put in order.
func (r *rendering) checkTiers() {
	if len(r.uses) == 0 {
		r.add(rejected(r.Pos(), "this template lists no bundle", "list images under candidate, fast or stable"))
		return
	}
	type key struct{ tier, identity string }
	names, versions := map[key]use{}, map[key]use{}
	pkg := r.supplied[r.uses[0].image].pkg
	for _, u := range r.uses {
		s := r.supplied[u.image]
		version, err := s.Version()
		version.Semver.Build = nil
		byName, byVersion := key{u.tier, s.Name}, key{u.tier, version.Semver.String()}
		switch sameName, sameVersion := names[byName], versions[byVersion]; {
		case err != nil:
			r.add(rejected(u.pos, fmt.Sprintf("the version of %s does not parse: %v", s.Name, err), "publish it with a version such as 1.2.0"))
			continue
		case s.pkg != pkg:
			r.add(rejected(u.pos, fmt.Sprintf("%s is of package %s, but the template's first bundle is of %s", s.Name, s.pkg, pkg), "give each package a template of its own"))
			continue
		case sameName.image != "":
			r.add(rejected(u.pos, fmt.Sprintf("%s is already listed under %s, on line %d", s.Name, u.tier, sameName.pos.Line), "delete one of them"))
		case sameVersion.image != "":
			r.add(rejected(u.pos, fmt.Sprintf("%s and %s cannot be ordered, as both are version %s", r.supplied[sameVersion.image].Name, s.Name, byVersion.identity),
				"list only one of them; a semver template ignores build metadata and releases"))
		}
		names[byName], versions[byVersion] = u, u
	}
}

// generateChannels has opm's code make the package and its channels.
func (r *rendering) generateChannels(ctx context.Context) {
	if r.checkTiers(); failed(r.findings) {
		return
	}
	file := semverFile{Schema: Semver, streams: r.streams}
	lists := map[string]*tier{"candidate": &file.Candidate, "fast": &file.Fast, "stable": &file.Stable}
	type member struct{ tier, name string }
	listedAt, added := map[member]finding.Position{}, map[string]bool{}
	for _, u := range r.uses {
		lists[u.tier].Bundles = append(lists[u.tier].Bundles, tierBundle{u.image})
		listedAt[member{u.tier, r.supplied[u.image].Name}] = u.pos
		if image := r.supplied[u.image].Image; !added[image] {
			added[image] = true
			r.addBundle(u)
		}
	}
	text, _ := json.Marshal(file) // it holds only text and booleans
	made, err := new(semver.Factory).CreateTemplate(func(_ context.Context, image string) (*declcfg.DeclarativeConfig, error) {
		s := r.supplied[image]
		return &declcfg.DeclarativeConfig{Bundles: []declcfg.Bundle{{
			Name: s.Name, Image: image, CsvJSON: string(s.csv()),
			Properties: []property.Property{property.MustBuildPackage(s.pkg, s.Identity.Version)},
		}}}, nil
	}).Render(ctx, bytes.NewReader(text))
	if err != nil {
		r.add(rejected(r.Pos(), err.Error(), ""))
		return
	}
	head := made.Packages[0]
	p := r.packages[head.Name]
	p.Undeclared, p.Pos, p.DefaultChannel, p.Description, p.Icon = false, r.Pos(), head.DefaultChannel, head.Description, head.Icon
	for _, c := range made.Channels {
		tier := TierOf(c.Name)
		channel := &catalog.Channel{Name: c.Name}
		for _, e := range c.Entries {
			channel.Pos = listedAt[member{tier, e.Name}]
			channel.Entries = append(channel.Entries, catalog.Entry{Entry: graph.Entry(e), Pos: channel.Pos})
		}
		p.Channels = append(p.Channels, channel)
	}
}

// generateWithout makes the channels again without some bundles. To drop them
// afterwards would lose edges, since opm puts all of a minor line's on its newest.
func (r *rendering) generateWithout(ctx context.Context) {
	if r.Without == nil || failed(r.findings) {
		return
	}
	whole := r.packages[r.supplied[r.uses[0].image].pkg]
	g := whole.Graph()
	var absent []graph.Release
	kept := slices.Clone(r.uses)
	for _, text := range r.Without(whole.Name) {
		b, found, _ := graph.LookupOne(g.Bundles(), text) // the check reports an ambiguous one
		if !found {
			continue
		}
		release := graph.Release{Bundle: b}
		for _, c := range g.Chains() {
			if _, listed := c.Entry(b.Name); listed {
				release.Channels = append(release.Channels, c.Name)
			}
		}
		absent = append(absent, release)
		kept = slices.DeleteFunc(kept, func(u use) bool { return r.supplied[u.image].Name == b.Name })
	}
	if len(absent) == 0 || len(kept) == 0 {
		return
	}
	r.uses = kept
	delete(r.packages, whole.Name)
	r.generateChannels(ctx)
	relink.LeadOn(r.packages[whole.Name], absent)
}
