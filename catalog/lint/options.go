package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/install"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// Options adjust a check. The zero value applies the default rules. Nothing
// here hides or lowers a finding for which opm refuses the catalog, or an error
// which means that the work could not be done.
type Options struct {
	// Against is the baseline: the catalog that clusters have now. With it the
	// change is checked too, and a finding that both have is marked Preexisting.
	Against *catalog.Catalog
	// Excerpt says that the catalog is only some packages of a larger one. No
	// package then counts as removed, and no dependency as unmet.
	Excerpt bool
	// Severities sets, by rule ID, the severity of all of a rule's findings.
	// It also turns on a rule that is off by default.
	Severities map[string]finding.Severity
	// Ignore silences findings.
	Ignore []Ignore
	// AllowedRegistries are the registries, or namespaces or repositories in them,
	// that the rule registry-not-allowed allows. To turn that on with none is an error.
	AllowedRegistries []string
	// OpenShift lists the versions that the catalog serves, such as v4.16. Without
	// any, its clusters may run any Kubernetes that is still supported.
	OpenShift []string
	// Sources says that the catalog was built from its author's bundles in order to
	// check them. With no baseline the newest release then counts as unpublished, and
	// upstream's validators judge every bundle, and give their advice too.
	Sources bool
	// Unpack, if set, is given the bundles of the upgrades that the baseline lacks
	// whose objects are only in their images. It sets the Unpacked of each.
	Unpack func(ctx context.Context, bundles []*catalog.Bundle) error
	// OLMv1 turns on all the rules of OLM v1, each with its own severities. To turn on
	// olm-v1-refuses in Severities does so too.
	OLMv1 bool
}

// Ignore matches the findings of a rule. A field that is empty matches any.
type Ignore struct{ Rule, Package, Channel, Bundle string }

func (i Ignore) matches(f *finding.Finding) bool {
	fits := func(want, got string) bool { return want == "" || want == got }
	return fits(i.Rule, f.Rule) && fits(i.Package, f.Package) && fits(i.Channel, f.Channel) && fits(i.Bundle, f.Bundle)
}

// platform leaves out what is no version.
func (o Options) platform() install.Platform {
	var all install.Platform
	for _, text := range o.OpenShift {
		versions, _ := openshift.ParseList(text)
		all = append(all, versions...)
	}
	slices.SortFunc(all, openshift.Version.Compare)
	return all
}

// wants reports whether the rule must be run.
func (o Options) wants(rule string) bool {
	if strings.HasPrefix(rule, "olm-v1-") && (o.OLMv1 || o.Severities["olm-v1-refuses"] != "") {
		return true
	}
	return !rules.Must(rule).OptIn || o.Severities[rule] != ""
}

// Adjust applies Severities and Ignore to findings, makes notes of those that are
// Preexisting, and sorts them. Run does so itself. Findings may be adjusted again,
// for one after more have been marked Preexisting: nothing is done to one twice.
func (o Options) Adjust(findings []finding.Finding) []finding.Finding {
	kept, _ := o.adjust(findings)
	return kept
}

// adjust is Adjust, and also returns the findings that Ignore silences. The errors
// of the rules in harmless are known to have left no work undone.
func (o Options) adjust(findings []finding.Finding, harmless ...string) (kept, silenced []finding.Finding) {
	for _, f := range findings {
		firm := isFirm(&f) && !slices.Contains(harmless, f.Rule)
		ignored := slices.ContainsFunc(o.Ignore, func(i Ignore) bool { return i.matches(&f) })
		if ignored && !firm {
			silenced = append(silenced, f)
			continue
		}
		severity := cmp.Or(o.Severities[f.Rule], f.Severity)
		if untouched := f.Adjusted == (finding.Adjustment{}); untouched && (ignored || severity != f.Severity) {
			f.Adjusted.From = f.Severity
			if firm {
				f.Detail = strings.TrimSpace(f.Detail + " No setting can excuse that.")
			} else {
				f.Severity = severity
			}
		}
		if f.Preexisting && !f.Adjusted.Preexisting {
			f.Adjusted.Preexisting = true
			f.Message += " (pre-existing " + string(f.Severity) + ")"
			if !firm {
				f.Severity = finding.Note
			}
		}
		kept = append(kept, f)
	}
	finding.Sort(kept)
	return kept, silenced
}

// isFirm reports whether a finding keeps its severity whatever the settings and
// the baseline: opm refuses the catalog for it, or it left work undone.
func isFirm(f *finding.Finding) bool {
	ownSeverity := cmp.Or(f.Adjusted.From, f.Severity)
	return f.Refused || ownSeverity == finding.Error && !isVerdict(f.Rule)
}

// isVerdict reports whether the errors of a rule judge input that was read and
// used in full, so that a user may overrule them. The errors of any other rule
// mean that something is missing from the result.
func isVerdict(rule string) bool {
	switch rule {
	case invalidName.rule, duplicateProperty.rule:
		return true
	case publishedUnreadable.rule, costlyConstraint.rule, "nothing-to-check", "resolution-undecided", "invalid-kustomization":
		return false
	}
	page, known := rules.Lookup(rule)
	return known && slices.Contains([]string{"Edges", "Hops", "Installs", "Dependencies", "Changes", "Policy", "Manifests", "Fleet"}, page.Topic)
}
