//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/operator-framework/operator-lifecycle-manager/pkg/controller/bundle"
	"github.com/operator-framework/operator-registry/pkg/configmap"
	"github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// A kubelet stands in for the real one: it runs nothing, and reports what a node would.
type kubelet struct {
	kube kubernetes.Interface

	mu      sync.Mutex
	holds   map[hold]bool
	bundles map[string]string // bundle image to its folder
}

// A hold keeps pods Pending: those of a namespace with an image that contains the given text.
type hold struct{ namespace, image string }

func newKubelet(kube kubernetes.Interface) *kubelet {
	logrus.SetOutput(io.Discard) // opm logs each file that it unpacks
	return &kubelet{kube: kube, holds: map[hold]bool{}, bundles: map[string]string{}}
}

// holdPods keeps the scenario's new pods Pending, if one of their images contains the text image,
// until release is called. Pods that already run are not affected. The empty text holds every pod.
func (s *scenario) holdPods(image string) (release func()) {
	k, h := cluster.kubelet, hold{s.namespace, image}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.holds[h] = true
	release = func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.holds, h)
	}
	s.t.Cleanup(release)
	return release
}

// offerBundleImages lets OLM unpack each folder dir/PACKAGE.vVERSION as the image repository:vVERSION,
// whatever build metadata the tag adds. It returns the --image template that gives such names.
func (s *scenario) offerBundleImages(dir, repository string) (template string) {
	s.t.Helper()
	entries, err := os.ReadDir(dir)
	s.must(err)
	k := cluster.kubelet
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, e := range entries {
		_, tag, _ := strings.Cut(e.Name(), ".")
		k.bundles[repository+":"+tag] = filepath.Join(dir, e.Name())
	}
	return repository + ":v{{.Version}}"
}

// buildMetadata matches a version's "+..." at the end of a tag, where olmgraph spells it "_...".
var buildMetadata = regexp.MustCompile(`_[^:/]*$`)

func (k *kubelet) run(ctx context.Context) {
	for ; ctx.Err() == nil; time.Sleep(pollInterval) {
		pods, err := k.kube.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending"})
		if err != nil {
			fmt.Fprintln(os.Stderr, "e2e: kubelet:", err)
			continue
		}
		for _, pod := range pods.Items {
			if err := k.sync(ctx, &pod); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
				fmt.Fprintf(os.Stderr, "e2e: kubelet: pod %s/%s: %v\n", pod.Namespace, pod.Name, err)
			}
		}
	}
}

func (k *kubelet) sync(ctx context.Context, pod *corev1.Pod) error {
	if k.held(pod) {
		return nil
	}
	if configMap := pod.Labels[bundle.BundleUnpackRefLabel]; configMap == "" {
		markReady(pod)
	} else if err := k.unpack(pod, configMap); err != nil {
		return err
	}
	_, err := k.kube.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func (k *kubelet) held(pod *corev1.Pod) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for h := range k.holds {
			if h.namespace == pod.Namespace && strings.Contains(c.Image, h.image) {
				return true
			}
		}
	}
	return false
}

func markReady(pod *corev1.Pod) {
	now := metav1.Now()
	pod.Status.Phase = corev1.PodRunning
	pod.Status.StartTime = &now
	for _, condition := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		pod.Status.Conditions = append(pod.Status.Conditions,
			corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	for _, c := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
}

// unpack does what OLM's unpack pod would: with opm's code, it copies the files of the image that
// the last init container pulls into a ConfigMap. An image that nobody offered fails to pull.
func (k *kubelet) unpack(pod *corev1.Pod, configMap string) error {
	pull := pod.Spec.InitContainers[len(pod.Spec.InitContainers)-1]
	k.mu.Lock()
	dir, ok := k.bundles[buildMetadata.ReplaceAllString(pull.Image, "")]
	k.mu.Unlock()
	if !ok {
		pod.Status.InitContainerStatuses = []corev1.ContainerStatus{{
			Name: pull.Name, Image: pull.Image,
			State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
				Reason: "ErrImagePull", Message: "no call of offerBundleImages provides " + pull.Image,
			}},
		}}
		return nil
	}

	const limit = 1 << 20 // the default of opm alpha bundle extract
	err := configmap.NewConfigMapLoaderWithClient(configMap, pod.Namespace, dir+"/", true, k.kube).Populate(limit)
	if _, fromServer := errors.AsType[*apierrors.StatusError](err); fromServer {
		return err
	}
	pod.Status.Phase = corev1.PodSucceeded
	if err != nil {
		pod.Status.Phase, pod.Status.Message = corev1.PodFailed, err.Error()
	}
	return nil
}
