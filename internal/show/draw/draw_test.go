package draw

import (
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

// TestMain makes the property tests repeatable. -rapid.seed overrides the seed.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "300"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func minor(i int) graph.Bundle {
	b := graph.Bundle{Name: fmt.Sprintf("w.v1.%d.0", i)}
	b.Version, _ = graph.VersionInName(b.Name)
	return b
}

// line returns a channel of n bundles, each replacing the one before and with
// a skipRange that starts at the given minor version.
func line(n int, rangeStart func(i int) int) *graph.Graph {
	p := graph.Package{Name: "w", Channels: []graph.Channel{{Name: "stable"}}}
	for i := range n {
		e := graph.Entry{Name: minor(i).Name}
		if i > 0 {
			e.Replaces, e.SkipRange = minor(i-1).Name, fmt.Sprintf(">=1.%d.0 <1.%d.0", rangeStart(i), i)
		}
		p.Bundles, p.Channels[0].Entries = append(p.Bundles, minor(i)), append(p.Channels[0].Entries, e)
	}
	return graph.New(p)
}

// render returns the picture of g in every format.
func render(t interface{ Fatal(...any) }, g *graph.Graph) map[string]string {
	texts := map[string]string{}
	for _, f := range Formats {
		var b strings.Builder
		if err := f.Write(&b, []*Picture{New(g, Options{})}, Setting{Width: 80}); err != nil && !errors.Is(err, ErrTooLarge) {
			t.Fatal(f.Name, err)
		}
		texts[f.Name] = b.String()
	}
	return texts
}

// xmlText returns the text of a document, which must be well formed.
func xmlText(t interface{ Fatal(...any) }, document string) string {
	var text strings.Builder
	for d := xml.NewDecoder(strings.NewReader(document)); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return text.String()
		} else if err != nil {
			t.Fatal(err)
		}
		if data, ok := token.(xml.CharData); ok {
			text.WriteString(strings.ReplaceAll(string(data), "\u00a0", " "))
		}
	}
}

func anyGraph(t *rapid.T) *graph.Graph {
	index := rapid.IntRange(0, 8)
	name := rapid.Map(index, func(i int) string { return minor(i).Name })
	p := graph.Package{Name: "w"}
	for i := range 7 { // the last two have left the catalog
		p.Bundles = append(p.Bundles, minor(i))
	}
	for c := range rapid.IntRange(0, 3).Draw(t, "channels") {
		channel, previous := graph.Channel{Name: fmt.Sprint("c", c)}, ""
		for _, i := range rapid.SliceOfNDistinct(rapid.IntRange(0, 6), 0, 6, rapid.ID).Draw(t, "entries") {
			e := graph.Entry{Name: minor(i).Name, Replaces: previous}
			switch rapid.IntRange(0, 7).Draw(t, "twist") {
			case 5:
				e.Replaces = name.Draw(t, "replaces")
			case 6:
				e.Skips = rapid.SliceOfN(name, 1, 3).Draw(t, "skips")
			case 2, 3:
				e.SkipRange = fmt.Sprintf(">=1.%d.0 <1.%d.0", index.Draw(t, "from"), index.Draw(t, "to"))
			}
			channel.Entries, previous = append(channel.Entries, e), e.Name
		}
		p.Channels = append(p.Channels, channel)
	}
	return graph.New(p)
}

func TestPictureAgreesWithGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := anyGraph(t)
		for _, l := range New(g, Options{}).lanes {
			if c := g.Chain(l.name); c != nil {
				checkLane(t, c, l)
			}
		}
		xmlText(t, render(t, g)["svg"])
	})
}

// catalogOf returns a catalog that has the graph.
func catalogOf(g *graph.Graph) *catalog.Catalog {
	p := &catalog.Package{Name: g.Name}
	for _, b := range g.Bundles() {
		p.Bundles = append(p.Bundles, &catalog.Bundle{Name: b.Name})
	}
	for _, c := range g.Chains() {
		channel := &catalog.Channel{Name: c.Name}
		for _, e := range c.Entries() {
			channel.Entries = append(channel.Entries, catalog.Entry{Entry: e})
		}
		p.Channels = append(p.Channels, channel)
	}
	return &catalog.Catalog{Packages: []*catalog.Package{p}}
}

func TestMarksOfAChange(t *testing.T) {
	var met marks
	rapid.Check(t, func(t *rapid.T) {
		before, after := anyGraph(t), anyGraph(t)
		o := Options{Source: catalogOf(after).Packages[0]}
		if changed := diff.Between(catalogOf(before), catalogOf(after)).Packages; len(changed) > 0 {
			o.Change = &changed[0]
		}
		p := New(after, o)
		for _, l := range p.lanes {
			for _, n := range l.nodes {
				isIn := func(c *graph.Chain) bool {
					return c != nil && slices.ContainsFunc(c.Entries(), func(e graph.Entry) bool { return e.Name == n.bundle.Name })
				}
				old := before.Chain(l.channel)
				was, is := isIn(old), isIn(l.chain)
				strands := was && old.Walk(n.bundle).Outcome == graph.AtHead && n.fate == graph.Stuck
				if n.marks.has(added) != (is && !was) || n.marks.has(removed) != (was && !is) || was && n.marks.has(newlyStranded) != strands {
					t.Errorf("%s in %s is marked %q", n.label, l.name, n.marks)
				}
				met |= n.marks
			}
		}
		for _, f := range Formats {
			if err := f.Write(io.Discard, []*Picture{p}, Setting{Width: 80}); err != nil {
				t.Error(f.Name, err)
			}
		}
	})
	if want := added | removed | relinked | newlyStranded; met&want != want {
		t.Errorf("the cases have only the marks %s", met)
	}
}

func checkLane(t *rapid.T, c *graph.Chain, l *lane) {
	var got, want []string
	for sort, arrows := range map[string][]arrow{"taken": l.taken, "declared": l.declared} {
		for _, a := range arrows {
			for _, k := range a.from {
				got = append(got, fmt.Sprintln(sort, l.nodes[k.row].bundle.Name, k.via, l.nodes[a.to].bundle.Name))
			}
		}
	}
	for row, n := range l.nodes {
		if row > 0 && l.nodes[row-1].bundle.Compare(n.bundle) <= 0 {
			t.Errorf("%s is out of order", n.label)
		}
		if outcome := c.Walk(n.bundle).Outcome; n.marks.has(stranded) != (outcome == graph.Stuck) || n.marks.has(loops) != (outcome == graph.Loop) {
			t.Errorf("%s is marked %q, but its outcome is %s", n.label, n.marks, outcome)
		}
		next, _ := c.Next(n.bundle)
		for _, hop := range c.Declared(n.bundle) {
			if hop.To.Name == next.To.Name {
				want = append(want, fmt.Sprintln("taken", n.bundle.Name, hop.Via, hop.To.Name))
			} else if hop.To.Name != n.bundle.Name {
				want = append(want, fmt.Sprintln("declared", n.bundle.Name, hop.Via, hop.To.Name))
			}
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("lane %s has the edges\n%v\nwant\n%v", l.name, got, want)
	}
}

func TestSkipRangeIsOneArrow(t *testing.T) {
	texts := render(t, line(200, func(int) int { return 0 }))
	// Boxes keep the head's replaces apart; the legends of the others show an arrow too.
	for format, arrow := range map[string]string{"text": "─▶", "mermaid": "==>", "dot": "penwidth=2.2", "svg": `"edge taken"`, "html": `"edge taken"`} {
		if n := strings.Count(texts[format], arrow); n != 2 {
			t.Errorf("%s has %d arrows that OLM takes, want 2", format, n)
		}
		for i := range 200 {
			if version := minor(i).Version.String(); !strings.Contains(texts[format], version) {
				t.Fatalf("%s lacks %s", format, version)
			}
		}
	}
}

// Each entry of this channel leaps over as many others as there are below it,
// so a line for every hop would make the picture as wide as it is long.
func TestTangledLaneStaysLinear(t *testing.T) {
	half := func(i int) int { return i / 2 }
	small, large := render(t, line(300, half)), render(t, line(3000, half))
	for format := range small {
		if len(large[format]) > 12*len(small[format]) {
			t.Errorf("%s grows from %d to %d bytes for ten times the entries", format, len(small[format]), len(large[format]))
		}
	}
	for _, format := range []string{"text", "svg"} {
		if !strings.Contains(small[format], "→ 1.201.0 by skipRange") {
			t.Errorf("%s does not give in words the hops that it cannot draw", format)
		}
	}
	if err := writeMermaid(io.Discard, []*Picture{New(line(3000, half), Options{})}, Setting{}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("a huge Mermaid chart gives %v", err)
	}
}

// From each channel of a staircase the way onward runs through all the later ones.
func TestWaysOnwardStayLinear(t *testing.T) {
	staircase := func(n int) *graph.Graph {
		p := graph.Package{Name: "stairs"}
		for i := range n {
			p.Bundles = append(p.Bundles, minor(i))
			p.Channels = append(p.Channels, graph.Channel{Name: fmt.Sprint("c", i), Entries: []graph.Entry{{Name: minor(i).Name, Replaces: minor(max(i-1, 0)).Name}}})
		}
		p.Channels[0].Entries[0].Replaces = ""
		return graph.New(p)
	}
	small, large := render(t, staircase(150))["html"], render(t, staircase(1500))["html"]
	if n := strings.Count(large, `"way":`) - strings.Count(large, `"way":-1`); n != 1499 {
		t.Errorf("%d bundles have a way onward, want all but the newest", n)
	}
	if len(large) > 12*len(small) {
		t.Errorf("the page grows from %d to %d bytes for ten times the channels", len(small), len(large))
	}
}

// Every entry is stranded and has a cause of its own, and every channel is a dead end.
func TestCausesStayLinear(t *testing.T) {
	size := func(n int) int {
		var channels []string
		for i := range n {
			channels = append(channels, fmt.Sprintf("c%d: %[1]d.0.0, %[1]d.1.0; replaces: @%[1]d.0.0, %[1]d.2.0; skips: [@%[1]d.1.0]", i))
		}
		files, err := notation.Files(t.Context(), strings.Join(channels, "\n"))
		if err != nil {
			t.Fatal(err)
		}
		c, err := catalog.Parse(t.Context(), "catalog", files...)
		if err != nil {
			t.Fatal(err)
		}
		checked, err := lint.Run(t.Context(), c, lint.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var b strings.Builder
		if err := writeHTML(&b, []*Picture{New(c.Packages[0].Graph(), Options{Source: c.Packages[0]})}, Setting{Report: checked}); err != nil {
			t.Fatal(err)
		}
		if stranded, dead := strings.Count(b.String(), "</b> add w.v"), strings.Count(b.String(), `"deadEnd":true`); stranded != 2*n-1 || dead != n-1 {
			t.Errorf("%d channels give %d fixes and %d dead ends", n, stranded, dead)
		}
		return b.Len() - len(pageCSS+pageJS)
	}
	if small, large := size(30), size(300); large > 12*small {
		t.Errorf("the page grows from %d to %d bytes for ten times the faults", small, large)
	}
}

func TestRespell(t *testing.T) {
	s := newSite(New(line(12, func(int) int { return 0 }), Options{}))
	for text, want := range map[string]string{
		"w.v1.1.0 is skipped by w.v1.11.0.":    "1.1.0 is skipped by 1.11.0.",
		"w.v1.1.0 replaces ww.v1.0.0":          "1.1.0 replaces ww.v1.0.0",
		"w.v1.2.0 has the version 1.2.0 twice": "w.v1.2.0 has the version 1.2.0 twice",
	} {
		if got := s.respell(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTextFitsTheTerminal(t *testing.T) {
	for text := range strings.Lines(render(t, line(200, func(i int) int { return max(0, i-6) }))["text"]) {
		if columns(strings.TrimSuffix(text, "\n")) > 80 {
			t.Fatalf("too wide: %s", text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	for _, name := range []string{`</script><b a="1">&amp;`, `"]; a -> b \N \`, "a\x1b[31m\nb\u202e", "`**a**` %%{x}%% #35;", "日本語"} {
		p := graph.Package{Name: "p" + name, Bundles: []graph.Bundle{{Name: "b" + name}}}
		p.Channels = []graph.Channel{{Name: "c" + name, Entries: []graph.Entry{{Name: "b" + name, Replaces: "r" + name, SkipRange: "s" + name}}}}
		texts := render(t, graph.New(p))
		for format, text := range texts {
			if strings.ContainsAny(text, "\x1b\u202e") {
				t.Errorf("%s passes on a control character of %q", format, name)
			}
		}
		if strings.Contains(texts["html"], "<b ") || strings.Contains(texts["mermaid"], name) {
			t.Errorf("%q is not escaped", name)
		}
		seen := map[string]string{"text": texts["text"], "svg": xmlText(t, texts["svg"])}
		if _, err := exec.LookPath("dot"); err == nil {
			cmd := exec.CommandContext(t.Context(), "dot", "-Tsvg")
			cmd.Stdin = strings.NewReader(texts["dot"])
			svg, err := cmd.Output()
			if err != nil {
				t.Fatalf("dot on %q: %v", name, err)
			}
			seen["dot"] = xmlText(t, string(svg))
		}
		for format, text := range seen {
			for _, role := range "pbcrs" {
				if want := string(role) + printable.Line(name); !strings.Contains(text, want) {
					t.Errorf("%s does not show %q:\n%s", format, want, text)
				}
			}
		}
	}
}

func BenchmarkFormats(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		g := line(n, func(i int) int { return i / 2 })
		for _, f := range Formats {
			b.Run(fmt.Sprintf("%s/%d", f.Name, n), func(b *testing.B) {
				for b.Loop() {
					if err := f.Write(io.Discard, []*Picture{New(g, Options{})}, Setting{Width: 80}); err != nil && !errors.Is(err, ErrTooLarge) {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
