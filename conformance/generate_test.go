package conformance

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// object is a JSON object of a generated catalog.
type object = map[string]any

// Generators give their plainest value for the lowest draws, so that a failing
// catalog shrinks to a plain one.

// chance is true about once in n times.
func chance(t *rapid.T, n int, what string) bool {
	// rapid favours the ends of a range, which the remainder evens out.
	return rapid.IntRange(0, 1<<16).Draw(t, what)%n == n-1
}

func oneOf[T any](t *rapid.T, what string, items ...T) T {
	return items[rapid.IntRange(0, 1<<16).Draw(t, what)%len(items)]
}

// unlogged keeps a value out of the report of a failure.
type unlogged[T any] struct{ value T }

func (unlogged[T]) GoString() string { return "..." }

// quietly runs a generator without a line in the report for each of its draws.
func quietly[T any](t *rapid.T, draw func(*rapid.T) T) T {
	return rapid.Custom(func(t *rapid.T) unlogged[T] { return unlogged[T]{draw(t)} }).Draw(t, "catalog").value
}

var versions = []string{"1.0.0", "1.0.0+2", "1.0.1", "1.1.0-rc.1", "1.1.0", "1.1.0+1", "1.2.0", "2.0.0-0", "2.0.0", "2.1.0"}

func drawRange(t *rapid.T) string {
	v, w := oneOf(t, "bound", versions...), oneOf(t, "bound", versions...)
	return oneOf(t, "range", ">="+v, "<"+v, "<"+v, ">="+min(v, w)+" <"+max(v, w), "<="+v, ">"+v+" || "+w, "!="+v, "1.x", ">=1.0.x <1.2.x")
}

var packageNames = []string{"app", "db", "cache", "mesh"}

func bundleName(pkg, version string) string { return pkg + ".v" + version }

// world describes what to generate.
type world struct {
	packages     []string
	dependencies bool
	// damage is how seldom an entry leaves the plain chain: once in so many.
	damage int
}

// drawPackage returns the blobs of a package and the versions that it has.
func (w world) drawPackage(t *rapid.T, name string) (blobs []object, held []string) {
	blobs = quietly(t, func(t *rapid.T) []object {
		blobs, held = w.drawBlobs(t, name)
		return blobs
	})
	return blobs, held
}

func (w world) drawBlobs(t *rapid.T, name string) (blobs []object, held []string) {
	most := 7
	if w.dependencies {
		most = 4
	}
	held = rapid.SliceOfNDistinct(rapid.SampledFrom(versions), 1, most, rapid.ID).Draw(t, "versions of "+name)
	if !chance(t, 5, "out of order") {
		slices.SortFunc(held, func(a, b string) int { return slices.Index(versions, a) - slices.Index(versions, b) })
	}
	channels := []string{"stable", "fast", "zeta"}[:oneOf(t, "channels", 1, 1, 2, 3)]
	blobs = []object{{"schema": "olm.package", "name": name, "defaultChannel": oneOf(t, "default", channels...)}}
	for i, channel := range channels {
		members := slices.DeleteFunc(slices.Clone(held), func(string) bool { return i > 0 && chance(t, 3, "left out") })
		if len(members) == 0 {
			members = held[:1]
		}
		blobs = append(blobs, object{"schema": "olm.channel", "package": name, "name": channel, "entries": w.drawEntries(t, name, members)})
	}
	for _, v := range held {
		blobs = append(blobs, object{
			"schema": "olm.bundle", "package": name, "name": bundleName(name, v), "image": "example.com/bundle:1", "properties": w.drawProperties(t, name, v),
		})
	}
	return blobs, held
}

func (w world) drawEntries(t *rapid.T, pkg string, members []string) []object {
	anyName := func() string { return bundleName(pkg, oneOf(t, "target", versions...)) }
	var entries []object
	for i, v := range members {
		e, skips := object{"name": bundleName(pkg, v)}, []string{}
		earlier := func() string { return bundleName(pkg, oneOf(t, "earlier", members[:i]...)) }
		switch {
		case chance(t, w.damage, "stray replaces"), i == 0 && chance(t, 4, "pruned tail"):
			e["replaces"] = anyName()
		case i > 0 && chance(t, 5, "fork"):
			e["replaces"], skips = earlier(), append(skips, bundleName(pkg, members[i-1]))
		case i > 0 && chance(t, 10, "skips only"):
			skips = append(skips, bundleName(pkg, members[i-1]))
		case i > 0:
			e["replaces"] = bundleName(pkg, members[i-1])
		}
		if i > 0 && chance(t, 6, "skips") {
			skips = append(skips, earlier())
		}
		if chance(t, w.damage, "stray skips") {
			skips = append(skips, anyName())
		}
		if len(skips) > 0 {
			e["skips"] = skips
		}
		if chance(t, 3, "skipRange") {
			e["skipRange"] = oneOf(t, "skipRange", "<"+v, drawRange(t), drawRange(t), "<"+v, "<v"+v)
		}
		entries = append(entries, e)
	}
	return entries
}

func gvk(kind string) object { return object{"group": "example.com", "version": "v1", "kind": kind} }

func (w world) drawProperties(t *rapid.T, pkg, version string) []object {
	all := []object{{"type": "olm.package", "value": object{"packageName": pkg, "version": version}}}
	add := func(typ string, value any) { all = append(all, object{"type": typ, "value": value}) }
	if chance(t, 15, "prohibited") {
		add("olm.deprecated", object{})
	}
	if !w.dependencies {
		return all
	}
	if !chance(t, 5, "no API") {
		add("olm.gvk", gvk(pkg))
	}
	if chance(t, 10, "another's API") {
		add("olm.gvk", gvk(oneOf(t, "kind", w.packages...)))
	}
	if chance(t, 3, "label") {
		add("olm.label", object{"label": "lts"})
	}
	count := oneOf(t, "dependencies", 0, 0, 0, 1, 1, 2)
	if pkg == "app" {
		count = oneOf(t, "dependencies", 0, 1, 1, 1, 2)
	}
	for range count {
		switch oneOf(t, "kind of dependency", "package", "package", "package", "gvk", "gvk", "constraint", "constraint", "label") {
		case "package":
			add("olm.package.required", w.drawRequiredPackage(t))
		case "gvk":
			add("olm.gvk.required", gvk(w.drawProvider(t)))
		case "constraint":
			add("olm.constraint", w.drawConstraint(t, 2))
		case "label":
			add("olm.label.required", object{"label": "lts"})
		}
	}
	return all
}

func (w world) drawProvider(t *rapid.T) string {
	if chance(t, 10, "any provider") {
		return oneOf(t, "provider", "absent", "app")
	}
	return oneOf(t, "provider", w.packages[1:]...)
}

func (w world) drawRequiredPackage(t *rapid.T) object {
	versionRange := oneOf(t, "versionRange", ">=1.0.0", drawRange(t), drawRange(t))
	if chance(t, 60, "bad range") {
		versionRange = "^1.0"
	}
	return object{"packageName": w.drawProvider(t), "versionRange": versionRange}
}

func (w world) drawConstraint(t *rapid.T, depth int) object {
	if chance(t, 60, "bad constraint") {
		return oneOf(t, "bad", object{}, object{"unknown": 1}, object{"cel": object{"rule": "1 +"}})
	}
	switch kind := oneOf(t, "constraint", []string{"gvk", "package", "cel", "all", "any", "not"}[:min(3+3*depth, 6)]...); kind {
	case "gvk":
		return object{kind: gvk(w.drawProvider(t))}
	case "package":
		return object{kind: w.drawRequiredPackage(t)}
	case "cel":
		return object{kind: object{"rule": oneOf(t, "rule",
			`properties.exists(p, p.type == "olm.label")`,
			`properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, "1.1.0") >= 0 && p.value.packageName != "app")`,
			`properties.exists(p, p.value.kind == "db")`,
		)}}
	default:
		parts := make([]object, oneOf(t, "parts", 1, 2, 2))
		for i := range parts {
			parts[i] = w.drawConstraint(t, depth-1)
		}
		return object{kind: object{"constraints": parts}}
	}
}

// encode returns blobs as a JSON stream, one a line.
func encode(blobs []object) string {
	var text strings.Builder
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	for _, b := range blobs {
		if err := e.Encode(b); err != nil {
			panic(fmt.Sprint("a generator made what is not JSON: ", err))
		}
	}
	return text.String()
}
