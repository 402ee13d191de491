package graph

import "fmt"

// Obstacle says why OLM v0 cannot select a bundle. As an error it is what a
// Subscription reports as ConstraintsNotSatisfiable.
type Obstacle struct {
	// Bundle is the one that cannot be selected.
	Bundle string
	// Need, if set, describes a dependency of Bundle that cannot be met.
	Need string
	// Rival, if set, is a bundle in the namespace that leaves no room for Bundle
	// or for what it needs, as both would have what Shared describes.
	Rival, Shared string
	// Cause, if set, is what stands in the way of the best provider of Need.
	// Without Need, it is what selecting Bundle would break.
	Cause *Obstacle
}

// Error gives the chain of causes as one sentence.
func (o *Obstacle) Error() string {
	switch {
	case o.Need != "" && o.Cause != nil:
		return fmt.Sprintf("%s needs %s, but %s", o.Bundle, o.Need, o.Cause)
	case o.Need != "" && o.Rival != "":
		return fmt.Sprintf("%s needs %s, but %s is on %s", o.Bundle, o.Need, o.Shared, o.Rival)
	case o.Need != "":
		return fmt.Sprintf("%s needs %s, and no bundle that OLM can choose provides that", o.Bundle, o.Need)
	case o.Cause != nil && o.Cause.Need != "" && o.Cause.Rival == o.Bundle:
		return fmt.Sprintf("%s needs %s, which %s does not meet", o.Cause.Bundle, o.Cause.Need, o.Bundle)
	case o.Cause != nil:
		return fmt.Sprintf("with %s, %s", o.Bundle, o.Cause)
	case o.Rival == o.Bundle && o.Shared != "":
		return fmt.Sprintf("%s would be a second provider of its own %s", o.Bundle, o.Shared)
	case o.Rival != "":
		return fmt.Sprintf("%s and %s both provide %s", o.Bundle, o.Rival, o.Shared)
	}
	return o.Bundle + " has the olm.deprecated property"
}

// Fix says what would clear the obstacle at its root, as an instruction with no
// full stop.
func (o *Obstacle) Fix() string {
	fix := "release a successor without the olm.deprecated property"
	for ; o != nil; o = o.Cause {
		switch {
		case o.Need != "" && o.Rival != "":
			fix = fmt.Sprintf("let %s accept %s, or give %[2]s an upgrade that meets the need", o.Bundle, o.Rival)
		case o.Need != "":
			fix = fmt.Sprintf("add what %s needs to a catalog that the cluster has", o.Bundle)
		case o.Rival != "":
			fix = fmt.Sprintf("leave the namespace only one provider of %s", o.Shared)
		}
	}
	return fix
}

// to returns o as an obstacle to the named bundle, which has a part in it.
func (o *Obstacle) to(bundle string) *Obstacle {
	for inner := o; inner != nil; inner = inner.Cause {
		if inner.Bundle == bundle {
			return inner
		} else if inner.Need != "" {
			break
		}
	}
	return &Obstacle{Bundle: bundle, Cause: o}
}
