package status

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// A bootstrap Deployment is applied beside a Subscription, so that the operator
// runs before OLM can install it. OLM adopts it if the CSV has one of that name.

// bootstrap is what runs in the place of a CSV that does not exist.
type bootstrap struct {
	deployments []*appsv1.Deployment
	// guessed is true if the CSV was not at hand, and only the name spoke for them.
	guessed bool
}

// ownerLabel names the CSV that made a Deployment, and outlasts that CSV.
const ownerLabel = "olm.owner"

// usualEndings are what the name of an operator's Deployment adds to that of its
// package, the likeliest first. Any other may be an operand's, which would pass
// for an operator that is up.
var usualEndings = []string{"-olm", "-operator-controller-manager", "-controller-manager", "-operator", "-controller", "-manager", ""}

// findBootstrap is for a Subscription that has no CSV.
func (op *operator) findBootstrap(catalogs []*catalog.Catalog) bootstrap {
	taken := deploymentNames(sorted(op.ns.csvs)...)
	free := func(d *appsv1.Deployment) bool {
		return d != nil && len(d.OwnerReferences) == 0 && d.DeletionTimestamp == nil && !slices.Contains(taken, d.Name)
	}
	var found bootstrap
	if coming := op.comingCSV(catalogs); coming != nil {
		for _, name := range deploymentNames(coming) {
			if !free(op.ns.deployments[name]) {
				return bootstrap{}
			}
			found.deployments = append(found.deployments, op.ns.deployments[name])
		}
		return found
	}
	for _, d := range sorted(op.ns.deployments) {
		if free(d) && op.madeByOwnCSV(d) {
			found.deployments = append(found.deployments, d)
		}
	}
	if len(found.deployments) > 0 {
		return found
	}
	stem := strings.TrimSuffix(op.sub.Spec.Package, "-operator")
	for _, ending := range usualEndings {
		// Beside the package widget-operator, a plain widget is its operand.
		if ending == "" && stem != op.sub.Spec.Package {
			break
		}
		if d := op.ns.deployments[stem+ending]; free(d) && d.Labels[ownerLabel] == "" {
			return bootstrap{[]*appsv1.Deployment{d}, true}
		}
	}
	return bootstrap{}
}

// madeByOwnCSV reports whether the Deployment says that a CSV of the
// Subscription's package made it.
func (op *operator) madeByOwnCSV(d *appsv1.Deployment) bool {
	matches, _ := pairing.Match(pairing.CSV{Namespace: op.home, Name: d.Labels[ownerLabel]}, []pairing.Subscription{op.pairable()})
	return len(matches) > 0
}

// comingCSV returns the CSV that OLM is to install, if its plan or a catalog holds it whole.
func (op *operator) comingCSV(catalogs []*catalog.Catalog) *csv {
	name := op.targetName()
	if name == "" {
		name = op.sub.Spec.StartingCSV
	}
	var texts [][]byte
	if _, plan := op.plan(); plan != nil {
		for _, step := range plan.Status.Plan {
			if step != nil && step.Resource.Kind == kindCSV.Kind && step.Resource.Name == name {
				texts = append(texts, []byte(step.Resource.Manifest))
			}
		}
	}
	for _, c := range catalogs {
		if p := c.Package(op.sub.Spec.Package); p != nil && p.Bundle(name) != nil {
			text, _ := p.Bundle(name).CSV()
			texts = append(texts, text)
		}
	}
	for _, text := range texts {
		// For a bundle image a plan has only a reference, and a catalog only metadata.
		if c := new(csv); json.Unmarshal(text, c) == nil && len(deploymentNames(c)) > 0 {
			return c
		}
	}
	return nil
}

func (w *walk) checkBootstrap(level int) {
	for _, d := range w.bootstrap.deployments {
		f := fact{
			cause: notAdopted, at: w.subject(kindDeployment, d.Name, atDeployment),
			message: fmt.Sprintf("Deployment %s is there without a CSV: OLM has not yet adopted it", d.Name),
			detail:  "OLM adopts it when it installs the CSV, which restarts its pods.",
		}
		if w.has(approvalRequired) {
			f.detail = "Approving the InstallPlan makes OLM adopt it, which restarts its pods."
		}
		if w.bootstrap.guessed {
			f.moreDetail = []string{"It is taken for the operator by its name, as the CSV was not at hand."}
		}
		w.note(f)
		w.checkDeployment(d, level, true, true)
	}
}
