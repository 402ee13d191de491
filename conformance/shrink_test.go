package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/graph"
)

// rapid shrinks each draw, but can seldom drop a bundle, on which later draws
// depend. So a catalog that fails is shrunk as a catalog.

// shrunk returns the catalogs with every part taken out that the failure does
// not need.
func shrunk(texts []string, fails func([]string) bool) []string {
	texts = slices.Clone(texts)
	for progress := true; progress; {
		progress = false
		for i := range texts {
			for n := 0; ; n++ {
				trial := slices.Clone(texts)
				var ok bool
				if trial[i], ok = withoutPart(texts[i], n); !ok {
					break
				}
				if len(trial[i]) < len(texts[i]) && fails(trial) {
					texts, progress, n = trial, true, n-1
				}
			}
		}
	}
	return texts
}

// withoutPart removes the nth of a catalog's blobs, entries, edges and
// properties. A bundle takes its entries along, and the chain closes over them.
func withoutPart(text string, n int) (string, bool) {
	var blobs []any
	for line := range strings.Lines(text) {
		var blob any
		if err := json.Unmarshal([]byte(line), &blob); err != nil {
			panic(err)
		}
		blobs = append(blobs, blob)
	}
	var parts []func()
	for _, s := range slotsOf(blobs) {
		part, _ := s.value.(object)
		if part == nil || s.rename != nil || part["schema"] == "olm.package" {
			continue
		}
		parts = append(parts, func() {
			if s.set(removed{}); part["schema"] == "olm.bundle" {
				unlist(blobs, part["name"])
			}
		})
		for _, edge := range []string{"replaces", "skips", "skipRange"} {
			if part[edge] != nil {
				parts = append(parts, func() { delete(part, edge) })
			}
		}
	}
	if n >= len(parts) {
		return "", false
	}
	parts[n]()
	var kept []object
	for _, blob := range swept(blobs).([]any) {
		kept = append(kept, blob.(object))
	}
	return encode(kept), true
}

func unlist(blobs []any, name any) {
	for _, blob := range blobs {
		channel, _ := blob.(object)
		entries, _ := channel["entries"].([]any)
		if i := slices.IndexFunc(entries, func(e any) bool { return e.(object)["name"] == name }); i >= 0 {
			for _, e := range entries {
				if e.(object)["replaces"] == name {
					e.(object)["replaces"] = entries[i].(object)["replaces"]
				}
			}
			channel["entries"] = slices.Delete(entries, i, i+1)
		}
	}
}

// trap is a fataler whose failure attempt returns.
type trap struct{ message string }

func (t *trap) Fatalf(format string, args ...any) {
	t.message = fmt.Sprintf(format, args...)
	panic(t)
}

func attempt(run func(fataler)) (failure string) {
	t := &trap{}
	defer func() {
		if p := recover(); p != nil && p != t {
			panic(p)
		}
		failure = t.message
	}()
	run(t)
	return ""
}

// disagreement returns how the resolvers differ on a namespace, if they do.
func disagreement(texts []string, ns graph.Namespace) string {
	var p pair
	if attempt(func(t fataler) { p = newPair(t, texts...) }) != "" {
		return ""
	}
	// What is installed has the properties that these catalogs give it.
	rebound := func(source string, b graph.Bundle) graph.Bundle {
		b.Content = nil
		for _, s := range p.sources {
			for _, g := range s.Packages {
				if found, ok := g.Bundle(b.Name); ok && (b.Content == nil || s.Name == source) {
					b.Content = found.Content
				}
			}
		}
		return b
	}
	ns = graph.Namespace{Subscriptions: slices.Clone(ns.Subscriptions), Orphans: slices.Clone(ns.Orphans)}
	for i, sub := range ns.Subscriptions {
		if sub.Installed != nil {
			ns.Subscriptions[i].Installed = new(rebound(sub.Source, *sub.Installed))
		}
	}
	for i, o := range ns.Orphans {
		if ns.Orphans[i].Bundle = rebound("", o.Bundle); ns.Orphans[i].Content == nil {
			ns.Orphans[i].Package = ""
		}
	}
	return attempt(func(t fataler) { p.agree(t, ns) })
}

func TestShrunk(t *testing.T) {
	const text = `{"entries":[{"name":"a"},{"name":"b","replaces":"a"},{"name":"c","replaces":"b","skipRange":"<1.0.0"}],"schema":"olm.channel"}
{"name":"c","schema":"olm.bundle"}
`
	got := shrunk([]string{text}, func(texts []string) bool { return strings.Contains(texts[0], `"replaces":"a"`) })
	if want := `{"entries":[{"name":"b","replaces":"a"}],"schema":"olm.channel"}` + "\n"; got[0] != want {
		t.Errorf("got %s", got[0])
	}
}
