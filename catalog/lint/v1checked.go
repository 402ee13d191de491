package lint

import (
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/crdsafety"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// accountForV1 adds what the rules of OLM v1 found and could not judge, if they are on.
func accountForV1(checked *finding.Checked, passes map[string]*pass, o Options) {
	var inImages, hopsInImages, hopsUndecoded int
	if o.wants(v1Refusal.rule) {
		checked.OLMv1 = &finding.Installable{Refused: []string{}}
		for name, p := range passes {
			if p.installable() {
				checked.OLMv1.Packages++
			} else {
				checked.OLMv1.Refused = append(checked.OLMv1.Refused, name)
			}
			for name, b := range p.versions {
				if install.OnlyInImage(p.bundles[name]) && len(b.Refusals()) == 0 {
					inImages++
				}
			}
		}
		slices.Sort(checked.OLMv1.Refused)
	}
	if o.wants(crdsafety.Rule) {
		for _, p := range passes {
			hopsInImages += len(p.v1Preflight().inImages)
			hopsUndecoded += len(p.v1Preflight().undecoded)
		}
	}
	note := func(n int, before, noun, after, why string) {
		if n > 0 {
			checked.Unchecked = append(checked.Unchecked, finding.Unchecked{What: before + printable.Count(n, noun) + after, Why: why})
		}
	}
	note(inImages, "files, webhooks and objects of ", "bundle", " not checked for OLM v1", "their objects are in images")
	note(hopsInImages, "OLM v1's CRD preflight not run on ", "hop", "", "their objects are in images")
	note(hopsUndecoded, "OLM v1's CRD preflight not run in full on ", "hop", "", "a CRD cannot be decoded")
}
