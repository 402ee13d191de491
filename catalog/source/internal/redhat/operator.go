// Package redhat knows the layout of Red Hat's operator repositories, which
// publish one catalog for each version of OpenShift.
package redhat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/template"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	ciFile       = "ci.yaml"
	releaseFile  = "release-config.yaml"
	templatesDir = "catalog-templates"
)

// Operator is the folder of an operator whose catalogs come from templates.
type Operator struct {
	Dir string
	// Linked is true if they do not, and the operator is here only for its Findings.
	Linked  bool
	Bundles []*bundle.Source
	// Targets are sorted by version. They are incomplete if Findings hold an error.
	Targets  []Target
	Findings []finding.Finding
}

// Target is the template of one catalog, and the releases that are meant for it.
type Target struct {
	Version  openshift.Version
	Template *template.Template
	Releases []template.Release
}

// Split returns the operators at or below roots that use templates, and the
// bundles that belong to none of them. The only error is that of ctx.
func Split(ctx context.Context, roots []string, sources []*bundle.Source) (operators []*Operator, rest []*bundle.Source, err error) {
	byDir := map[string][]*bundle.Source{}
	for _, s := range sources {
		if s.Image != "" {
			rest = append(rest, s)
			continue
		}
		dir := filepath.Join(s.Dir, "..")
		byDir[dir] = append(byDir[dir], s)
	}
	// An operator need not keep any bundle.
	for _, root := range roots {
		dirs := []string{filepath.Clean(root)}
		for _, parent := range []disk.Path{disk.Dir(root), disk.Dir(root).Join("operators")} {
			members, _ := parent.List() // finding the bundles has reported that
			for _, e := range members {
				if e.IsDir && !e.Hidden() {
					dirs = append(dirs, filepath.Clean(e.String()))
				}
			}
		}
		for _, dir := range dirs {
			byDir[dir] = slices.Clip(byDir[dir])
		}
	}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		o := &Operator{Dir: dir, Bundles: byDir[dir]}
		templated, err := o.read(ctx)
		if err != nil {
			return nil, nil, err
		}
		if templated {
			operators = append(operators, o)
			continue
		}
		rest = append(rest, o.Bundles...)
		if len(o.Findings) > 0 {
			operators = append(operators, &Operator{Dir: dir, Linked: true, Findings: o.Findings})
		}
	}
	return operators, rest, nil
}

// Packages returns the names that the operator's package may have.
func (o *Operator) Packages() []string {
	var names []string
	if abs, err := filepath.Abs(o.Dir); err == nil {
		names = append(names, filepath.Base(abs))
	}
	for _, s := range o.Bundles {
		names = append(names, s.Package)
	}
	for _, t := range o.Targets {
		names = append(names, t.Template.Packages()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type mapping struct {
	Name     yamldoc.Text   `json:"template_name"`
	Type     yamldoc.Text   `json:"type"`
	Catalogs []yamldoc.Node `json:"catalog_names"`
}

// read reports whether ci.yaml asks for templates, or may do so for all one can tell.
func (o *Operator) read(ctx context.Context) (bool, error) {
	root, _ := o.root(o.Dir, ciFile)
	section := root.Field("fbc")
	var fbc struct {
		Enabled   bool      `json:"enabled"`
		Promotion string    `json:"version_promotion_strategy"`
		Mappings  []mapping `json:"catalog_mapping"`
	}
	o.decode(section.Value, &fbc)
	if failed := finding.Count(o.Findings, finding.Error) > 0; failed || !fbc.Enabled {
		return failed, nil
	}
	releases := o.readReleases(fbc.Mappings)
	mapped := map[openshift.Version]yamldoc.Node{}
	for _, m := range fbc.Mappings {
		t, err := o.readTemplate(ctx, m, section.Key, len(releases[m.Name.Value]) > 0)
		if err != nil {
			return true, err
		}
		for _, name := range m.Catalogs {
			switch v, err := openshift.ParseVersion(name.Text()); {
			case err != nil:
				o.fail(name, err.Error(), "name each catalog after its version")
			case mapped[v].Exists():
				o.fail(name, fmt.Sprintf("catalog %s already has a template, on line %d", v, mapped[v].Pos().Line), "give each catalog one template")
			case t != nil:
				mapped[v], o.Targets = name, append(o.Targets, Target{v, t, releases[m.Name.Value]})
			}
		}
	}
	slices.SortFunc(o.Targets, func(a, b Target) int { return a.Version.Compare(b.Version) })
	finding.Sort(o.Findings)
	return true, nil
}

// readTemplate returns nil for a mapping that is at fault. A template need not
// exist if a release is about to create it.
func (o *Operator) readTemplate(ctx context.Context, m mapping, section yamldoc.Node, released bool) (*template.Template, error) {
	at, schema := cmp.Or(m.Name.Node, m.Type.Node, section), template.Schema(m.Type.Value)
	typeFix := fmt.Sprintf("set type to %s or %s", template.Basic, template.Semver)
	switch {
	case m.Name.Value == "" || len(m.Catalogs) == 0:
		o.fail(at, "a mapping needs template_name and catalog_names", "name a file in "+templatesDir+", and the catalogs that are made from it")
		return nil, nil
	case !filepath.IsLocal(m.Name.Value):
		o.fail(at, fmt.Sprintf("the template %s is not in %s", m.Name.Value, templatesDir), "move it there")
		return nil, nil
	case schema == "":
		o.fail(cmp.Or(m.Type.Node, at), "this mapping has no type", typeFix)
		return nil, nil
	case schema != template.Basic && schema != template.Semver:
		o.fail(cmp.Or(m.Type.Node, at), fmt.Sprintf("%q is not a type of template that can be mapped", schema), typeFix)
		return nil, nil
	}
	path := disk.Dir(filepath.Join(o.Dir, templatesDir)).Join(filepath.ToSlash(filepath.Clean(m.Name.Value)))
	data, err := path.Read()
	switch {
	case errors.Is(err, fs.ErrNotExist) && released:
		return template.New(path.String(), schema), nil
	case err != nil:
		o.fail(at, fmt.Sprintf("cannot read %s: %v", path, disk.Cause(err)), "correct the name, or add the template")
		return nil, nil
	}
	t, err := template.Parse(ctx, path.String(), data)
	if err == nil && t.Schema != schema && finding.Count(t.Findings, finding.Error) == 0 {
		o.fail(m.Type.Node, fmt.Sprintf("%s is an %s, not an %s", path, t.Schema, schema), "correct the type")
	}
	return t, err
}

// readReleases returns what the bundles' release files ask of each template.
func (o *Operator) readReleases(mappings []mapping) map[string][]template.Release {
	releases := map[string][]template.Release{}
	for _, s := range o.Bundles {
		root, found := o.root(s.Dir, releaseFile)
		var file struct {
			Merge     bool `json:"merge"`
			Templates []struct {
				Name           yamldoc.Text   `json:"template_name"`
				Channels       []yamldoc.Text `json:"channels"`
				DefaultChannel yamldoc.Text   `json:"defaultChannel"`
				Replaces       yamldoc.Text   `json:"replaces"`
				Skips          []yamldoc.Text `json:"skips"`
				SkipRange      yamldoc.Text   `json:"skipRange"`
			} `json:"catalog_templates"`
		}
		before := len(o.Findings)
		if o.decode(root, &file); found && len(file.Templates) == 0 && len(o.Findings) == before {
			o.Findings = append(o.Findings, finding.Finding{
				Rule: "ignored-content", Severity: finding.Warning, Position: cmp.Or(root.Pos(), finding.Position{File: filepath.Join(s.Dir, releaseFile)}),
				Message: "this file names no template, so it adds the bundle to no catalog",
				Fix:     "add catalog_templates, or delete the file",
			})
		}
		for _, w := range file.Templates {
			at := cmp.Or(w.Name.Node, root)
			switch {
			case w.Name.Value == "" || len(w.Channels) == 0:
				o.fail(at, "a release needs template_name and channels", "name a template of "+ciFile+", and the channels to add the bundle to")
				continue
			case w.DefaultChannel.Value != "" && !slices.ContainsFunc(w.Channels, func(c yamldoc.Text) bool { return c.Value == w.DefaultChannel.Value }):
				o.fail(w.DefaultChannel.Node, fmt.Sprintf("the default channel %s is not among the release's channels", w.DefaultChannel.Value), "add it to channels")
			case !slices.ContainsFunc(mappings, func(m mapping) bool { return m.Name.Value == w.Name.Value }):
				// An old release may outlive its template, so this is no error.
				o.Findings = append(o.Findings, finding.Finding{
					Rule: "ignored-content", Severity: finding.Warning, Position: at.Pos(),
					Message: fmt.Sprintf("%s maps no template named %s, so this item has no effect", ciFile, w.Name.Value),
					Fix:     "correct the name, or delete the item",
				})
			}
			entry := catalog.Entry{
				Entry: graph.Entry{Replaces: w.Replaces.Value, SkipRange: w.SkipRange.Value},
				Pos:   at.Pos(), ReplacesPos: w.Replaces.Node.Pos(), SkipRangePos: w.SkipRange.Node.Pos(),
			}
			for _, skip := range w.Skips {
				entry.Skips, entry.SkipsPos = append(entry.Skips, skip.Value), append(entry.SkipsPos, skip.Node.Pos())
			}
			releases[w.Name.Value] = append(releases[w.Name.Value], template.Release{Dir: s.Dir, Channels: w.Channels, DefaultChannel: w.DefaultChannel, Entry: entry})
		}
	}
	return releases
}

// root returns the first document of a file, which need not exist, and may end in
// .yml for .yaml. It is false if the file is absent or at fault.
func (o *Operator) root(dir, name string) (yamldoc.Node, bool) {
	file, err := yamldoc.Read(disk.Dir(dir).Join(name))
	if errors.Is(err, fs.ErrNotExist) {
		name = strings.TrimSuffix(name, ".yaml") + ".yml"
		file, err = yamldoc.Read(disk.Dir(dir).Join(name))
	}
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			o.Findings = append(o.Findings, yamldoc.Unreadable(filepath.Join(dir, name), err))
		}
		return yamldoc.Node{}, false
	}
	for root, fault := range file.Roots() {
		if fault != nil {
			o.Findings = append(o.Findings, fault.Finding())
		}
		return root, fault == nil
	}
	return yamldoc.Node{}, true
}

// decode allows an unknown key where Red Hat's schemas do, which is everywhere but at
// the top of a release file. It warns of one that looks misspelt.
func (o *Operator) decode(n yamldoc.Node, pointer any) {
	unknown := func(_ yamldoc.Node, f yamldoc.Field, known []string) {
		likely, misspelt := printable.Closest(f.Name, known)
		fix := "the keys here are " + strings.Join(known, ", ")
		if misspelt {
			fix = "write " + likely
		}
		switch atTopOfRelease := slices.Contains(known, "catalog_templates"); {
		case atTopOfRelease:
			o.fail(f.Key, fmt.Sprintf("unknown key %q", f.Name), fix)
		case misspelt:
			o.Findings = append(o.Findings, finding.Finding{
				Rule: "unknown-key", Severity: finding.Warning, Position: f.Key.Pos(), Fix: fix,
				Message: fmt.Sprintf("the key %s looks like a misspelling of %s", f.Name, likely),
				Detail:  "Red Hat's pipeline passes over a key that it does not know.",
			})
		}
	}
	for _, err := range (yamldoc.Decoder{Exact: true, Unknown: unknown}).Decode(n, pointer) {
		o.Findings = append(o.Findings, err.Finding())
	}
}

func (o *Operator) fail(at yamldoc.Node, message, fix string) {
	o.Findings = append(o.Findings, finding.Finding{Rule: "invalid-config", Severity: finding.Error, Position: at.Pos(), Message: message, Fix: fix})
}
