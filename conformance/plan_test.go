package conformance

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/blang/semver/v4"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/conformance/olm"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// replay carries out a runbook on OLM's resolver.
type replay struct {
	t fataler
	// configs holds the catalogs by version, such as 4.16. Where there is none, the one before stays.
	configs map[string]*declcfg.DeclarativeConfig
	met     tally

	version string
	cluster *olm.Cluster
	subs    []olm.Subscription
	// history holds the bundles of every catalog so far, as an installed CSV keeps its properties.
	history []olm.Catalog
}

func (r *replay) enter(version string) {
	if r.version = version; r.configs[version] == nil {
		return
	}
	var err error
	if r.cluster, err = olm.New(olm.Catalog{Name: "served", Config: r.configs[version]}); err != nil {
		r.t.Fatalf("%v", err)
	}
	if err := r.cluster.Remember(r.history...); err != nil {
		r.t.Fatalf("%v", err)
	}
	r.history = append(r.history, olm.Catalog{Name: version, Config: r.configs[version]})
}

// checkLimits fails if OpenShift would refuse to go to a version.
func (r *replay) checkLimits(next string) {
	for _, c := range r.history {
		for _, b := range c.Config.Bundles {
			isInstalled := slices.ContainsFunc(r.subs, func(s olm.Subscription) bool { return s.Installed.Name == b.Name })
			for _, p := range b.Properties {
				if !isInstalled || p.Type != "olm.maxOpenShiftVersion" {
					continue
				}
				limit, err := semver.ParseTolerant(strings.Trim(string(p.Value), `"`))
				if err != nil || limit.LT(semver.MustParse(next+".0")) {
					r.t.Fatalf("%s has the limit %s, but the plan goes to %s", b.Name, p.Value, next)
				}
			}
		}
	}
}

// install fails unless the steps are an InstallPlan that OLM makes. Where Subscriptions
// compete it has several, by the order of a Go map.
func (r *replay) install(steps []route.Step) {
	var want, got []string
	for _, s := range steps {
		want = append(want, s.Bundle)
	}
	slices.Sort(want)
	for range 500 {
		made, err := r.cluster.Resolve(r.subs)
		if err != nil {
			r.t.Fatalf("on %s the plan installs %v, but OLM fails: %v", r.version, want, err)
		}
		got = nil
		for _, s := range made {
			got = append(got, s.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			continue
		}
		for _, s := range made {
			i := r.subscription(s.Package)
			if r.met.note("provider", i < 0); i < 0 {
				i, r.subs = len(r.subs), append(r.subs, olm.Subscription{Package: s.Package, Channel: s.NewChannel})
			}
			r.subs[i].Installed = s.CSV
		}
		return
	}
	r.t.Fatalf("on %s the plan installs %v, but OLM %v", r.version, want, got)
}

func (r *replay) subscription(pkg string) int {
	return slices.IndexFunc(r.subs, func(s olm.Subscription) bool { return s.Package == pkg })
}

// run plans for the operators, and checks each step.
func (r *replay) run(u route.Upgrade, operators []route.Operator) {
	u.Clusters = []route.Cluster{{Operators: operators, Priorities: map[string]int{"served": 0}}}
	book, err := u.Plan(context.Background())
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	for _, o := range operators {
		r.subs = append(r.subs, olm.Subscription{Package: o.Package, Channel: o.Channel, Installed: olm.CSV{Name: o.Bundle, Version: o.Version}})
	}
	r.enter(u.From)
	var n int
	for steps := book.Steps; len(steps) > 0; steps = steps[n:] {
		s := steps[0]
		for n = 1; n < len(steps) && s.InstallPlan > 0 && steps[n].InstallPlan == s.InstallPlan; {
			n++
		}
		r.met[string(s.Action)]++
		if s.InstallPlan > 0 {
			if (s.Action == route.Approve) != operators[0].Manual {
				r.t.Fatalf("the approval of %+v is wrong", s)
			}
			r.install(steps[:n])
		} else {
			r.act(s, operators[0].Manual)
		}
		if s.OpenShift != r.version {
			r.t.Fatalf("%+v happens on %s", s, r.version)
		}
	}
	if r.met.note("blocked", book.Clusters[0].Blocked); book.Clusters[0].Blocked {
		return
	}
	if more, err := r.cluster.Resolve(r.subs); err != nil || len(more) > 0 || r.version != u.To {
		text, _ := json.Marshal(book)
		r.t.Fatalf("the plan ends on %s, where OLM makes %v, %v: %s", r.version, more, err, text)
	}
	for _, sub := range r.subs {
		heads := u.Catalogs[0].PerOpenShift["v"+u.To].Package(sub.Package).Graph().Chain(sub.Channel).Heads()
		isExcused := func(f finding.Finding) bool { return f.Rule == "stranded" && f.Bundle == sub.Installed.Name }
		if sub.Installed.Name != heads[0] && !slices.ContainsFunc(book.Findings, isExcused) {
			r.t.Fatalf("the plan ends on %s, short of %s, and does not say so", sub.Installed.Name, heads[0])
		}
	}
	r.met["arrived"]++
}

// act takes a step of a person's, for which OLM must have nothing else under way.
func (r *replay) act(s route.Step, manual bool) {
	waiting, err := r.cluster.Resolve(r.subs)
	if holds := len(s.Unapproved) > 0; holds != (len(waiting) > 0) || holds && !manual {
		r.t.Fatalf("OLM has the InstallPlan %v at %+v", waiting, s)
	}
	r.met.note("held", len(waiting) > 0)
	if s.Action == route.SwitchChannel {
		r.met.note("changed after a failure", err != nil)
		r.subs[r.subscription(s.Package)].Channel = s.Channel
		return
	}
	if err != nil {
		r.t.Fatalf("OpenShift is upgraded to %s while OLM fails: %v", s.OpenShift, err)
	}
	r.checkLimits(s.OpenShift)
	r.enter(s.OpenShift)
}

func TestRandomPlans(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		if !chance(t, 8, "worth its cost") { // a run resolves a dozen times
			return
		}
		f, manual := notation.DrawFleet(t), rapid.Bool().Draw(t, "manual")
		t.Logf("catalogs:\n%s", strings.Join(f.Texts, "\n"))
		r := replay{t: t, configs: map[string]*declcfg.DeclarativeConfig{}, met: met}
		served := route.Served{PerOpenShift: map[string]*catalog.Catalog{}}
		for i, text := range f.Texts {
			config, err := declcfg.LoadReader(strings.NewReader(text))
			if err != nil {
				t.Fatal(err)
			}
			r.configs[notation.OpenShift(i)], served.PerOpenShift["v"+notation.OpenShift(i)] = config, f.Catalogs[i]
		}
		var operators []route.Operator
		for _, o := range f.Installed {
			_, version, _ := strings.Cut(o.Bundle, ".v")
			operators = append(operators, route.Operator{Subscription: o.Package, Package: o.Package, Channel: o.Channel, Bundle: o.Bundle, Version: version, Manual: manual})
		}
		r.run(route.Upgrade{From: notation.OpenShift(0), To: notation.OpenShift(len(f.Texts) - 1), Catalogs: []route.Served{served}}, operators)
	})
	met.require(t, "arrived", "blocked", "upgrade", "approve", "switch-channel", "held", "changed after a failure", "provider")
}

// A cluster starts on the first, the middle and the last entry of each channel of the
// oldest catalog, under either approval.
func TestPublishedPlans(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		pattern, from, to string
		situations        []string
	}{
		"community":  {"community/catalogs/v4.*", "4.16", "4.20", []string{"arrived", "blocked", "upgrade", "approve"}},
		"gatekeeper": {"konflux/gatekeeper/catalog-4-*", "4.14", "4.22", []string{"arrived", "upgrade", "approve", "switch-channel"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			served, configs := loadPerOpenShift(t, filepath.Join(corpus.Path(t), c.pattern))
			u, met := route.Upgrade{From: c.from, To: c.to, Catalogs: []route.Served{served}}, tally{}
			for _, g := range served.PerOpenShift["v"+c.from].Source().Packages {
				near := map[string]*declcfg.DeclarativeConfig{}
				for version, config := range configs {
					near[version] = neighbourhood(config, g.Name)
				}
				for _, chain := range g.Chains() {
					entries := chain.Entries()
					for _, i := range slices.Compact([]int{0, len(entries) / 2, len(entries) - 1}) {
						b, _ := g.Bundle(entries[i].Name)
						for _, manual := range []bool{false, true} {
							o := route.Operator{Subscription: g.Name, Package: g.Name, Channel: chain.Name, Bundle: b.Name, Version: b.Version.Semver.String(), Manual: manual}
							(&replay{t: t, configs: near, met: met}).run(u, []route.Operator{o})
						}
					}
				}
			}
			met.require(t, c.situations...)
		})
	}
}

// loadPerOpenShift has each side read the folders that match, whose names end in a minor version.
func loadPerOpenShift(t *testing.T, pattern string) (route.Served, map[string]*declcfg.DeclarativeConfig) {
	served, configs := route.Served{PerOpenShift: map[string]*catalog.Catalog{}}, map[string]*declcfg.DeclarativeConfig{}
	for _, dir := range glob(t, pattern) {
		version := "4." + dir[len(dir)-2:]
		var err error
		if served.PerOpenShift["v"+version], err = catalog.Load(t.Context(), dir); err != nil {
			t.Fatal(err)
		}
		if configs[version], err = declcfg.LoadFS(t.Context(), os.DirFS(dir)); err != nil {
			t.Fatal(err)
		}
	}
	return served, configs
}
