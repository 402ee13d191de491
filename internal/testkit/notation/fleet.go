package notation

import (
	"context"
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
)

// Fleet is a catalog for each of a few versions of OpenShift, and a namespace that draws on them.
type Fleet struct {
	// Texts are the Catalogs as JSON.
	Texts    []string
	Catalogs []*catalog.Catalog
	// Limits holds, by bundle, the index of the last version that it allows.
	Limits    map[string]int
	Installed []Subscribed
}

// Subscribed is a Subscription with the bundle that it has installed.
type Subscribed struct{ Package, Channel, Bundle string }

// OpenShift returns the version that a Fleet's catalog of that index is for.
func OpenShift(index int) string { return fmt.Sprint("4.", 16+index) }

// DrawFleet draws packages whose later catalogs drop old channels and add releases.
// No edge goes down, and some bundles need a range of the last package.
func DrawFleet(t *rapid.T) Fleet {
	const stages, releases = 3, 6
	between := func(low, high int, label string) int { return rapid.IntRange(low, high).Draw(t, label) }
	f := Fleet{Texts: make([]string, stages), Limits: map[string]int{}}
	packages := []string{"a", "b", "z"}[between(0, 2, "first package"):]
	for _, pkg := range packages {
		name := func(v int) string { return fmt.Sprintf("%s.v%d.0.0", pkg, v) }
		blobs, entries := make([]string, releases+1), make([]string, releases+1)
		for v := 1; v <= releases; v++ {
			more := ""
			if between(0, 4, "limited") == 4 {
				f.Limits[name(v)] = between(0, stages-2, "limit")
				more += fmt.Sprintf(`, {"type": "olm.maxOpenShiftVersion", "value": %q}`, OpenShift(f.Limits[name(v)]))
			}
			if pkg != "z" && between(0, 7, "needs") == 7 {
				versions := fmt.Sprintf("%s%d.0.0", []string{">=", "<="}[between(0, 1, "side")], v)
				more += fmt.Sprintf(`, {"type": "olm.package.required", "value": {"packageName": "z", "versionRange": %q}}`, versions)
			}
			blobs[v] = fmt.Sprintf(`{"schema": "olm.bundle", "package": %[1]q, "name": %[2]q, "image": "example.com/bundle", "properties": `+
				`[{"type": "olm.package", "value": {"packageName": %[1]q, "version": "%[3]d.0.0"}}%[4]s]}`+"\n", pkg, name(v), v, more)
			entries[v] = fmt.Sprintf(`{"name": %q, "replaces": %q, "skipRange": ">=%d.0.0 <%d.0.0"}`, name(v), name(v-1), max(0, v-between(1, 3, "reach")), v)
		}
		// Channel c has the releases 2c+1 and 2c+2.
		oldest, newest := 0, between(2, releases, "newest")
		for stage := range stages {
			f.Texts[stage] += fmt.Sprintf(`{"schema": "olm.package", "name": %q, "defaultChannel": "c%d"}`+"\n", pkg, (newest-1)/2)
			for c := oldest; 2*c < newest; c++ {
				listed := strings.Join(entries[2*c+1:min(2*c+2, newest)+1], ", ")
				f.Texts[stage] += fmt.Sprintf(`{"schema": "olm.channel", "package": %q, "name": "c%d", "entries": [%s]}`+"\n", pkg, c, listed)
			}
			f.Texts[stage] += strings.Join(blobs[2*oldest+1:newest+1], "")
			newest = between(newest, releases, "newest")
			oldest = between(oldest, (newest-1)/2, "oldest")
		}
		if pkg != "z" || len(f.Installed) == 0 || between(0, 2, "provider absent") < 2 {
			f.Installed = append(f.Installed, Subscribed{pkg, "c0", name(between(1, 2, "installed"))})
		}
	}
	for _, text := range f.Texts {
		c, err := catalog.Read(context.Background(), strings.NewReader(text), "catalog")
		if err != nil || len(c.Problems) > 0 {
			t.Fatal(err, c)
		}
		f.Catalogs = append(f.Catalogs, c)
	}
	return f
}
