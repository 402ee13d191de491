package conformance

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	ocv1 "github.com/operator-framework/operator-controller/api/v1"
	"github.com/operator-framework/operator-controller/olmv1"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

// The parts run in turn, as OLM v1's feature gates are those of the process.
func TestV1Resolver(t *testing.T) {
	t.Parallel()
	t.Run("paths", testV1Paths)
	if err := olmv1.SetReleaseSupport(false); err != nil {
		t.Fatal(err)
	}
	t.Run("ranges", testV1Ranges)
	t.Run("published", testV1Published)
}

type failer interface {
	Fatal(...any)
	Fatalf(string, ...any)
}

// v1Pair is one package, as we read it and as OLM v1 does.
type v1Pair struct {
	ours   *catalog.Catalog
	theirs *olmv1.Catalog
}

func newV1Pair(t failer, dir, text string) v1Pair {
	ours, err := catalog.Read(context.Background(), strings.NewReader(text), "catalog")
	if err != nil {
		t.Fatal(err)
	}
	theirs, err := olmv1.NewCatalog(dir, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return v1Pair{ours, theirs}
}

// resolve returns the bundle that OLM v1 picks and accepts, or "" if it fails. The
// installed bundle has no name before an install.
func (p v1Pair) resolve(t failer, spec graph.ExtensionSpec, from graph.Bundle) string {
	pkg := p.ours.Packages[0]
	var installed *ocv1.BundleMetadata
	if from.Name != "" {
		identity := object{"packageName": pkg.Name, "version": from.Version.Semver.String()}
		if from.Version.Release != "" {
			identity["release"] = from.Version.Release
		}
		var blob declcfg.Bundle
		err := json.Unmarshal([]byte(encode([]object{{"name": from.Name, "properties": []object{{"type": "olm.package", "value": identity}}}})), &blob)
		if err == nil {
			installed, err = olmv1.Installed(blob)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	picked, err := p.theirs.Resolve(context.Background(), ocv1.CatalogFilter{PackageName: pkg.Name, Channels: spec.Channels, Version: spec.Version}, installed)
	if err != nil {
		return ""
	}
	return picked.Name
}

// agree requires OLM v1 to go from a bundle where we say, which is "" for a failure,
// unless it takes one that we say ties with that. It reports whether any does.
func (p v1Pair) agree(t failer, x *graph.Extension, spec graph.ExtensionSpec, from graph.Bundle, ours string) (tied bool) {
	allowed, rivals := []string{ours}, x.Rivals(from)
	for _, b := range rivals {
		if hasDependency(b) {
			b.Name = ""
		}
		allowed = append(allowed, b.Name)
	}
	if theirs := p.resolve(t, spec, from); !slices.Contains(allowed, theirs) {
		t.Fatalf("with %+v, from %q we go to one of %q, and OLM v1 to %q", spec, from.Name, allowed, theirs)
	}
	return len(rivals) > 0
}

// hasDependency is true of the bundles that the resolver refuses. The other refusals
// come later.
func hasDependency(b graph.Bundle) bool {
	return slices.ContainsFunc(b.Refusals(), func(reason string) bool { return strings.Contains(reason, "dependency") })
}

// drawV1Package adds what only OLM v1 reads: deprecations, and rebuilds that may tie.
func drawV1Package(t *rapid.T) []object {
	blobs, _ := world{damage: 15}.drawBlobs(t, "app")
	var deprecations []object
	for _, b := range slices.Clone(blobs) {
		if b["schema"] != "olm.bundle" {
			continue
		}
		name, properties := b["name"].(string), b["properties"].([]object)
		if chance(t, 6, "deprecated") {
			deprecations = append(deprecations, object{"reference": object{"schema": "olm.bundle", "name": name}, "message": "Old."})
		}
		if chance(t, 15, "dependency") {
			b["properties"] = append(properties, object{"type": "olm.gvk.required", "value": gvk("db")})
		}
		if chance(t, 6, "rebuilt") {
			version, _, _ := strings.Cut(properties[0]["value"].(object)["version"].(string), "+")
			identity := oneOf(t, "rebuild", object{"version": version, "release": "2"}, object{"version": version + "+01"}, object{"version": version + "+a", "release": "1"})
			identity["packageName"] = "app"
			entry := oneOf(t, "edge", object{"replaces": name}, object{"skipRange": "<" + version}, object{})
			entry["name"] = name + oneOf(t, "suffix", "-again", "x")
			blobs[1]["entries"] = append(blobs[1]["entries"].([]object), entry)
			blobs = append(blobs, object{
				"schema": "olm.bundle", "package": "app", "name": entry["name"], "image": b["image"],
				"properties": []object{{"type": "olm.package", "value": identity}},
			})
		}
	}
	if deprecations != nil {
		blobs = append(blobs, object{"schema": "olm.deprecations", "package": "app", "entries": deprecations})
	}
	return blobs
}

// Each hop that olmgraph path --olm v1 prints, and its end, must be what OLM v1 does.
func testV1Paths(t *testing.T) {
	met, dir := tally{}, t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		blobs := quietly(t, drawV1Package)
		t.Logf("catalog:\n%s", encode(blobs))
		p := newV1Pair(t, dir, encode(blobs))
		g := p.ours.Packages[0].Graph()
		spec := graph.ExtensionSpec{
			Channels:     oneOf(t, "channels", nil, []string{"stable"}, []string{"stable"}, []string{"fast"}, []string{"stable", "zeta"}),
			Version:      oneOf(t, "version", "", "", "", "^1", "~1.1", ">=1.0.1-0, <2.1", "1.0.x || 2.x", "!=1.1.0", "1.0.0"),
			ReleaseField: chance(t, 4, "release gate"),
		}
		if err := olmv1.SetReleaseSupport(spec.ReleaseField); err != nil {
			t.Fatal(err)
		}
		at := oneOf(t, "from", g.Bundles()[0], oneOf(t, "any", g.Bundles()...), *bundleOf(t, g, oneOf(t, "version", versions...)), graph.Bundle{})
		a, err := route.Ask(context.Background(), route.Question{
			Catalog: p.ours, Package: p.ours.Packages[0], OLM: route.V1, From: at.Name, Channels: spec.Channels, Version: spec.Version, ReleaseField: spec.ReleaseField,
		})
		if err != nil {
			t.Fatal(err)
		}
		x, _ := g.Extension(spec)
		tied := false
		for _, hop := range a.Hops {
			tied = p.agree(t, x, spec, at, hop.Bundle) || tied
			at, _ = g.Bundle(hop.Bundle)
		}
		end := at.Name
		if a.Outcome == graph.Unresolvable {
			end = ""
		}
		if p.agree(t, x, spec, at, end) {
			tied = true
			checkRivals(t, dir, blobs, x, spec, at)
		}
		if says := slices.ContainsFunc(a.Notes, func(note string) bool { return strings.Contains(note, " tie ") }); says != tied {
			t.Fatalf("a tie has a part: %t; the notes are %q", tied, a.Notes)
		}
		met["paths"]++
		met.note("tie", tied)
		met.note("several hops", len(a.Hops) > 1)
		met.note(string(a.Outcome), true)
	})
	met.require(t, "tie", "several hops", string(graph.AtHead), string(graph.Stuck), string(graph.Unresolvable))
}

// checkRivals requires OLM v1 to take each rival once the bundles that tie with it are
// gone. Chance alone might never show that.
func checkRivals(t *rapid.T, dir string, blobs []object, x *graph.Extension, spec graph.ExtensionSpec, from graph.Bundle) {
	usual := x.Pool()[0]
	if hop, ok := x.Pick(from); ok && from.Name != "" {
		usual = hop.To
	}
	tied := append(x.Rivals(from), usual)
	for _, rival := range x.Rivals(from) {
		rest := slices.DeleteFunc(slices.Clone(blobs), func(blob object) bool {
			return blob["name"] != rival.Name && slices.ContainsFunc(tied, func(b graph.Bundle) bool { return blob["name"] == b.Name })
		})
		if got := newV1Pair(t, dir, encode(rest)).resolve(t, spec, from); got != rival.Name && !hasDependency(rival) {
			t.Fatalf("from %q we say that %s ties with %s, but OLM v1 prefers %q to it", from.Name, rival.Name, usual.Name, got)
		}
	}
}

// rangePattern returns the pattern and the length limit that the real CRD has for
// a ClusterExtension's version.
func rangePattern(t *testing.T) (*regexp.Regexp, int) {
	crd := readV1CRD(t, "operator-controller", "clusterextensions")
	schema := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	for _, name := range []string{"spec", "source", "catalog", "version"} {
		schema = schema.Properties[name]
	}
	pattern, err := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(schema.XValidations[0].Rule, "self.matches("), ")"))
	if err != nil {
		t.Fatal(err)
	}
	return regexp.MustCompile(pattern), int(*schema.MaxLength)
}

func drawExtensionRange(t *rapid.T) string {
	var text strings.Builder
	for i := range oneOf(t, "comparisons", 1, 1, 2, 2, 3, 9) {
		if i > 0 {
			text.WriteString(oneOf(t, "conjunction", " ", ", ", ",", " || ", "||", " , ", " - ", ""))
		}
		text.WriteString(oneOf(t, "operator", "", "", "", ">=", "<", ">= ", "^", "~", "!=", "=", "=>", "~>", "==", "v", " "))
		for j := range oneOf(t, "parts", 3, 3, 3, 2, 2, 1) {
			if j > 0 {
				text.WriteString(".")
			}
			text.WriteString(oneOf(t, "part", "1", "1", "0", "0", "2", "2", "10", "x", "X", "*", "*", "01"))
		}
		text.WriteString(oneOf(t, "suffix", "", "", "", "", "", "", "-rc.1", "-0", "+2", "-01", "]"))
	}
	return text.String()
}

// We must take the ranges that both the CRD and the resolver do, read them alike, and
// suggest only spellings that mean the same.
func testV1Ranges(t *testing.T) {
	pattern, longest := rangePattern(t)
	blobs := []object{{"schema": "olm.package", "name": "app"}}
	for _, v := range versions {
		blobs = append(blobs, object{
			"schema": "olm.bundle", "package": "app", "name": bundleName("app", v), "image": "example.com/bundle:1",
			"properties": []object{{"type": "olm.package", "value": object{"packageName": "app", "version": v}}},
		})
	}
	p, met := newV1Pair(t, t.TempDir(), encode(blobs)), tally{}
	g := p.ours.Packages[0].Graph()
	rapid.Check(t, func(t *rapid.T) {
		spec := graph.ExtensionSpec{Version: quietly(t, drawExtensionRange)}
		_, theirErr := p.theirs.Resolve(context.Background(), ocv1.CatalogFilter{PackageName: "app", Version: spec.Version}, nil)
		parses := theirErr == nil || !strings.Contains(theirErr.Error(), "is invalid")
		x, err := g.Extension(spec)
		if valid := parses && len(spec.Version) <= longest && pattern.MatchString(spec.Version); valid != (err == nil) {
			t.Fatalf("OLM v1 takes %q: %t; we say %v", spec.Version, valid, err)
		}
		met.note("taken", err == nil)
		if err != nil {
			_, quoted, suggests := strings.Cut(err.Error(), "; write ")
			if !suggests || !parses {
				return
			}
			met.note("respelt", true)
			spelling, _ := strconv.Unquote(quoted)
			if x, err = g.Extension(graph.ExtensionSpec{Version: spelling}); err != nil || !pattern.MatchString(spelling) {
				t.Fatalf("for %q we suggest %q, which is refused (%v)", spec.Version, spelling, err)
			}
		}
		p.agree(t, x, spec, graph.Bundle{}, x.Install().End.Name)
	})
	met.require(t, "taken", "respelt")
}

// OLM v1 reads the whole package for each resolution, so from the published catalog
// this takes a fresh install and the upgrade from the oldest entry, in each channel.
func testV1Published(t *testing.T) {
	c, err := catalog.Load(t.Context(), corpus.Path(t, "community", "catalogs", "v4.20"))
	if err != nil {
		t.Fatal(err)
	}
	met, dir := tally{}, t.TempDir()
	for _, pkg := range c.Packages {
		for _, b := range pkg.Bundles {
			b.Properties = slices.DeleteFunc(b.Properties, func(p catalog.Property) bool { return p.Type == "olm.csv.metadata" })
		}
		text, err := pkg.Encode(t.Context(), catalog.JSON)
		if err != nil {
			t.Fatal(err)
		}
		p, g := newV1Pair(t, dir, string(text)), pkg.Graph()
		for _, chain := range g.Chains() {
			spec := graph.ExtensionSpec{Channels: []string{chain.Name}}
			x, _ := g.Extension(spec)
			pool := x.Pool()
			for _, from := range []graph.Bundle{{}, pool[len(pool)-1]} {
				pick := pool[0]
				if from.Name != "" {
					hop, _ := x.Pick(from)
					pick = hop.To
				}
				if hasDependency(pick) {
					pick.Name = ""
				}
				p.agree(t, x, spec, from, pick.Name)
				met["resolutions"]++
			}
		}
	}
	met.require(t, "resolutions")
}
