package install

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// home says which clusters serve a kind.
type home int

const (
	everywhere home = iota + 1
	onOpenShift
	withAddOn
)

// supported has the kinds that OLM v0.46.0 installs from a bundle's files. opm's
// list is longer: it has PodMonitor, for one.
var supported = map[string]home{
	kindCRD: everywhere, kindServiceAccount: everywhere, kindService: everywhere, kindSecret: everywhere, kindConfigMap: everywhere,
	kindRole: everywhere, kindClusterRole: everywhere, kindRoleBinding: everywhere, kindClusterRoleBinding: everywhere,
	kindPriorityClass: everywhere, "PodDisruptionBudget": everywhere, "NetworkPolicy": everywhere, v1alpha1.SubscriptionKind: everywhere,
	"PrometheusRule": onOpenShift, "ServiceMonitor": onOpenShift, "ConsoleYAMLSample": onOpenShift, "ConsoleQuickStart": onOpenShift,
	"ConsoleCLIDownload": onOpenShift, "ConsoleLink": onOpenShift, "ConsolePlugin": onOpenShift,
	"VerticalPodAutoscaler": withAddOn,
}

// removal is the end of an API version of supported kinds.
type removal struct {
	// minor is that of the first Kubernetes 1.x without it.
	minor     int
	successor string
	// retyped is true if OLM v0 sends the object as its successor, whatever it says.
	retyped bool
}

var removals = map[string]removal{
	"extensions/v1beta1":                 {16, "networking.k8s.io/v1", false},
	"apiextensions.k8s.io/v1beta1":       {22, "apiextensions.k8s.io/v1", false},
	"scheduling.k8s.io/v1beta1":          {22, "scheduling.k8s.io/v1", false},
	"scheduling.k8s.io/v1alpha1":         {22, "scheduling.k8s.io/v1", false},
	"rbac.authorization.k8s.io/v1beta1":  {22, "rbac.authorization.k8s.io/v1", true},
	"rbac.authorization.k8s.io/v1alpha1": {22, "rbac.authorization.k8s.io/v1", true},
	"policy/v1beta1":                     {25, "policy/v1", false},
}

// objectFaults returns why the platform cannot take some of the bundle's files.
func (s *Set) objectFaults(p Platform) []Fault {
	var faults []Fault
	// One finding names all objects of a kind that share its cause.
	type group struct{ apiVersion, kind string }
	var order []group
	members := map[group][]*Object{}
	for i := range s.objects {
		switch o := &s.objects[i]; {
		case o.path != "":
		case o.err != nil:
			faults = append(faults, malformed(o))
		default:
			g := group{o.apiVersion, o.kind}
			if members[g] == nil {
				order = append(order, g)
			}
			members[g] = append(members[g], o)
		}
	}
	for _, g := range order {
		if f, ok := s.kindFault(members[g], p); ok {
			f.in = members[g][0]
			faults = append(faults, f)
		}
	}
	return faults
}

// kindFault judges objects that have one API version and kind.
func (s *Set) kindFault(objects []*Object, p Platform) (Fault, bool) {
	o, names := objects[0], make([]string, len(objects))
	for i := range objects {
		names[i] = objects[i].name
	}
	which := fmt.Sprintf("It has %s %s.", o.kind, printable.List(names))
	where := supported[o.kind]
	if where == 0 {
		f := Fault{
			Rule: RuleUnsupportedKind, Severity: finding.Error, place: place{field: "kind"}, What: fmt.Sprintf("ships the kind %s, which OLM v0 does not install", o.kind),
			Detail: which + " OLM marks that step UnsupportedResource, and the InstallPlan fails.",
			Fix:    "take it out of the bundle, and have the operator create it",
		}
		if o.kind == kindDeployment {
			f.Fix = "move it to spec.install.spec.deployments of the CSV"
		}
		return f, true
	}
	if r, removed := removals[o.apiVersion]; removed {
		return s.removalFault(o, which, r, p)
	}
	if where == everywhere || where == onOpenShift && len(p) > 0 || s.declares(o) {
		return Fault{}, false
	}
	f := Fault{
		Rule: RuleUndeclaredAPI, Severity: finding.Note, place: place{field: "kind"},
		What:   fmt.Sprintf("ships a %s, but neither owns nor requires %s", o.kind, o.apiVersion),
		Detail: which + " The InstallPlan fails on a cluster that lacks the API.",
		Fix:    "require the API in the CSV, so that OLM installs a provider with it, or have the operator create the object where the API exists",
	}
	if where == onOpenShift {
		f.Detail += " OpenShift has it."
	}
	return f, true
}

func malformed(o *Object) Fault {
	return Fault{
		Rule: RuleMalformed, Severity: finding.Error, place: place{in: o}, What: fmt.Sprintf("ships %s, which does not fit its type", o),
		Detail: fmt.Sprintf("OLM cannot decode it, so the InstallPlan fails: %s.", strings.TrimPrefix(o.err.Error(), "json: ")),
		Fix:    "correct that field; a number or a boolean needs quotes where text is expected",
	}
}

// declares reports whether the bundle brings the API of an object, or asks for it.
func (s *Set) declares(o *Object) bool {
	group, _, _ := strings.Cut(o.apiVersion, "/")
	for _, c := range s.ofKind(kindCRD) {
		if c.crd.Group == group && c.crd.Kind == o.kind {
			return true
		}
	}
	for _, api := range s.spec().NativeAPIs {
		if api.Group == group && api.Kind == o.kind {
			return true
		}
	}
	// What a required package or a constraint brings is not known here.
	return slices.ContainsFunc(s.bundle.Properties, func(p catalog.Property) bool {
		var api property.GVKRequired
		isAPI := p.Type == property.TypeGVKRequired && json.Unmarshal(p.Value, &api) == nil
		return isAPI && api.Group == group && api.Kind == o.kind || p.Type == property.TypePackageRequired || p.Type == property.TypeConstraint
	})
}

func (s *Set) removalFault(o *Object, which string, r removal, p Platform) (Fault, bool) {
	lacksIt := func(v openshift.Version) bool { return v.Kubernetes() >= r.minor }
	f := Fault{
		Rule: RuleRemovedAPI, Severity: finding.Error, place: place{field: "apiVersion"},
		What:   fmt.Sprintf("ships a %s as %s, which Kubernetes 1.%d removed", o.kind, o.apiVersion, r.minor),
		Detail: fmt.Sprintf("%s The InstallPlan fails on that and every later Kubernetes.", which),
		Fix:    "write it as " + r.successor,
	}
	last, limited := s.lastOpenShift()
	switch first := slices.IndexFunc(p, lacksIt); {
	case len(p) > 0 && first < 0, len(p) == 0 && limited && !lacksIt(last):
		return f, false
	case r.retyped:
		f.Severity, f.Detail = finding.Note, which+" OLM v0 creates it as "+r.successor+" all the same, but other installers do not."
	case len(p) > 0:
		f.Detail += fmt.Sprintf(" OpenShift %s has Kubernetes 1.%d.", p[first], p[first].Kubernetes())
	}
	return f, true
}

// lastOpenShift returns the newest version that the bundle says it is for, if it sets a limit.
func (s *Set) lastOpenShift() (openshift.Version, bool) {
	for _, p := range s.bundle.Property(openshift.TypeLimit) {
		if v, err := openshift.ParseLimit(p.Value); err == nil {
			return v, true
		}
	}
	if s.bundle.Unpacked == nil {
		return openshift.Version{}, false
	}
	span, err := openshift.ParseSpan(s.bundle.Unpacked.Annotations["com.redhat.openshift.versions"])
	return span.Last, err == nil && span.Last != openshift.Version{}
}

// minKubeFaults needs only the CSV's metadata. It compares minor versions, as a
// cluster can update its patch level without changing catalogs.
func (s *Set) minKubeFaults(p Platform) []Fault {
	if len(p) == 0 {
		return nil
	}
	declared := s.minKubeVersion()
	needed, err := semver.Parse(strings.TrimPrefix(declared, "v"))
	if err != nil || needed.Major == 0 || needed.Major == 1 && needed.Minor <= uint64(p[0].Kubernetes()) { //nolint:gosec // a minor version is not negative
		return nil
	}
	return []Fault{{
		Rule: RuleMinKube, Severity: finding.Error, place: place{in: s.csv, field: "spec.minKubeVersion"},
		What:   fmt.Sprintf("needs Kubernetes %s, but OpenShift %s has 1.%d", declared, p[0], p[0].Kubernetes()),
		Detail: "OLM resolves without looking at minKubeVersion. The CSV is created, stays Pending, and blocks further upgrades.",
		Fix:    "lower minKubeVersion, or narrow com.redhat.openshift.versions to keep the bundle out of this catalog",
	}}
}

func (s *Set) minKubeVersion() string {
	if s.AtHand() {
		return s.spec().MinKubeVersion
	}
	var metadata struct {
		MinKubeVersion string `json:"minKubeVersion"`
	}
	for _, p := range s.bundle.Property(property.TypeCSVMetadata) {
		_ = json.Unmarshal(p.JSON(), &metadata) // what does not fit says nothing
	}
	return metadata.MinKubeVersion
}

const archLabelPrefix = "operatorframework.io/arch."

// archFaults finds the architectures that the pods ask for by name, and that the
// CSV's labels hide the package from.
func (s *Set) archFaults() []Fault {
	labels := s.csv.csv.Labels
	labelled := false
	for label := range labels {
		labelled = labelled || strings.HasPrefix(label, archLabelPrefix)
	}
	var missing []string
	for _, d := range s.deployments() {
		for _, arch := range architecturesOf(&d.deployment.Template.Spec) {
			if assumed := !labelled && arch == "amd64"; !assumed && labels[archLabelPrefix+arch] == "" {
				missing = append(missing, arch)
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	f := Fault{
		Rule: RuleArchLabel, Severity: finding.Note, place: place{in: s.csv},
		What:   fmt.Sprintf("may run on %s, but its CSV's labels do not say so", printable.List(slices.Compact(missing))),
		Detail: "OpenShift's console lists the package only on the architectures that the labels name, or on amd64 if there are none.",
		Fix:    "if its images are built for them, label the CSV " + archLabelPrefix + "ARCH: supported for each architecture, amd64 included",
	}
	return []Fault{f}
}

func architecturesOf(pod *corev1.PodSpec) []string {
	var all []string
	if arch := pod.NodeSelector[corev1.LabelArchStable]; arch != "" {
		return []string{arch}
	}
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil || pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	for _, term := range pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			if strings.TrimPrefix(e.Key, "beta.") == corev1.LabelArchStable && e.Operator == corev1.NodeSelectorOpIn {
				all = append(all, e.Values...)
			}
		}
	}
	return all
}
