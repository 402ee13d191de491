package lint

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

var servableSchema = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9._-]*$`)

// isKubernetesName is validation.IsDNS1123Subdomain without its regular
// expression, which would be a twentieth of a large catalog's check.
func isKubernetesName(name string) bool {
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || label[0] == '-' || label[len(label)-1] == '-' || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
			return false
		}
	}
	return len(name) <= validation.DNS1123SubdomainMaxLength
}

var invalidName = &check{
	rule:      "invalid-name",
	mayRefuse: true,
	run: func(p *pass) {
		for name, b := range p.bundles {
			f := finding.Finding{Position: b.Pos, Bundle: name}
			switch {
			case name == "":
				continue
			case !isKubernetesName(name):
				f.Message = fmt.Sprintf("the bundle name %q is not a Kubernetes name", name)
				f.Detail = "opm accepts this, but no cluster accepts a ClusterServiceVersion of that name."
				f.Fix = "use lower-case letters, digits, dots and hyphens; a + in the version can be a hyphen in the name"
			case len(name) > validation.LabelValueMaxLength:
				f.Message = fmt.Sprintf("the bundle name %s has %d characters", name, len(name))
				f.Detail = "opm accepts this, but OLM v0 puts the name in a label on all that it installs, and Kubernetes refuses a label that long."
				f.Fix = fmt.Sprintf("use at most %d", validation.LabelValueMaxLength)
			default:
				continue
			}
			p.report(f)
		}
		for _, c := range p.channels {
			f := finding.Finding{Position: c.Pos, Channel: c.Name}
			switch {
			case strings.Contains(c.Name, "/"):
				f.Message, f.Fix = fmt.Sprintf("the channel name %s has a slash", c.Name), "use a hyphen"
				f.Detail = "opm accepts this, but OLM v0 fails to resolve as soon as it picks a bundle from the channel."
			case strings.TrimSpace(c.Name) != c.Name:
				f.Severity, f.Message, f.Fix = finding.Warning, fmt.Sprintf("the channel name %q begins or ends with a space", c.Name), "delete the space"
				f.Detail = "A Subscription must spell it with the space too."
			default:
				continue
			}
			p.report(f)
		}
		for _, blob := range p.pkg.Others {
			if f, ok := unservable(blob.Schema, blob.Pos); ok {
				f.Refused = true
				p.report(f)
			}
		}
	},
}

// unservable describes a custom schema, if opm serve refuses it.
func unservable(schema string, pos finding.Position) (finding.Finding, bool) {
	return finding.Finding{
		Position: pos, Message: fmt.Sprintf("%q cannot be served as the name of a schema or package", schema),
		Detail: "opm validate accepts this, but opm serve does not start.", Fix: "use letters, digits, dots, hyphens and underscores",
	}, !servableSchema.MatchString(schema)
}

var nameVersion = &check{
	rule: "name-version-mismatch",
	run: func(p *pass) {
		var counts map[string]int
		for name, b := range p.versions {
			v := b.Version.Semver
			core := fmt.Sprintf("%d.%d.%d", v.Major, v.Minor, v.Patch)
			if strings.HasSuffix(name, "v"+core) {
				continue
			}
			named, ok := graph.VersionInName(name)
			if w := named.Semver; !ok || w.Major == v.Major && w.Minor == v.Minor && w.Patch == v.Patch || strings.Contains(name, "v"+core+"-") {
				continue
			}
			if counts == nil {
				counts = map[string]int{}
				for _, other := range p.versions {
					counts[other.Version.String()]++
				}
			}
			if counts[b.Version.String()] > 1 {
				continue // that is an error already
			}
			p.report(finding.Finding{
				Position: cmp.Or(p.bundles[name].VersionPos, p.bundles[name].Pos), Bundle: name,
				Message: fmt.Sprintf("%s has version %s, not the %s in its name", name, b.Version, named),
				Detail:  "replaces and skips go by the name, while skipRange, dependencies and OLM v1 go by the version.",
				Fix:     "correct whichever is wrong",
			})
		}
	},
}
