package project

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
)

// This file decides which targets an edit reaches.

func isFile(ref string) bool {
	info, err := os.Stat(ref)
	return source.OnDisk(ref) && err == nil && !info.IsDir()
}

func samePath(a, b string) bool { return a != "" && b != "" && disk.RealPath(a) == disk.RealPath(b) }

// choose fills s.all, and marks the targets that the edit is for.
func (s *editor) choose(ctx context.Context) error {
	targets, err := s.candidates()
	if err != nil {
		return err
	}
	for _, target := range targets {
		t := &editedTarget{Target: target, written: target}
		t.chosen = len(s.EditOptions.Targets) == 0 || slices.Contains(s.EditOptions.Targets, t.Name)
		if s.Template != "" {
			t.chosen = target.isBuiltFrom(s.Template)
		}
		if err := s.findTemplate(ctx, t); err != nil {
			return err
		}
		c, err := t.load(ctx)
		if err != nil {
			return err
		}
		t.existing = slim(c)
		s.all = append(s.all, t)
	}
	return s.passOverLacking()
}

func (t Target) isBuiltFrom(template string) bool {
	return slices.ContainsFunc(t.Sources, func(ref string) bool { return samePath(ref, template) })
}

// candidates returns the project's targets or, for a template that none has, one of its own.
func (s *editor) candidates() ([]Target, error) {
	if _, err := s.Select(s.EditOptions.Targets...); err != nil {
		return nil, err
	}
	all, _ := s.Select() // only a name can be wrong
	output := s.EditOptions.Output
	switch known := slices.IndexFunc(all, func(t Target) bool { return t.isBuiltFrom(s.Template) }); {
	case s.Template == "" && all[0].Output == "":
		return nil, fmt.Errorf("there are no targets and no output in %s", cmp.Or(s.Path, FileName))
	case s.Template == "":
		return all, nil
	case known < 0:
		return []Target{{Sources: []string{s.Template}, Output: output, Published: s.Published}}, nil
	case output != "" && all[known].Name != "":
		return nil, fmt.Errorf("%s is the template of target %s, which has an output of its own", s.Template, all[known].Name)
	case output != "":
		all[known].Output = output
	}
	return all, nil
}

func (s *editor) findTemplate(ctx context.Context, t *editedTarget) error {
	if s.Template != "" {
		if t.chosen {
			t.template = s.Template
		}
		return nil
	}
	var templates []string
	for _, ref := range t.Sources {
		if isFile(ref) {
			templates = append(templates, ref)
		} else if t.chosen && (source.OnDisk(ref) || strings.HasPrefix(ref, git.Prefix) && !git.IsPattern(ref)) {
			in, err := s.opener.Open(ctx, ref)
			if err != nil {
				return err
			}
			if in.Kind == source.Template {
				return fmt.Errorf("%s is built from %s, which cannot be edited, as it is no file", t.Output, ref)
			}
		}
	}
	if len(templates) > 1 && t.chosen {
		return fmt.Errorf("%s is built from %s; name the template that is to be edited", t.Output, printable.List(templates))
	}
	if len(templates) == 1 {
		t.template = templates[0]
	}
	return nil
}

// subject is what an edit names. Each part may be empty.
type subject struct{ pkg, channel, bundle string }

func subjectOf(e edit.Edit) subject {
	switch e := e.(type) {
	case edit.Remove:
		return subject{pkg: e.Package, bundle: e.Bundle}
	case edit.Promote:
		return subject{pkg: e.Package, bundle: e.Bundle}
	case edit.Prune:
		return subject{pkg: e.Package}
	case edit.Deprecate:
		return subject{e.Package, e.Channel, e.Bundle}
	}
	return subject{}
}

func (s subject) in(c *catalog.Catalog) bool {
	return slices.ContainsFunc(c.Packages, func(p *catalog.Package) bool {
		hasChannel := s.channel == "" || p.Channel(s.channel) != nil
		hasBundle := s.bundle == "" || len(graph.Lookup(p.KnownBundles(), s.bundle)) > 0
		return (s.pkg == "" || s.pkg == p.Name) && hasChannel && hasBundle
	})
}

func (s subject) String() string {
	switch {
	case s.bundle != "":
		return "bundle " + s.bundle
	case s.channel != "":
		return "channel " + s.channel
	}
	return "package " + s.pkg
}

// passOverLacking drops the targets whose catalogs lack what the edit names. If all
// do, it drops none: a template may have it, or the edit will say what is wrong.
func (s *editor) passOverLacking() error {
	named := subjectOf(s.edit)
	if named == (subject{}) || s.Template != "" || !slices.ContainsFunc(s.all, func(t *editedTarget) bool { return named.in(t.existing) }) {
		return nil
	}
	for _, t := range s.all {
		if !t.chosen || named.in(t.existing) || len(t.existing.Packages) == 0 && len(s.EditOptions.Targets) > 0 {
			continue
		}
		if len(s.EditOptions.Targets) > 0 {
			return fmt.Errorf("target %s has no %s", t.Name, named)
		}
		t.chosen = false
		s.passOver(t, "it has no "+named.String())
	}
	return nil
}

func (s *editor) passOver(t *editedTarget, why string) {
	s.Passed = append(s.Passed, finding.Unchecked{What: "target " + cmp.Or(t.Name, t.Output) + " passed over", Why: why})
}

// arrivingBundle is a bundle of an edit.Add.
type arrivingBundle struct {
	*bundle.Bundle
	source *bundle.Source
	// takers are the chosen targets that are to have it.
	takers []*editedTarget
}

// readBundles finds out which of the chosen targets each bundle of an edit.Add is for.
func (s *editor) readBundles(context.Context) error {
	add, _ := s.edit.(edit.Add)
	var reader bundle.Reader
	for _, from := range add.Sources {
		b, faults := reader.Read(from)
		arriving := arrivingBundle{Bundle: b, source: from}
		for _, t := range s.all {
			if !t.chosen {
				continue
			}
			omits, findings, err := s.OptionsFor(t.Target).Omits(b)
			if err != nil {
				return err
			}
			s.Findings = append(s.Findings, findings...)
			switch readable := finding.Count(faults, finding.Error) == 0; {
			case readable && omits:
				s.passOver(t, fmt.Sprintf("the com.redhat.openshift.versions of %s does not cover %s", b.Version, printable.List(t.OpenShift)))
			case readable && t.prunes(b.Version):
				s.passOver(t, fmt.Sprintf("%s is below its pruneBelow, %s", b.Version, t.PruneBelow))
			default: // the edit reports a bundle that cannot be read
				arriving.takers = append(arriving.takers, t)
			}
		}
		s.arriving = append(s.arriving, arriving)
	}
	if len(s.arriving) > 0 && !slices.ContainsFunc(s.arriving, func(b arrivingBundle) bool { return len(b.takers) > 0 }) {
		return fmt.Errorf("no chosen target would offer %s: %s", s.arriving[0].Name, s.Passed[0].Why)
	}
	return nil
}

func (t Target) prunes(v graph.Version) bool {
	return t.PruneBelow != nil && v.Compare(*t.PruneBelow) < 0
}

// sourcesFor returns the bundles that any of the targets is to have.
func (s *editor) sourcesFor(targets ...*editedTarget) []*bundle.Source {
	var sources []*bundle.Source
	for _, b := range s.arriving {
		if slices.ContainsFunc(targets, func(t *editedTarget) bool { return slices.Contains(b.takers, t) }) {
			sources = append(sources, b.source)
		}
	}
	return sources
}

// checkOffered fails if a bundle would be in a template and in no catalog, where the
// next build could not find it.
func (s *editor) checkOffered(context.Context) error {
	for _, b := range s.arriving {
		named := subject{pkg: b.Package, bundle: b.Name}
		var listed, offered bool
		for _, t := range b.takers {
			if t.after != nil {
				listed = listed || named.in(t.result.After)
				offered = offered || named.in(t.after)
			}
		}
		if listed && !offered {
			return fmt.Errorf("no catalog would offer %s, as each is pruned above it or has its channels capped below it", b.Name)
		}
	}
	return nil
}
