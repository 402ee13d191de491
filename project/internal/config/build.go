package config

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// BuildSettings are the keys that build and the edits read.
type BuildSettings struct {
	Sources   []yamldoc.Text `json:"sources"`
	Output    string         `json:"output"`
	Published string         `json:"published"`
	Format    yamldoc.Text   `json:"format"`
	Pin       bool           `json:"pin"`
	PullFrom  yamldoc.Node   `json:"pullFrom"`
	PackageSettings
	Packages map[string]PackageSettings `json:"packages"`

	options build.Options
	mirrors []source.Mirror
}

// Mirrors returns pullFrom as package source takes it.
func (s *BuildSettings) Mirrors() []source.Mirror { return s.mirrors }

// PackageSettings are the keys that each package can have for itself.
type PackageSettings struct {
	Image          yamldoc.Text  `json:"image"`
	BundleObjects  *bool         `json:"bundleObjects"`
	Mode           yamldoc.Text  `json:"mode"`
	Bridges        *bool         `json:"bridges"`
	Channels       []channelRule `json:"channels"`
	DefaultChannel yamldoc.Text  `json:"defaultChannel"`
	Exclude        []string      `json:"exclude"`
	SkipRange      yamldoc.Text  `json:"skipRange"`
	Icon           yamldoc.Text  `json:"icon"`
	PruneAddsEdges *bool         `json:"pruneAddsEdges"`

	// These name releases, so they are not inherited.
	Digests      map[string]yamldoc.Text   `json:"digests"`
	Promotions   map[string][]yamldoc.Text `json:"promotions"`
	Withdrawn    []yamldoc.Node            `json:"withdrawn"`
	PruneBelow   yamldoc.Text              `json:"pruneBelow"`
	Deprecations []yamldoc.Node            `json:"deprecations"`
}

type channelRule struct {
	Name        yamldoc.Text `json:"name"`
	Versions    yamldoc.Text `json:"versions"`
	Prereleases bool         `json:"prereleases"`
}

// SourcePaths returns the sources as a command line would give them.
func (f *File) SourcePaths() []string {
	paths := make([]string, len(f.Sources))
	for i, s := range f.Sources {
		paths[i] = f.Reference(s.Value)
	}
	return paths
}

// Reference returns a reference from the file as seen from the working directory.
func (f *File) Reference(ref string) string {
	rev, path, err := git.Split(ref)
	dir, isLayout := strings.CutPrefix(ref, oci.LayoutPrefix)
	switch {
	case strings.HasPrefix(ref, git.Prefix) && err == nil:
		return git.Prefix + rev + ":" + filepath.ToSlash(f.Resolve(path))
	case isLayout:
		return oci.LayoutPrefix + f.Resolve(dir)
	case ref == "", strings.HasPrefix(ref, git.Prefix), strings.HasPrefix(ref, oci.Prefix):
		return ref
	}
	return f.Resolve(ref)
}

// OutputDir returns the catalog's folder, which is empty if none is set.
func (f *File) OutputDir() string {
	if f.Output == "" {
		return ""
	}
	return f.Resolve(f.Output)
}

// BuildOptions returns the settings as options, which the caller may change.
func (f *File) BuildOptions() build.Options {
	o := f.options
	o.Packages, o.Lint = maps.Clone(o.Packages), f.LintOptions()
	return o
}

func (s *BuildSettings) checkBuild(c *checker) {
	for _, ref := range s.Sources {
		if ref.Value == "" {
			c.fail(ref.Node, "this source is empty", "give a folder, a template, git:REV:PATH or docker://IMAGE")
		}
	}
	c.oneOf(s.Format, "format", string(catalog.YAML), string(catalog.JSON))
	s.mirrors = c.readMirrors(s.PullFrom)
	s.options = s.read(c, build.Options{})
	if len(s.Packages) == 0 {
		return
	}
	for _, key := range []string{"digests", "promotions", "withdrawn", "pruneBelow", "deprecations"} {
		if f := c.root.Field(key); f.Value.Kind() > yamldoc.Null {
			c.fail(f.Key, key+" is about one package, but this file has a packages key", "move it under its package there")
		}
	}
	shared := s.options
	s.options.Packages = map[string]build.Options{}
	for name, own := range s.Packages {
		s.options.Packages[name] = own.read(c, shared)
	}
}

func (c *checker) oneOf(t yamldoc.Text, key string, words ...string) {
	if t.Node.Kind() == yamldoc.String && !slices.Contains(words, t.Value) {
		fix := "write one of " + printable.List(words)
		if likely, ok := printable.Closest(t.Value, words); ok {
			fix = "write " + likely
		}
		c.fail(t.Node, fmt.Sprintf("%q is not a %s", t.Value, key), fix)
	}
}

// parsed returns what parse makes of a text, or fallback if there is no text.
func parsed[T any](c *checker, t yamldoc.Text, fallback *T, parse func(string) (*T, error)) *T {
	if t.Node.Kind() != yamldoc.String {
		return fallback
	}
	value, err := parse(t.Value)
	if err != nil {
		c.fail(t.Node, err.Error(), "correct the value, or delete the setting")
	}
	return value
}

func parseVersion(text string) (*graph.Version, error) {
	v, err := graph.ParseVersion(strings.TrimPrefix(text, "v"), "")
	return &v, err
}

// parseRangeTemplate returns nil for an empty text, with which a package does
// without the skipRange that the others share.
func parseRangeTemplate(text string) (t *build.RangeTemplate, err error) {
	if text != "" {
		t, err = build.ParseRangeTemplate(text)
	}
	return t, err
}

func parseRange(text string) (*graph.Range, error) {
	r, err := graph.ParseRange(text)
	if respelt, ok := graph.RespellRange(text); err != nil && ok {
		r, err = graph.ParseRange(respelt)
	}
	if err != nil {
		return nil, fmt.Errorf(`the range %q does not parse; write one such as ">=1.2.0 <2.0.0"`, text)
	}
	return &r, nil
}

// read lays the settings over those that all packages share.
func (s *PackageSettings) read(c *checker, shared build.Options) build.Options {
	var modes []string
	for _, m := range graph.Modes() {
		modes = append(modes, string(m))
	}
	c.oneOf(s.Mode, "mode", modes...)
	o := build.Options{
		Mode:           cmp.Or(graph.Mode(s.Mode.Value), shared.Mode),
		NoBridges:      shared.NoBridges,
		BundleObjects:  shared.BundleObjects,
		Image:          parsed(c, s.Image, shared.Image, build.ParseImageTemplate),
		DefaultChannel: parsed(c, s.DefaultChannel, shared.DefaultChannel, build.ParseChannelName),
		SkipRange:      parsed(c, s.SkipRange, shared.SkipRange, parseRangeTemplate),
		Icon:           parsed(c, s.Icon, shared.Icon, c.readIcon),
		PruneBelow:     parsed(c, s.PruneBelow, nil, parseVersion),
		Exclude:        slices.Concat(shared.Exclude, s.Exclude),
		Digests:        map[string]string{},
		Promotions:     map[string][]string{},
	}
	if s.Bridges != nil {
		o.NoBridges = !*s.Bridges
	}
	o.NoPruneEdges = shared.NoPruneEdges
	if s.PruneAddsEdges != nil {
		o.NoPruneEdges = !*s.PruneAddsEdges
	}
	if s.BundleObjects != nil {
		o.BundleObjects = *s.BundleObjects
	}
	if s.Channels == nil {
		o.Channels = shared.Channels
	}
	for _, rule := range s.Channels {
		if rule.Name.Node.Kind() <= yamldoc.Null {
			c.fail(cmp.Or(rule.Name.Node, rule.Versions.Node, c.root), "a rule under channels has no name", "add one, such as name: stable")
		}
		o.Channels = append(o.Channels, build.ChannelRule{
			Name: parsed(c, rule.Name, nil, build.ParseChannelName), Versions: parsed(c, rule.Versions, nil, parseRange), Prereleases: rule.Prereleases,
		})
	}
	for bundle, digest := range s.Digests {
		image := digest.Value
		if imageref.IsDigest(image) {
			image = "image@" + image
		}
		if err := imageref.Check(image); err != nil {
			c.fail(digest.Node, fmt.Sprintf("%q is neither a digest nor an image: %v", digest.Value, err), "write sha256: and its 64 digits, or a whole image reference")
		}
		o.Digests[bundle] = digest.Value
	}
	for channel, bundles := range s.Promotions {
		for _, b := range bundles {
			o.Promotions[channel] = append(o.Promotions[channel], b.Value)
		}
	}
	for _, item := range s.Withdrawn {
		o.Withdrawn = append(o.Withdrawn, c.readWithdrawal(item))
	}
	for _, item := range s.Deprecations {
		o.Deprecations = append(o.Deprecations, c.readDeprecation(item))
	}
	return o
}
