package conformance

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing matches %s (%v)", pattern, err)
	}
	return paths
}

func TestCases(t *testing.T) {
	t.Parallel()
	for _, dir := range glob(t, "../testdata/cases/*/[cno]*") {
		t.Run(filepath.Base(filepath.Dir(dir))+"/"+filepath.Base(dir), func(t *testing.T) { agreeOnEveryEntry(t, dir) })
	}
}

func TestPublishedCatalogs(t *testing.T) {
	t.Parallel()
	for _, dir := range glob(t, corpus.Path(t, "community", "catalogs", "*")) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			agreeWithRecord(t, agreeOnEveryEntry(t, dir), corpus.Path(t, "community", "expected", filepath.Base(dir)+"-next-hop.tsv"))
		})
	}
}

// agreeOnEveryEntry compares, with dependencies, a fresh install in each
// channel and in none, and the upgrade from each entry.
func agreeOnEveryEntry(t *testing.T, dir string) *catalog.Catalog {
	c, err := catalog.Load(t.Context(), dir)
	if err != nil || len(c.Problems) > 0 {
		t.Fatalf("we cannot read the catalog: %v %v", err, c)
	}
	config, err := declcfg.LoadFS(t.Context(), os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	c.Name = sourceName(0)
	source, met := c.Source(), tally{}
	p := pair{ours: graph.NewResolver(source)}
	p.ours.Complete = true
	for _, g := range source.Packages {
		if p.theirs, err = olm.New(olm.Catalog{Name: c.Name, Config: neighbourhood(config, g.Name)}); err != nil {
			t.Fatal(err)
		}
		agree := func(sub graph.Subscription) {
			verdict, round, _ := p.agree(t, graph.Namespace{Subscriptions: []graph.Subscription{sub}})
			met.note("entries", sub.Installed != nil)
			met.note("fresh installs", sub.Installed == nil)
			met.note("with providers", len(round.After.Subscriptions) > 1)
			met.note(verdict, verdict == unsatisfiable || verdict == prevented)
		}
		agree(graph.Subscription{Package: g.Name})
		for _, chain := range g.Chains() {
			agree(graph.Subscription{Package: g.Name, Channel: chain.Name})
			for _, e := range chain.Entries() {
				b, _ := g.Bundle(e.Name)
				agree(graph.Subscription{Package: g.Name, Channel: chain.Name, Installed: &b})
			}
		}
	}
	met.require(t, "entries")
	return c
}

// neighbourhood returns a package with all that its dependencies could lead
// to. OLM searches everything that it can see once for each candidate, which
// for a whole catalog would take hours.
func neighbourhood(config *declcfg.DeclarativeConfig, pkg string) *declcfg.DeclarativeConfig {
	provides := func(b declcfg.Bundle, need property.Property) bool {
		if need.Type == property.TypePackageRequired {
			return bytes.Contains(need.Value, []byte(`"`+b.Package+`"`))
		}
		return need.Type != property.TypeGVKRequired || slices.ContainsFunc(b.Properties, func(p property.Property) bool {
			return p.Type == property.TypeGVK && bytes.Equal(p.Value, need.Value)
		})
	}
	near, followed := []string{pkg}, map[string]bool{}
	for i := 0; i < len(near); i++ {
		for _, b := range config.Bundles {
			for _, need := range b.Properties {
				isNeed := slices.Contains([]string{property.TypePackageRequired, property.TypeGVKRequired, property.TypeConstraint, "olm.label.required"}, need.Type)
				if b.Package != near[i] || !isNeed || followed[string(need.Value)] {
					continue
				}
				followed[string(need.Value)] = true
				for _, other := range config.Bundles {
					if !slices.Contains(near, other.Package) && provides(other, need) {
						near = append(near, other.Package)
					}
				}
			}
		}
	}
	part := *config
	part.Channels = slices.DeleteFunc(slices.Clone(config.Channels), func(c declcfg.Channel) bool { return !slices.Contains(near, c.Package) })
	return &part
}

// agreeWithRecord compares Next with a table of the hops that OLM makes when
// dependencies are left aside.
func agreeWithRecord(t *testing.T, c *catalog.Catalog, path string) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(bytes.NewReader(data))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	graphs := map[string]*graph.Graph{}
	for _, g := range c.Source().Packages {
		graphs[g.Name] = g
	}
	for _, row := range rows[1:] {
		g, channel, want := graphs[row[0]], row[1], row[4]
		installed, _ := g.Bundle(row[2])
		if hop, _ := g.Chain(channel).Next(installed); cmp.Or(hop.To.Name, "-") != want {
			t.Errorf("from %s in channel %s: got %q, want %s", installed.Name, channel, hop.To.Name, want)
		}
	}
	t.Logf("%d recorded hops", len(rows)-1)
}
