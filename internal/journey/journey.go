// Package journey answers where one cluster will go, and why: it puts a
// question to the models of package graph and explains what they say.
package journey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/printable"
)

// The versions of OLM.
const (
	V0 = "v0"
	V1 = "v1"
)

// Question describes a cluster.
type Question struct {
	Catalog *catalog.Catalog
	Package *catalog.Package
	OLM     string
	// Channels is empty for a Subscription or ClusterExtension that names none.
	Channels []string
	// From and To are each a bundle's name or version, and may be empty.
	From, FromVersion, To string

	// Providers are further catalogs, best first, and With names other
	// operators in the namespace. These and StartingCSV are for OLM v0.
	Providers   []*catalog.Catalog
	With        []string
	StartingCSV string

	// Version and ReleaseField are as in graph.ExtensionSpec, for OLM v1.
	Version      string
	ReleaseField bool
}

// Stop is a bundle on a journey.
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
}

// HeldBack is a bundle that a dependency or conflict rules out.
type HeldBack struct {
	Bundle string `json:"bundle"`
	Reason string `json:"reason"`
}

func (h *HeldBack) String() string {
	if need, ok := strings.CutPrefix(h.Reason, h.Bundle+" needs "); ok {
		return h.Bundle + " is held back: it needs " + need
	}
	return h.Bundle + " is held back: " + h.Reason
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
	OLM     string        `json:"olm"`
	Hops    []Hop         `json:"hops"`
	Outcome graph.Outcome `json:"outcome"`
	// End is nil if nothing is ever installed.
	End *Stop `json:"end,omitempty"`
	// Reason and Fix are for an outcome other than the head.
	Reason string `json:"reason,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Providers are those that move after the last hop.
	Providers []Provider   `json:"providers,omitempty"`
	Assumed   []Assumption `json:"assumed,omitempty"`

	// stations are the start, if something is installed, and then each hop's end.
	stations []station
	notes    []string
}

// Target is the bundle that was asked for, or else the newest release.
type Target struct {
	Stop
	// Reached is true if it is the start, or on the hops or the way onward.
	Reached bool `json:"reached"`
	// Passed is true if OLM goes on from it unless it is stopped.
	Passed bool `json:"passed,omitempty"`
	asked  bool
}

// Answer is the result of a Question, and the command's JSON.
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
	Differs *Course  `json:"differs,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Arrives reports whether the cluster gets to the bundle that was asked for,
// or if none was, to the head.
func (a *Answer) Arrives() bool {
	if a.Target != nil && a.Target.asked {
		return a.Target.Reached
	}
	return a.Outcome == graph.AtHead
}

// station is a cluster between two hops.
type station struct {
	graph.Bundle
	// others is the rest of its namespace under OLM v0.
	others []graph.Subscription
}

// model is one version of OLM.
type model interface {
	// course follows the question's channels from a bundle, or from none.
	course(from *graph.Bundle) Course
	// step makes one hop in a channel.
	step(from station, channel string) (Hop, station, bool)
}

// subject is the question with its package indexed.
type subject struct {
	Question
	graph *graph.Graph
}

// Ask answers the question. An error means that the question is at fault, or is
// that of ctx.
func Ask(ctx context.Context, q Question) (*Answer, error) {
	switch {
	case q.OLM == V0 && len(q.Channels) > 1:
		return nil, errors.New("a Subscription has one channel; only --olm v1 takes several")
	case q.OLM == V0 && (q.Version != "" || q.ReleaseField):
		return nil, errors.New("--version and --release-field need --olm v1")
	case q.OLM == V1 && (q.StartingCSV != "" || len(q.With)+len(q.Providers) > 0):
		return nil, errors.New("--starting-csv, --provider and --with need --olm v0")
	case q.StartingCSV != "" && q.From+q.FromVersion != "":
		return nil, errors.New("--starting-csv is for a fresh install; OLM ignores it once something is installed")
	}
	sources := sourcesOf(q)
	s := subject{q, sources[0].Packages[slices.Index(q.Catalog.Packages, q.Package)]}
	a := &Answer{Package: q.Package.Name, Channels: append([]string{}, q.Channels...)}
	from, err := s.start(&a.Notes)
	if err != nil {
		return nil, err
	}
	if from != nil {
		a.From = new(stopAt(*from))
	}
	target, hasTarget := s.graph.Newest()
	if q.To != "" {
		if target, err = s.target(); err != nil {
			return nil, err
		}
	}
	var asked, other model
	if asked, err = newV0(s, sources); err != nil {
		return nil, err
	}
	if other, err = newV1(s); err != nil {
		return nil, err
	}
	if q.OLM == V1 {
		asked, other = other, asked
	}
	a.Course = asked.course(from)
	a.Notes = slices.Concat(a.Notes, a.notes, s.deprecations(a.End))
	if q.OLM == V0 {
		notes, err := s.unservable(ctx)
		if err != nil {
			return nil, err
		}
		a.Notes = append(a.Notes, notes...)
	}
	if len(q.Channels) <= 1 && q.StartingCSV == "" {
		if c := other.course(from); c.Outcome != a.Outcome || !slices.EqualFunc(c.Hops, a.Hops, func(a, b Hop) bool { return a.Stop == b.Stop }) {
			a.Differs = &c
		}
	}
	if hasTarget {
		if err := s.goOn(ctx, a, asked, target); err != nil {
			return nil, err
		}
	}
	return a, ctx.Err()
}

// hop describes a move from a bundle, which has no name before an install.
func (s subject) hop(from graph.Bundle, h graph.Hop) Hop {
	hop := Hop{
		Stop: stopAt(h.To), Channel: h.Channel, Via: h.Via, Deprecated: h.To.Deprecated,
		Downgrade: from.Name != "" && h.To.Version.Compare(from.Version) < 0,
	}
	if h.Via == graph.SkipRange {
		e, _ := s.graph.Chain(h.Channel).Entry(h.To.Name)
		hop.SkipRange = e.SkipRange
	}
	return hop
}

// newCourse returns a course that has yet to make a hop.
func newCourse(olm string, start *station) Course {
	c := Course{OLM: olm, Hops: []Hop{}}
	if start != nil {
		c.stations, c.End = []station{*start}, new(stopAt(start.Bundle))
	}
	return c
}

func (c *Course) add(hop Hop, to station) {
	c.Hops, c.stations, c.End = append(c.Hops, hop), append(c.stations, to), &hop.Stop
}

// last returns where the course has got to, which is zero before an install.
func (c *Course) last() station {
	if len(c.stations) == 0 {
		return station{}
	}
	return c.stations[len(c.stations)-1]
}

// chains returns the channels that the question names and the package has, or
// if it names none then all, the default first.
func (s subject) chains() []*graph.Chain {
	return slices.DeleteFunc(s.allChains(), func(c *graph.Chain) bool { return len(s.Channels) > 0 && !slices.Contains(s.Channels, c.Name) })
}

func (s subject) allChains() []*graph.Chain {
	all := slices.Clone(s.graph.Chains())
	if i := slices.IndexFunc(all, func(c *graph.Chain) bool { return c.Name == s.graph.DefaultChannel }); i > 0 {
		return slices.Concat(all[i:i+1], all[:i], all[i+1:])
	}
	return all
}

// missingChannel describes a channel that is asked for and does not exist.
func (s subject) missingChannel() (string, bool) {
	i := slices.IndexFunc(s.Channels, func(name string) bool { return s.graph.Chain(name) == nil })
	if i < 0 {
		return "", false
	}
	var names []string
	for _, c := range s.graph.Chains() {
		names = append(names, c.Name)
	}
	text := fmt.Sprintf("Package %s has no channel %s", s.graph.Name, s.Channels[i])
	if len(names) == 0 {
		return text + ".", true
	}
	return text + ", only " + printable.List(names) + ".", true
}

// elsewhere returns a sentence, after a space, for a bundle that only other
// channels have: the question may simply name the wrong one.
func (s subject) elsewhere(b graph.Bundle) string {
	var names []string
	for _, c := range s.allChains() {
		if _, ok := c.Entry(b.Name); ok {
			if len(s.Channels) == 0 || slices.Contains(s.Channels, c.Name) {
				return ""
			}
			names = append(names, c.Name)
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf(" It is an entry of %s, not of %s; see --channel.", printable.List(names), printable.List(s.Channels))
}

// addSkip returns the fix that gives one bundle an edge from another.
func (s subject) addSkip(from, to graph.Bundle, channel string) string {
	return fmt.Sprintf("add %s to the skips of %s in channel %s%s", from.Name, to.Name, channel, s.where(channel, to.Name, graph.Skips))
}

// where returns the place of an entry's edge, in brackets after a space.
func (s subject) where(channel, entry string, edge graph.Edge) string {
	entries := s.Package.Channel(channel).Entries
	pos := entries[slices.IndexFunc(entries, func(e catalog.Entry) bool { return e.Name == entry })].EdgePos(edge, "")
	return fmt.Sprintf(" (%s:%d)", pos.File, pos.Line)
}

// deprecations returns the messages that a cluster at the end would be shown.
func (s subject) deprecations(end *Stop) []string {
	var notes []string
	for _, d := range s.Package.Deprecations {
		switch {
		case d.Schema == declcfg.SchemaPackage:
			notes = append(notes, fmt.Sprintf("Package %s is deprecated: %s", s.graph.Name, oneLine(d.Message)))
		case d.Schema == declcfg.SchemaChannel && slices.Contains(s.Channels, d.Name):
			notes = append(notes, fmt.Sprintf("Channel %s is deprecated: %s", d.Name, oneLine(d.Message)))
		case d.Schema == declcfg.SchemaBundle && end != nil && d.Name == end.Bundle:
			notes = append(notes, fmt.Sprintf("%s is deprecated: %s", d.Name, oneLine(d.Message)))
		}
	}
	return notes
}
