package conformance

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/show/routetext"
)

// What olmgraph path prints, the way on included, must be what OLM does, and
// it must find a way on wherever there is one.
func TestPath(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		blobs, held := world{damage: 30}.drawPackage(t, "app")
		t.Logf("catalog:\n%s", encode(blobs))
		c, err := catalog.Read(context.Background(), strings.NewReader(encode(blobs)), "catalog")
		if err != nil {
			t.Fatal(err)
		}
		p := newPair(t, encode(blobs))
		g := p.graph("app")
		from, to := bundleOf(t, g, oneOf(t, "from", held[0], oneOf(t, "any", versions...))), bundleName("app", oneOf(t, "to", held...))
		channel := oneOf(t, "channel", g.Chains()...).Name
		ask := func(version route.OLM) *route.Answer {
			q := route.Question{Catalog: c, Package: c.Packages[0], OLM: version, Channels: []string{channel}, From: from.Name, To: to}
			a, err := route.Ask(context.Background(), q)
			if err == nil {
				err = routetext.Write(io.Discard, q, a, false)
			}
			if err != nil || (a.Outcome == graph.AtHead) != (a.Reason == "") {
				t.Fatalf("under %s: %+v, %v", version, a, err)
			}
			return a
		}
		a := ask(route.V0)
		if (a.Differs == nil) != (ask(route.V1).Differs == nil) {
			t.Fatal("only one version of OLM differs from the other")
		}

		want, err := p.theirs.Walk(olm.Subscription{Package: "app", Channel: channel, Installed: csvOf(*from)})
		if !slices.EqualFunc(a.Hops, want, func(h route.Hop, name string) bool { return h.Bundle == name }) || (err != nil) != (a.Outcome == graph.Unresolvable) {
			t.Fatalf("we give %v, %s; OLM makes %v, %v", a.Hops, a.Outcome, want, err)
		}
		at := a.OnwardFrom
		for _, hop := range a.Onward {
			steps, err := p.theirs.Resolve([]olm.Subscription{{Package: "app", Channel: hop.Channel, Installed: olm.CSV{Name: at.Bundle, Version: at.Version}}})
			if err != nil || len(steps) != 1 || steps[0].Name != hop.Bundle {
				t.Fatalf("from %s we go on by %+v, but OLM makes %v, %v", at.Bundle, hop, steps, err)
			}
			at = &hop.Stop
			met.note("early change", hop.Early)
		}
		if a.Target.Reached != reachable(g, *from, want)[to] || at != nil && at.Bundle != to {
			t.Fatalf("the target is %+v, by %+v", a.Target, a.Onward)
		}
		met.note("way on", len(a.Onward) > 0)
		met.note("no way", !a.Target.Reached)
	})
	met.require(t, "way on", "early change", "no way")
}

// reachable returns the start, the hops, and all that changes of channel lead
// to from them without a downgrade.
func reachable(g *graph.Graph, start graph.Bundle, hops []string) map[string]bool {
	reached := map[string]bool{}
	var visit func(graph.Bundle)
	visit = func(b graph.Bundle) {
		if !reached[b.Name] {
			reached[b.Name] = true
			for _, c := range g.Chains() {
				if hop, ok := c.Next(b); ok && hop.To.Version.Compare(b.Version) >= 0 {
					visit(hop.To)
				}
			}
		}
	}
	visit(start)
	for _, name := range hops {
		b, _ := g.Bundle(name)
		visit(b)
	}
	return reached
}
