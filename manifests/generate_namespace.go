package manifests

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// The annotations in which a CSV tells OpenShift's console how to install it.
const (
	suggestedNamespace     = "operatorframework.io/suggested-namespace"
	namespaceTemplate      = "operatorframework.io/suggested-namespace-template"
	initializationResource = "operatorframework.io/initialization-resource"
)

// The labels of a Namespace that let its pods use the host.
const (
	enforceLabel  = "pod-security.kubernetes.io/enforce"
	runLevelLabel = "openshift.io/run-level"
)

func (r *release) annotation(key string) string {
	return r.csv.Get("metadata", "annotations", key).Text()
}

// suggestion returns the Namespace that the CSV asks for, which may be empty.
// The error is for a template that does not parse.
func (r *release) suggestion() (metav1.ObjectMeta, error) {
	var template corev1.Namespace
	var err error
	if text := r.annotation(namespaceTemplate); text != "" {
		if err = json.Unmarshal([]byte(text), &template); err != nil {
			template = corev1.Namespace{}
		}
	}
	template.Name = cmp.Or(template.Name, r.annotation(suggestedNamespace))
	return template.ObjectMeta, err
}

// settleNamespace fills in the name, labels and annotations of the operator's
// Namespace. The options win over the CSV's template.
func (g *generator) settleNamespace() error {
	suggested, _ := g.suggestion() // namespaceGaps reports it
	if g.Namespace = cmp.Or(g.Namespace, suggested.Name); g.Namespace == "" {
		return finding.Hint{Text: "name one", Option: "namespace"}.Wrap(fmt.Errorf("%s suggests no namespace", g.name))
	}
	if g.inGlobalNamespace() { // one operator's wishes must not change it for all the others
		suggested = metav1.ObjectMeta{}
	}
	merged := func(base, over map[string]string) map[string]string {
		all := map[string]string{}
		maps.Copy(all, base)
		maps.Copy(all, over)
		return all
	}
	g.NamespaceLabels, g.NamespaceAnnotations = merged(suggested.Labels, g.NamespaceLabels), merged(suggested.Annotations, g.NamespaceAnnotations)
	faults := slices.Concat(
		metavalidation.ValidateLabels(g.NamespaceLabels, field.NewPath("labels")),
		apivalidation.ValidateAnnotations(g.NamespaceAnnotations, field.NewPath("annotations")))
	if len(faults) > 0 {
		return fmt.Errorf("the Namespace's %w", faults[0])
	}
	return nil
}

// inGlobalNamespace reports whether the operator goes where OLM brings the
// Namespace and its OperatorGroup.
func (g *generator) inGlobalNamespace() bool {
	return g.Namespace == openShiftOperators || g.Namespace == upstreamOperators && g.OLM == route.V0 && g.SourceNamespace != openShiftCatalogs
}

// groupName is that of the operator's OperatorGroup.
func (g *generator) groupName() string {
	if g.inGlobalNamespace() {
		return globalGroup
	}
	return g.pkg
}

// addNamespaces writes the operator's Namespace and those that it watches.
func (g *generator) addNamespaces() {
	for _, name := range g.namespaces() {
		if name != g.Namespace {
			g.add("v1", kindNamespace, "", name, fields{})
			continue
		}
		if g.inGlobalNamespace() && len(g.NamespaceLabels)+len(g.NamespaceAnnotations) == 0 {
			continue
		}
		own := g.add("v1", kindNamespace, "", name, fields{})
		if len(g.NamespaceLabels) > 0 {
			own.SetLabels(g.NamespaceLabels)
		}
		if len(g.NamespaceAnnotations) > 0 {
			own.SetAnnotations(g.NamespaceAnnotations)
		}
	}
}

// namespaceGaps reports what the operator may miss in its namespace.
func (g *generator) namespaceGaps() {
	suggested, err := g.suggestion()
	switch {
	case err != nil:
		g.gap(finding.Warning, fmt.Sprintf("the annotation %s of %s is not a Namespace in JSON: %v", namespaceTemplate, g.name, err),
			"The Namespace gets none of its labels and annotations.", "correct the annotation")
	case g.inGlobalNamespace() && len(suggested.Labels)+len(suggested.Annotations) > 0:
		g.gap(finding.Warning, fmt.Sprintf("namespace %s does not get the labels and annotations that %s asks for", g.Namespace, g.name),
			"Other operators share that namespace.", "", finding.Hint{Text: "give the operator one of its own", Option: "namespace"})
	}
	level := g.NamespaceLabels[runLevelLabel]
	if uses := g.hostUses(); len(uses) > 0 && g.NamespaceLabels[enforceLabel] != "privileged" && level != "0" && level != "1" {
		g.gap(finding.Warning, fmt.Sprintf("the pods use %s, but no label of namespace %s allows that", printable.List(uses), g.Namespace),
			"A cluster that enforces pod security, as OpenShift does, may refuse them. An operator that must start before OpenShift's own also needs "+
				runLevelLabel+`=0, and an empty openshift.io/node-selector annotation.`, "",
			finding.Hint{Text: "label it", Option: "namespace-labels", Values: []string{enforceLabel + "=privileged"}})
	}
	if kinds := g.kindsIn(initializationResource); len(kinds) > 0 {
		g.gap(finding.Note, fmt.Sprintf("the set does not make the initial %s that %s asks for", printable.List(kinds), g.name),
			"Nor does OLM. The CSV has it in the annotation "+initializationResource+".", "add it to the set, in a file that sorts last")
	} else if kinds := g.kindsIn("alm-examples"); len(kinds) > 0 {
		g.gap(finding.Note, "the set has no custom resource, such as "+printable.List(kinds),
			"Nor does OLM make one, and the operator may do nothing without it. The CSV has examples in the annotation alm-examples.",
			"if the cluster needs one to start, add it to the set, in a file that sorts last")
	}
}

// kindsIn returns the kinds of the object, or list of objects, in an annotation.
func (r *release) kindsIn(annotation string) (kinds []string) {
	data := []byte(r.annotation(annotation))
	var all []metav1.TypeMeta
	if json.Unmarshal(data, &all) != nil {
		all = make([]metav1.TypeMeta, 1)
		_ = json.Unmarshal(data, &all[0]) // what does not parse names no kind
	}
	for _, o := range all {
		if o.Kind != "" && !slices.Contains(kinds, o.Kind) {
			kinds = append(kinds, o.Kind)
		}
	}
	return kinds
}

// hostUses names the access to the node that the CSV's pods ask for, which only
// the privileged level of pod security allows.
func (r *release) hostUses() []string {
	used := map[string]bool{}
	note := func(name string, is bool) {
		if is {
			used[name] = true
		}
	}
	for _, d := range r.deployments() {
		var pod corev1.PodSpec
		d.Get("spec", "template", "spec").Decode(&pod)
		note("hostNetwork", pod.HostNetwork)
		note("hostPID", pod.HostPID)
		note("hostIPC", pod.HostIPC)
		note("hostPath volumes", slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil }))
		for _, c := range slices.Concat(pod.Containers, pod.InitContainers) {
			note("host ports", slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }))
			note("privileged containers", c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged)
		}
	}
	return slices.Sorted(maps.Keys(used))
}
