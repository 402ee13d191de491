package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// Mirror says where the bundles of one repository may be pulled from, as from
// staging before they are shipped. Wherever a bundle was pulled from, it is
// recorded under Repository.
type Mirror struct {
	// Repository is the name that clusters use. If it ends in /*, it stands for
	// all the repositories below that, and each of From must end so too.
	Repository string
	// From are tried in order, and then Repository. In them {{.Major}} and
	// {{.Minor}} stand for the numbers of a bundle's version.
	From []string
}

const (
	anyBelow   = "/*"
	majorField = "{{.Major}}"
	minorField = "{{.Minor}}"
)

// Check says why the mirror cannot be used.
func (m Mirror) Check() error {
	if !isRepository(m.Repository) {
		return fmt.Errorf("%q is not a repository with its registry, such as example.com/widget-bundle or example.com/team/*", m.Repository)
	}
	for _, from := range m.From {
		if !isRepository(fill(from, graph.Version{})) {
			return fmt.Errorf("%q is not a repository with its registry; it can hold %s and %s, and end in %s", from, majorField, minorField, anyBelow)
		}
		if strings.HasSuffix(from, anyBelow) != strings.HasSuffix(m.Repository, anyBelow) {
			return fmt.Errorf("%s and %s must both end in %s, or neither", m.Repository, from, anyBelow)
		}
	}
	return nil
}

func isRepository(pattern string) bool {
	name := below(pattern, "/x")
	return oci.HasRegistry(name) && imageref.Repository(name) == name
}

// below returns the pattern with rest in place of its /*.
func below(pattern, rest string) string {
	if prefix, ok := strings.CutSuffix(pattern, anyBelow); ok {
		return prefix + rest
	}
	return pattern
}

// fill returns the pattern with the numbers of a version.
func fill(pattern string, v graph.Version) string {
	return strings.NewReplacer(majorField, fmt.Sprint(v.Semver.Major), minorField, fmt.Sprint(v.Semver.Minor)).Replace(pattern)
}

// match reports whether a repository fits the pattern, and returns what its /* stands for.
func match(pattern, repository string) (rest string, ok bool) {
	prefix, open := strings.CutSuffix(pattern, anyBelow)
	expression := strings.NewReplacer(regexp.QuoteMeta(majorField), `\d+`, regexp.QuoteMeta(minorField), `\d+`).Replace(regexp.QuoteMeta(prefix))
	compiled, err := regexp.Compile("^" + expression + "(/.+)?$")
	if err != nil {
		return "", false // the pattern is not UTF-8
	}
	found := compiled.FindStringSubmatch(repository)
	if found == nil || open != (found[1] != "") {
		return "", false
	}
	return found[1], true
}

// mirrorOf returns the mirror that names the image's repository most closely, the
// first of equals, with what its /* stands for filled in. It is nil if none does.
func (o *Opener) mirrorOf(image string) *Mirror {
	var best *Mirror
	var shortest int
	for _, m := range o.Mirrors {
		for _, pattern := range slices.Concat([]string{m.Repository}, m.From) {
			rest, ok := match(pattern, imageref.Repository(image))
			if !ok || best != nil && len(rest) >= shortest {
				continue
			}
			best, shortest = &Mirror{Repository: below(m.Repository, rest)}, len(rest)
			for _, from := range m.From {
				best.From = append(best.From, below(from, rest))
			}
		}
	}
	return best
}

// recorded returns the name under which a catalog holds an image.
func (o *Opener) recorded(image string) string {
	if m := o.mirrorOf(image); m != nil {
		return imageref.Move(image, m.Repository)
	}
	return image
}

// places returns the references under which an image is looked for. One that
// names a mirror is looked for only there. A mirror for each release line is tried
// for the version in the image's tag or else for each of versions, and is returned
// as untried if there is none.
func (o *Opener) places(image string, versions []graph.Version) (places, untried []string) {
	m := o.mirrorOf(image)
	if m == nil || m.Repository != imageref.Repository(image) {
		return []string{image}, nil
	}
	tag, _, _ := strings.Cut(strings.TrimPrefix(image, m.Repository), "@")
	if v, ok := graph.VersionInName(strings.NewReplacer(":", "", "_", "+").Replace(tag)); ok {
		versions = []graph.Version{v}
	}
	add := func(repository string) {
		if place := imageref.Move(image, repository); !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	for _, from := range m.From {
		switch {
		case fill(from, graph.Version{}) == from:
			add(from)
		case len(versions) == 0:
			untried = append(untried, from)
		default:
			for _, v := range versions {
				add(fill(from, v))
			}
		}
	}
	add(m.Repository)
	return places, untried
}
