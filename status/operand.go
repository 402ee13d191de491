package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// longestValue caps, in characters, the probed value that is shown.
const longestValue = 80

// subjects returns the installed operators that the probe reports under.
func (p *probe) subjects(operators []*operator) []*operator {
	var installed, owners []*operator
	for _, op := range operators {
		if op.serving == nil || p.Package != "" && !op.is(p.Package) {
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
		w.unknown(f, conditionTypes...)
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
		w.unavailable(f)
		w.progressing(f)
	}
}

// checkOperand takes no time from the operand, and gives no generation: those
// are other fields of its status.
func (w *walk) checkOperand(p *probe, id Object, level int) {
	r := p.readings[id]
	f := fact{at: subject{id, atOperand, r.pos}}
	name := id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
	state := p.Path + " is not set"
	switch {
	case r.shape != "":
		state = p.Path + " gives " + r.shape
	case r.found:
		state = p.Path + " is " + strconv.Quote(abridge(r.value, longestValue))
	}
	w.step(f.at, level, state)
	switch {
	case r.shape != "":
		f.cause, f.message, f.fix = badProbe, fmt.Sprintf("%s cannot be probed: %s", name, state), "make the probe's path lead to one string, number or boolean"
		w.unknown(f, Available)
	case r.found && r.value == p.Ready:
	case r.found && slices.Contains(p.Failed, r.value):
		f.cause, f.message = operandFailed, fmt.Sprintf("%s has failed: %s", name, state)
		w.unavailable(f)
		w.degraded(f)
	default:
		f.cause, f.message = operandNotReady, fmt.Sprintf("%s is not ready: %s, and should be %q", name, state, p.Ready)
		w.unavailable(f)
		w.progressing(f)
	}
	if r.stale {
		w.progressing(fact{cause: operandStale, at: f.at, message: "the operator has yet to act on the latest change to " + name})
	}
}
