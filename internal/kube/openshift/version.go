// Package openshift reads the versions of OpenShift, each of which has a catalog
// of its own.
package openshift

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Version is a minor release of OpenShift.
type Version struct{ Major, Minor int }

var versionPattern = regexp.MustCompile(`^[vV]?(\d{1,3})\.(\d{1,3})(\.\d+)?$`)

// ParseVersion reads v4.16, in which the v is optional and a patch level is dropped.
func ParseVersion(text string) (Version, error) {
	m := versionPattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return Version{}, fmt.Errorf("%q is not an OpenShift version such as v4.16", strings.TrimSpace(text))
	}
	major, _ := strconv.Atoi(m[1]) // the pattern allows only small numbers
	minor, _ := strconv.Atoi(m[2])
	return Version{major, minor}, nil
}

// String returns the name of the version's catalog.
func (v Version) String() string { return fmt.Sprintf("v%d.%d", v.Major, v.Minor) }

// Compare orders versions, oldest first.
func (v Version) Compare(w Version) int {
	return cmp.Or(cmp.Compare(v.Major, w.Major), cmp.Compare(v.Minor, w.Minor))
}

// NeedsObjects reports whether the version's catalog must hold
// olm.bundle.object. Later ones must hold olm.csv.metadata.
func (v Version) NeedsObjects() bool { return v.Compare(Version{4, 16}) <= 0 }

// Span is the versions that a bundle is for. The zero Span holds them all.
type Span struct {
	First Version
	// Last is zero if there is no end.
	Last Version
}

// Contains reports whether v is in the span.
func (s Span) Contains(v Version) bool {
	return s.First.Compare(v) <= 0 && (s.Last == Version{} || v.Compare(s.Last) <= 0)
}

// ParseSpan reads the annotation com.redhat.openshift.versions: v4.12 is that
// and later, =v4.12 only that, and v4.12-v4.14 includes both ends. A list with
// commas means its lowest version and later.
func ParseSpan(text string) (Span, error) {
	text = strings.Trim(text, " \t\"'")
	if text == "" {
		return Span{}, nil
	}
	if only, ok := strings.CutPrefix(text, "="); ok {
		v, err := ParseVersion(only)
		return Span{v, v}, err
	}
	if strings.Contains(text, "-") {
		return parseRange(text)
	}
	var listed []Version
	for item := range strings.SplitSeq(text, ",") {
		v, err := ParseVersion(item)
		if err != nil {
			return Span{}, err
		}
		listed = append(listed, v)
	}
	return Span{First: slices.MinFunc(listed, Version.Compare)}, nil
}

// parseRange reads FIRST-LAST, or one version as a range of its own.
func parseRange(text string) (s Span, err error) {
	first, last, ok := strings.Cut(text, "-")
	if !ok {
		last = first
	}
	if s.First, err = ParseVersion(first); err != nil {
		return Span{}, err
	}
	if s.Last, err = ParseVersion(last); err != nil {
		return Span{}, err
	}
	if s.First.Compare(s.Last) > 0 {
		return Span{}, fmt.Errorf("the range %s-%s ends before it begins", s.First, s.Last)
	}
	return s, nil
}

// ParseList reads versions and ranges with commas between them, and returns
// exactly those versions, oldest first.
func ParseList(lists ...string) ([]Version, error) {
	if len(lists) == 0 {
		return nil, nil
	}
	text := strings.Join(lists, ",")
	var all []Version
	for item := range strings.SplitSeq(text, ",") {
		s, err := parseRange(item)
		if err != nil {
			return nil, err
		}
		if s.First.Major != s.Last.Major {
			return nil, errors.New("a range must stay within one major version; give two, with a comma between them")
		}
		for v := s.First; v.Minor <= s.Last.Minor; v.Minor++ {
			all = append(all, v)
		}
	}
	slices.SortFunc(all, Version.Compare)
	return slices.Compact(all), nil
}

// Catalogs returns the versions that have a folder in dir, oldest first.
func Catalogs(dir disk.Path) []Version {
	members, _ := dir.List() // what cannot be listed has none
	var all []Version
	for _, e := range members {
		if v, err := ParseVersion(e.Base()); err == nil && e.IsDir && v.String() == e.Base() {
			all = append(all, v)
		}
	}
	slices.SortFunc(all, Version.Compare)
	return all
}

// Names returns the name of each version's catalog.
func Names(versions []Version) []string {
	var names []string
	for _, v := range versions {
		names = append(names, v.String())
	}
	return names
}

var versionInName = regexp.MustCompile(`(?:^|[-_./])[vV]?([45])[.-](\d{1,2})(?:$|[-_/]|\.[a-zA-Z])`)

// InName returns the last version in a path such as v4.17/catalog, catalog-4-17,
// widget-v4.17 or 5.0. The three numbers of a release, as in 4.1.0, are not one.
func InName(path string) (Version, bool) {
	for _, name := range slices.Backward(strings.Split(filepath.ToSlash(path), "/")) {
		if m := versionInName.FindStringSubmatch(name); m != nil && !threeNumbers.MatchString(name) {
			v, err := ParseVersion(m[1] + "." + m[2])
			return v, err == nil
		}
	}
	return Version{}, false
}

var threeNumbers = regexp.MustCompile(`\d\.\d+\.\d`)
