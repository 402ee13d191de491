package graph

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
)

// Version is a bundle's strict SemVer version, with its optional release.
type Version struct {
	Semver semver.Version
	// Release tells rebuilds of one version apart. OLM v0 ignores it.
	Release string
}

const maxReleaseLength = 20

// ParseVersion reads a version and a release, which may be empty.
func ParseVersion(version, release string) (Version, error) {
	v, err := semver.Parse(version)
	if err != nil {
		return Version{}, fmt.Errorf("version %q is not MAJOR.MINOR.PATCH as in SemVer: %w", version, err)
	}
	if err := checkRelease(release); err != nil {
		return Version{}, err
	}
	return Version{Semver: v, Release: release}, nil
}

func checkRelease(release string) error {
	if release == "" {
		return nil
	}
	if len(release) > maxReleaseLength {
		return fmt.Errorf("release %q is longer than %d characters", release, maxReleaseLength)
	}
	for part := range strings.SplitSeq(release, ".") {
		if _, err := semver.NewPRVersion(part); err != nil {
			return fmt.Errorf("release %q is not made of SemVer prerelease identifiers: %w", release, err)
		}
	}
	return nil
}

var versionInName = regexp.MustCompile(`(?:^|[._-])v?(\d+\.\d+\.\d+(?:[-+].*)?)$`)

// VersionInName returns the version that ends a bundle name such as
// widget.v1.2.0. That is a convention, which OLM does not rely on.
func VersionInName(name string) (Version, bool) {
	m := versionInName.FindStringSubmatch(name)
	if m == nil {
		return Version{}, false
	}
	v, err := ParseVersion(m[1], "")
	return v, err == nil
}

// String returns the version, and the release after a hyphen. opm requires
// this text to be unique within a package.
func (v Version) String() string {
	if v.Release == "" {
		return v.Semver.String()
	}
	return v.Semver.String() + "-" + v.Release
}

// Compare orders by SemVer precedence, which ignores build metadata, and then
// by release, no release first.
func (v Version) Compare(w Version) int {
	if c := v.Semver.Compare(w.Semver); c != 0 || v.Release == w.Release {
		return c
	}
	return compareIdentifiers(identifiers(v.Release), identifiers(w.Release))
}

// Prerelease reports whether the version has a prerelease part.
func (v Version) Prerelease() bool { return len(v.Semver.Pre) > 0 }

func identifiers(dotted string) []string {
	return strings.FieldsFunc(dotted, func(r rune) bool { return r == '.' })
}

// compareIdentifiers orders as SemVer orders prereleases, except that none
// sorts first and numbers may have leading zeros.
func compareIdentifiers(a, b []string) int {
	numeric := func(s string) bool { return strings.Trim(s, "0123456789") == "" }
	return slices.CompareFunc(a, b, func(a, b string) int {
		switch {
		case numeric(a) && numeric(b):
			a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
			return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
		case numeric(a):
			return -1
		case numeric(b):
			return 1
		}
		return cmp.Compare(a, b)
	})
}

// line is a minor line: the versions that share a major and minor number.
type line struct{ major, minor uint64 }

func (v Version) line() line { return line{v.Semver.Major, v.Semver.Minor} }
