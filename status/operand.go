package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// longestValue caps, in characters, the probed value that is shown.
const longestValue = 80

// subjects returns the installed operators that the probe reports under.
func (p *probe) subjects(operators []*operator) []*operator {
	var installed, owners []*operator
	for _, op := range operators {
		if !op.runs() || p.Package != "" && !op.is(p.Package) {
			continue
		}
		if installed = append(installed, op); slices.ContainsFunc(op.csvs(), p.ownedBy) {
			owners = append(owners, op)
		}
	}
	if len(owners) > 0 && p.Package == "" {
		return owners
	}
	return installed
}

func (p *probe) ownedBy(c *csv) bool {
	return slices.ContainsFunc(c.Spec.CustomResourceDefinitions.Owned, func(crd v1alpha1.CRDDescription) bool {
		_, group, _ := strings.Cut(crd.Name, ".")
		return group == p.Group && strings.EqualFold(crd.Kind, p.Kind)
	}) || slices.ContainsFunc(c.Spec.APIServiceDefinitions.Owned, func(api v1alpha1.APIServiceDescription) bool {
		return api.Group == p.Group && strings.EqualFold(api.Kind, p.Kind)
	})
}

// namespaces returns where to look for an installed operator's operands. The
// empty name stands for everywhere.
func (p *probe) namespaces(op *operator) []string {
	if p.Namespace != "" {
		return []string{p.Namespace}
	}
	// Without a CSV, nothing that was read says what the operator watches.
	if op.serving == nil {
		return []string{""}
	}
	if targets, ok := op.serving.Annotations["olm.targetNamespaces"]; ok {
		return strings.Split(targets, ",")
	}
	return []string{op.id.Namespace}
}

func where(namespaces []string) string {
	if slices.Contains(namespaces, "") {
		return "in any namespace"
	}
	return "in namespace " + printable.List(namespaces)
}

func (w *walk) checkOperands(level int) {
	for _, p := range w.probesOf[w.operator] {
		namespaces := p.namespaces(w.operator)
		ids := slices.DeleteFunc(slices.Collect(maps.Keys(p.readings)), func(id Object) bool {
			return id.Namespace != "" && !slices.Contains(namespaces, "") && !slices.Contains(namespaces, id.Namespace)
		})
		slices.SortFunc(ids, func(a, b Object) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
		})
		w.checkSearch(p, namespaces, len(ids), level)
		for _, id := range ids {
			w.checkOperand(p, id, level)
		}
	}
}

// checkSearch reports where a probe could not look, or that it found nothing.
func (w *walk) checkSearch(p *probe, namespaces []string, found, level int) {
	f := fact{cause: notObserved, at: subject{Object: Object{Kind: p.Kind, Namespace: p.Namespace, Name: p.Name}, depth: atOperand}}
	var refused, unseen string
	for _, namespace := range namespaces {
		refused = cmp.Or(refused, p.coverage.failure(namespace))
		if namespace != "" {
			unseen = cmp.Or(unseen, p.coverage.whyUnread(namespace))
		} else if found == 0 {
			unseen = cmp.Or(unseen, w.whyUnreadSomewhere(&p.coverage))
		}
	}
	if p.likely != "" && unseen == noneInDump {
		unseen += "; did you mean " + p.likely + "?"
	}
	switch {
	case refused != "" || unseen != "" && found == 0:
		w.step(f.at, level, "not read")
		f.message = fmt.Sprintf("%s was not read: %s", p.subject(), cmp.Or(refused, unseen))
		w.unknown(f, p.conditions()...)
	case unseen != "":
		// Few operators have an operand in each namespace that they watch.
		f.message = fmt.Sprintf("there may be more of %s: %s", p.subject(), unseen)
		w.note(f)
	case found == 0:
		w.step(f.at, level, "not found")
		f.cause, f.message = operandNotFound, fmt.Sprintf("there is no %s %s", p.subject(), where(namespaces))
		if p.unserved {
			f.detail = "The cluster has no such kind. Its CRD is not installed yet, or the probe misspells the kind or the group."
		}
		for _, t := range p.conditions() {
			if t != Degraded {
				w.abnormal(f, t)
			} else if p.Condition == Degraded {
				w.unknown(f, t)
			}
		}
	}
}

// conditions returns those that the probe bears on.
func (p *probe) conditions() []string {
	if p.Condition != "" {
		return []string{p.Condition}
	}
	return conditionTypes
}

// abnormal gives a condition the value that it does not have when all is well.
func (w *walk) abnormal(f fact, conditionType string) {
	switch conditionType {
	case Available:
		w.unavailable(f)
	case Progressing:
		w.progressing(f)
	default:
		w.degraded(f)
	}
}

// operand is a reading with what a report calls it.
type operand struct {
	reading
	at    subject
	title string
}

// checkOperand shows no time or generation of the operand's: those are other
// fields of its status.
func (w *walk) checkOperand(p *probe, id Object, level int) {
	o := operand{p.readings[id], subject{id, atOperand, p.readings[id].pos}, id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")}
	var r rollout
	if o.rollout != nil {
		r = *o.rollout
		r.at, r.title = o.at, o.title
	}
	switch {
	case p.Path != "":
		w.checkProbedValue(p, o, level)
	case o.malformed:
		w.step(o.at, level, "malformed")
		w.unknown(fact{cause: notObserved, at: o.at, message: o.title + " is malformed"}, conditionTypes...)
		return
	case o.rollout != nil:
		w.step(o.at, level, r.state())
		w.checkRollout(r, true)
		return
	default:
		w.checkOperandConditions(o, level)
	}
	if !slices.Contains(p.conditions(), Progressing) {
		return
	}
	if o.stale {
		w.progressing(fact{cause: operandStale, at: o.at, message: "the operator has yet to act on the latest change to " + o.title})
	} else if f, moving := r.motion(); moving && p.Condition == "" {
		// Its counts are not the probed value, and are not shown.
		f.cause, f.message = rollingOut, o.title+" is rolling out"
		w.progressing(f)
	}
}

func (w *walk) checkProbedValue(p *probe, o operand, level int) {
	f := fact{at: o.at}
	state := p.Path + " is not set"
	switch {
	case o.shape != "":
		state = p.Path + " gives " + o.shape
	case o.found:
		state = p.Path + " is " + strconv.Quote(abridge(o.value, longestValue))
	}
	w.step(f.at, level, state)
	failed := o.found && slices.Contains(p.Failed, o.value)
	switch {
	case o.shape != "":
		f.cause, f.message, f.fix = badProbe, fmt.Sprintf("%s cannot be probed: %s", o.title, state), "make the probe's path lead to one string, number or boolean"
		w.unknown(f, cmp.Or(p.Condition, Available))
	case o.found && o.value == p.Ready:
	case p.Condition == Progressing || p.Condition == Degraded:
		// Neither an absent value, nor one that the probe does not list, is a fault.
		if failed || o.found && len(p.Failed) == 0 {
			w.abnormal(o.conditionFact(p.Condition, state), p.Condition)
		} else {
			w.unknown(o.unknownFact(p.Condition, state), p.Condition)
		}
	case failed:
		f.cause, f.message = operandFailed, fmt.Sprintf("%s has failed: %s", o.title, state)
		w.unavailable(f)
		if p.Condition == "" {
			w.degraded(f)
		}
	default:
		f = o.conditionFact(Available, fmt.Sprintf("%s, and should be %q", state, p.Ready))
		w.unavailable(f)
		if p.Condition == "" {
			w.progressing(f)
		}
	}
}

// checkOperandConditions carries each conventional condition over by itself.
func (w *walk) checkOperandConditions(o operand, level int) {
	var states []string
	for _, t := range conventionalTypes {
		value, has := o.conditions[t]
		if !has {
			continue
		}
		states = append(states, t+"="+string(value))
		ours, evidence := t, fmt.Sprintf("its %s condition is %s", t, value)
		if t == conditionReady {
			ours = Available
		}
		if value == metav1.ConditionUnknown {
			w.unknown(o.unknownFact(ours, evidence), ours)
		} else if value != normal(ours) {
			w.abnormal(o.conditionFact(ours, evidence), ours)
		}
	}
	w.step(o.at, level, cmp.Or(strings.Join(states, ", "), "no conventional condition"))
	if o.conditions[Available] == "" && o.conditions[conditionReady] == "" {
		w.unknown(fact{
			cause: badProbe, at: o.at, message: o.title + " has no Available or Ready condition",
			fix: "if its kind never has one, give the probe a path",
		}, Available)
	}
}

// conditionFact says that the operand makes a condition abnormal.
func (o operand) conditionFact(conditionType, evidence string) fact {
	f := fact{cause: operandNotReady, at: o.at, message: o.title + " is not ready: " + evidence}
	switch conditionType {
	case Progressing:
		f.cause, f.message = operandProgressing, o.title+" is progressing: "+evidence
	case Degraded:
		f.cause, f.message = operandDegraded, o.title+" is degraded: "+evidence
	}
	return f
}

func (o operand) unknownFact(conditionType, evidence string) fact {
	return fact{
		cause: unknownState, origin: OriginOperand, at: o.at,
		message: fmt.Sprintf("%s does not say whether it is %s: %s", o.title, strings.ToLower(conditionType), evidence),
	}
}
