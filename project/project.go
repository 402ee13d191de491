// Package project runs what an olmgraph.yaml describes: it builds a catalog from
// its sources and writes it, and it checks a catalog or those sources.
package project

import (
	"maps"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/project/internal/config"
	"github.com/olmgraph/olmgraph/status"
)

// FileName is the usual name of a project's settings.
const FileName = config.Name

// Schema returns the JSON Schema of the settings, for editors.
func Schema() string { return config.Schema }

// Project is a project's settings. The zero Project has none, and the caller may
// change any. Its paths are as seen from the working directory.
type Project struct {
	// Path is the file that the settings were read from.
	Path string
	// Sources are the references of bundles or templates; see package source.
	Sources []string
	// Output is the catalog's folder.
	Output string
	// Published is the reference of the catalog that clusters have now, if known.
	Published string
	// Targets take the place of those three in a project that has several catalogs.
	Targets []Target
	// Format is empty for that of the existing files, or else YAML.
	Format catalog.Format
	// Pin asks for images by digest. The caller grants that with the Pin of its
	// source.Opener and of the Options.
	Pin bool
	// Mirrors say where bundles are pulled from. The caller gives them to its source.Opener.
	Mirrors []source.Mirror
	// Options say how bundles are rendered, linked and checked.
	Options build.Options
	Probes  []status.Probe
}

// Load reads the settings at path. If there are findings, the Project must not be
// used. If there is no such file, the error wraps fs.ErrNotExist.
func Load(path string) (*Project, []finding.Finding, error) {
	f, findings, err := config.Load(path)
	if err != nil {
		return nil, nil, err
	}
	var targets []Target
	for _, t := range f.Targets {
		targets = append(targets, Target(t))
	}
	return &Project{
		Published: f.Reference(f.Published), Targets: targets,
		Path: path, Sources: f.SourcePaths(), Output: f.OutputDir(), Format: catalog.Format(f.Format.Value), Pin: f.Pin,
		Options: f.BuildOptions(), Probes: f.Probes, Mirrors: f.Mirrors(),
	}, findings, nil
}

// Adjust changes the options of every package, those that have settings of their
// own included.
func (p *Project) Adjust(change func(*build.Options)) {
	change(&p.Options)
	p.Options.Packages = maps.Clone(p.Options.Packages)
	for name, own := range p.Options.Packages {
		change(&own)
		p.Options.Packages[name] = own
	}
}
