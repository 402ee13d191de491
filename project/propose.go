package project

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Proposal is an olmgraph.yaml for a repository that has none.
type Proposal struct {
	Text []byte
	// Guessed and LeftOut are sentences about what the text assumes, and about what
	// the repository holds that it does not mention.
	Guessed, LeftOut []string
}

// Propose looks for templates, catalogs and bundles in the working directory, and
// pairs them by their images. It contacts no registry, and writes nothing.
func Propose(ctx context.Context) (*Proposal, error) {
	s, err := surveyRepository(ctx)
	if err != nil {
		return nil, err
	}
	p := &proposer{repository: s}
	switch {
	case len(s.catalogs) > 1 || len(s.catalogs) == 1 && len(s.templates) > 0:
		p.proposeTargets()
	case len(s.templates) > 0:
		p.proposeFirstCatalog()
	case len(s.catalogs)+len(s.bundles) > 0:
		p.proposeOneCatalog(ctx)
	default:
		return nil, errors.New("there is no template, catalog or bundle in or below the working directory")
	}
	const header = "# Settings for olmgraph. `olmgraph schema` describes every key.\nversion: 1\n"
	p.Text = []byte(header + p.text.String())
	return &p.Proposal, nil
}

// proposer is a Proposal being written.
type proposer struct {
	Proposal
	*repository
	text strings.Builder
}

func (p *proposer) line(format string, values ...string) {
	quoted := make([]any, len(values))
	for i, value := range values {
		quoted[i] = yamldoc.Quoted(value)
	}
	fmt.Fprintf(&p.text, format+"\n", quoted...)
}

func (p *proposer) guess(format string, args ...any) {
	p.Guessed = append(p.Guessed, fmt.Sprintf(format, args...))
}

func (p *proposer) leaveOut(format string, args ...any) {
	p.LeftOut = append(p.LeftOut, fmt.Sprintf(format, args...))
}

// proposeFirstCatalog is for templates that have not been rendered.
func (p *proposer) proposeFirstCatalog() {
	p.line("targets:")
	for _, t := range p.templates {
		output := "catalog"
		if len(p.templates) > 1 {
			output = "catalogs/" + strings.ReplaceAll(strings.TrimSuffix(t.path, path.Ext(t.path)), "/", "-")
		}
		p.line("  - template: %s", t.path)
		p.line("    output: %s", output)
		p.proposeVersion(t.path)
		p.guess("No catalog has been built from %s, so its output is %s.", t.path, output)
	}
}

// proposeOneCatalog is for bundles, a catalog or both.
func (p *proposer) proposeOneCatalog(ctx context.Context) {
	output, existing := "catalog", &catalog.Catalog{}
	if len(p.catalogs) == 1 {
		output, existing = p.catalogs[0].Name, p.catalogs[0]
	} else {
		p.guess("There is no catalog yet, so the output is %s.", output)
	}
	_, noTags := git.Tags(ctx, "git:v*:")
	switch folders := p.bundleFolders(); {
	case len(folders) == 0:
	case p.hasAllOf(existing) && (len(p.bundles) > 1 || noTags != nil):
		p.proposeSources("", folders)
	case len(p.bundles) == 1 && len(existing.Packages) == 0:
		p.line("# Each tag has one release in this folder.")
		p.proposeSources("", []string{"git:v*:" + folders[0]})
		p.guess("%s holds one bundle, so earlier releases are taken from the tags v*.", folders[0])
	default:
		p.leaveOut("%s is not a source, as the catalog has releases that it lacks. Release with olmgraph add.", printable.List(folders))
	}
	p.line("output: %s", output)
	if pattern := imagePattern(existing); pattern != "" {
		p.line("image: %s", pattern)
		p.guess("The images of bundles are named like those in %s.", output)
	} else if len(p.bundles) > 0 {
		p.line("# Without this, bundles are put in the catalog whole, which OLM v1 cannot install.")
		p.line("# image: example.com/NAME-bundle:v{{.Version}}")
	}
}

func (p *proposer) proposeSources(indent string, sources []string) {
	p.line(indent + "sources:")
	for _, s := range sources {
		p.line(indent+"  - %s", s)
	}
}

// imagePattern returns the template that gives every bundle of the catalog its
// image, or "" if there is none.
func imagePattern(c *catalog.Catalog) string {
	patterns := map[string]bool{}
	for _, pkg := range c.Packages {
		for _, b := range pkg.Bundles {
			repository, tagged := strings.CutSuffix(b.Image, b.Identity.Version)
			if !tagged || b.Image == "" {
				return ""
			}
			patterns[repository+"{{.Version}}"] = true
		}
	}
	if len(patterns) != 1 {
		return ""
	}
	return slices.Collect(maps.Keys(patterns))[0]
}

func (p *proposer) proposeTargets() {
	p.line("# One item for each catalog. A new OpenShift version is one more, and a build.")
	p.line("targets:")
	used := map[string]bool{}
	for _, c := range p.catalogs {
		p.line("  - output: %s", c.Name)
		p.proposeVersion(c.Name)
		templates := p.templatesOf(c)
		var paths []string
		for _, t := range templates {
			used[t.path], paths = true, append(paths, t.path)
		}
		switch {
		case len(templates) == 1:
			p.line("    template: %s", paths[0])
			p.guess("%s is built from %s, which lists %s.", c.Name, paths[0], templates[0].share(c))
			p.proposeTrim(c, templates[0])
		case len(templates) > 1:
			p.proposeSources("    ", paths)
			p.guess("%s is built from %s.", c.Name, printable.List(paths))
		case len(p.bundles) > 0 && p.hasAllOf(c):
			p.proposeSources("    ", p.bundleFolders())
			used[""] = true
			p.guess("%s is built from the bundles in %s.", c.Name, printable.List(p.bundleFolders()))
		default:
			p.leaveOut("Nothing here has all bundles of %s, so it is checked and edited, but not built.", c.Name)
		}
	}
	for _, t := range p.templates {
		if !used[t.path] {
			p.leaveOut("%s is the template of no catalog here.", t.path)
		}
	}
	if len(p.bundles) > 0 && !used[""] {
		p.leaveOut("The bundles in %s are the source of no catalog.", printable.List(p.bundleFolders()))
	}
}

func (p *proposer) proposeVersion(name string) {
	version, from := p.openShiftOf(name)
	if version == "" {
		p.line("    # openshift: FIRST-LAST, such as v4.17-v4.20")
		p.leaveOut("Nothing says which OpenShift versions %s serves. Until openshift does, upgrades to and from it are not checked.", name)
		return
	}
	p.line("    openshift: %s", version)
	if from != name {
		p.guess("%s serves OpenShift %s, going by %s.", name, version, from)
	}
}

// proposeTrim accounts for the bundles that the template lists and the catalog lacks.
func (p *proposer) proposeTrim(c *catalog.Catalog, t listedImages) {
	if len(c.Packages) != 1 || len(c.Packages[0].Bundles) == 0 {
		return
	}
	g, own := c.Packages[0].Graph(), imagesOf(c.Packages...)
	lowest := g.Bundles()[0].Version
	lowest.Semver.Build, lowest.Release = nil, ""
	var older, others int
	for image := range t.images {
		version, known := p.versions[image]
		switch {
		case own[image]:
		case known && version.Compare(lowest) < 0:
			older++
		default:
			others++
		}
	}
	if older > 0 {
		p.line("    pruneBelow: %s", lowest.String())
		p.line("    pruneAddsEdges: false")
		p.guess("%s lacks the template's %s below %s, so those are pruned.", c.Name, printable.Count(older, "bundle"), lowest)
	}
	if others > 0 {
		p.leaveOut("%s lacks %s of the template, which a build will add. To keep them out, set heads or without.", c.Name, printable.Count(others, "other bundle"))
	}
}
