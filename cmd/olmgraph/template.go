package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/openshift"
	"github.com/olmgraph/olmgraph/internal/template"
)

// splitTemplates separates the SOURCE arguments that are files from the rest.
func splitTemplates(args []string) (templates, rest []string) {
	for _, arg := range args {
		if info, err := os.Stat(arg); arg == "-" || err == nil && !info.IsDir() {
			templates = append(templates, arg)
		} else {
			rest = append(rest, arg)
		}
	}
	return templates, rest
}

func readTemplate(cmd *cobra.Command, path string) (*template.Template, error) {
	var data []byte
	var err error
	if path == "-" {
		path = "<stdin>"
		data, err = disk.ReadStream(cmd.InOrStdin(), path)
	} else {
		data, err = disk.Read(path)
	}
	if err != nil {
		return nil, err
	}
	return template.Parse(cmd.Context(), path, data)
}

// refuseLinking fails if a flag is set that a template would ignore.
func refuseLinking(cmd *cobra.Command) error {
	for _, name := range []string{"mode", "exclude", "no-bridges"} {
		if cmd.Flags().Changed(name) {
			return usagef("--%s has no effect on a template, which says itself what is linked and how", name)
		}
	}
	return nil
}

// fromTemplates renders template files. The sources are local bundles for them.
func (b *buildCommand) fromTemplates(cmd *cobra.Command, paths []string, sources []*bundle.Source, o build.Options) error {
	named, err := b.namedShelves(cmd)
	if err != nil {
		return err
	}
	made := map[string]string{} // the template of each package
	for _, path := range paths {
		t, err := readTemplate(cmd, path)
		if err != nil {
			return err
		}
		home, packages := homeOf(path), t.Packages()
		if abs, err := filepath.Abs(home); err == nil && len(packages) == 0 {
			packages = []string{filepath.Base(abs)}
		}
		options := template.Options{Shelves: named, Supply: b.supply(cmd, o, func() ([]*bundle.Source, error) {
			if len(sources) > 0 || path == "-" || home == filepath.Dir(path) && !namesImages(o) {
				return sources, nil
			}
			return bundle.Find(cmd.Context(), home)
		})}
		if o.Over != "" {
			output := template.Folder(cmd.Context(), o.Over, packages, true)
			output.Model = true
			options.Shelves = append([]template.Shelf{output}, named...)
		}
		if published := openshift.PublishedDir(home); published != "" && !b.fresh {
			for _, v := range slices.Backward(openshift.Catalogs(published)) {
				options.Shelves = append(slices.Clip(options.Shelves), template.Folder(cmd.Context(), ofVersion(published, v), packages, false))
			}
		}
		switch {
		case slices.ContainsFunc(packages, func(name string) bool { return o.For(name).BundleObjects }) || o.BundleObjects:
			options.Form = template.Objects
		case cmd.Flags().Changed("bundle-objects"):
			options.Form = template.Metadata
		}
		if err := b.render(cmd, t, options, o, made); err != nil {
			return err
		}
	}
	return nil
}

// homeOf returns the folder in which a template's bundles are likely to be: its
// own, or the one above if that is a folder of templates.
func homeOf(path string) string {
	dir := filepath.Dir(path)
	if abs, err := filepath.Abs(dir); err == nil && strings.HasSuffix(filepath.Base(abs), "templates") {
		return filepath.Join(dir, "..")
	}
	return dir
}

func namesImages(o build.Options) bool {
	names := o.Image != nil || len(o.Digests) > 0
	for _, own := range o.Packages {
		names = names || namesImages(own)
	}
	return names
}

// namedShelves returns the catalogs of --catalog.
func (b *buildCommand) namedShelves(cmd *cobra.Command) ([]template.Shelf, error) {
	var shelves []template.Shelf
	for _, ref := range b.catalogs {
		if b.offline && strings.HasPrefix(ref, "docker://") {
			return nil, usagef("--offline forbids pulling %s", ref)
		}
		c, err := readCatalog(cmd, ref)
		if err != nil {
			return nil, err
		}
		shelves = append(shelves, template.Loaded(c))
	}
	return shelves, nil
}

func (b *buildCommand) supply(cmd *cobra.Command, o build.Options, folders func() ([]*bundle.Source, error)) *template.Supply {
	s := &template.Supply{Folders: folders, Image: func(local *bundle.Bundle) string {
		image, _ := o.ImageOf(local.Package, local.Bundle) // a bundle with no image matches none
		return image
	}}
	if !b.offline {
		s.Pull = func(images []string) ([]*bundle.Source, error) { return b.pull(cmd, images) }
	}
	return s
}

// render emits the packages of a template, and adds them to made.
func (b *buildCommand) render(cmd *cobra.Command, t *template.Template, options template.Options, o build.Options, made map[string]string) error {
	rendered, err := t.Render(cmd.Context(), options)
	if err != nil {
		return err
	}
	rendered.Findings = o.Lint.Adjust(rendered.Findings)
	if len(rendered.Packages) == 0 {
		return b.emit(cmd, &build.Result{Name: t.Path, Findings: rendered.Findings})
	}
	for _, p := range rendered.Packages {
		if other, again := made[p.Name]; again {
			return fmt.Errorf("%s and %s both make package %s; give each an output of its own", other, t.Path, p.Name)
		}
		made[p.Name] = t.Path
		r, err := build.Check(cmd.Context(), p, t.Schema != template.Semver, o)
		if err == nil && r.Existing == nil {
			err = template.Excuse(cmd.Context(), p, r.Findings, options.Shelves, o.Lint)
		}
		if err != nil {
			return err
		}
		r.Mode, r.ModeFile, r.Findings = graph.Mode(t.Schema), t.Path, slices.Concat(rendered.Findings, r.Findings)
		var origins []string
		for _, origin := range rendered.Origins[p.Name] {
			origins = append(origins, printable.Count(origin.Bundles, "bundle")+" from "+origin.Name)
		}
		if len(origins) > 0 {
			say(cmd.ErrOrStderr(), "Took %s.", printable.List(origins))
		}
		if err := b.emit(cmd, r); err != nil {
			return err
		}
	}
	return nil
}
