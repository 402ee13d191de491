//go:build browser

package browser

import (
	"slices"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// answer is what the page shows once a version is chosen.
type answer struct {
	Channel, Bundle, Verdict, Text string
	Hops, Lit                      []string
}

// everyAnswer chooses each version of the package in view.
const everyAnswer = `(async () => {
	const answers = [];
	const all = selector => [...document.querySelectorAll(".shown " + selector)];
	const line = e => e.innerText.replace(/\s+/g, " ").trim();
	const entry = a => [a.closest(".lane").dataset.channel, a.querySelector("title").textContent];
	for (const a of all(".lane > a")) {
		await new Promise(done => {
			addEventListener("hashchange", done, {once: true});
			a.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true}));
		});
		const [channel, bundle] = entry(a);
		answers.push({
			channel, bundle, verdict: line(all(".verdict p")[0]), text: line(all(".answer")[0]),
			hops: all(".hops li").map(li => li.querySelector(".version").title + ": " + line(li)),
			lit: all(".lit").map(a => entry(a).join("/")),
		});
	}
	return answers;
})()`

// listed returns the lines that the page should have for hops.
func listed(from *route.Stop, channel string, hops []route.Hop) (lines []string) {
	for _, h := range hops {
		words := []string{h.Bundle + ":"}
		if h.Early {
			words = append(words, "Hold it on", from.Version, "with Manual approval, and change to channel", h.Channel)
		} else if h.Channel != channel {
			words = append(words, "On", from.Version+", change to channel", h.Channel)
		}
		words = append(words, h.Version)
		if h.Downgrade {
			words = append(words, "downgrade")
		}
		if h.Fails() {
			words = append(words, "will not install")
		}
		if h.Deprecated {
			words = append(words, "deprecated")
		}
		lines, from, channel = append(lines, strings.Join(append(words, string(h.Via)), " ")), &h.Stop, h.Channel
	}
	return lines
}

// verdictOf returns words that the page's verdict must have, given all answers for the package.
func verdictOf(a route.Answer, all []answer) string {
	// A head that is older than an entry of its own channel is a downgrade, and no dead end.
	holdsTarget := func(other answer) bool { return other.Channel == a.Channels[0] && other.Bundle == a.Target.Bundle }
	switch dead := a.Target != nil && !a.Target.Reached && a.Onward == nil && !slices.ContainsFunc(all, holdsTarget); {
	case slices.ContainsFunc(a.Hops, route.Hop.Fails):
		return "will not install"
	case a.Outcome == graph.Stuck:
		return "is stranded"
	case a.Outcome == graph.Loop:
		return "in circles, back to " + a.End.Version
	case a.Outcome == graph.Unresolvable:
		return "gets no upgrade"
	case dead:
		return "dead end"
	case a.Onward != nil && a.Onward[0].Early && len(a.Hops) > 0:
		return a.End.Version // path does not say whether that head leads on too
	case len(a.Hops) == 0:
		return "is on the head"
	}
	return "reaches the head, " + a.End.Version
}

// compareWithPath checks the answer for every version of a package in view.
func compareWithPath(b *tab, catalog string, least int) {
	t := b.t
	answers := eval[[]answer](b, everyAnswer)
	if len(answers) < least {
		t.Errorf("%s has %d versions, want at least %d", catalog, len(answers), least)
	}
	for _, got := range answers {
		want := ask[route.Answer](t, "path", catalog, "--channel", got.Channel, "--from", got.Bundle)
		lines := slices.Concat(listed(want.From, got.Channel, want.Hops), listed(want.OnwardFrom, got.Channel, want.Onward))
		if !slices.Equal(got.Hops, lines) {
			t.Errorf("from %s in %s the page lists\n%q, and path\n%q", got.Bundle, got.Channel, got.Hops, lines)
		}
		if verdict := verdictOf(want, answers); !strings.Contains(got.Verdict, verdict) {
			t.Errorf("from %s in %s the page says %q, want %q in that", got.Bundle, got.Channel, got.Verdict, verdict)
		}
		for _, h := range slices.Concat(want.Hops, want.Onward) {
			if !slices.Contains(got.Lit, h.Channel+"/"+h.Bundle) {
				t.Errorf("from %s in %s, %s in %s is not lit", got.Bundle, got.Channel, h.Bundle, h.Channel)
			}
			for _, f := range h.Failures {
				if !strings.Contains(got.Text, f.Fix) {
					t.Errorf("from %s in %s the page lacks the fix %q", got.Bundle, got.Channel, f.Fix)
				}
			}
		}
	}
	t.Logf("%d answers agree", len(answers))
}

func TestEveryVersionAgreesWithPath(t *testing.T) {
	for name, test := range map[string]struct {
		catalog func(*testing.T) string
		least   int
	}{
		"every ending":  {func(t *testing.T) string { return catalogOf(t, widget()) }, 20},
		"a failing hop": {failingExample, 5},
		"Cilium":        {cilium, 30},
	} {
		t.Run(name, func(t *testing.T) {
			catalog := test.catalog(t)
			compareWithPath(open(t, page(t, catalog), ""), catalog, test.least)
		})
	}
}

func TestFaultyCommunityPackagesAgreeWithPathAndValidate(t *testing.T) {
	findings := ask[finding.Report](t, "validate", community(t)).Findings
	var packages []string
	for _, f := range findings {
		if !slices.Contains(packages, f.Package) {
			packages = append(packages, f.Package)
		}
	}
	if len(packages) < 4 {
		t.Fatalf("only %s are faulty", packages)
	}
	b := open(t, page(t, community(t)), "")
	for _, name := range packages {
		b.visit(name)
		compareWithPath(b, community(t, name), 5)
	}
	for _, f := range findings {
		address := f.Package + "/" + f.Bundle
		if f.Channel != "" {
			address += "/" + f.Channel
		}
		b.visit(address)
		b.says(".answer", f.Fix, f.Location())
	}
}

func TestClickLightsThePath(t *testing.T) {
	b := open(t, page(t, catalogOf(t, widget())), "")
	all, _ := b.lit()
	for _, c := range []struct{ channel, from, nodes, lines, says string }{
		{"stable", "1.1.0", "fast/2.0.0 stable/1.1.0 stable/1.2.0 stable/1.5.0 stable/1.6.0", "1.1.0>1.2.0 1.2.0>1.5.0 1.5.0>1.6.0 1.6.0>2.0.0", "reaches the head, 1.6.0, after 3 upgrades"},
		{"stable", "1.0.0", "stable/1.0.0 stable/1.1.0", "1.0.0!1.1.0", "Fix: add w.v1.0.0 to the skips of w.v1.2.0"},
		{"fast", "1.6.0", "fast/1.6.0 fast/2.0.0", "1.6.0>2.0.0", "after 1 upgrade."},
		{"old", "0.3.0", "old/0.2.0 old/0.3.0 old/0.4.0", "0.3.0!0.2.0 0.2.0>0.4.0", "a dead end on 0.4.0 after 1 upgrade and 1 downgrade"},
	} {
		b.click(node(c.channel, c.from))
		if nodes, lines := b.lit(); nodes != c.nodes || lines != c.lines {
			t.Errorf("a click on %s in %s lights %q and %q, want %q and %q", c.from, c.channel, nodes, lines, c.nodes, c.lines)
		}
		b.says(".answer", c.says)
	}
	b.click(node("forked", "1.3.0"))
	b.says(".answer", "OLM cannot resolve it", "channel forked has 2 heads")
	b.press("Escape", 27)
	if nodes, _ := b.lit(); nodes != all || b.text(".answer") != "" {
		t.Errorf("after Escape only %q are bright, and the answer is %q", nodes, b.text(".answer"))
	}
}

func TestCiliumIsLitToItsNewestRelease(t *testing.T) {
	b := open(t, page(t, cilium(t)), "")
	b.click(node("stable", "1.8.8+x2ed6d2f"))
	_, lines := b.lit()
	if n := len(b.texts(".hops li")); n != 18 || len(strings.Fields(lines)) != 18 || !strings.HasSuffix(lines, "1.12.7+xba75145>1.13.0+x32540df") {
		t.Errorf("%d hops are listed, and these lit: %s", n, lines)
	}
	if got, want := b.text(".switch"), "On 1.11.3+xe1ecfe7, change to channel 1.12 | On 1.12.7+xba75145, change to channel 1.13"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if text := b.text("body") + eval[string](b, "document.title"); strings.Contains(text, "-x") {
		t.Errorf("a version is spelt as in its bundle's name: %s", text)
	}
}

func TestCommunityFaultsAreExplained(t *testing.T) {
	b := open(t, page(t, community(t)), "#clusterpulse")
	b.click(node("fast-v0", "0.1.1"))
	b.says(".answer", "The only successor of 0.1.1, 0.2.3, is skipped by 0.3.0", "Fix: add clusterpulse.v0.1.1 to the skips of clusterpulse.v0.3.0")
	if _, lines := b.lit(); lines != "0.1.1!0.2.3" {
		t.Errorf("clusterpulse lights %q", lines)
	}

	b.visit("slurm-operator")
	b.click(node("release-1.0", "1.0.1"))
	b.says(".verdict", "after 1 downgrade")
	b.says(".hops", "1.0.1-1 downgrade")
	if _, lines := b.lit(); lines != "1.0.1!1.0.1-1" {
		t.Errorf("slurm-operator lights %q", lines)
	}

	b.visit("project-quay")
	look := func(channel, version string) [2]string {
		b.click(node(channel, version))
		return [2]string{b.style(node(channel, version)+`.querySelector("rect")`, "fill"), b.style(first(".verdict p"), "color")}
	}
	if healthy, dead := look("stable-3.17", "3.17.4"), look("stable-3.9", "3.9.25"); healthy[0] == dead[0] || healthy[1] == dead[1] {
		t.Errorf("a dead end has the colours %s, and a healthy head %s", dead, healthy)
	}
	b.says(".answer", "is at a dead end", "Fix: add quay-operator.v3.9.25 to the skips of quay-operator.v3.10.0")

	b.visit("hive-operator")
	if got, want := b.text(".deadend .label"), "1.2.5274-c04833d | 2.3.3039-60b8a9a | 2.4.3231-ba51985"; got != want {
		t.Errorf("the dead ends of hive-operator are %q, want %q", got, want)
	}
}

func TestHopThatWillNotInstall(t *testing.T) {
	b := open(t, page(t, failingExample(t)), "")
	b.says(".title", "1 failing hop")
	b.says(".node.fault", "1.1.0", "hop fails")
	b.click(node("stable-1.1", "1.1.0"))
	b.says(".verdict", "gets no further than 1.1.0: the hop to 1.1.1 will not install")
	if causes := b.texts(".answer .finding"); len(causes) != 1 || !strings.Contains(causes[0], "changes spec.selector") {
		t.Errorf("the causes are %q", causes)
	}
	if _, lines := b.lit(); lines != "1.1.0!1.1.1 1.1.1>1.2.0" {
		t.Errorf("the lit lines are %q", lines)
	}
}

func TestRouteThroughChannelsThatAreNotDrawn(t *testing.T) {
	b := open(t, page(t, "testdata/example/bundles", "--channel", "stable-1.0"), "#widget/widget.v1.0.0")
	b.says(".hops", "change to channel stable-1.1 1.1.0", "change to channel stable-1.2 1.2.0")
	if _, lines := b.lit(); lines != "1.0.0>1.0.1" {
		t.Errorf("the lit lines are %q", lines)
	}
}

func TestChangeIsMarked(t *testing.T) {
	before := blobs("widget", map[string][]entry{
		"stable": {{Name: "w.v1.0.0"}, {Name: "w.v1.1.0", Replaces: "w.v1.0.0"}, {Name: "w.v1.2.0", Replaces: "w.v1.1.0"}, {Name: "w.v1.3.0", Skips: []string{"w.v1.2.0"}}},
		"beta":   {{Name: "w.v1.2.0"}, {Name: "w.v1.3.0", Replaces: "w.v1.2.0"}},
	}, nil)
	after := blobs("widget", map[string][]entry{
		"stable": {{Name: "w.v1.0.0"}, {Name: "w.v1.1.0", Replaces: "w.v1.0.0"}, {Name: "w.v1.2.0", Replaces: "w.v1.1.0"}, {Name: "w.v1.3.0", Skips: []string{"w.v1.2.0"}}, {Name: "w.v1.4.0", Replaces: "w.v1.3.0"}},
		"beta":   {{Name: "w.v1.4.0", Replaces: "w.v1.3.0"}},
	}, nil)
	same, gone := blobs("same", map[string][]entry{"stable": {{Name: "s.v1.0.0"}}}, nil), blobs("gone", map[string][]entry{"stable": {{Name: "g.v1.0.0"}}}, nil)
	b := open(t, page(t, catalogOf(t, after, same), "--against", catalogOf(t, before, same, gone)), "")
	b.says(".problems", "package gone is no longer in the catalog", "clusters on 1.2.0 never upgrade in channel beta", "(pre-existing error)")
	b.says(".packages", "4 changed entries")

	b.click(first(".problems a"))
	b.says(".answer", "1.2.0 widget · beta", "Before this change it ended on 1.3.0", "Fix: add w.v1.2.0 to the skips of w.v1.4.0")
	want := "head, new | removed | newly stranded, removed | head, new | skipped | stranded, off chain | stranded, off chain"
	if got := b.text(".marks"); got != want {
		t.Errorf("the marks are %q, want %q", got, want)
	}
	b.says(".key", "newly stranded:", "new:", "removed:")
}
