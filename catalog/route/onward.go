package route

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
)

// goOn fills in the answer's target, and the way to it if the course misses it.
func (s subject) goOn(ctx context.Context, a *Answer, m model, target graph.Bundle) error {
	asked, end := s.To != "", a.last()
	if !asked {
		target = goal(s.graph, target, end.Bundle)
	}
	if i := slices.IndexFunc(a.stations, func(at station) bool { return at.Name == target.Name }); i >= 0 {
		if asked {
			a.Target = &Target{Stop: stopAt(target), Reached: true, Passed: i < len(a.stations)-1, Asked: true}
		}
		return nil
	}
	if a.Outcome == graph.Undecided {
		return nil // the course may yet lead there
	}
	// A version range is a wish to stay behind, and one channel leaves no choice.
	onlyChannel := len(s.graph.Chains()) == 1 && len(s.chains()) == 1
	if !asked && (end.Name == "" || end.Version.Compare(target.Version) >= 0 || s.Version != "" || onlyChannel && a.Outcome != graph.AtHead) {
		return nil
	}
	a.Target = &Target{Stop: stopAt(target), Asked: asked}
	way, found, err := s.wayOn(ctx, a.Course, m, target)
	if err != nil {
		return err
	}
	var best *graph.Bundle
	if found {
		best, a.Target.Reached = &way.End, way.End.Name == target.Name
	}
	if a.Target.Reached || found && !asked {
		a.OnwardFrom, a.Onward = new(stopAt(way.From)), way.Hops()
	}
	if a.Target.Reached {
		_, _, a.Target.Passed = m.step(way.last.station, way.last.channel)
	}
	if !a.Target.Reached {
		a.Notes = append(a.Notes, s.whyNoWay(a, end.Bundle, best, target)...)
	}
	return nil
}

// wayOn searches for a change of channel anywhere on the course.
func (s subject) wayOn(ctx context.Context, c Course, m model, target graph.Bundle) (Way, bool, error) {
	search := newSearch(target, m.step, func(b graph.Bundle) []string {
		var channels []string
		for _, chain := range withDefaultFirst(s.graph, s.graph.ChainsNear(b)) {
			channels = append(channels, chain.Name)
		}
		return channels
	})
	start := search.alongCourse(c.stations, c.Outcome == graph.Loop)
	if start == nil {
		return Way{}, false, nil
	}
	search.settle(func() bool { return ctx.Err() != nil })
	if ctx.Err() != nil {
		return Way{}, false, ctx.Err()
	}
	way, found := search.wayFrom(start, c.last().Bundle)
	return way, found, nil
}

// preferChangeOfChannel puts the way on first in the fix for a cluster that is
// only in the wrong channel, as an edge might jump any number of releases.
func (s subject) preferChangeOfChannel(a *Answer) {
	if !a.edgeless || len(a.Onward) == 0 || *a.OnwardFrom != *a.End || s.elsewhere(a.last().Bundle) == "" {
		return
	}
	edge := a.Fix
	a.Fix = fmt.Sprintf("change to channel %s, which has an upgrade for it", a.Onward[0].Channel)
	if edge != "" {
		a.Notes = append(a.Notes, "If it is safe to pass over the releases between, you could instead "+edge+".")
	}
}

// whyNoWay suggests how to get to a target that no change of channel leads to.
func (s subject) whyNoWay(a *Answer, end graph.Bundle, best *graph.Bundle, target graph.Bundle) []string {
	switch {
	case s.OLM == V1 && len(target.Refusals()) > 0:
		return []string{fmt.Sprintf("OLM v1 refuses %s, as %s.", target.Name, strings.Join(target.Refusals(), " and "))}
	case s.OLM == V1 && target.Deprecated && a.From != nil && !end.Deprecated:
		return []string{fmt.Sprintf("No edge would help: OLM v1 never moves to a deprecated bundle, such as %s, from one in its version range that is not.", target.Name)}
	case a.From == nil && s.OLM == V0 && s.To != "":
		return []string{fmt.Sprintf("To install %s itself, name it as the startingCSV in a channel that has it.", target.Name)}
	case a.From == nil && s.To != "":
		return []string{fmt.Sprintf("To install %s itself, set the version to %s in a channel that has it.", target.Name, target.Version.Semver)}
	case best != nil:
		end = *best
	case a.Outcome != graph.AtHead:
		return nil // the course has its own reason and fix
	}
	if links := s.linksTo(NewMap(s.graph), target, end); len(links) > 0 {
		return []string{"To open a way, " + strings.Join(links, "; then ") + "."}
	}
	return nil
}

// linksTo returns the edges that would lead on from a bundle to the target, as fixes.
// Each goes to the nearest release that can take it, so none passes over a minor
// line that a channel has.
func (s subject) linksTo(ways *Map, target, end graph.Bundle) []string {
	const most = 5
	chains := defaultFirst(s.graph)
	var links []string
	for end.Compare(target) < 0 {
		next, in := nearestRescuer(chains, end, target)
		if in == nil {
			return nil
		}
		if len(links) == most {
			return append(links, "go on in the same way up to "+target.Name)
		}
		links = append(links, s.addSkip(end, next, in.Name))
		end = in.Fate(next).End
		if way, ok := ways.towards(target, next, in.Name); ok {
			end = way.End
		}
	}
	return links
}

// nearestRescuer returns the oldest entry, up to the target, that could skip a bundle
// in a channel that has no upgrade for it yet. The channel is nil if there is none.
func nearestRescuer(chains []*graph.Chain, end, target graph.Bundle) (nearest graph.Bundle, in *graph.Chain) {
	for _, c := range chains {
		rescuer, ok := c.Rescuer(end)
		if _, leads := c.Next(end); leads || !ok || rescuer.Compare(target) > 0 {
			continue
		}
		// A channel without the target is of use only if it stops short of it, on a release.
		head, _ := c.Head()
		if !c.OnChain(target.Name) && (head.Compare(target) > 0 || head.Version.Prerelease() && !target.Version.Prerelease()) {
			continue
		}
		if in == nil || rescuer.Compare(nearest) < 0 {
			nearest, in = rescuer, c
		}
	}
	return nearest, in
}
