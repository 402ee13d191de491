package lint

import (
	"cmp"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/kube/crdsafety"
)

// unsafeCRDs reports the hops that OLM v1's CRD preflight refuses, once for all the
// origins of one bundle that a CRD stops alike.
func (p *pass) unsafeCRDs(o Options) []finding.Finding {
	if !o.wants(crdsafety.Rule) {
		return nil
	}
	type cause struct {
		to, crd         string
		onlyWithHistory bool
		age             age
	}
	byCause := map[cause][]refusedHop{}
	for to, hops := range p.v1Preflight().refused {
		// OLM v1 does not get as far as the preflight with a bundle that it refuses.
		if len(p.contentRefusals(to)) > 0 {
			continue
		}
		for _, h := range hops {
			c := cause{to, h.CRD, h.OnlyWithHistory, p.ageOfV1Hop(h.v1Hop, o)}
			byCause[c] = append(byCause[c], h)
		}
	}
	var findings []finding.Finding
	for c, hops := range byCause {
		f := p.unsafeFinding(hops)
		weigh(&f, c.age)
		findings = append(findings, f)
	}
	return findings
}

// unsafeFinding is about the last of the hops, and names the origins of the others.
func (p *pass) unsafeFinding(hops []refusedHop) finding.Finding {
	h := hops[len(hops)-1]
	f := h.Finding(h.from.Name, h.To.Name)
	f.Position, f.Channel = p.bundles[h.To.Name].Pos, h.Channel
	if c := p.named[h.Channel]; c != nil {
		f.Position = c.byName[h.To.Name].EdgePos(h.Via, h.from.Name)
	}
	if h.extension == p.pooled() {
		f.Detail += " This hop is made where the ClusterExtension names no channel."
	}
	var others []move
	for _, other := range hops[:len(hops)-1] {
		others = append(others, move{from: other.from})
	}
	f.Detail += alsoFrom(others)
	return f
}

// preflight holds the verdicts of OLM v1's CRD preflight on a package.
type preflight struct {
	// refused is by the bundle that the hops lead to, sorted by CRD, with the oldest
	// origin first.
	refused map[string][]refusedHop
	// inImages and undecoded hold the hops that could not be judged in full, by the
	// names of their ends.
	inImages, undecoded map[[2]string]bool
}

type refusedHop struct {
	v1Hop
	crdsafety.Refusal
}

func (p *pass) runPreflight() *preflight {
	verdicts := &preflight{map[string][]refusedHop{}, map[[2]string]bool{}, map[[2]string]bool{}}
	var judge crdsafety.Preflight
	read := map[*catalog.Bundle]*crdsafety.Bundle{}
	crdsOf := func(b *catalog.Bundle) *crdsafety.Bundle {
		if read[b] == nil {
			read[b] = crdsafety.Read(&judge, b.Manifests())
		}
		return read[b]
	}
	// A cluster's history is what it may have stored on any way to its bundle.
	type cluster struct {
		extension *graph.Extension
		bundle    string
	}
	histories := map[cluster]crdsafety.History{}
	for h := range p.v1Hops() {
		to, ends := p.bundles[h.To.Name], [2]string{h.from.Name, h.To.Name}
		if hidesCRDs(h.from.text) || hidesCRDs(to) {
			verdicts.inImages[ends] = true
			continue
		}
		refusals, history, err := judge.Hop(crdsOf(h.from.text), crdsOf(to), histories[cluster{h.extension, h.from.Name}])
		if err != nil {
			verdicts.undecoded[ends] = true
		}
		maps.Copy(history, histories[cluster{h.extension, to.Name}])
		histories[cluster{h.extension, to.Name}] = history
		for _, r := range refusals {
			if !slices.ContainsFunc(verdicts.refused[to.Name], func(known refusedHop) bool { return known.from.Name == h.from.Name && known.CRD == r.CRD }) {
				verdicts.refused[to.Name] = append(verdicts.refused[to.Name], refusedHop{h, r})
			}
		}
	}
	for _, hops := range verdicts.refused {
		slices.SortFunc(hops, func(a, b refusedHop) int { return cmp.Or(cmp.Compare(a.CRD, b.CRD), a.from.Compare(b.from.Bundle)) })
	}
	return verdicts
}

// hidesCRDs reports whether a bundle provides an API, and has its CRDs only in its image.
// Beside an image, some catalogs hold only the CSV.
func hidesCRDs(b *catalog.Bundle) bool {
	isCRD := func(o catalog.Object) bool { return o.Kind() == "CustomResourceDefinition" }
	return b.Image != "" && b.Unpacked == nil && b.Has(property.TypeGVK) && !slices.ContainsFunc(b.Objects(), isCRD)
}
