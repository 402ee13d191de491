package graph

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	masterminds "github.com/Masterminds/semver/v3"
)

// A ClusterExtension's version range must pass twice: the API server matches it
// against a pattern in the CRD, and OLM v1 then parses it with Masterminds/semver.
// The pattern is much the stricter.

const maxExtensionRangeLength = 64

// extensionRangePattern admits what the CRD's pattern does, of what also parses.
// The CRD takes x and X for any part of a version. It takes * for any but the minor
// part in the first comparison, and only for the minor part in the others.
var extensionRangePattern = sync.OnceValue(func() *regexp.Regexp {
	const (
		operator     = `(?:=|!=|>|<|>=|=>|<=|=<|~|~>|\^)?`
		part         = `(?:0|[1-9]\d*|[xX])`
		partOrStar   = `(?:0|[1-9]\d*|[xX*])`
		identifiers  = `[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*`
		suffixes     = `(?:-` + identifiers + `)?(?:\+` + identifiers + `)?`
		first        = operator + `\s*v?` + partOrStar + `(?:\.` + part + `)?(?:\.` + partOrStar + `)?` + suffixes
		further      = operator + `\s*v?` + part + `(?:\.` + partOrStar + `)?(?:\.` + part + `)?` + suffixes
		conjunctions = `(?:\s+|,\s*|\s*\|\|\s*)`
	)
	return regexp.MustCompile(`^\s*` + first + `\s*(?:` + conjunctions + further + `\s*)*$`)
})

// parseExtensionRange returns the test of a ClusterExtension's version range.
func parseExtensionRange(text string) (func(Version) bool, error) {
	if text == "" {
		return func(Version) bool { return true }, nil
	}
	constraint, err := extensionConstraint(text)
	if err != nil {
		if spelling := respellExtensionRange(text); spelling != text {
			if _, stillWrong := extensionConstraint(spelling); stillWrong == nil {
				return nil, fmt.Errorf("%w; write %q", err, spelling)
			}
		}
		return nil, err
	}
	return func(v Version) bool {
		parsed, err := masterminds.NewVersion(v.Semver.String())
		return err == nil && constraint.Check(parsed)
	}, nil
}

func extensionConstraint(text string) (*masterminds.Constraints, error) {
	if len(text) > maxExtensionRangeLength {
		return nil, fmt.Errorf("version range %q is longer than the %d characters that a ClusterExtension takes", text, maxExtensionRangeLength)
	}
	if !extensionRangePattern().MatchString(text) {
		return nil, fmt.Errorf("the schema of a ClusterExtension refuses the version range %q", text)
	}
	constraint, err := masterminds.NewConstraint(text)
	if err != nil {
		return nil, fmt.Errorf("OLM v1 cannot parse the version range %q: %w", text, err)
	}
	return constraint, nil
}

// respellExtensionRange writes the same range without the forms that the CRD
// refuses: stars, leading zeros, hyphen ranges and operators of other dialects.
func respellExtensionRange(text string) string {
	text = strings.NewReplacer("*", "x", "==", "=", "&&", ",").Replace(strings.TrimSpace(text))
	text = regexp.MustCompile(`([^\s,|]+)\s+-\s+([^\s,|]+)`).ReplaceAllString(text, ">=$1, <=$2")
	leadingZeros := regexp.MustCompile(`(^|[^0-9])0+([0-9])`)
	return regexp.MustCompile(`[0-9A-Za-z.+-]+`).ReplaceAllStringFunc(text, func(version string) string {
		end := strings.IndexAny(version, "-+")
		if end < 0 {
			end = len(version)
		}
		return leadingZeros.ReplaceAllString(version[:end], "$1$2") + version[end:]
	})
}
