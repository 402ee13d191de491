package route

import (
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Stop is a bundle on a route.
type Stop struct {
	Bundle  string `json:"bundle"`
	Version string `json:"version"`
}

func stopAt(b graph.Bundle) Stop { return Stop{b.Name, b.Version.String()} }

// Hop is one install or upgrade.
type Hop struct {
	Stop
	Channel string     `json:"channel"`
	Via     graph.Edge `json:"via"`
	// SkipRange is set if Via is that.
	SkipRange  string `json:"skipRange,omitempty"`
	Downgrade  bool   `json:"downgrade,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	// Early marks a change of channel that must be made while the old channel
	// still has an upgrade to offer.
	Early bool `json:"early,omitempty"`
	// HeldBack is the bundle that OLM v0 would have preferred.
	HeldBack *HeldBack `json:"heldBack,omitempty"`
	// Providers are what OLM v0 installs with this hop, or since the last.
	Providers []Provider `json:"providers,omitempty"`
	// Failures say why the hop will not install, as errors, or may not, as warnings.
	// The hops after it are those that OLM makes if it does. Ask and a Survey set them.
	Failures []finding.Finding `json:"failures,omitempty"`
}

// HeldBack is a bundle that a dependency or conflict rules out.
type HeldBack struct {
	Bundle string `json:"bundle"`
	Reason string `json:"reason"`
}

// Provider is an install or upgrade of another package of the namespace.
type Provider struct {
	Stop
	Package string     `json:"package"`
	Channel string     `json:"channel"`
	Catalog string     `json:"catalog"`
	Via     graph.Edge `json:"via"`
	// RequiredBy and Need are empty for an upgrade.
	RequiredBy string `json:"requiredBy,omitempty"`
	Need       string `json:"need,omitempty"`
	// Before is true if it has an earlier InstallPlan than its hop.
	Before bool `json:"before,omitempty"`
}

// Assumption is a dependency that is taken to be met by some other catalog.
type Assumption struct {
	Bundle string `json:"bundle"`
	Need   string `json:"need"`
}

// Course is what one version of OLM does if left alone.
type Course struct {
	OLM     OLM           `json:"olm"`
	Hops    []Hop         `json:"hops"`
	Outcome graph.Outcome `json:"outcome"`
	// End is nil if nothing is ever installed.
	End *Stop `json:"end,omitempty"`
	// Reason and Fix are for an outcome other than the head.
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// SameReason is set in Answer.Differs if its Reason adds nothing to the answer's.
	SameReason bool `json:"-"`
	// Providers are those that move after the last hop.
	Providers []Provider   `json:"providers,omitempty"`
	Assumed   []Assumption `json:"assumed,omitempty"`

	// stations are the start, if something is installed, and then each hop's end.
	stations []station
	notes    []string
	hints    []finding.Hint
	// ties are notes on where chance has a part under OLM v1.
	ties []string
	// edgeless is true if it stops short because no edge leads from its end.
	edgeless bool
}

// Target is the bundle that was asked for, or else the newest release.
type Target struct {
	Stop
	// Reached is true if it is the start, or on the hops or the way onward.
	Reached bool `json:"reached"`
	// Passed is true if OLM goes on from it unless it is stopped.
	Passed bool `json:"passed,omitempty"`
	// Asked is false for the newest release, when the question has no To.
	Asked bool `json:"-"`
}

// Answer is the result of a Question. Its JSON form is that of olmgraph path.
type Answer struct {
	Package  string   `json:"package"`
	Channels []string `json:"channels"`
	// From is nil for a fresh install.
	From *Stop `json:"from,omitempty"`
	Course
	Target *Target `json:"target,omitempty"`
	// Onward leads from OnwardFrom, through changes of channel, to Target or
	// failing that to the newest release that can be reached.
	Onward     []Hop `json:"onward,omitempty"`
	OnwardFrom *Stop `json:"onwardFrom,omitempty"`
	// Differs is what the other version of OLM does, if that is not the same.
	Differs *Course `json:"differs,omitempty"`
	// Unchecked counts the hops that may have Failures which are not known, as the
	// objects of their bundles are only in images.
	Unchecked int `json:"uncheckedHops,omitempty"`
	// Notes are whole sentences for a reader.
	Notes []string `json:"notes,omitempty"`
	// Hints point at what else the question could say to get a better answer.
	Hints []finding.Hint `json:"-"`
}

// Arrives reports whether the cluster gets to the bundle that was asked for,
// or if none was, to the head. It does not if a hop on the way fails to install.
func (a *Answer) Arrives() bool {
	if a.failsOnTheWay() {
		return false
	}
	if a.Target != nil && a.Target.Asked {
		return a.Target.Reached
	}
	return a.Outcome == graph.AtHead
}

// newCourse returns a course that has yet to make a hop, with room for some. The
// start has no name before an install.
func newCourse(olm OLM, start station, hops int) Course {
	c := Course{OLM: olm, Hops: make([]Hop, 0, hops), stations: make([]station, 0, hops+1)}
	if start.Name != "" {
		c.stations, c.End = append(c.stations, start), new(stopAt(start.Bundle))
	}
	return c
}

func (c *Course) add(hop Hop, to station) {
	c.Hops, c.stations, c.End = append(c.Hops, hop), append(c.stations, to), new(hop.Stop)
}

// last returns where the course has got to, which is zero before an install.
func (c *Course) last() station {
	if len(c.stations) == 0 {
		return station{}
	}
	return c.stations[len(c.stations)-1]
}
