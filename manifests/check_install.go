package manifests

import (
	"fmt"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

// toldFault is equal for a fault that several releases share.
type toldFault struct {
	set                   *set
	at, rule, detail, fix string
}

// checkInstall reports what the objects of a step's bundle will or may fail on. It
// is false if they will. The subscription is the one that the step is blamed on.
func (j *judge) checkInstall(n *namespace, sub object, step Step) bool {
	var from *install.Set
	if step.From != "" {
		earlier := step
		earlier.Bundle = step.From
		from = j.release(earlier).created
	}
	to := j.release(step).created
	if to == nil {
		return true
	}
	installs := true
	faults, ofUpgrade := install.Failures(from, to)
	for i, fault := range faults {
		if n.set.has(n.name, "", fault.Missing.Kind, fault.Missing.Name) {
			continue
		}
		f := about(sub, fault.Rule, fault.Severity, "startingCSV", "%s %s", step.Bundle, fault.What)
		f.Fix = "hold the Subscription back with Manual approval, or start from a release without this fault, and tell the operator's author"
		switch {
		case i < ofUpgrade:
			f.Message = fmt.Sprintf("the upgrade from %s to %s %s", step.From, step.Bundle, fault.What)
			f.Fix = fmt.Sprintf("start from %s or later; olmgraph validate gives the fix for the catalog", step.Bundle)
		case fault.Missing.Name != "":
			f.Fix = fmt.Sprintf("add %s %s to the manifests of the namespace", fault.Missing.Kind, fault.Missing.Name)
		}
		f.Package, f.Channel, f.Bundle, f.Detail = step.Package, step.Channel, step.Bundle, fault.Detail
		// Later releases often share a fault, which is told of once.
		if key := (toldFault{n.set, f.Location(), f.Rule, f.Detail, f.Fix}); !j.told[key] {
			j.told[key] = true
			j.report(f)
		}
		installs = installs && fault.Severity != finding.Error
	}
	return installs
}

// installWarnings returns what OLM will or may fail on when it takes over from the
// generated set, but for the objects that the pods lack, which gaps reports.
func (g *generator) installWarnings() []finding.Finding {
	var findings []finding.Finding
	faults, _ := install.Failures(nil, g.created)
	for _, fault := range faults {
		if fault.Missing.Name == "" {
			f := fault.Finding(g.name)
			f.Severity, f.Package, f.Bundle = finding.Warning, g.pkg, g.name
			findings = append(findings, f)
		}
	}
	return findings
}
