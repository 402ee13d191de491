package status

import (
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
)

// checkDeploymentOf checks one that the CSV names. Only those of the serving CSV
// decide Available.
func (w *walk) checkDeploymentOf(owner *csv, name string, level int) {
	serves, succeeded := owner == w.serving, owner.Status.Phase == v1alpha1.CSVPhaseSucceeded
	if d := w.ns.deployments[name]; d != nil {
		neverRan := !succeeded && !w.upgrading()
		w.checkDeployment(d, level, serves, neverRan && len(d.OwnerReferences) == 0 && d.Labels[ownerLabel] == "")
		return
	}
	at := w.subject(kindDeployment, name, atDeployment)
	w.step(at, level, "missing")
	f := fact{cause: deploymentMissing, at: at, message: fmt.Sprintf("Deployment %s of %s does not exist", name, owner.Name)}
	if serves {
		w.unavailable(f)
	}
	if succeeded {
		w.degradedAfterGrace(f)
	}
}

// checkDeployment checks one of the operator's own, with its pods.
func (w *walk) checkDeployment(d *appsv1.Deployment, level int, serves, unadopted bool) {
	r := deploymentRollout(d)
	r.at, r.title = w.subject(kindDeployment, d.Name, atDeployment), "Deployment "+d.Name
	r.template, r.pods = d.Spec.Template.Spec, w.ns.podsOf(d)
	state := r.state()
	if unadopted {
		state += ", not yet adopted"
	}
	w.step(r.at, level, state)
	w.checkRollout(r, serves)
	if r.desired == 0 {
		return
	}
	if why := w.covered(kindPod).failure(w.home); why != "" {
		w.note(fact{cause: notObserved, at: r.at, message: "Pods were not read, so their faults are not shown: " + why})
	}
	for _, pod := range r.pods {
		w.checkPod(pod, level+1)
	}
}
