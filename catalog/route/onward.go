package route

import (
	"cmp"
	"container/heap"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/graph"
)

// goOn fills in the answer's target, and the way to it if the course misses it.
func (s subject) goOn(ctx context.Context, a *Answer, m model, target graph.Bundle) error {
	asked, end := s.To != "", a.last()
	if i := slices.IndexFunc(a.stations, func(at station) bool { return at.Name == target.Name }); i >= 0 {
		if asked {
			a.Target = &Target{Stop: stopAt(target), Reached: true, Passed: i < len(a.stations)-1, asked: true}
		}
		return nil
	}
	// A version range is a wish to stay behind, and one channel leaves no choice.
	onlyChannel := len(s.graph.Chains()) == 1 && len(s.chains()) == 1
	if !asked && (end.Name == "" || end.Version.Compare(target.Version) >= 0 || s.Version != "" || onlyChannel && a.Outcome != graph.AtHead) {
		return nil
	}
	a.Target = &Target{Stop: stopAt(target), asked: asked}
	found, best, err := s.explore(ctx, a.Course, m, target)
	if err != nil {
		return err
	}
	if a.Target.Reached = found != nil; found != nil {
		_, _, a.Target.Passed = m.step(found.station, found.hop.Channel)
	} else if !asked {
		found = best
	}
	for ; found != nil; found = found.parent {
		if found.parent == nil {
			a.OnwardFrom = new(stopAt(found.Bundle))
		} else if !found.leaving {
			a.Onward = append(a.Onward, found.hop)
		}
	}
	slices.Reverse(a.Onward)
	if !a.Target.Reached {
		a.Notes = append(a.Notes, s.whyNoWay(a, end.Bundle, best, target)...)
	}
	return nil
}

// preferChangeOfChannel puts the way on first in the fix for a cluster that is
// only in the wrong channel, as an edge might jump any number of releases.
func (s subject) preferChangeOfChannel(a *Answer) {
	if !a.edgeless || len(a.Onward) == 0 || *a.OnwardFrom != *a.End || s.elsewhere(a.last().Bundle) == "" {
		return
	}
	edge := a.Fix
	if a.Fix = fmt.Sprintf("change to channel %s, which has an upgrade for it", a.Onward[0].Channel); edge != "" {
		a.Notes = append(a.Notes, "If it is safe to pass over the releases between, you could instead "+edge+".")
	}
}

// whyNoWay suggests how to get to a target that no change of channel leads to.
func (s subject) whyNoWay(a *Answer, end graph.Bundle, best *visit, target graph.Bundle) []string {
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
		end = best.Bundle
	case a.Outcome != graph.AtHead:
		return nil // the course has its own reason and fix
	}
	for _, c := range s.allChains() {
		if _, leads := c.Next(end); leads || !c.OnChain(target.Name) {
			continue
		}
		if rescuer, ok := c.Rescuer(end); ok && rescuer.Compare(target) <= 0 {
			return []string{"To open a way, " + s.addSkip(end, rescuer, c.Name) + "."}
		}
	}
	return nil
}

// cost ranks ways on: by the changes of channel that need upgrades to be held,
// then by all changes, then by hops.
type cost struct{ early, changes, hops, order int }

func (c cost) compare(d cost) int {
	return cmp.Or(c.early-d.early, c.changes-d.changes, c.hops-d.hops, c.order-d.order)
}

// visit is a station that the search has reached, by a hop from its parent.
type visit struct {
	station
	cost
	parent *visit
	hop    Hop
	// leaving marks the visit from which other channels are tried, and held that
	// its own channel has more to offer.
	leaving, held bool
}

type frontier []*visit

func (f frontier) Len() int           { return len(f) }
func (f frontier) Less(i, j int) bool { return f[i].compare(f[j].cost) < 0 }
func (f frontier) Swap(i, j int)      { f[i], f[j] = f[j], f[i] }
func (f *frontier) Push(v any)        { *f = append(*f, v.(*visit)) }

func (f *frontier) Pop() any {
	last := (*f)[len(*f)-1]
	*f = (*f)[:len(*f)-1]
	return last
}

// explore finds the cheapest way from a course to the target that never
// downgrades. Failing that, best is the newest release beyond the course's end
// that can be reached, if any.
func (s subject) explore(ctx context.Context, c Course, m model, target graph.Bundle) (found, best *visit, err error) {
	var open frontier
	pushed := 0
	push := func(v visit) {
		v.order, pushed = pushed, pushed+1
		heap.Push(&open, &v)
	}
	for i, at := range slices.Backward(c.stations) {
		v := visit{station: at, cost: cost{hops: i}, leaving: true}
		if v.held = i < len(c.stations)-1 || c.Outcome == graph.Loop; v.held {
			v.early++
		}
		push(v)
	}
	type key struct {
		bundle, channel string
		leaving         bool
	}
	seen, chains, newest := map[key]bool{}, s.allChains(), c.last().Bundle
	advance := func(from *visit, channel string, c cost) (moves bool) {
		hop, to, moves := m.step(from.station, channel)
		if moves && !hop.Downgrade {
			hop.Early, c.hops = from.held, c.hops+1
			push(visit{station: to, cost: c, parent: from, hop: hop})
		}
		return moves
	}
	for len(open) > 0 && ctx.Err() == nil {
		v := heap.Pop(&open).(*visit)
		k := key{v.Name, v.hop.Channel, v.leaving}
		if seen[k] {
			continue
		}
		if seen[k] = true; v.leaving {
			changed := v.cost
			changed.changes++
			for _, chain := range chains {
				advance(v, chain.Name, changed)
			}
			continue
		}
		if v.Name == target.Name {
			return v, nil, nil
		}
		if !v.Version.Prerelease() && v.Compare(newest) > 0 {
			best, newest = v, v.Bundle
		}
		leave := visit{station: v.station, cost: v.cost, parent: v, leaving: true}
		if leave.held = advance(v, v.hop.Channel, v.cost); leave.held {
			leave.early++
		}
		push(leave)
	}
	return nil, best, ctx.Err()
}
