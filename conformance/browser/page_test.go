//go:build browser

package browser

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// chain returns a package of one channel in which each entry replaces the one before.
func chain(name string, n int) []params {
	entries := []entry{{Name: "c.v1.0.0"}}
	for i := 1; i < n; i++ {
		entries = append(entries, entry{Name: fmt.Sprintf("c.v1.%d.0", i), Replaces: entries[i-1].Name})
	}
	return blobs(name, map[string][]entry{"stable": entries}, nil)
}

// typeIn replaces the text of the search.
func typeIn(b *tab, text string) {
	b.run(`document.querySelector("input").select(); document.querySelector("input").focus()`)
	b.call("Input.insertText", params{"text": text}, nil)
}

func TestOverview(t *testing.T) {
	b := open(t, page(t, catalogOf(t, chain("alpha", 3), widget())), "")
	if got := b.text(".packages b"); got != "widget | alpha" {
		t.Errorf("the packages are in the order %s", got)
	}
	typeIn(b, "ALP")
	if packages, problems := b.text(".packages b"), b.text(".problems p, .problems li"); packages != "alpha" || problems != "No problem matches." {
		t.Errorf("a search leaves %q and %q", packages, problems)
	}
	b.click(first(".packages a"))
	if key := b.text(".key"); !strings.Contains(key, "head") || strings.Contains(key, "stranded") {
		t.Errorf("the legend of a healthy package is %q", key)
	}

	b.click(first(".home"))
	typeIn(b, "w.v2.0")
	b.click(first(".versions a"))
	b.says(".heading", "2.0.0 widget · fast")
	b.says(".key", "stranded")

	b.back()
	typeIn(b, "stranded")
	b.click(first(".problems a"))
	b.says(".answer", "1.0.0 widget · stable", "is stranded")
}

func TestCommunityOverview(t *testing.T) {
	b := open(t, page(t, community(t)), "")
	packages := b.texts(".packages b")
	if len(packages) != 37 || !slices.Equal(packages[:3], []string{"clusterpulse", "kubernaut-operator", "aws-neuron-operator"}) {
		t.Errorf("the packages are %q", packages)
	}
	b.says(".lead", "9 errors", "not checked")
	b.click(first(".problems a"))
	b.says(".heading", "0.1.1 clusterpulse")
}

func TestAddressFollows(t *testing.T) {
	b := open(t, page(t, catalogOf(t, chain("alpha", 3), widget())), "#alpha")
	at := func(address, title, heading string) {
		t.Helper()
		got := eval[[2]string](b, `[location.hash, document.title.split(" · ")[0]]`)
		if shown := b.text("h1, .heading h2"); got != [2]string{address, title} || shown != heading {
			t.Errorf("the page is at %q and shows %q, want %q, %q and %q", got, shown, address, title, heading)
		}
	}
	b.click(node("stable", "1.1.0"))
	at("#alpha/c.v1.1.0", "alpha 1.1.0", "1.1.0 alpha · stable | alpha")
	b.click(first(".home"))
	b.click(first(".packages a"))
	b.click(node("stable", "1.6.0"))
	b.click(node("fast", "1.6.0"))
	b.reload()
	at("#widget/w.v1.6.0/fast", "widget 1.6.0", "1.6.0 widget · fast | widget")
	b.back()
	at("#widget/w.v1.6.0", "widget 1.6.0", "1.6.0 widget · stable | widget")
	b.back()
	at("#widget", "widget", "widget")
	b.back()
	at("", "Upgrade report", "What OLM will do with 2 packages")
	b.back()
	at("#alpha/c.v1.1.0", "alpha 1.1.0", "1.1.0 alpha · stable | alpha")

	b.visit("widget/2.0.0")
	b.says(".heading", "2.0.0 widget")
	b.visit("widget/w.v9.0.0")
	b.says(".notice", "no version w.v9.0.0 of widget")
	b.visit("100%")
	b.says(".notice", "no package 100%")
}

func TestKeyboard(t *testing.T) {
	b := open(t, page(t, catalogOf(t, widget())), "")
	b.click(node("stable", "1.5.0"))
	next := node("stable", "1.4.0")
	look := func() [2]string {
		return [2]string{b.style(next, "outline-style"), b.style(next+".parentNode", "opacity")}
	}
	dimmed := look()
	b.press("Tab", 9)
	if focused := look(); dimmed[0] != "none" || dimmed[1] == "1" || focused != [2]string{"solid", "1"} {
		t.Errorf("Tab changes the outline and opacity from %s to %s", dimmed, focused)
	}
	b.press("Enter", 13)
	b.says("[role=status]", "1.4.0 in stable. This cluster reaches the head")
	if label := eval[string](b, `document.activeElement.ariaCurrent + " " + document.activeElement.ariaLabel`); label != "true 1.4.0 in stable" {
		t.Errorf("the focus is on %q", label)
	}

	// A link in the answer goes with that answer, and hands the focus to the graph.
	b.run(first(".hops a") + ".focus()")
	b.press("Enter", 13)
	if label := eval[string](b, `document.activeElement.ariaLabel`); label != "1.5.0 in stable" {
		t.Errorf("after a link the focus is on %q", label)
	}
}

func TestLongAnswerIsInViewAtAnySize(t *testing.T) {
	b := open(t, page(t, catalogOf(t, chain("alpha", 80), widget())), "#alpha")
	for _, size := range []window{desktop, laptop, phone} {
		b.resize(size)
		b.click(node("stable", "1.0.0"))
		b.run(`scrollTo(0, 1e6)`)
		if !b.inView(first(".hops li:last-child")) || size != phone && !b.inView(first(".key")) {
			t.Errorf("at %v, the page does not scroll to the last hop with the legend in view", size)
		}
		b.click(node("stable", "1.1.0"))
		if !b.inView(first(".heading")) || !b.inView(first(".verdict")) || !b.inView(first(".hops li:nth-child(15)")) {
			t.Errorf("at %v, the answer is not in view from its start", size)
		}
		b.click(node("stable", "1.65.0"))
		if !b.inView(first(".heading")) || !b.inView(first(".hops li:last-child")) || !b.inView(first(".key")) {
			t.Errorf("at %v, 14 hops and the legend are not in view", size)
		}
		smallest := eval[float64](b, `Math.min(...[...document.querySelectorAll(".shown :is(.answer, .key) *")].map(e => parseFloat(getComputedStyle(e).fontSize))) * visualViewport.scale`)
		if width := eval[int](b, `document.documentElement.scrollWidth`); smallest < 12 || width > size.width || !b.inView(first(".home")) {
			t.Errorf("at %v, text is %v px, the page is %d px wide, or its link to all packages is clipped", size, smallest, width)
		}
	}
}

func TestWideGraph(t *testing.T) {
	t.Run("made up", func(t *testing.T) {
		channels := map[string][]entry{}
		for i := range 12 {
			name, previous := fmt.Sprint("stable-", i), ""
			if i == 11 {
				name = "stable"
			}
			for j := range 25 {
				e := entry{Name: fmt.Sprintf("w.v%d.%d.0", i, j), Replaces: previous}
				channels[name], previous = append(channels[name], e), e.Name
			}
		}
		checkWideGraph(open(t, page(t, catalogOf(t, blobs("wide", channels, nil))), ""), "stable default")
	})
	t.Run("project-quay", func(t *testing.T) {
		checkWideGraph(open(t, page(t, community(t)), "#project-quay"), "stable-3.17 default")
	})
}

// checkWideGraph takes a graph whose default channel is its last.
func checkWideGraph(b *tab, title string) {
	t, last := b.t, first(".names > :last-child span")
	if got := b.text(".names > :last-child"); got != title || !b.inView(last) || b.inView(first(".names span")) {
		t.Errorf("it does not open on %q, but has %q", title, got)
	}
	b.run(first(".scroller") + ".scrollTop = 400")
	if eval[int](b, first(".scroller")+".scrollTop") != 400 || !b.inView(last) {
		t.Error("the channel's name does not stay in view")
	}
	whole := `(s => s.scrollWidth <= s.clientWidth && s.scrollHeight <= s.clientHeight && s.getBoundingClientRect().right <= innerWidth)(` + first(".scroller") + `)`
	if eval[bool](b, whole) {
		t.Fatal("the graph fits as it is")
	}
	b.click(first(".fit"))
	if !eval[bool](b, whole) || !b.inView(last) || !b.inView(first(".names span")) {
		t.Error("it is not fitted to the window")
	}
	b.click(first(".fit"))
	b.call("Emulation.setEmulatedMedia", params{"media": "print"}, nil)
	if !eval[bool](b, whole) {
		t.Error("it is clipped on paper")
	}
}

func TestLongChainOpens(t *testing.T) {
	small, large := page(t, catalogOf(t, chain("long", 1000))), page(t, catalogOf(t, chain("long", 10_000)))
	if len(large) > 11*len(small) {
		t.Errorf("the page grows from %d to %d bytes for ten times the entries", len(small), len(large))
	}
	b := open(t, large, "#long/c.v1.0.0")
	b.says(".verdict", "reaches the head, 1.9999.0, after 9999 upgrades")
	if n := eval[int](b, `document.querySelectorAll(".hops li").length`); n != 9999 || !b.inView(node("stable", "1.0.0")+`.querySelector(".label")`) {
		t.Errorf("%d hops are listed, or their start is not in view", n)
	}
}

func TestNamesStayText(t *testing.T) {
	names := []string{`</script><script>window.ran=1</script>`, `"><img src=x onerror="window.ran=1">`, `</title></svg><i>&amp;'/%41#`}
	odd := blobs(names[2],
		map[string][]entry{names[1]: {{Name: names[0]}, {Name: names[1], Replaces: names[0]}, {Name: names[2], Replaces: names[1]}}},
		map[string]string{names[0]: "1.0.0", names[1]: "1.1.0", names[2]: "1.2.0"})
	b := open(t, page(t, catalogOf(t, chain("alpha", 1), odd)), "")
	b.click(first(".packages a"))
	b.click(node(names[1], "1.0.0 "+names[0]))
	b.reload()
	b.says("h1", names[2])
	for i, name := range names {
		b.says(".label", fmt.Sprintf("1.%d.0 %s", i, name))
		b.says(".answer .version", name)
	}
	if eval[bool](b, `"ran" in window || document.querySelectorAll("script:not([type])").length !== 1 || document.querySelector("img, i") !== null`) {
		t.Error("a name became markup")
	}
}

var update = flag.Bool("update", false, "rewrite the screenshot in the docs")

// The screenshot depends on the machine's fonts, so only its words are checked.
func TestScreenshotOfTheDocs(t *testing.T) {
	catalog := save(t, olmgraph(t, "build", failingExample(t)))
	b := open(t, []byte(strings.ReplaceAll(string(page(t, catalog)), catalog, "catalog.yaml")), "#widget/widget.v1.1.0")
	b.call("Emulation.setScrollbarsHidden", params{"hidden": true}, nil)
	b.resize(window{800, 708})
	b.says(".answer", "will not install", "change to channel stable-1.2")
	if *update {
		var shot struct{ Data []byte }
		b.call("Page.captureScreenshot", params{}, &shot)
		if err := os.WriteFile("../../docs/images/report.png", shot.Data, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
