package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// Options adjust a check. The zero value applies the default rules. Nothing
// here hides or lowers a finding for which opm refuses the catalog.
type Options struct {
	// Against is the catalog as it is published. With it the change is checked
	// too, and a finding that both catalogs have is marked Preexisting.
	Against *catalog.Catalog
	// Excerpt says that the catalog is only some packages of a larger one. No
	// package then counts as removed, and no dependency as unmet.
	Excerpt bool
	// Severities sets, by rule ID, the severity of all of a rule's findings.
	// It also turns on a rule that is off by default.
	Severities map[string]finding.Severity
	// Ignore silences findings.
	Ignore []Ignore
}

// Ignore matches the findings of a rule. A field that is empty matches any.
type Ignore struct{ Rule, Package, Channel, Bundle string }

func (i Ignore) matches(f *finding.Finding) bool {
	fits := func(want, got string) bool { return want == "" || want == got }
	return fits(i.Rule, f.Rule) && fits(i.Package, f.Package) && fits(i.Channel, f.Channel) && fits(i.Bundle, f.Bundle)
}

// wants reports whether the rule must be run.
func (o Options) wants(rule string) bool { return !rules.Must(rule).OptIn || o.Severities[rule] != "" }

// Adjust applies Severities and Ignore to findings from elsewhere, such as
// those about bundles or manifests, and sorts them. An error in reading stays
// one, as what could not be read would be missing from the catalog.
func (o Options) Adjust(findings []finding.Finding) []finding.Finding {
	return o.settle(slices.Clone(findings), func(f *finding.Finding) bool {
		rule, known := rules.Lookup(f.Rule)
		judgement := known && rule.Topic == "Manifests" || slices.Contains([]string{"bundle-validator", "stranded", "downgrade"}, f.Rule)
		return f.Refused || f.Severity == finding.Error && !judgement
	})
}

// settle turns the findings, in place, into those that are reported. One that
// is firm keeps its severity.
func (o Options) settle(findings []finding.Finding, isFirm func(*finding.Finding) bool) []finding.Finding {
	all := findings[:0]
	for i := range findings {
		f, firm := findings[i], isFirm(&findings[i])
		ignored := slices.ContainsFunc(o.Ignore, func(i Ignore) bool { return i.matches(&f) })
		switch severity := cmp.Or(o.Severities[f.Rule], f.Severity); {
		case firm && (ignored || severity != f.Severity):
			f.Detail = strings.TrimSpace(f.Detail + " No setting can excuse that.")
		case ignored:
			continue
		default:
			f.Severity = severity
		}
		if f.Preexisting {
			if f.Message += " (pre-existing " + string(f.Severity) + ")"; !firm {
				f.Severity = finding.Note
			}
		}
		all = append(all, f)
	}
	if len(all) == 0 {
		return nil
	}
	finding.Sort(all)
	return all
}
