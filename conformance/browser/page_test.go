//go:build browser

package browser

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

type entry struct {
	Name      string   `json:"name"`
	Replaces  string   `json:"replaces,omitempty"`
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`
}

// blobs returns a package whose bundles have the given versions, by name.
func blobs(name string, versions map[string]string, channels map[string][]entry) []params {
	all := []params{{"schema": "olm.package", "name": name}}
	for channel, entries := range channels {
		all = append(all, params{"schema": "olm.channel", "package": name, "name": channel, "entries": entries})
	}
	for bundle, version := range versions {
		identity := params{"type": "olm.package", "value": params{"packageName": name, "version": version}}
		all = append(all, params{"schema": "olm.bundle", "package": name, "name": bundle, "properties": []params{identity}})
	}
	return all
}

// olmgraph returns what the command prints.
func olmgraph(t *testing.T, stdin []byte, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"run", "./cmd/olmgraph"}, args...)...)
	cmd.Env = append(cmd.Environ(), "OLMGRAPH_NO_CACHE=1")
	cmd.Dir, cmd.Stdin, cmd.Stderr = "../..", bytes.NewReader(stdin), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func encode(t *testing.T, catalog []params) []byte {
	var text bytes.Buffer
	for _, blob := range catalog {
		if err := json.NewEncoder(&text).Encode(blob); err != nil {
			t.Fatal(err)
		}
	}
	return text.Bytes()
}

// page returns what olmgraph graph -o html makes of a catalog.
func page(t *testing.T, catalog []params) []byte {
	return olmgraph(t, encode(t, catalog), "graph", "-", "-o", "html")
}

// widget's bundles are named after their versions.
func widget() []params {
	versions := map[string]string{}
	for _, v := range []string{"1.0.0", "1.1.0", "1.2.0", "1.3.0", "1.4.0", "1.5.0", "1.6.0", "2.0.0"} {
		versions[v] = v
	}
	return blobs("widget", versions, map[string][]entry{
		"stable": {
			{Name: "1.0.0"},
			{Name: "1.1.0", Replaces: "1.0.0"},
			{Name: "1.2.0", Skips: []string{"1.1.0"}},
			{Name: "1.3.0", Replaces: "1.2.0"},
			{Name: "1.4.0", Replaces: "1.3.0"},
			{Name: "1.5.0", Replaces: "1.4.0", SkipRange: ">=1.2.0 <1.5.0"},
			{Name: "1.6.0", Replaces: "1.5.0"},
		},
		"fast":   {{Name: "1.6.0"}, {Name: "2.0.0", Replaces: "1.6.0"}},
		"circle": {{Name: "1.1.0", SkipRange: ">1.1.0 <1.3.0"}, {Name: "1.2.0", Replaces: "1.1.0"}},
	})
}

func node(channel, name string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(".node")].find(n => n.parentNode.dataset.channel === %q && n.dataset.name === %q)`, channel, name)
}

// lit returns what the eye sees of a path: the nodes that are not dimmed, and
// for each highlighted line the nodes at which it begins and ends.
func lit(b *tab) (nodes, lines string) {
	seen := eval[[2]string](b, `(() => {
		const nodes = [...document.querySelectorAll(".node")];
		const beside = (line, length) => {
			const p = line.getPointAtLength(length);
			return nodes.filter(n => {
				const r = n.getBBox();
				return n.ownerSVGElement === line.ownerSVGElement && p.x > r.x - 8 && p.x < r.x + r.width + 8 && p.y > r.y - 8 && p.y < r.y + r.height + 8;
			}).map(n => n.dataset.name);
		};
		return [
			nodes.filter(n => getComputedStyle(n).opacity === "1").map(n => n.parentNode.dataset.channel + "/" + n.dataset.name).reverse().join(" "),
			[...document.querySelectorAll("main .edge")].filter(e => getComputedStyle(e).opacity === "1")
				.map(e => beside(e, 0) + ">" + beside(e, e.getTotalLength())).join(" "),
		];
	})()`)
	return seen[0], seen[1]
}

func panel(b *tab) string { return eval[string](b, `document.getElementById("path").textContent`) }

func TestClickLightsThePath(t *testing.T) {
	b := open(t, page(t, widget()))
	all, _ := lit(b)
	for _, c := range []struct{ channel, from, nodes, lines, says string }{
		{"stable", "1.1.0", "stable/1.1.0 stable/1.2.0 stable/1.5.0 stable/1.6.0", "1.1.0>1.2.0 1.2.0>1.5.0 1.5.0>1.6.0", "reaches the head, 1.6.0, after 3 upgrades"},
		{"stable", "1.3.0", "stable/1.3.0 stable/1.5.0 stable/1.6.0", "1.3.0>1.5.0 1.5.0>1.6.0", "1.5.0 by skipRange"},
		{"stable", "1.6.0", "stable/1.6.0", "", "leads on to 2.0.0 in fast"},
		{"stable", "1.0.0", "stable/1.0.0", "", "is stranded"},
		{"fast", "1.6.0", "fast/1.6.0 fast/2.0.0", "1.6.0>2.0.0", "after 1 upgrade."},
		{"circle", "1.1.0", "circle/1.1.0 circle/1.2.0", "1.1.0>1.2.0 1.2.0>1.1.0", "in circles"},
	} {
		b.click(node(c.channel, c.from))
		if nodes, lines := lit(b); nodes != c.nodes || lines != c.lines {
			t.Errorf("a click on %s in %s lights %q and %q, want %q and %q", c.from, c.channel, nodes, lines, c.nodes, c.lines)
		}
		if says := panel(b); !strings.Contains(says, c.says) {
			t.Errorf("a click on %s in %s says %q, want %q in that", c.from, c.channel, says, c.says)
		}
	}

	b.press("Escape", 27)
	if nodes, _ := lit(b); nodes != all {
		t.Errorf("after Escape only %q are bright", nodes)
	}
	b.press("Tab", 9) // from circle's last node to stable's first
	b.press("Enter", 13)
	if nodes, _ := lit(b); nodes != "stable/1.6.0" {
		t.Errorf("Tab and Enter light %q", nodes)
	}
}

func TestNamesStayText(t *testing.T) {
	names := []string{`</script><script>window.ran=1</script>`, `"><img src=x onerror="window.ran=1">`, `</title></option></svg><b>&amp;'`}
	odd := "x" + names[2] // sorts after widget
	b := open(t, page(t, slices.Concat(widget(), blobs(odd,
		map[string]string{names[0]: "1.0.0", names[1]: "1.1.0", names[2]: "1.2.0"},
		map[string][]entry{names[1]: {{Name: names[0]}, {Name: names[1], Replaces: names[0]}, {Name: names[2], Replaces: names[1]}}},
	))))
	eval[bool](b, `document.querySelector("select").focus(), true`)
	b.press("ArrowDown", 40)
	b.click(node(names[1], names[0]))

	drawn := eval[[]string](b, `[...document.querySelectorAll("section:not([hidden]) text")].map(e => e.textContent)`)
	for i, name := range names {
		if !slices.Contains(drawn, fmt.Sprintf("1.%d.0 %s", i, name)) || !strings.Contains(panel(b), name) {
			t.Errorf("%q is not shown as it is, in %q and %q", name, drawn, panel(b))
		}
	}
	if option := eval[string](b, `document.querySelector("select").selectedOptions[0].textContent`); option != odd {
		t.Errorf("the menu shows %q", option)
	}
	if eval[bool](b, `"ran" in window || document.scripts.length !== 1 || document.querySelector("img, b") !== null`) {
		t.Error("a name became markup")
	}
}

// adviceOfBoth returns the hops that the page lists for a cluster, those of its
// own channel first, once it has checked that olmgraph path gives the same.
func adviceOfBoth(t *testing.T, catalog []byte, channel, from string) []string {
	type hop struct{ Bundle, Channel, Via string }
	var answer struct{ Hops, Onward []hop }
	if err := json.Unmarshal(olmgraph(t, catalog, "path", "-", "--channel", channel, "--from", from, "-o", "json"), &answer); err != nil {
		t.Fatal(err)
	}
	b := open(t, olmgraph(t, catalog, "graph", "-", "-o", "html"))
	b.click(node(channel, from))
	listed := eval[[]string](b, `[...document.querySelectorAll("#path li")].map(e => e.textContent)`)
	if !slices.EqualFunc(listed, slices.Concat(answer.Hops, answer.Onward), func(text string, h hop) bool {
		change, step, changes := strings.Cut(text, ": ")
		if !changes {
			step = text
		}
		same := step == h.Bundle+" by "+h.Via && changes == (h.Channel != channel) && (!changes || strings.HasSuffix(change, " channel "+h.Channel))
		channel = h.Channel
		return same
	}) {
		t.Errorf("the page lists %q, and path %+v", listed, answer)
	}
	return listed
}

func TestPageAdvisesTheShortestWay(t *testing.T) {
	// The nearest channel leads on too, but by a longer way.
	catalog := blobs("widget", map[string]string{"a": "1.0.0", "b": "1.1.0", "c": "2.0.0", "d": "2.1.0", "e": "3.0.0", "f": "3.1.0"}, map[string][]entry{
		"one":   {{Name: "a"}, {Name: "b", Replaces: "a"}},
		"two":   {{Name: "c", Replaces: "b"}, {Name: "d", Replaces: "c"}},
		"three": {{Name: "e", SkipRange: ">=1.1.0 <3.0.0"}, {Name: "f", Replaces: "e"}},
	})
	want := []string{"b by replaces", "on b, change to channel three: e by skipRange", "f by replaces"}
	if got := adviceOfBoth(t, encode(t, catalog), "one", "a"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPageAdvisesCiliumAsPathDoes(t *testing.T) {
	catalog := olmgraph(t, nil, "build", corpus.Path(t, "cilium", "bundles"))
	if got := adviceOfBoth(t, catalog, "stable", "cilium.v1.8.8-x2ed6d2f"); len(got) != 18 {
		t.Errorf("got %d hops, want 18: %q", len(got), got)
	}
}
