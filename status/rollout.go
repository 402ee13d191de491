package status

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// rollout is what the rules need of a Deployment, a StatefulSet or a DaemonSet.
type rollout struct {
	at subject
	// title is its kind and name, for messages.
	title string
	// The counts are of pods. Those that its strategy leaves alone count as updated.
	desired, total, updated, available int32
	// unobserved is true until its controller has acted on the latest change.
	unobserved, paused bool
	// Only a Deployment has these conditions.
	availability, progress, failure appsv1.DeploymentCondition

	// operand is true if a probe found it. Then it has no template or pods, and
	// its conditions have no messages.
	operand  bool
	template corev1.PodSpec
	pods     []*corev1.Pod
}

func replicasOrOne(replicas *int32) int32 {
	if replicas == nil {
		return 1
	}
	return *replicas
}

func unobserved(generation, observed int64) bool { return observed == 0 || observed < generation }

func deploymentRollout(d *appsv1.Deployment) rollout {
	r := rollout{
		desired: replicasOrOne(d.Spec.Replicas), total: d.Status.Replicas, updated: d.Status.UpdatedReplicas, available: d.Status.AvailableReplicas,
		unobserved: unobserved(d.Generation, d.Status.ObservedGeneration), paused: d.Spec.Paused,
	}
	for _, c := range d.Status.Conditions {
		switch c.Type {
		case appsv1.DeploymentAvailable:
			r.availability = c
		case appsv1.DeploymentProgressing:
			r.progress = c
		case appsv1.DeploymentReplicaFailure:
			r.failure = c
		}
	}
	return r
}

func statefulSetRollout(s *appsv1.StatefulSet) rollout {
	r := rollout{
		desired: replicasOrOne(s.Spec.Replicas), total: s.Status.Replicas, updated: s.Status.UpdatedReplicas, available: s.Status.AvailableReplicas,
		unobserved: unobserved(s.Generation, s.Status.ObservedGeneration),
	}
	// Before Kubernetes 1.23 a StatefulSet counted only its ready pods.
	if s.Spec.MinReadySeconds == 0 {
		r.available = max(r.available, s.Status.ReadyReplicas)
	}
	switch strategy := s.Spec.UpdateStrategy; {
	case strategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		r.updated = r.total
	case strategy.RollingUpdate != nil && strategy.RollingUpdate.Partition != nil:
		r.updated += min(*strategy.RollingUpdate.Partition, r.total-r.updated)
	}
	return r
}

func daemonSetRollout(d *appsv1.DaemonSet) rollout {
	r := rollout{
		desired: d.Status.DesiredNumberScheduled, total: d.Status.CurrentNumberScheduled, updated: d.Status.UpdatedNumberScheduled, available: d.Status.NumberAvailable,
		unobserved: unobserved(d.Generation, d.Status.ObservedGeneration),
	}
	// Its controller has yet to count the nodes.
	if d.Status.ObservedGeneration == 0 {
		r.desired = max(r.desired, 1)
	}
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		r.updated = r.total
	}
	return r
}

// state is the rollout's line in the tree.
func (r rollout) state() string {
	return fmt.Sprintf("%d of %s available", r.available, printable.Count(int(r.desired), "pod"))
}

// fact returns one about the rollout. The format has the title as its first argument.
func (r rollout) fact(c *cause, since metav1.Time, format string, args ...any) fact {
	f := fact{cause: c, at: r.at, since: since, message: fmt.Sprintf(format, append([]any{r.title}, args...)...)}
	if r.operand {
		f.origin, f.privateSince = OriginOperand, true
	}
	return f
}

// shortSince returns when it came to lack pods, if that is recorded.
func (r rollout) shortSince() (since metav1.Time) {
	if r.availability.Status == corev1.ConditionFalse {
		return r.availability.LastTransitionTime
	}
	for _, pod := range r.pods {
		if t := unreadySince(pod); !ready(pod) && (since.IsZero() || t.Before(&since)) {
			since = t
		}
	}
	return since
}

// finished reports whether a Deployment's last rollout is over. The other kinds do not say.
func (r rollout) finished() bool { return r.progress.Reason == "NewReplicaSetAvailable" }

func (r rollout) overdue() bool { return r.progress.Reason == "ProgressDeadlineExceeded" }

// halted reports whether it is not going anywhere.
func (r rollout) halted() bool {
	return r.paused || r.overdue() || r.failure.Status == corev1.ConditionTrue
}

// motion returns what it is in the middle of, and is false if that is nothing.
func (r rollout) motion() (fact, bool) {
	// The condition stays True from one rollout to the next, so its transition
	// time says nothing about this one.
	var since metav1.Time
	if !r.finished() {
		since = r.progress.LastUpdateTime
	}
	pod, has, wants := r.otherImage()
	switch {
	case r.desired == 0:
	case r.unobserved:
		return r.fact(generationNotObserved, metav1.Time{}, "Kubernetes has yet to act on the latest change to %s"), true
	case r.halted():
	case r.updated < r.total && pod != nil:
		return r.fact(podsOnOldImage, since, "%s still has pods on %s, not %s", has, wants), true
	case r.updated < r.total:
		return r.fact(rollingOut, since, "%s has updated %d of %s", r.updated, printable.Count(int(r.total), "pod")), true
	case r.total != r.desired:
		return r.fact(replicaMismatch, since, "%s has %s and wants %d", printable.Count(int(r.total), "pod"), r.desired), true
	case r.available < r.desired && !r.finished():
		return r.fact(waitingForPods, since, "%s is waiting for pods: %d of %d available", r.available, r.desired), true
	}
	return fact{}, false
}

// checkRollout applies the rules. Only a rollout that serves decides Available.
func (w *walk) checkRollout(r rollout, serves bool) {
	if r.desired == 0 {
		if serves {
			w.unavailable(r.fact(scaledToZero, metav1.Time{}, "%s is scaled to zero"))
		}
		return
	}
	if r.available == 0 && serves {
		w.unavailable(r.fact(noPodsAvailable, r.shortSince(), "%s has no available pod"))
	}
	// Until the change is observed, conditions and pods are those of the last one.
	if !r.unobserved && r.halted() {
		w.checkHalt(r)
		return
	}
	if pod, has, wants := r.otherImage(); pod != nil && !r.unobserved && r.updated >= r.total {
		w.note(fact{cause: imageRewritten, at: r.at, message: fmt.Sprintf("pod %s runs %s, though %s asks for %s", pod.Name, has, r.title, wants),
			detail: "The pod is up to date, so admission has probably rewritten the image to a mirror."})
	}
	if f, moving := r.motion(); moving {
		w.progressing(f)
	} else if r.available < r.desired {
		w.degradedAfterGrace(r.fact(podsUnavailable, r.shortSince(), "%s has rolled out, but has %s", r.state()))
	}
}

func (w *walk) checkHalt(r rollout) {
	if r.paused {
		f := r.fact(paused, metav1.Time{}, "%s is paused")
		f.fix = w.kubectlIn(r.at.Namespace, "rollout", "resume", strings.ToLower(r.at.Kind)+"/"+r.at.Name)
		w.note(f)
	}
	if r.failure.Status == corev1.ConditionTrue {
		f := r.fact(replicaFailure, r.failure.LastTransitionTime, "Kubernetes cannot create or delete the pods of %s")
		f.detail = r.failure.Message
		w.degraded(f)
	}
	if r.overdue() {
		f := r.fact(progressDeadlineExceeded, r.progress.LastTransitionTime, "the rollout of %s is past its deadline")
		f.detail = r.progress.Message
		w.degraded(f)
	}
}

// otherImage returns the first pod with a container whose image is not the
// template's. Containers that admission injected are not in the template.
func (r rollout) otherImage() (pod *corev1.Pod, has, wants string) {
	images := map[string]string{}
	for _, c := range containers(r.template) {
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
