package graph

import (
	"fmt"
	"slices"
	"strings"
)

// Lookup returns the bundles that a user means by text, which is a name or a
// version with or without a v. Of these readings it takes the first that fits
// any bundle:
//
//	the name                             widget.v1.0.0
//	the whole version, with its release  1.0.0+2-3
//	without its build metadata           1.0.0-3
//	without its release                  1.0.0+2
//	without either                       1.0.0
//
// So 1.0.0 means 1.0.0+2 only if there is no 1.0.0. No name is returned twice.
// Several results mean that the text is ambiguous, and the caller must not
// choose among them.
func Lookup(bundles []Bundle, text string) []Bundle {
	if text == "" {
		return nil
	}
	version := strings.TrimPrefix(text, "v")
	var best []Bundle
	closest := 0
	for _, b := range bundles {
		distance := 0
		if b.Name != text {
			distance = slices.Index(b.Version.spellings(), version) + 1
			if distance == 0 {
				continue
			}
		}
		switch {
		case best == nil || distance < closest:
			best, closest = []Bundle{b}, distance
		case distance == closest && !slices.ContainsFunc(best, func(other Bundle) bool { return other.Name == b.Name }):
			best = append(best, b)
		}
	}
	return best
}

// LookupOne returns the one bundle that Lookup finds. If the text is ambiguous,
// found is false and the error names the candidates.
func LookupOne(bundles []Bundle, text string) (b Bundle, found bool, err error) {
	meant := Lookup(bundles, text)
	switch len(meant) {
	case 0:
		return Bundle{}, false, nil
	case 1:
		return meant[0], true, nil
	}
	var names []string
	for _, b := range slices.SortedFunc(slices.Values(meant), Bundle.Compare) {
		names = append(names, b.Name)
	}
	return Bundle{}, false, fmt.Errorf("%q could mean %s; give the bundle's name", text, strings.Join(names, " or "))
}

// spellings returns the ways to write the version, the most exact first.
func (v Version) spellings() []string {
	plain := v
	plain.Semver.Build = nil
	return []string{v.String(), plain.String(), v.Semver.String(), plain.Semver.String()}
}
