package manifests

import (
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
)

// Fate is what OLM does with a bootstrap object.
type Fate string

// The fates.
const (
	// Restart is adoption of a Deployment, whose pods are replaced even at the
	// same version.
	Restart Fate = "restart"
	// Adopt means that the CSV comes to own the object.
	Adopt Fate = "adopt"
	// Update is for a CRD, which OLM keeps up to date and never deletes.
	Update Fate = "update"
	// Conflict is for a Deployment that OLM tries to adopt and cannot.
	Conflict Fate = "conflict"
	// Unowned means that OLM never upgrades or deletes the object.
	Unowned Fate = "unowned"
)

// Takeover is the Fate of one bootstrap object.
type Takeover struct {
	// Set is one of Manifests.Sets.
	Set       string `json:"set"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Fate      Fate   `json:"fate"`
	// Bundle is the first that takes the object.
	Bundle string `json:"bundle,omitempty"`
	// Assumed is true if the fate is a guess, for want of a bundle's objects.
	Assumed bool `json:"assumed,omitempty"`
}

// takers holds the steps of a set's InstallPlans, by what each may take over.
type takers struct{ index pairing.Index[wanted, Step] }

// wanted is the name of an object or the API of a CRD. With neither it stands for any
// step or, if guessed, for any whose bundle has no CSV at hand.
type wanted struct {
	name, group, kind string
	guessed           bool
}

func (t *takers) add(namespace string, step Step, r *release) {
	keys := []wanted{{}, {guessed: !r.csv.Exists()}}
	for _, o := range r.objects {
		keys = append(keys, wanted{name: o.Name})
	}
	for _, api := range r.apis {
		keys = append(keys, wanted{group: api.Group, kind: api.Kind})
	}
	t.index.Add(step, namespace, keys...)
}

// of returns, in order, the steps for which fateOf may be other than Unowned.
func (t *takers) of(o object) []Step {
	switch {
	case o.Is("apps", kindDeployment), o.Is("", kindServiceAccount):
		return t.index.In(o.Namespace, wanted{})
	case o.Kind == kindCRD:
		return t.index.In(o.Namespace, wanted{name: o.Name}, wanted{group: o.spec("group"), kind: o.Node.Get("spec", "names", "kind").Text()})
	}
	return t.index.In(o.Namespace, wanted{name: o.Name})
}

func (j *judge) takeovers(s *set, plans []InstallPlan) []Takeover {
	if len(plans) == 0 {
		return nil
	}
	var steps takers
	for _, plan := range plans {
		for _, step := range plan.Steps {
			steps.add(plan.Namespace, step, j.release(step))
		}
	}
	var all []Takeover
	name, deployments := s.name(), s.ofKind("apps", kindDeployment)
	for _, o := range s.all {
		if o.Group() == objects.OLMGroup || o.Is("", kindNamespace) || o.Name == "" {
			continue
		}
		t := Takeover{Set: name, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Fate: Unowned, Assumed: steps.index.Has(o.Namespace, wanted{guessed: true})}
		for _, step := range steps.of(o) {
			r := j.release(step)
			if t.Fate = r.fateOf(o, step.Package, deployments); t.Fate != Unowned {
				t.Bundle, t.Assumed = step.Bundle, !r.csv.Exists() && t.Fate != Update
				break
			}
		}
		all = append(all, t)
	}
	return all
}

func (r *release) fateOf(o object, pkg string, deployments []object) Fate {
	shipped := slices.ContainsFunc(r.objects, func(theirs *objects.Object) bool { return theirs.Is(o.Group(), o.Kind) && theirs.Name == o.Name })
	switch {
	case o.Is("apps", kindDeployment) && r.starts(o, pkg):
		if r.csv.Exists() && !sameSelector(o.Node.Get("spec"), r.deployment(o.Name)) {
			return Conflict
		}
		return Restart
	case o.Kind == kindCRD:
		if shipped || slices.ContainsFunc(r.apis, func(api property.GVK) bool {
			return api.Group == o.spec("group") && api.Kind == o.Node.Get("spec", "names", "kind").Text()
		}) {
			return Update
		}
	case shipped:
		return Adopt
	case o.Is("", kindServiceAccount):
		runs := func(d object) bool { return r.starts(d, pkg) && accountOf(d.Node.Get("spec")) == o.Name }
		if r.created != nil && r.created.Accounts()[o.Name] || !r.csv.Exists() && o.Name != "default" && slices.ContainsFunc(deployments, runs) {
			return Adopt
		}
	}
	return Unowned
}
