package lint

import (
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

var duplicateProperty = &check{
	rule:      "duplicate-property",
	mayRefuse: true,
	run: func(p *pass) {
		for name, b := range p.bundles {
			if found := b.Property(property.TypeCSVMetadata); len(found) > 1 {
				p.report(finding.Finding{
					Position: found[1].Pos, Bundle: name, Message: fmt.Sprintf("%s has %d olm.csv.metadata properties", name, len(found)),
					Detail: "opm validate accepts this, but opm serve does not start.", Fix: "keep only one",
					Refused: true,
				})
			}
			seen := map[string]bool{}
			for _, api := range b.Property(property.TypeGVK) {
				if seen[string(api.Value)] {
					p.report(finding.Finding{
						Position: api.Pos, Bundle: name, Message: fmt.Sprintf("%s provides %s twice", name, api.Value),
						Detail: "opm accepts this. OLM v0 allows one provider of an API, counts the bundle twice and never installs it.", Fix: "delete one of them",
					})
				}
				seen[string(api.Value)] = true
			}
		}
	},
}

var maxOpenShift = &check{
	rule: "max-openshift-version",
	run: func(p *pass) {
		for name, b := range p.bundles {
			for i, found := range b.Property(openshift.TypeLimit) {
				f := finding.Finding{
					Position: found.Pos, Bundle: name, Fix: `give a major and minor version in quotes, such as "4.18"`,
					Detail: "OpenShift refuses its own next minor upgrade while it runs a bundle whose limit it cannot read.",
				}
				switch _, err := openshift.ParseLimit(found.Value); {
				case i > 0:
					f.Message, f.Fix = fmt.Sprintf("%s has a second %s", name, openshift.TypeLimit), "keep only one"
				case err != nil:
					f.Message = fmt.Sprintf("the %s of %s is %s, which is not MAJOR.MINOR", openshift.TypeLimit, name, found.Value)
				default:
					continue
				}
				p.report(f)
			}
		}
	},
}

var invalidWithdrawal = &check{
	rule: "invalid-withdrawal",
	run: func(p *pass) {
		for _, w := range p.withdrawals() {
			f := finding.Finding{Position: w.Pos, Bundle: w.Name}
			if _, err := w.Bundle(); err != nil || w.Name == "" || len(w.Channels) == 0 {
				f.Message = "this record of a withdrawal lacks a name, a version that parses or a list of channels"
				f.Detail, f.Fix = "Without them, nothing checks that clusters on the release can move on.", "complete the record, or delete it"
			} else if p.bundles[w.Name] != nil {
				f.Message = fmt.Sprintf("%s is recorded as withdrawn, but is in the catalog", w.Name)
				f.Detail, f.Fix = "OLM does not read the record, so clusters can install the release.", "withdraw it with olmgraph remove, or delete the record"
			} else {
				continue
			}
			p.report(f)
		}
	},
}
