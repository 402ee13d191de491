package conformance

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/graph"
)

// drawSoundPackage draws until opm accepts the package, or else returns a plain one.
func drawSoundPackage(t *rapid.T, w world, name string) (text string, held []string) {
	for range 4 {
		blobs, held := w.drawPackage(t, name)
		if opmValidate(fstest.MapFS{"catalog.json": {Data: []byte(encode(blobs))}}) == nil {
			return encode(blobs), held
		}
	}
	bundle := bundleName(name, versions[0])
	return encode([]object{
		{"schema": "olm.package", "name": name, "defaultChannel": "stable"},
		{"schema": "olm.channel", "package": name, "name": "stable", "entries": []object{{"name": bundle}}},
		{"schema": "olm.bundle", "package": name, "name": bundle, "image": "example.com/bundle", "properties": world{}.drawProperties(t, name, versions[0])},
	}), versions[:1]
}

// filtered returns the text of what stays, once opm has accepted it.
func filtered(t *rapid.T, text string, f edit.Filter) (*edit.Filtered, string) {
	c, err := catalog.Read(context.Background(), strings.NewReader(text), "catalog")
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("catalog:\n%sfilter: %+v", text, f)
	result, err := f.Apply(context.Background(), c)
	if err != nil || result.Catalog == nil {
		t.Fatalf("the filter fails: %v %+v", err, result)
	}
	files, err := result.Files(context.Background(), "")
	if err != nil {
		t.Fatal(err)
	}
	folder, all := fstest.MapFS{}, ""
	for _, file := range files {
		folder[file.Name], all = &fstest.MapFile{Data: file.Data}, all+string(file.Data)
	}
	t.Logf("filtered:\n%s", all)
	if err := opmValidate(folder); err != nil {
		t.Fatalf("opm rejects what stays: %v", err)
	}
	return result, all
}

func drawPick(t *rapid.T, held []string) edit.Pick {
	v, w := oneOf(t, "version", held...), oneOf(t, "version", held...)
	return edit.Pick{Package: "app", Versions: oneOf(t, "range", ">="+v, "<="+v, v, v+" || "+w, "<="+v+" || >="+w)}
}

// endsOnHead walks a cluster through OLM's resolver.
func endsOnHead(p pair, channel string, from graph.Bundle) (hops []string, arrives bool) {
	hops, err := p.theirs.Walk(olm.Subscription{Package: "app", Channel: channel, Installed: csvOf(from)})
	end := from.Name
	for i, hop := range hops {
		if hop == from.Name || slices.Contains(hops[:i], hop) {
			return hops, false
		}
		end = hop
	}
	return hops, err == nil && end == p.graph("app").Chain(channel).Heads()[0]
}

// A filtered catalog passes opm, has only entries of the original, and strands no
// version that the original did not. A cluster that it was made for goes the same way.
func TestFilter(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		text, held := drawSoundPackage(t, world{damage: 40}, "app")
		whole := newPair(t, text)
		was := whole.graph("app")
		f := edit.Filter{Picks: []edit.Pick{drawPick(t, held)}, Heads: chance(t, 5, "heads")}
		subscribed, installed := "", *bundleOf(t, was, oneOf(t, "installed", held[0], oneOf(t, "any", versions...)))
		if chance(t, 3, "cluster") {
			subscribed = oneOf(t, "channel", was.Chains()...).Name
			operator := route.Operator{Subscription: "app", Package: "app", Channel: subscribed, Bundle: installed.Name, Version: installed.Version.String()}
			f.Picks, f.Clusters = nil, []route.Cluster{{Operators: []route.Operator{operator}}}
		}
		result, small := filtered(t, text, f)
		part := newPair(t, small)
		now := part.graph("app")
		for _, c := range now.Chains() {
			for _, e := range c.Entries() {
				original, _ := was.Chain(c.Name).Entry(e.Name)
				if e.Replaces != original.Replaces || e.SkipRange != original.SkipRange || !slices.Equal(e.Skips, original.Skips) {
					t.Fatalf("%+v was %+v", e, original)
				}
				b, _ := was.Bundle(e.Name)
				if hops, arrives := endsOnHead(part, c.Name, b); !arrives {
					if _, arrived := endsOnHead(whole, c.Name, b); arrived {
						t.Fatalf("%s is stranded in %s: %v", b.Name, c.Name, hops)
					}
					met["stranded before"]++
				}
			}
		}
		if subscribed != "" {
			if before, arrived := endsOnHead(whole, subscribed, installed); arrived {
				if hops, arrives := endsOnHead(part, subscribed, installed); !arrives || !slices.Equal(hops, before) {
					t.Fatalf("the cluster goes %v, and went %v", hops, before)
				}
				met["cluster"]++
			}
		}
		met.note("smaller", len(now.Bundles()) < len(was.Bundles()))
		for _, f := range result.Findings {
			met[f.Rule]++
		}
	})
	met.require(t, "smaller", "cluster", "stranded before", "bundle-kept", "default-channel-changed")
}

// Each bundle that stays can be installed, if it could from the original.
func TestFilterKeepsDependencies(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		if !chance(t, 3, "worth its cost") { // a run resolves every bundle twice
			return
		}
		w := world{packages: packageNames[:3], dependencies: true, damage: 80}
		text, held := drawSoundPackage(t, w, "app")
		for _, name := range w.packages[1:] {
			more, _ := drawSoundPackage(t, w, name)
			text += more
		}
		_, small := filtered(t, text, edit.Filter{Picks: []edit.Pick{drawPick(t, held)}})
		whole, part := newPair(t, text), newPair(t, small)
		for _, g := range part.sources[0].Packages {
			c := g.Chain(g.DefaultChannel)
			for _, e := range c.Entries() {
				install := []olm.Subscription{{Package: g.Name, Channel: c.Name, StartingCSV: e.Name}}
				steps, err := part.theirs.Resolve(install)
				if err != nil {
					if _, before := whole.theirs.Resolve(install); before == nil {
						t.Fatalf("%s no longer installs: %v", e.Name, err)
					}
				}
				met.note("provider", len(steps) > 1)
			}
		}
		met.note("package dropped", len(part.sources[0].Packages) < len(w.packages))
	})
	met.require(t, "provider", "package dropped")
}
