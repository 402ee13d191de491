package report

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Covered puts what was checked into words, such as "5 bundles of 1 package".
func Covered(c finding.Checked) string {
	if c.Sets > 0 || c.Packages == 0 && c.Bundles == 0 {
		text := "nothing"
		if c.Sets > 0 {
			text = printable.Count(c.Sets, "set") + " of manifests"
		}
		if c.Against != "" {
			text += " against " + c.Against
		}
		return text
	}
	text := printable.Count(c.Bundles, "bundle") + " of " + printable.Count(c.Packages, "package")
	if c.Against != "" {
		text += " against " + printable.Count(c.Published, "bundle") + " in " + c.Against
	}
	switch n := len(c.OpenShift); {
	case len(c.Targets) > 0 && n > 1:
		text += fmt.Sprintf(", in %s from %s to %s, and the upgrades between them", printable.Count(len(c.Targets), "target"), c.OpenShift[0], c.OpenShift[n-1])
	case len(c.Targets) > 0:
		text += ", in " + printable.Count(len(c.Targets), "target")
	case n == 1:
		text += ", for OpenShift " + c.OpenShift[0]
	case n > 1:
		text += fmt.Sprintf(", in %d catalogs from %s to %s, and the upgrades between them", n, c.OpenShift[0], c.OpenShift[n-1])
	}
	return text
}

// installable returns a sentence, after a space, on how many packages OLM v1 can
// install. It is empty if that was not checked.
func installable(c finding.Checked) string {
	if c.OLMv1 == nil {
		return ""
	}
	return fmt.Sprintf(" OLM v1 can install %d of %s.", c.OLMv1.Packages, printable.Count(c.OLMv1.Packages+len(c.OLMv1.Refused), "package"))
}

// Gaps returns a sentence for each thing that could not be checked.
func Gaps(c finding.Checked) []string {
	sentences := make([]string, len(c.Unchecked))
	for i, u := range c.Unchecked {
		first, size := utf8.DecodeRuneInString(u.What)
		sentences[i] = string(unicode.ToUpper(first)) + u.What[size:] + ": " + u.Why + "."
	}
	return sentences
}
