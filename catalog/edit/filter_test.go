package edit_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// chained returns packages p0, p1 and so on, each with one chain of releases that all
// need the next package.
func chained(tb testing.TB, packages, releases int) *catalog.Catalog {
	var text strings.Builder
	for p := range packages {
		fmt.Fprintf(&text, "---\n{schema: olm.package, name: p%d, defaultChannel: stable}\n", p)
		fmt.Fprintf(&text, "---\nschema: olm.channel\npackage: p%d\nname: stable\nentries:\n", p)
		for v := 1; v <= releases; v++ {
			fmt.Fprintf(&text, "  - name: p%d.v%d.0.0\n    replaces: p%[1]d.v%[3]d.0.0\n", p, v, v-1)
		}
		for v := 1; v <= releases; v++ {
			text.WriteString(notation.Blob(fmt.Sprint("p", p), fmt.Sprintf("p%d.v%d.0.0", p, v), fmt.Sprint(v, ".0.0")))
			if p < packages-1 {
				fmt.Fprintf(&text, "  - {type: olm.package.required, value: {packageName: p%d, versionRange: '>=1.0.0'}}\n", p+1)
			}
		}
	}
	c, err := catalog.Read(tb.Context(), strings.NewReader(text.String()), "catalog.yaml")
	if err != nil {
		tb.Fatal(err)
	}
	return c
}

func TestFilterHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (edit.Filter{Picks: []edit.Pick{{Package: "p0"}}}).Apply(ctx, chained(t, 2, 3)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Whatever an ImageSetConfiguration holds, there is either a catalog or a reason for none.
func FuzzImageSet(f *testing.F) {
	for _, version := range []string{"v2alpha1", "v1alpha2"} {
		for _, item := range []string{
			"full: true", "packages: [{name: p0, minVersion: 2.0.0, maxVersion: 3}]", "packages: [{name: p1, bundles: [{name: p1.v1.0.0}]}]",
			"packages: [{name: p0, defaultChannel: stable, channels: [{name: stable, minBundle: p0.v2.0.0}, null]}, null]",
		} {
			f.Add([]byte("kind: ImageSetConfiguration\napiVersion: mirror.openshift.io/" + version + "\nmirror: {operators: [{catalog: c, " + item + "}]}\n"))
		}
	}
	c := chained(f, 2, 3)
	cluster := route.Cluster{Operators: []route.Operator{{Subscription: "p0", Package: "p0", Channel: "stable", Version: "1.0.0"}}}
	f.Fuzz(func(t *testing.T, data []byte) {
		filter := edit.Filter{ImageSet: &catalog.File{Name: "imageset.yaml", Data: data}}
		result, err := filter.Apply(t.Context(), c)
		if err == nil && (result.Catalog == nil) != (finding.Count(result.Findings, finding.Error) > 0) {
			t.Errorf("the catalog is %v, with the findings %v", result.Catalog, result.Findings)
		}
		filter.Clusters = []route.Cluster{cluster}
		if report, checkErr := filter.Check(t.Context(), c); checkErr == nil && len(report.Findings) == 0 && (err != nil || result.Catalog == nil) {
			t.Errorf("the check passes what the filter refuses: %v", err)
		}
	})
}

func BenchmarkFilter(b *testing.B) {
	run := func(name string, c *catalog.Catalog, f edit.Filter) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				result, err := f.Apply(b.Context(), c)
				if err != nil || result.Catalog == nil {
					b.Fatal(result, err)
				}
				if _, err := result.Files(b.Context(), ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, n := range []int{1000, 10000} {
		ends := edit.Pick{Package: "p0", Versions: fmt.Sprintf("1.0.0 || %d.0.0", n/2)}
		run(fmt.Sprint("releases=", n), chained(b, 2, n), edit.Filter{Picks: []edit.Pick{ends}})
		run(fmt.Sprint("packages=", n/2), chained(b, n/2, 2), edit.Filter{Picks: []edit.Pick{{Package: "p0"}}})
		var fleet edit.Filter
		for v := 1; v <= n/10; v++ {
			o := route.Operator{Subscription: "p0", Package: "p0", Channel: "stable", Bundle: fmt.Sprintf("p0.v%d.0.0", v)}
			fleet.Clusters = append(fleet.Clusters, route.Cluster{Operators: []route.Operator{o}})
		}
		run(fmt.Sprint("clusters=", n/10), chained(b, 2, n/10), fleet)
	}
}
