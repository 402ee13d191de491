//go:build e2e && linux

package e2e

import (
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

const (
	firstRelease, nextRelease = "1.0.0", "1.0.1"
	csvFile, crdFile          = "widget.clusterserviceversion.yaml", "widgets.crd.yaml"
)

// inBundle returns the path of a manifest of one of the example's bundles.
func inBundle(version, file string) string {
	return "bundles/widget.v" + version + "/manifests/" + file
}

// An installFault is a way to spoil the example, with what olmgraph and OLM must each say to it.
type installFault struct {
	rule string
	// upgrade is true if the first release installs, and the hop to the next fails.
	upgrade bool
	spoil   func(s *scenario)
	// flags are those that validate needs to see the fault.
	flags []string
	// symptom is a part of what the cluster says once OLM has failed.
	symptom string
	// mend, if set, applies the fix that olmgraph offers, of which fix is a part.
	fix  string
	mend func(s *scenario)
}

func shipping(manifest string) func(*scenario) {
	return func(s *scenario) { s.write(inBundle(firstRelease, "extra.yaml"), manifest) }
}

func editingCSV(version, old, replacement string) func(*scenario) {
	return func(s *scenario) { s.edit(inBundle(version, csvFile), old, replacement) }
}

// inBoth edits the CRD of both releases.
func inBoth(old, replacement string) func(*scenario) {
	return func(s *scenario) {
		for _, version := range []string{firstRelease, nextRelease} {
			s.edit(inBundle(version, crdFile), old, replacement)
		}
	}
}

const (
	runsAs = "\n                serviceAccountName: widget-operator"
	// secondVersion adds v2, with the constraint that is filled in.
	secondVersion = `  versions:
    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, %sproperties: {size: {type: integer}, colour: {type: string}}}
`
	needsColour = "required: [colour], "
)

var installFaults = map[string]installFault{
	"selector": {
		rule: "immutable-field", upgrade: true, spoil: editingCSV(nextRelease, "app: widget-operator", "app: widget"),
		symptom: "field is immutable",
		fix:     "a new name", mend: editingCSV(nextRelease, "- name: widget-operator", "- name: widget-controller"),
	},
	"roleRef": {
		rule: "immutable-field", upgrade: true, symptom: "cannot change roleRef",
		spoil: func(s *scenario) {
			for version, role := range map[string]string{firstRelease: "view", nextRelease: "edit"} {
				s.write(inBundle(version, "binding.yaml"), "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: extra}\n"+
					"roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "+role+"}\n")
			}
		},
	},
	"service account": {
		rule: "missing-service-account", spoil: editingCSV(firstRelease, runsAs, runsAs+"-2"),
		symptom: `serviceaccount "widget-operator-2" not found`,
		fix:     "serviceAccountName: widget-operator-2",
		mend:    editingCSV(firstRelease, "permissions:\n", "permissions:\n        - {serviceAccountName: widget-operator-2, rules: []}\n"),
	},
	// A missing Secret or ConfigMap stops only a real kubelet, which this cluster lacks.
	"priority class": {
		rule: "missing-reference", spoil: editingCSV(firstRelease, runsAs, runsAs+"\n                priorityClassName: urgent"),
		symptom: "no PriorityClass with name urgent",
	},
	"conversion service": {
		rule: "conversion-service", upgrade: true, symptom: `service "converter" not found`,
		spoil: inBoth("  versions:\n", `  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: system, name: converter}}}
`+fmt.Sprintf(secondVersion, "")),
	},
	"undeclared API": {
		rule: "undeclared-api", spoil: shipping("apiVersion: monitoring.coreos.com/v1\nkind: ServiceMonitor\nmetadata: {name: metrics}\n"),
		symptom: "ServiceMonitor",
	},
	"unsupported kind": {
		rule: "unsupported-kind", spoil: shipping("apiVersion: v1\nkind: LimitRange\nmetadata: {name: limits}\n"),
		symptom: "UnsupportedResource",
		fix:     "take it out of the bundle", mend: func(s *scenario) { s.output("rm", inBundle(firstRelease, "extra.yaml")) },
	},
	"malformed object": {
		rule: "malformed-object", spoil: shipping("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {port: 8080}\n"),
		symptom: "cannot unmarshal number",
	},
	"removed API": {
		rule: "removed-api", spoil: shipping("apiVersion: policy/v1beta1\nkind: PodDisruptionBudget\nmetadata: {name: budget}\nspec: {minAvailable: 1}\n"),
		symptom: "policy/v1beta1",
	},
	"minKubeVersion": {
		rule: "min-kube-version", spoil: editingCSV(firstRelease, "minKubeVersion: 1.25.0", "minKubeVersion: 1.35.0"),
		flags:   []string{"--openshift-versions", "v4.21"}, // whose Kubernetes is the cluster's
		symptom: "minKubeVersion (1.35.0) > server version",
	},
	// Gzipped, this is well under 1 MiB. Only base64 takes it over.
	"too large": {
		rule: "bundle-too-large", symptom: "bundle files exceeded",
		spoil: func(s *scenario) {
			noise := make([]byte, 780<<10)
			_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // it cannot fail
			shipping("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: noise}\ndata: {noise: x" + hex.EncodeToString(noise) + "}\n")(s)
		},
	},
	"versions disagree": {
		rule: "crd-versions-disagree", upgrade: true, spoil: inBoth("  versions:\n", fmt.Sprintf(secondVersion, needsColour)),
		symptom: "spec.colour: Required value",
		fix:     "the same constraints", mend: inBoth(needsColour, ""),
	},
}

func (f installFault) versions() []string {
	if f.upgrade {
		return []string{firstRelease, nextRelease}
	}
	return []string{firstRelease}
}

// predictions returns what validate says of the rule, for the fault's bundles.
func (f installFault) predictions(s *scenario) []finding.Finding {
	args := slices.Clone(f.flags)
	for _, version := range f.versions() {
		args = append(args, "bundles/widget.v"+version)
	}
	return s.validate(f.rule, args...)
}

// validate returns the findings of one rule.
func (s *scenario) validate(rule string, args ...string) []finding.Finding {
	s.t.Helper()
	r := s.run("olmgraph", slices.Concat([]string{"validate", "--output", "json"}, args)...)
	var report finding.Report
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		s.t.Fatalf("validate: %v\n%s%s", err, r.stdout, r.stderr)
	}
	return slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.Rule != rule })
}

// install subscribes to the first release. Before an upgrade it waits for that to run,
// and makes a Widget.
func (f installFault) install(s *scenario) {
	s.buildCatalog(f.versions()...)
	s.serve("widget-catalog")
	s.subscribe("widget", "widget.v"+firstRelease, "["+s.namespace+"]", f.upgrade)
	if f.upgrade {
		s.approve("widget.v" + firstRelease)
		s.waitForCSV("widget.v" + firstRelease)
		s.write("widget.yaml", fmt.Sprintf("{apiVersion: %s/v1, kind: Widget, metadata: {name: one, namespace: %s}, spec: {size: 1}}", s.group, s.namespace))
		s.kubectl("create", "--filename", "widget.yaml")
		s.approve("widget.v" + nextRelease)
	}
}

// subscribe applies an OperatorGroup and a Subscription to the source PACKAGE-catalog,
// which it leaves in the folder "subscription". The targets are a list in YAML.
func (s *scenario) subscribe(pkg, start, targets string, manual bool) {
	s.t.Helper()
	approval := v1alpha1.ApprovalAutomatic
	if manual {
		approval = v1alpha1.ApprovalManual
	}
	s.write("subscription/all.yaml", fmt.Sprintf(`apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: group, namespace: %[1]s}
spec: {targetNamespaces: %[4]s}
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: %[2]s, namespace: %[1]s}
spec: {name: %[2]s, startingCSV: %[3]s, source: %[2]s-catalog, sourceNamespace: %[1]s, installPlanApproval: %[5]s}
`, s.namespace, pkg, start, targets, approval))
	s.apply("subscription")
}

// complaints returns what the namespace's InstallPlans, CSVs, Deployments and pods say is wrong.
func (s *scenario) complaints() string {
	var all []string
	for _, plan := range s.installPlans() {
		all = append(all, plan.Status.Message, plan.Status.GetCondition(v1alpha1.InstallPlanInstalled).Message)
		for _, step := range plan.Status.Plan {
			if step.Status == v1alpha1.StepStatusUnsupportedResource {
				all = append(all, string(step.Status))
			}
		}
	}
	csvs, err := cluster.olm.OperatorsV1alpha1().ClusterServiceVersions(s.namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: "!" + v1alpha1.CopiedLabelKey})
	s.must(err)
	for _, csv := range csvs.Items {
		if csv.Status.Phase == v1alpha1.CSVPhaseSucceeded {
			continue
		}
		all = append(all, string(csv.Status.Reason)+": "+csv.Status.Message)
		for _, requirement := range csv.Status.RequirementStatus {
			if requirement.Status == v1alpha1.RequirementStatusReasonPresentNotSatisfied {
				all = append(all, requirement.Message)
			}
		}
	}
	deployments, err := cluster.kube.AppsV1().Deployments(s.namespace).List(s.t.Context(), metav1.ListOptions{})
	s.must(err)
	for _, d := range deployments.Items {
		for _, c := range d.Status.Conditions {
			all = append(all, c.Message)
		}
	}
	pods, err := cluster.kube.CoreV1().Pods(s.namespace).List(s.t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(corev1.PodFailed)})
	s.must(err)
	for _, pod := range pods.Items {
		all = append(all, pod.Status.Message)
	}
	return strings.Join(slices.DeleteFunc(all, func(text string) bool { return text == "" }), "\n")
}

// waitForSymptom waits until the cluster complains with the text, and requires that the
// CSV has not succeeded. It does not wait out the minute for which OLM retries a step.
func (s *scenario) waitForSymptom(csv, symptom string) {
	s.t.Helper()
	s.waitFor(fmt.Sprintf("a complaint with %q", symptom), func() error {
		if got, err := cluster.olm.OperatorsV1alpha1().ClusterServiceVersions(s.namespace).Get(s.t.Context(), csv, metav1.GetOptions{}); err == nil &&
			got.Status.Phase == v1alpha1.CSVPhaseSucceeded {
			s.t.Fatalf("%s has succeeded", csv)
		}
		if complaints := s.complaints(); !strings.Contains(complaints, symptom) {
			return errors.New(complaints)
		}
		return nil
	})
}

func TestInstallFailsAsPredicted(t *testing.T) {
	t.Parallel()
	for name, fault := range installFaults {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			fault.spoil(s)
			if len(fault.predictions(s)) == 0 {
				t.Fatalf("validate does not report %s", fault.rule)
			}
			fault.install(s)
			s.waitForSymptom("widget.v"+slices.Max(fault.versions()), fault.symptom)
		})
	}
}

func TestInstallSucceedsOnceMended(t *testing.T) {
	t.Parallel()
	for name, fault := range installFaults {
		if fault.mend == nil {
			continue
		}
		t.Run(name, func(t *testing.T) {
			s := newScenario(t)
			fault.spoil(s)
			if found := fault.predictions(s); len(found) == 0 || !strings.Contains(found[0].Fix, fault.fix) {
				t.Fatalf("validate does not offer a fix with %q: %v", fault.fix, found)
			}
			fault.mend(s)
			if found := fault.predictions(s); len(found) > 0 {
				t.Fatalf("validate still reports %v", found)
			}
			fault.install(s)
			s.waitForInstalled("widget", "widget.v"+slices.Max(fault.versions()))
		})
	}
}

// kube-green 0.4.1 adds a label to the selector of its Deployment.
func TestInstallKubeGreenUpgradeFails(t *testing.T) {
	published := corpus.Path(t, "community", "operators", "kube-green")
	s := newScenarioIn(t, "kube-green")
	for _, version := range []string{"0.4.0", "0.4.1"} {
		s.copy(filepath.Join(published, version), "bundles/kube-green.v"+version)
	}
	if found := s.validate("immutable-field", "bundles"); len(found) != 1 || found[0].Bundle != "kube-green.v0.4.1" {
		t.Fatalf("validate reports %v", found)
	}
	s.olmgraph("build", "bundles", "--output-dir", "catalog")
	s.serve("kube-green-catalog")
	s.subscribe("kube-green", "kube-green.v0.4.0", "[]", true)
	s.approve("kube-green.v0.4.0")
	s.waitForCSV("kube-green.v0.4.0")
	s.approve("kube-green.v0.4.1")
	s.waitForSymptom("kube-green.v0.4.1", "field is immutable")
}

// One OperatorGroup watches the other's namespace, and both operators provide Widget. A
// third Subscription draws on a CatalogSource that is in neither its namespace nor OLM's.
func TestInstallCollisionsFailAsPredicted(t *testing.T) {
	s := newScenario(t)
	s.buildCatalog(firstRelease)
	s.serve("widget-catalog")
	s.subscribe("widget", "widget.v"+firstRelease, "["+s.namespace+"]", false)
	s.waitForCSV("widget.v" + firstRelease)

	other := s.beside(s.namespace + "-other")
	other.copy(s.path("catalog"), "catalog")
	other.serve("widget-catalog")
	other.subscribe("widget", "widget.v"+firstRelease, "["+s.namespace+"]", false)

	blind := s.beside(s.namespace + "-blind")
	blind.copy(s.path("subscription"), "subscription", "namespace: "+s.namespace, "namespace: "+blind.namespace, "["+s.namespace, "["+blind.namespace)
	blind.apply("subscription")

	s.copy(other.path("subscription"), "subscription/other")
	s.copy(blind.path("subscription"), "subscription/blind")
	s.output("sh", "-c", "for f in subscription/all.yaml subscription/*/all.yaml; do echo ---; cat $f; done > cluster.yaml")
	f := s.foresee("check", "cluster.yaml", 1)
	s.wantFinding(f, "error", "api-conflict")
	s.wantFinding(f, "note", "source-invisible")
	other.waitForSymptom("widget.v"+firstRelease, string(v1alpha1.CSVReasonInterOperatorGroupOwnerConflict))
	blind.waitForFailure("widget", "no operators found from catalog widget-catalog in namespace "+s.namespace)
}
