package lint

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/crd"
	"github.com/olmgraph/olmgraph/internal/kube/install"
)

const storedVersionHarm = "OLM fails the InstallPlan where the cluster's CRD still lists a dropped version in status.storedVersions."

// installs returns the moves whose bundles the rules here compare. There are
// none where no bundle shows an API or a manifest.
func (p *pass) installs() []arrival {
	for _, b := range p.pkg.Bundles {
		if b.Has(property.TypeGVK) || !install.OnlyInImage(b) || b.Has(property.TypeCSVMetadata) {
			return p.moves()
		}
	}
	return nil
}

func (p *pass) changedCRDs(from, to *catalog.Bundle) []install.CRDChange {
	return install.ChangedCRDs(p.objects.Of(from), p.objects.Of(to))
}

// installModes returns nil if the catalog does not show the bundle's modes.
func (p *pass) installModes(b *catalog.Bundle) []v1alpha1.InstallMode {
	if p.modes == nil {
		p.modes = map[*catalog.Bundle][]v1alpha1.InstallMode{}
	}
	modes, seen := p.modes[b]
	if !seen {
		modes = p.objects.InstallModes(b)
		p.modes[b] = modes
	}
	return modes
}

// loss gathers the moves to one bundle that lose the same thing.
type loss struct {
	// certain are those for which nothing in between can have helped.
	certain, possible []move
}

type losses map[string]*loss

func (all losses) add(what string, m move, certain bool) {
	if all[what] == nil {
		all[what] = &loss{}
	}
	if l := all[what]; certain {
		l.certain = append(l.certain, m)
	} else {
		l.possible = append(l.possible, m)
	}
}

// worst returns the moves to report, and whether their loss is certain.
func (l *loss) worst() ([]move, bool) {
	if len(l.certain) > 0 {
		return l.certain, true
	}
	return l.possible, false
}

// droppedAPIs returns the versions that from has and to lacks, of kinds that
// both provide, and for each whether the two share no version of its kind.
func droppedAPIs(from, to release) map[graph.API]bool {
	if isWithin(from.text.Properties, to.text.Properties) {
		return nil
	}
	kindOf := func(api graph.API) graph.API { return graph.API{Group: api.Group, Kind: api.Kind} }
	has, shared := map[graph.API]bool{}, map[graph.API]bool{}
	for _, api := range to.APIs() {
		has[api], has[kindOf(api)] = true, true
	}
	for _, api := range from.APIs() {
		shared[kindOf(api)] = shared[kindOf(api)] || has[api]
	}
	dropped := map[graph.API]bool{}
	for _, api := range from.APIs() {
		if !has[api] && has[kindOf(api)] {
			dropped[api] = !shared[kindOf(api)]
		}
	}
	return dropped
}

// isWithin reports whether each olm.gvk of some properties comes among others, in the
// same order. That is so for most upgrades, and spares decoding them.
func isWithin(some, others []catalog.Property) bool {
	for _, p := range some {
		if p.Type != property.TypeGVK {
			continue
		}
		i := slices.IndexFunc(others, func(q catalog.Property) bool { return q.Type == p.Type && bytes.Equal(q.Value, p.Value) })
		if i < 0 {
			return false
		}
		others = others[i+1:]
	}
	return true
}

var apiVersionDropped = &check{
	rule: "crd-version-dropped",
	run: func(p *pass) {
		for _, a := range p.installs() {
			// One release often drops a version of a whole group of kinds.
			lost, kinds := losses{}, map[string]map[string]bool{}
			for _, m := range a.moves {
				byVersion := map[string]bool{}
				for api, certain := range droppedAPIs(m.from, a.to) {
					// With both CRDs at hand, another rule knows better.
					if slices.ContainsFunc(p.changedCRDs(m.from.text, a.to.text), func(c install.CRDChange) bool { return c.Was.Group == api.Group && c.Was.Kind == api.Kind }) {
						continue
					}
					version := api.Group + "/" + api.Version
					if kinds[version] == nil {
						kinds[version] = map[string]bool{}
					}
					byVersion[version], kinds[version][api.Kind] = byVersion[version] || certain, true
				}
				for version, certain := range byVersion {
					lost.add(version, m, certain)
				}
			}
			for version, l := range lost {
				moves, certain := l.worst()
				f := a.finding(moves)
				f.Message += fmt.Sprintf(" drops %s of %s", version, printable.List(slices.Sorted(maps.Keys(kinds[version]))))
				f.Detail = storedVersionHarm + " That is so if it was ever the storage version and nothing has migrated it."
				f.Fix = "keep the version in the CRD, with served: false if you like, until a release has removed it from status.storedVersions"
				if certain {
					f.Detail = storedVersionHarm + " The two bundles have no version in common, so no migration can have run."
					f.Fix = "keep the version in the CRD, or send these clusters through a release that has both and migrates the data"
				}
				f.Detail += alsoFrom(moves[:len(moves)-1])
				p.report(f)
			}
		}
	},
}

var storedVersionDropped = &check{
	rule: "stored-version-dropped",
	run: func(p *pass) {
		for _, a := range p.installs() {
			lost := losses{}
			for _, m := range a.moves {
				for _, c := range p.changedCRDs(m.from.text, a.to.text) {
					for _, v := range c.Was.Versions {
						if c.Now.Version(v.Name) == nil && (v.Storage || p.everStored(c.Was.Name, v.Name, m.from.Bundle)) {
							lost.add(fmt.Sprintf("version %s of CRD %s", v.Name, c.Was.Name), m, v.Storage)
						}
					}
				}
			}
			for what, l := range lost {
				moves, certain := l.worst()
				f := a.finding(moves)
				f.Fix = "keep the version in the CRD, with served: false if you like, until a release has removed it from status.storedVersions"
				if certain {
					f.Message += " drops " + what + ", its storage version"
					f.Detail = storedVersionHarm + " Every cluster on the older bundle lists this one."
				} else {
					f.Message += " drops " + what + ", which an earlier release stored"
					f.Detail = storedVersionHarm + " Kubernetes never takes one off that list by itself."
				}
				f.Detail += alsoFrom(moves[:len(moves)-1])
				p.report(f)
			}
		}
	},
}

// everStored reports whether a bundle older than b has that storage version,
// or does not show its CRDs.
func (p *pass) everStored(name, version string, b graph.Bundle) bool {
	for _, older := range p.graph.Bundles() {
		if older.Compare(b) >= 0 {
			break
		}
		objects := p.objects.Of(p.bundles[older.Name])
		if c := objects.CRD(name); !objects.Whole() || c != nil && c.Version(version) != nil && c.Version(version).Storage {
			return true
		}
	}
	return false
}

var crdIncompatible = &check{
	rule: "crd-incompatible",
	run: func(p *pass) {
		compared := map[install.CRDChange][]crd.Break{}
		for _, a := range p.installs() {
			lost, breaks := losses{}, map[string][]crd.Break{}
			for _, m := range a.moves {
				for _, c := range p.changedCRDs(m.from.text, a.to.text) {
					if _, done := compared[c]; !done {
						compared[c] = crd.Compare(c.Was, c.Now)
					}
					if len(compared[c]) > 0 {
						lost.add(c.Was.Name, m, true)
						breaks[c.Was.Name] = compared[c]
					}
				}
			}
			for name, l := range lost {
				f := a.finding(l.certain)
				f.Message += " changes CRD " + name + " incompatibly"
				for _, line := range crd.Describe(breaks[name]) {
					f.AppendDetail("- " + line)
				}
				f.AppendDetail(harmOf(breaks[name]) + alsoFrom(l.certain[:len(l.certain)-1]))
				f.Fix = "keep the schema compatible, or make such changes in a new version of the API that has a conversion webhook"
				p.report(f)
			}
		}
	},
}

func harmOf(breaks []crd.Break) string {
	if breaks[0].Removal {
		return "OLM v0 makes such an upgrade, and what clusters have in those fields is lost."
	}
	return "OLM v0 fails such an upgrade where an existing object no longer fits."
}

var installModeLost = &check{
	rule: "install-mode-lost",
	run: func(p *pass) {
		for _, a := range p.installs() {
			now := p.installModes(a.to.text)
			if len(now) == 0 {
				continue
			}
			lost := losses{}
			for _, m := range a.moves {
				var names []string
				for _, mode := range p.installModes(m.from.text) {
					if mode.Supported && !slices.Contains(now, v1alpha1.InstallMode{Type: mode.Type, Supported: true}) {
						names = append(names, string(mode.Type))
					}
				}
				if slices.Sort(names); len(names) > 0 {
					lost.add(printable.List(slices.Compact(names)), m, true)
				}
			}
			for modes, l := range lost {
				f := a.finding(l.certain)
				f.Message += " drops support for " + modes
				f.Detail = "Where the OperatorGroup needs that install mode, the new CSV fails with UnsupportedOperatorGroup and blocks further upgrades." + alsoFrom(l.certain[:len(l.certain)-1])
				f.Fix = "keep the install mode, or publish this release in a new channel that users switch to when they are ready"
				p.report(f)
			}
		}
	},
}
