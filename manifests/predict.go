package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// predict returns the steps of each InstallPlan in the namespace, and reports
// what goes wrong on the way.
func (j *judge) predict(n *namespace) [][]Step {
	subs, lacking := j.offered(n)
	if j.report(lacking...); len(lacking) > 0 || len(subs) == 0 {
		return nil
	}
	var fresh graph.Namespace
	pinned := map[string]bool{}
	for _, sub := range subs {
		s := graph.Subscription{Source: j.offers.of(sub).source.Name, Package: sub.spec("name"), Channel: sub.spec("channel"), StartingCSV: sub.spec("startingCSV")}
		fresh.Subscriptions, pinned[s.Package] = append(fresh.Subscriptions, s), s.StartingCSV != ""
	}
	resolver := j.resolverFor(n)
	forecast := resolver.Forecast(fresh)
	rounds := j.stepsOf(forecast)
	j.checkResolution(n, subs, forecast)
	paths, offered := pathsOf(forecast), map[string]object{}
	for i, sub := range slices.Backward(subs) {
		offered[sub.spec("name")] = sub
		var why graph.Diagnosis
		if paths[i].Outcome == graph.Stuck {
			why, _ = resolver.WhyStuck(fresh, forecast, i)
		}
		if len(paths[i].Hops) > 0 {
			j.checkPath(n, sub, paths[i], why)
		}
	}
	failed, made := map[string]bool{}, len(rounds)
	for i, steps := range rounds {
		for _, step := range steps {
			if failed[step.Package] {
				continue
			}
			ok, first := j.checkInstallMode(n, step), step.From == ""
			ok = j.checkInstall(n, cmp.Or(offered[step.Package], subs[0]), step) && ok
			if first {
				ok = j.checkDeployments(n, step, pinned[step.Package]) && ok
			}
			// OLM resolves nothing while an upgrade is unfinished. A first
			// install that fails does not stop it from starting one.
			if failed[step.Package] = !ok; !ok && first {
				made = min(made, i+2)
			} else if !ok {
				made = min(made, i+1)
			}
		}
	}
	return rounds[:made]
}

func (j *judge) stepsOf(forecast graph.Forecast) [][]Step {
	rounds, installed := make([][]Step, len(forecast.Rounds)), map[string]string{}
	for i, round := range forecast.Rounds {
		for _, s := range round.Steps {
			// Two Subscriptions to one package share a step.
			if installed[s.Package] != s.To.Name {
				rounds[i] = append(rounds[i], Step{
					Bundle: s.To.Name, Package: s.Package, Channel: s.Channel, Source: j.offers.boundTo(s.Source),
					From: installed[s.Package], RequiredBy: s.RequiredBy,
				})
				installed[s.Package] = s.To.Name
			}
		}
		slices.SortFunc(rounds[i], func(a, b Step) int { return cmp.Compare(a.Bundle, b.Bundle) })
	}
	return rounds
}

// pathsOf is Forecast.Path for all Subscriptions at once.
func pathsOf(forecast graph.Forecast) []graph.Path {
	paths := make([]graph.Path, len(forecast.Fates))
	for i, fate := range forecast.Fates {
		paths[i].Fate = fate
	}
	for _, round := range forecast.Rounds {
		for _, step := range round.Steps {
			paths[step.Subscription].Hops = append(paths[step.Subscription].Hops, step.Hop)
		}
	}
	return paths
}

// checkResolution reports a failure to resolve, and what the forecast assumes.
func (j *judge) checkResolution(n *namespace, subs []object, forecast graph.Forecast) {
	// blame picks the Subscription to the package of a bundle, or else the first.
	subscribers := sync.OnceValue(func() map[string]object {
		byBundle := map[string]object{}
		for _, sub := range slices.Backward(subs) {
			for _, b := range j.offers.of(sub).graphs[sub.spec("name")].Bundles() {
				byBundle[b.Name] = sub
			}
		}
		return byBundle
	})
	blame := func(bundle string) object { return cmp.Or(subscribers()[bundle], subs[0]) }
	if errors.Is(forecast.Err, graph.ErrLimit) {
		f := about(subs[0], ruleUndecided, finding.Error, "name", "it is not known what OLM installs in %s: %v", n, forecast.Err)
		f.Detail = "OLM has no such limit, and may take as long over it."
		f.Fix = "run olmgraph validate on the catalog; if that is sound, subscribe to each dependency, with a startingCSV, to leave fewer choices"
		j.report(f)
	} else if forecast.Err != nil {
		resolver := j.resolverFor(n)
		culprit := max(0, slices.IndexFunc(forecast.Rest.After.Subscriptions[:len(subs)], func(s graph.Subscription) bool {
			_, err := resolver.Resolve(graph.Namespace{Subscriptions: []graph.Subscription{s}})
			return err != nil
		}))
		f := about(subs[culprit], ruleUnresolvable, finding.Error, "name", "OLM cannot resolve %s: %v", n, forecast.Err)
		if f.Detail = blocks; len(forecast.Rounds) > 0 {
			f.Detail = fmt.Sprintf("After %s, OLM reports ResolutionFailed and upgrades nothing in the namespace.", printable.Count(len(forecast.Rounds), "InstallPlan"))
		}
		f.Fix = "run olmgraph validate on the catalog; if that is sound, subscribe to releases that go together"
		j.report(f)
	}
	seen := map[string]bool{}
	for _, round := range forecast.Rounds {
		needs := map[string][]string{} // by the first bundle that has them
		for _, a := range round.Assumed {
			if !seen[a.Need] {
				needs[a.Bundle], seen[a.Need] = append(needs[a.Bundle], a.Need), true
			}
		}
		for bundle, missing := range needs {
			f := about(blame(bundle), ruleDependencyElsewhere, finding.Warning, "name", "%s requires %s, which nothing in the catalog provides", bundle, printable.List(missing))
			f.Detail = "The plans assume that another catalog of the cluster provides that, and leave the provider out. If none does, OLM never installs " + bundle + "."
			f.Bundle, f.Fix = bundle, "add a provider to the catalog, or make sure that the cluster is offered one from the start"
			j.report(f)
		}
	}
	if slices.ContainsFunc(forecast.Rounds, func(r graph.Round) bool { return r.Contested }) {
		j.report(about(subs[0], ruleNotChecked, finding.Note, "name", "the Subscriptions in %s prefer bundles that exclude each other, and OLM may favour another than this", n))
	}
}

// checkPath judges the way of one Subscription, whose first hop is its install.
// The diagnosis is read only if the path ends stuck.
func (j *judge) checkPath(n *namespace, sub object, path graph.Path, why graph.Diagnosis) {
	g, names := j.offers.of(sub).graphs[sub.spec("name")], make([]string, len(path.Hops))
	for i, hop := range path.Hops {
		names[i] = hop.To.Name
	}
	start, last := path.Hops[0].To, path.Hops[len(path.Hops)-1]
	report := func(rule string, severity finding.Severity, key, message, detail, fix string) {
		f := about(sub, rule, severity, key, "%s", message)
		f.Bundle, f.Detail, f.Fix = start.Name, detail, fix
		j.report(f)
	}
	goes := "They go " + printable.Route(names) + "."
	switch path.Outcome {
	case graph.Loop:
		report(ruleDowngrade, finding.Error, "startingCSV", fmt.Sprintf("clusters that start on %s upgrade and downgrade without end", start.Name),
			goes, "run olmgraph validate on the catalog, which names the edge")
		return
	case graph.Stuck:
		detail, fix := why.Reason(), why.Fix()+", or start from a release that reaches the head"
		message := fmt.Sprintf("clusters that start on %s never upgrade in %s", start.Name, where(sub))
		if len(names) > 1 {
			message, detail = fmt.Sprintf("clusters that start on %s stop at %s, short of the head of %s", start.Name, last.To.Name, where(sub)), goes+" "+detail
		}
		report(ruleStranded, finding.Error, "startingCSV", message, detail, fix)
	}
	passed := 0
	for _, b := range entriesOf(g, sub.spec("channel")) {
		if b.Compare(start) > 0 && b.Compare(last.To) <= 0 {
			passed++
		}
	}
	if passed > 1 && n.approval() != manual {
		fix := "bootstrap with the manifests of " + last.To.Name + ", or set installPlanApproval: Manual"
		if last.Channel != path.Hops[0].Channel {
			fix = "name a channel, such as " + path.Hops[0].Channel + "; with none, OLM draws on all of them"
		}
		report(ruleAutomaticUpgrades, finding.Warning, "installPlanApproval",
			fmt.Sprintf("OLM moves %s on by %d releases, to %s, right after bootstrap", g.Name, passed, last.To.Name),
			"Approval is Automatic, so clusters upgrade while they may still be installing. "+goes, fix)
	}
}
