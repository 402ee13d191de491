package status

import (
	"fmt"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// rollout is a Deployment with its live pods.
type rollout struct {
	*appsv1.Deployment
	at      subject
	desired int32
	pods    []*corev1.Pod
}

// checkDeployment checks one that the CSV names. Only those of the serving CSV
// decide Available.
func (w *walk) checkDeployment(name string, owner *csv, level int) {
	at, serving := w.subject(kindDeployment, name, atDeployment), owner == w.serving
	d := w.ns.deployments[name]
	if d == nil {
		w.step(at, level, "missing")
		f := fact{cause: deploymentMissing, at: at, message: fmt.Sprintf("Deployment %s of %s does not exist", name, owner.Name)}
		if serving {
			w.unavailable(f)
		}
		if owner.Status.Phase == v1alpha1.CSVPhaseSucceeded {
			w.degradedAfterGrace(f)
		}
		return
	}
	r := rollout{Deployment: d, at: at, desired: 1, pods: w.ns.podsOf(d)}
	if d.Spec.Replicas != nil {
		r.desired = *d.Spec.Replicas
	}
	w.step(at, level, fmt.Sprintf("%d of %s available", d.Status.AvailableReplicas, printable.Count(int(r.desired), "pod")))
	if r.desired == 0 {
		if serving {
			w.unavailable(fact{cause: scaledToZero, at: at, message: fmt.Sprintf("Deployment %s is scaled to zero", name)})
		}
		return
	}
	if d.Status.AvailableReplicas == 0 && serving {
		w.unavailable(fact{cause: noPodsAvailable, at: at, since: r.shortSince(), message: fmt.Sprintf("Deployment %s has no available pod", name)})
	}
	w.checkRollout(r)
	if why := w.covered(kindPod).failure(w.id.Namespace); why != "" {
		w.note(fact{cause: notObserved, at: at, message: "Pods were not read, so their faults are not shown: " + why})
	}
	for _, pod := range r.pods {
		w.checkPod(pod, level+1)
	}
}

// condition returns the zero value for one that is absent.
func (r rollout) condition(t appsv1.DeploymentConditionType) appsv1.DeploymentCondition {
	for _, c := range r.Status.Conditions {
		if c.Type == t {
			return c
		}
	}
	return appsv1.DeploymentCondition{}
}

// shortSince returns when the Deployment came to lack pods, if that is recorded.
func (r rollout) shortSince() (since metav1.Time) {
	if c := r.condition(appsv1.DeploymentAvailable); c.Status == corev1.ConditionFalse {
		return c.LastTransitionTime
	}
	for _, pod := range r.pods {
		if t := unreadySince(pod); !ready(pod) && (since.IsZero() || t.Before(&since)) {
			since = t
		}
	}
	return since
}

// halted reports a rollout that is not going anywhere.
func (w *walk) halted(r rollout) bool {
	before := len(w.entries)
	if r.Spec.Paused {
		w.note(fact{cause: paused, at: r.at, message: fmt.Sprintf("Deployment %s is paused", r.Name), fix: w.kubectl("rollout", "resume", "deployment/"+r.Name)})
	}
	if c := r.condition(appsv1.DeploymentReplicaFailure); c.Status == corev1.ConditionTrue {
		w.degraded(fact{cause: replicaFailure, at: r.at, since: c.LastTransitionTime, detail: c.Message,
			message: fmt.Sprintf("Kubernetes cannot create or delete the pods of Deployment %s", r.Name)})
	}
	if c := r.condition(appsv1.DeploymentProgressing); c.Reason == "ProgressDeadlineExceeded" {
		w.degraded(fact{cause: progressDeadlineExceeded, at: r.at, since: c.LastTransitionTime, detail: c.Message,
			message: fmt.Sprintf("the rollout of Deployment %s is past its deadline", r.Name)})
	}
	return len(w.entries) > before
}

func (w *walk) checkRollout(r rollout) {
	status, f := r.Status, fact{at: r.at}
	if status.ObservedGeneration == 0 || status.ObservedGeneration < r.Generation {
		f.cause, f.message = generationNotObserved, fmt.Sprintf("Kubernetes has yet to act on the latest change to Deployment %s", r.Name)
		w.progressing(f)
		return
	}
	if w.halted(r) {
		return
	}
	// The condition stays True from one rollout to the next, so its transition
	// time says nothing about this one.
	progress := r.condition(appsv1.DeploymentProgressing)
	finished := progress.Reason == "NewReplicaSetAvailable"
	if !finished {
		f.since = progress.LastUpdateTime
	}
	pod, has, wants := r.otherImage()
	if pod != nil && status.UpdatedReplicas >= status.Replicas {
		w.note(fact{cause: imageRewritten, at: r.at, message: fmt.Sprintf("pod %s runs %s, though Deployment %s asks for %s", pod.Name, has, r.Name, wants),
			detail: "The pod is up to date, so admission has probably rewritten the image to a mirror."})
	}
	switch {
	case status.UpdatedReplicas < status.Replicas && pod != nil:
		f.cause, f.message = podsOnOldImage, fmt.Sprintf("Deployment %s still has pods on %s, not %s", r.Name, has, wants)
	case status.UpdatedReplicas < status.Replicas:
		f.cause, f.message = rollingOut, fmt.Sprintf("Deployment %s has updated %d of %s", r.Name, status.UpdatedReplicas, printable.Count(int(status.Replicas), "pod"))
	case status.Replicas != r.desired:
		f.cause, f.message = replicaMismatch, fmt.Sprintf("Deployment %s has %s and wants %d", r.Name, printable.Count(int(status.Replicas), "pod"), r.desired)
	case status.AvailableReplicas >= r.desired:
		return
	case finished:
		w.degradedAfterGrace(fact{cause: podsUnavailable, at: r.at, since: r.shortSince(),
			message: fmt.Sprintf("Deployment %s has rolled out, but has %d of %s available", r.Name, status.AvailableReplicas, printable.Count(int(r.desired), "pod"))})
		return
	default:
		f.cause, f.message = waitingForPods, fmt.Sprintf("Deployment %s is waiting for pods: %d of %d available", r.Name, status.AvailableReplicas, r.desired)
	}
	w.progressing(f)
}

// otherImage returns the first pod with a container whose image is not the
// template's. Containers that admission injected are not in the template.
func (r rollout) otherImage() (pod *corev1.Pod, has, wants string) {
	images := map[string]string{}
	for _, c := range containers(r.Spec.Template.Spec) {
		images[c.Name] = c.Image
	}
	for _, pod := range r.pods {
		for _, c := range containers(pod.Spec) {
			if image, ok := images[c.Name]; ok && image != c.Image {
				return pod, c.Image, image
			}
		}
	}
	return nil, "", ""
}
