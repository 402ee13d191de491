package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/internal/testkit/notation"
)

func outlineOf(change diff.Impact) []string {
	var lines []string
	for _, p := range change.Packages {
		for _, line := range newChangedPackage(&p).outline() {
			lines = append(lines, strings.ReplaceAll(line.text, ".0.0", ""))
		}
	}
	return lines
}

func TestOutline(t *testing.T) {
	for name, test := range map[string]struct {
		old, new string
		want     []string
	}{
		"order means nothing": {"1; 2; 3 s=1 s=2", "3 s=2 s=1; 2; 1", nil},
		"release": {"1; 2 r=1; 3 r=2; 4 r=3; 5 r=4", "1; 2 r=1; 3 r=2; 4 r=3; 5 r=4; 6 r=5", []string{
			"bundles added: 6", "channels a and b: head 5 -> 6", "will start upgrading: 5 -> 6",
			"will still upgrade, but to a different final version: 4 versions from 1 to 4 -> ... -> 6", "entries added: 6",
		}},
		"a withdrawn head is picked up": {"1", "1; 3 r=1 s=2", []string{
			"bundles added: 3", "channels a and b: head 1 -> 3", "will start upgrading: 1 -> 3",
			"will start upgrading: 2 -> 3 (stuck until now)", "entries added: 3",
		}},
		"a pruned name is dropped": {"2 r=1", "2", []string{
			"channels a and b: head 2, as before", "will not upgrade: 1, with no way to the head", "edges changed on: 2",
		}},
		"head removed": {"1; 2 r=1", "1", []string{
			"bundles removed: 2", "channels a and b: head 2 -> 1", "will not upgrade: 1, now the head",
			"will not upgrade: 2, with no way to the head", "entries removed: 2",
		}},
		"range": {"1; 2 r=1; 3 r=2", "1; 2 r=1; 3 r=2 <3", []string{
			"channels a and b: head 3, as before", "will take another route: 1 -> 3 (the next upgrade was 2)", "edges changed on: 3",
		}},
		"downgrade": {"3", "3; 2 r=3", []string{
			"bundles added: 2", "channels a and b: head 3 -> 2", "will start upgrading: 3 -> 2 (a downgrade)", "entries added: 2",
		}},
		"two heads": {"1", "1; 2", []string{
			"bundles added: 2", "channels a and b: Subscriptions do not resolve, as the channel has more than one head", "entries added: 2",
		}},
	} {
		got := outlineOf(diff.Between(notation.Brief(test.old, "a", "b"), notation.Brief(test.new, "a", "b")))
		if wrong := cmp.Diff(test.want, got); wrong != "" {
			t.Errorf("%s:\n%s", name, wrong)
		}
	}
}

func TestOutlineIsAbridged(t *testing.T) {
	lines := outlineOf(diff.Between(notation.Rerouted(1000)))
	if len(lines) > 15 || !slices.Contains(lines, "will take another route: 992 more versions") {
		t.Errorf("got %q", lines)
	}
}

func TestSummary(t *testing.T) {
	// two has the channels a, which is the default, and b.
	two := func(a, b string) *catalog.Catalog {
		c, other := notation.Brief(a, "a"), notation.Brief(b, "b").Packages[0]
		p := c.Packages[0]
		p.DefaultChannel, p.Channels, p.Bundles = "a", append(p.Channels, other.Channels...), append(p.Bundles, other.Bundles...)
		return c
	}
	for name, test := range map[string]struct {
		old, new *catalog.Catalog
		want     string
	}{
		"only Subscriptions with no channel move": {two("1", "2"), two("1", "2 <2"),
			"Clusters on 1 version will start upgrading, unattended where approval is automatic."},
		"a channel takes in a version from another": {two("1; 2 r=1", "3"), two("1; 2 r=1", "3 s=1"),
			"Clusters on 1 version will start upgrading, unattended where approval is automatic."},
		"a channel that nothing leads to": {two("1", "2"), two("1", "3"),
			"No cluster will start upgrading. Clusters on 1 version will not reach the head of their channel."},
		"into a dead end": {notation.Brief("1", "a"), notation.Brief("1; 2 r=1; 3 r=2; 4 r=3 s=3", "a"),
			"Clusters on 1 version will move, but only to get stuck or to loop."},
		"on in one channel, stuck in another": {two("1", "1"), two("1; 2 r=1", "3"),
			"For clusters on 1 version, what happens depends on their Subscription's channel."},
	} {
		if got := impactSummary(diff.Between(test.old, test.new)); got != "1 package changed. "+test.want {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOutlineNamesBundlesThatShareAVersion(t *testing.T) {
	before, after := notation.Brief("1", "a"), notation.Brief("1", "a")
	after.Packages[0].Bundles = append(after.Packages[0].Bundles, &catalog.Bundle{Name: "again.v1.0.0"})
	if got := outlineOf(diff.Between(before, after)); !slices.Equal(got, []string{"bundles added: again.v1"}) {
		t.Errorf("got %q", got)
	}
}
