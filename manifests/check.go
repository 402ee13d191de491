package manifests

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// namespace is the part of a set that OLM resolves as one problem.
type namespace struct {
	// name is empty if the manifests leave it to whoever applies them.
	name string
	set  *set
	subs []object
	// subscribers has the first of subs for each package.
	subscribers map[string]object
	// isManual is true if any of subs is.
	isManual bool
	// rounds are the steps of each InstallPlan, once they are predicted, and routes the
	// same steps by package.
	rounds [][]Step
	routes map[string][]Step
	// group is what findGroup returns.
	group func() (operatorGroup, bool)
}

func (s *set) namespace(name string) *namespace {
	n := &namespace{name: name, set: s, subscribers: map[string]object{}, routes: map[string][]Step{}}
	n.group = sync.OnceValues(n.findGroup)
	return n
}

func (n *namespace) subscribe(sub object) {
	n.subs, n.isManual = append(n.subs, sub), n.isManual || isManual(sub)
	if _, again := n.subscribers[sub.spec("name")]; !again {
		n.subscribers[sub.spec("name")] = sub
	}
}

func (n *namespace) setRounds(rounds [][]Step) {
	n.rounds = rounds
	for _, step := range slices.Concat(rounds...) {
		n.routes[step.Package] = append(n.routes[step.Package], step)
	}
}

// namespaces returns those that have a Subscription, by name.
func (s *set) namespaces() []*namespace {
	byName := map[string]*namespace{}
	for _, sub := range distinct(s.ofKind(objects.OLMGroup, kindSubscription)) {
		if byName[sub.Namespace] == nil {
			byName[sub.Namespace] = s.namespace(sub.Namespace)
		}
		byName[sub.Namespace].subscribe(sub)
	}
	var all []*namespace
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		all = append(all, byName[name])
	}
	return all
}

// distinct keeps the last of objects that share a name, as applying them does.
func distinct(all []object) []object {
	last := map[string]object{}
	for _, o := range all {
		last[o.fullName()] = o
	}
	return slices.DeleteFunc(all, func(o object) bool { return o.Name != "" && last[o.fullName()] != o })
}

func (n *namespace) ofKind(group, kind string) []object {
	return distinct(n.set.indexed().In(n.name, sought{group: group, kind: kind}))
}

// String names the namespace in a sentence.
func (n *namespace) String() string {
	if n.name == "" {
		return "the namespace"
	}
	return "namespace " + n.name
}

const manual = v1alpha1.ApprovalManual

func isManual(sub object) bool { return sub.spec("installPlanApproval") == string(manual) }

// approval returns that of every InstallPlan in the namespace.
func (n *namespace) approval() v1alpha1.Approval {
	if n.isManual {
		return manual
	}
	return v1alpha1.ApprovalAutomatic
}

// about starts a finding at a field of a Subscription's spec.
func about(sub object, rule string, severity finding.Severity, key, format string, args ...any) finding.Finding {
	f := sub.finding(rule, severity, fmt.Sprintf(format, args...), "spec", key)
	f.Package, f.Channel = sub.spec("name"), sub.spec("channel")
	return f
}

// checkCSVs reports each CSV among the manifests.
func checkCSVs(s *set, pairs []pair) []finding.Finding {
	var findings []finding.Finding
	for _, p := range pairs {
		if len(p.subs) == 0 && s.partial {
			continue
		}
		f := p.csv.finding(ruleNoSubscription, finding.Warning, p.csv.Name+" has no Subscription, so OLM will never upgrade it")
		strip := "olmgraph manifests strip " + printable.Shell(s.path())
		f.Bundle, f.Fix = p.csv.Name, "add a Subscription to its package, then remove the CSV with: "+strip
		if len(p.subs) > 0 {
			f.Rule, f.Severity, f.Package = ruleOrphanCSV, finding.Error, p.subs[0].spec("name")
			f.Message = fmt.Sprintf("%s is applied by hand beside its Subscription %s", p.csv.Name, p.subs[0].fullName())
			f.Detail = "Unless OLM resolves the Subscription before the CSV exists, the two conflict: no InstallPlan is made, and the operator never upgrades."
			if !ownsAPI(p.csv) {
				f.Detail = "It races with the CSV that the Subscription installs. It owns no API today; once it does, losing that race stops all upgrades."
			}
			f.Fix = "remove the CSV with: " + strip
			if p.csv.file.Path == objects.Stdin {
				f.Fix = "pipe the manifests through: olmgraph manifests strip -"
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// decodeSpec fills spec from the object's, and reports what does not fit. A key that
// the API server drops is a warning of the rule.
func (o object) decodeSpec(rule string, spec any) []finding.Finding {
	var findings []finding.Finding
	dec := yamldoc.Decoder{Exact: true, Unknown: func(_ yamldoc.Node, field yamldoc.Field, known []string) {
		f := o.finding(rule, finding.Warning, fmt.Sprintf("a %s has no field %s here, so it does nothing", o.Kind, field.Name))
		f.Position, f.Package, f.Channel = field.Key.Pos(), o.spec("name"), o.spec("channel")
		if likely, ok := printable.Closest(field.Name, known); ok {
			f.Fix = "write " + likely
		}
		findings = append(findings, f)
	}}
	for _, err := range dec.Decode(o.Node.Get("spec"), spec) {
		findings = append(findings, err.Finding())
	}
	return findings
}

// checkSpec reports what the API server would refuse or drop in a Subscription.
func (n *namespace) checkSpec(sub object) []finding.Finding {
	findings := sub.decodeSpec(ruleSubscriptionField, new(v1alpha1.SubscriptionSpec))
	missing := slices.DeleteFunc([]string{"name", "source", "sourceNamespace"}, func(key string) bool { return sub.spec(key) != "" })
	if len(missing) > 0 && !n.set.unsure {
		f := about(sub, ruleSubscriptionField, finding.Error, "", "the spec of Subscription %s lacks %s", sub.fullName(), printable.List(missing))
		f.Fix = "name the package in spec.name, and its CatalogSource in spec.source and spec.sourceNamespace"
		findings = append(findings, f)
	}
	if approval := sub.spec("installPlanApproval"); approval != "" && approval != string(v1alpha1.ApprovalAutomatic) && !isManual(sub) {
		f := about(sub, ruleSubscriptionField, finding.Warning, "installPlanApproval", "OLM takes the approval %q for Automatic", approval)
		f.Fix = "write Manual or Automatic"
		findings = append(findings, f)
	}
	return findings
}

// checkApproval reports what Manual approval does at bootstrap.
func (n *namespace) checkApproval() []finding.Finding {
	first := slices.IndexFunc(n.subs, isManual)
	if first < 0 {
		return nil
	}
	var findings []finding.Finding
	var neighbours []string
	for _, sub := range n.subs {
		if !isManual(sub) {
			neighbours = append(neighbours, sub.Name)
			continue
		}
		f := about(sub, ruleManualApproval, finding.Note, "installPlanApproval", "%s has no CSV until someone approves its first InstallPlan", sub.spec("name"))
		f.Detail = "Manual approval holds the first install too, and then each upgrade. Until then OLM does not manage the operator."
		findings = append(findings, f)
	}
	if len(neighbours) > 0 {
		f := about(n.subs[first], ruleManualNeighbour, finding.Warning, "installPlanApproval",
			"Manual approval of %s also holds %s", n.subs[first].Name, printable.List(neighbours))
		f.Detail = fmt.Sprintf("One Manual Subscription makes every InstallPlan in %s manual.", n)
		f.Fix = "give them one approval mode, or namespaces of their own"
		findings = append(findings, f)
	}
	return findings
}
