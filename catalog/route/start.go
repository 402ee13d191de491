package route

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

func parseVersion(text string) (graph.Version, error) {
	return graph.ParseVersion(strings.TrimPrefix(text, "v"), "")
}

// lookUp returns the package's bundle of that name or version, which may be one
// that it records as withdrawn.
func (s subject) lookUp(text string) (b graph.Bundle, found bool, err error) {
	return graph.LookupOne(s.Package.KnownBundles(), text)
}

func (s subject) target() (graph.Bundle, error) {
	b, found, err := s.lookUp(s.To)
	if err == nil && (!found || s.Package.Bundle(b.Name) == nil) {
		err = fmt.Errorf("package %s has no bundle of the name or version %q to go to", s.graph.Name, s.To)
	}
	return b, err
}

// start returns the installed bundle, which is nil for a fresh install. It notes
// what it takes for granted about one that the catalog lacks.
func (s subject) start(notes *[]string) (*graph.Bundle, error) {
	text := s.From
	version, err := parseVersion(s.FromVersion)
	switch {
	case s.FromVersion != "" && err != nil:
		return nil, fmt.Errorf("the installed version: %w", err)
	case text == "" && s.FromVersion == "":
		return nil, nil
	case text == "":
		text = s.FromVersion
	}
	b, found, err := s.lookUp(text)
	if err != nil {
		return nil, err
	}
	if found {
		if s.From != "" && s.FromVersion != "" && b.Version.Semver.String() != version.Semver.String() {
			*notes = append(*notes, fmt.Sprintf("The catalog gives %s the version %s, not %s.", b.Name, b.Version, version))
			b.Version = version
		}
		return &b, nil
	}
	if v, err := parseVersion(text); err == nil {
		b = graph.Bundle{Name: s.nameOf(v), Version: v}
		*notes = append(*notes, fmt.Sprintf("No bundle has version %s; its name is taken to be %s.", v, b.Name))
		return &b, nil
	}
	if s.FromVersion == "" {
		if version, found = graph.VersionInName(text); !found {
			hint := finding.Hint{Text: "if it has left the catalog, give its version", Option: "from-version"}
			return nil, hint.Wrap(fmt.Errorf("%q is no bundle of package %s and no MAJOR.MINOR.PATCH version", text, s.graph.Name))
		}
	}
	note := fmt.Sprintf("%s is not in the catalog; its version is taken to be %s.", text, version)
	if namesake, ok, _ := s.lookUp(version.String()); ok {
		note += fmt.Sprintf(" The catalog's bundle of that version is %s.", namesake.Name)
	}
	*notes = append(*notes, note)
	return &graph.Bundle{Name: text, Version: version}, nil
}

// nameOf returns the likely name of a version that the catalog lacks: one that
// an edge still mentions, or else one like those of the other bundles.
func (s subject) nameOf(v graph.Version) string {
	text := v.String()
	for _, c := range slices.Concat(s.chains(), s.graph.Chains()) {
		for _, e := range c.Entries() {
			for _, name := range append([]string{e.Replaces}, e.Skips...) {
				if _, known := s.graph.Bundle(name); known || !strings.HasSuffix(name, text) {
					continue
				}
				if named, ok := graph.VersionInName(name); ok && named.String() == text {
					return name
				}
			}
		}
	}
	for _, b := range s.graph.Bundles() {
		if prefix, ok := strings.CutSuffix(b.Name, b.Version.String()); ok && b.Version.Release == "" {
			return prefix + text
		}
	}
	return s.graph.Name + ".v" + text
}
