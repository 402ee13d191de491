package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// podsOf returns a Deployment's pods by name, but not finished or terminating ones.
func (ns *namespace) podsOf(d *appsv1.Deployment) []*corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil // the API server admits no such Deployment
	}
	var found []*corev1.Pod
	for _, pod := range ns.pods {
		over := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		if !over && selector.Matches(labels.Set(pod.Labels)) && !ns.foreign(pod, d) {
			found = append(found, pod)
		}
	}
	slices.SortFunc(found, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return found
}

// foreign reports whether something other than d controls the pod. Operators
// often share labels such as control-plane: controller-manager.
func (ns *namespace) foreign(pod *corev1.Pod, d *appsv1.Deployment) bool {
	owner, ok := ownerOf(pod)
	if !ok {
		return false
	}
	if owner.Kind != kindReplicaSet.Kind {
		return true
	}
	if rs := ns.replicaSets[owner.Name]; rs != nil {
		above, ok := ownerOf(rs)
		return ok && above.Name != d.Name
	}
	// A ReplicaSet is named after its Deployment, followed by a hash.
	hash, ok := strings.CutPrefix(owner.Name, d.Name+"-")
	return !ok || strings.Contains(hash, "-")
}

// ownerOf returns the controller or, failing that, the first owner.
func ownerOf(o metav1.Object) (metav1.OwnerReference, bool) {
	if controller := metav1.GetControllerOfNoCopy(o); controller != nil {
		return *controller, true
	}
	if owners := o.GetOwnerReferences(); len(owners) > 0 {
		return owners[0], true
	}
	return metav1.OwnerReference{}, false
}

func containers(spec corev1.PodSpec) []corev1.Container {
	return slices.Concat(spec.Containers, spec.InitContainers)
}

func podCondition(pod *corev1.Pod, t corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == t {
			return c
		}
	}
	return corev1.PodCondition{}
}

func ready(pod *corev1.Pod) bool {
	return podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func unreadySince(pod *corev1.Pod) metav1.Time {
	return firstKnown(podCondition(pod, corev1.PodReady).LastTransitionTime, pod.CreationTimestamp)
}

func (w *walk) checkPod(pod *corev1.Pod, level int) {
	at := w.subject(kindPod, pod.Name, atPod)
	if ready(pod) {
		w.step(at, level, "ready")
		return
	}
	state := "not ready"
	if c := podCondition(pod, corev1.PodScheduled); c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
		state = c.Reason
		w.degradedAfterGrace(fact{cause: unschedulable, at: at, since: firstKnown(c.LastTransitionTime, pod.CreationTimestamp),
			message: fmt.Sprintf("pod %s fits on no node", pod.Name), detail: c.Message})
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if f, reason := w.containerFault(pod, c); f.cause != nil {
			f.at, f.since, state = at, unreadySince(pod), reason
			w.degradedAfterGrace(f)
		}
	}
	w.step(at, level, state)
}

// containerFault returns a fact with no cause if there is no fault. It never
// passes on a termination message, which can be the container's log.
func (w *walk) containerFault(pod *corev1.Pod, c corev1.ContainerStatus) (f fact, reason string) {
	if c.State.Waiting != nil {
		reason, f.detail = c.State.Waiting.Reason, c.State.Waiting.Message
	}
	which := fmt.Sprintf("container %s of pod %s", c.Name, pod.Name)
	last := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated, &corev1.ContainerStateTerminated{})
	switch reason {
	case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
		f.cause, f.message = imagePullFailed, fmt.Sprintf("%s cannot pull %s", which, c.Image)
		return f, reason
	case "CreateContainerConfigError", "CreateContainerError":
		f.cause, f.message = containerConfig, which+" cannot be created as configured"
		return f, reason
	}
	switch {
	case last.Reason == "OOMKilled" && !c.Ready:
		f.cause, f.message, reason = crashLooping, which+" was killed for lack of memory", last.Reason
		f.fix = "raise its memory limit, which a Subscription sets in spec.config.resources"
	// Between two back-offs the container shows as terminated.
	case reason == "CrashLoopBackOff", c.State.Terminated != nil && last.ExitCode != 0 && c.RestartCount > 0:
		f.cause, f.message, reason = crashLooping, which+" keeps crashing", "CrashLoopBackOff"
		f.fix, f.moreFix = "read its log:", []string{w.kubectl("logs", pod.Name, "-c", c.Name, "--previous")}
	}
	return f, reason
}
