package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// channelsOf reads the channels that written writes.
func channelsOf(text string) *Graph {
	var p Package
	for line := range strings.SplitSeq(text, "\n") {
		name, entries, _ := strings.Cut(line, ": ")
		c := Channel{Name: name}
		for _, r := range releases(entries) {
			p.Bundles, c.Entries = append(p.Bundles, r.Bundle), append(c.Entries, r.entry())
		}
		p.Channels = append(p.Channels, c)
	}
	return New(p)
}

func TestDraft(t *testing.T) {
	for _, tt := range []struct {
		name                string
		mode                Mode
		before, edits, want string
	}{
		{"a backport goes in the middle", Semver, "a: 1.0.0; 1.1.0 r=1.0.0", "add 1.0.1 @a", "a: 1.0.0; 1.0.1 r=1.0.0; 1.1.0 r=1.0.1"},
		{"newest first stays so", Semver, "a: 1.1.0 r=1.0.0; 1.0.0", "add 1.2.0 @a", "a: 1.2.0 r=1.1.0; 1.1.0 r=1.0.0; 1.0.0"},
		{"the head is not the highest version", Semver, "a: 1.0.0; 1.0.0-1 r=1.0.0", "add 1.1.0 @a", "a: 1.1.0 r=1.0.0-1; 1.0.0; 1.0.0-1 r=1.0.0"},
		{"a skipped head hands on its edges", Semver, "a: 1.0.0; 1.1.0 r=1.0.0 s=0.9.0 range <0.5.0", "add 1.1.1 @a s=1.1.0",
			"a: 1.0.0; 1.1.0 r=1.0.0 s=0.9.0 range <0.5.0; 1.1.1 r=1.0.0 s=0.9.0 s=1.1.0 range <0.5.0"},
		{"a new line takes over a bridge", Semver, "a: 1.0.0\nc: 1.2.0 range >=1.0.0 <1.2.0", "add 1.1.0 @b",
			"a: 1.0.0\nb: 1.1.0 range >=1.0.0 <1.1.0\nc: 1.2.0 range >=1.1.0 <1.2.0"},
		{"a range that is no bridge stays", Semver, "a: 1.0.0; 1.2.0 r=1.0.0 range >=1.0.0  <1.2.0", "add 1.1.0 @a",
			"a: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0 range >=1.0.0  <1.2.0"},
		{"channels that had no bridge get none", Semver, "a: 1.0.0\nb: 1.1.0", "add 1.0.1 @a", "a: 1.0.0; 1.0.1 r=1.0.0\nb: 1.1.0"},
		{"a patch skips its line", SemverSkipPatch, "a: 0.9.0; 1.0.0; 1.0.1 r=0.9.0 s=1.0.0", "add 1.0.2 @a", "a: 0.9.0; 1.0.0; 1.0.1; 1.0.2 r=0.9.0 s=1.0.0 s=1.0.1"},
		{"declared edges bring their chain", Declared, "a: 1.0.0; 1.1.0 r=1.0.0", "add 1.2.0 @b r=1.1.0", "a: 1.0.0; 1.1.0 r=1.0.0\nb: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0"},
		{"a successor inherits", Semver, "a: 1.0.0\nb: 1.1.0 s=0.9.0 range >=1.0.0 <1.1.0; 1.1.1 r=1.1.0", "withdraw 1.1.0",
			"a: 1.0.0\nb: 1.1.1 s=0.9.0 s=1.1.0 range >=1.0.0 <1.1.0"},
		{"the walk passed through it", Semver, "a: 1.0.0; 1.1.0 r=1.0.0; 1.2.0 r=1.1.0 s=1.1.0 range <1.2.0", "withdraw 1.1.0",
			"a: 1.0.0; 1.2.0 r=1.0.0 s=1.1.0 range <1.2.0"},
		{"a skipped entry becomes the head", Semver, "a: 1.0.0; 1.0.1; 1.0.2; 1.1.0 r=1.0.0 s=1.0.1 s=1.0.2", "withdraw 1.1.0",
			"a: 1.0.0; 1.0.1; 1.0.2 r=1.0.0 s=1.0.1"},
		{"the patch before serves again", SemverSkipPatch, "a: 1.0.0; 1.0.1; 1.0.2 s=1.0.0 s=1.0.1; 1.1.0 r=1.0.2", "withdraw 1.0.2",
			"a: 1.0.0; 1.0.1 s=1.0.0; 1.1.0 r=1.0.1 s=1.0.2"},
		{"edges wait for the next release", Semver, "a: 1.0.0; 1.2.0 r=1.0.0 s=1.1.0 range >=0.9.0 <1.2.0", "withdraw 1.2.0, add 1.2.1 @a",
			"a: 1.0.0 range >=0.9.0 <1.0.0; 1.2.1 r=1.0.0 s=1.1.0 s=1.2.0 range >1.0.0 <1.2.0"},
		{"waiting clusters cross to a new channel", Semver, "a: 1.0.0\nb: 1.1.0 range >=1.0.0 <1.1.0", "withdraw 1.1.0, add 1.1.1 @c",
			"a: 1.0.0\nc: 1.1.1 range >=1.0.0 <1.1.1"},
		{"a pruned channel leads on by name", Semver, "a: 1.0.0 r=0.9.0; 1.0.1 r=1.0.0\nb: 1.1.0; 1.1.1 r=1.1.0", "prune 1.0.0 1.0.1 1.1.0",
			"b: 1.1.1 s=0.9.0 s=1.0.0 s=1.0.1 s=1.1.0"},
	} {
		s := story{g: channelsOf(tt.before), mode: tt.mode}
		for edit := range strings.SplitSeq(tt.edits, ", ") {
			verb, rest, _ := strings.Cut(edit, " ")
			s.edit(func(d *Draft) {
				switch verb {
				case "add":
					d.Insert(release(rest))
				case "withdraw":
					d.Withdraw(rest)
				default:
					d.Prune(strings.Fields(rest)...)
				}
			})
		}
		if s.text != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", tt.name, s.text, tt.want)
		}
	}
}

// story is a package from one edit to the next.
type story struct {
	g         *Graph
	mode      Mode
	withdrawn []Release
	csvs      map[string]Release
	text      string
}

func (s *story) edit(change func(*Draft)) {
	d := s.g.Draft(DraftOptions{
		LinkOptions: LinkOptions{Mode: s.mode}, Withdrawn: s.withdrawn,
		Declared: func(name string) (Release, bool) { return s.csvs[name], true },
	})
	change(d)
	var l Linked
	l, s.withdrawn = d.Finish()
	s.g, s.text = New(Package{Bundles: d.bundles, Channels: l.Channels}), written(l.Channels)
}

var anyRelease = rapid.Custom(func(t *rapid.T) string {
	return fmt.Sprintf("1.%d.%d", rapid.IntRange(0, 4).Draw(t, "minor"), rapid.IntRange(0, 3).Draw(t, "patch"))
})

var validRange = anyRange.Filter(func(text string) bool {
	_, err := ParseRange(text)
	return err == nil
})

var anyChannels = rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 2)

// Every hop of a build is made. Where the build has none, there may be a bridge
// from what was once the end of a channel.
func TestInsertingInAnyOrderGivesWhatLinkDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := story{g: New(Package{}), mode: rapid.SampledFrom([]Mode{Semver, SemverSkipPatch}).Draw(t, "mode"), csvs: map[string]Release{}}
		var all []Release
		for _, v := range rapid.SliceOfNDistinct(anyRelease, 1, 10, rapid.ID).Draw(t, "versions") {
			r := Release{Bundle: named(v), Channels: anyChannels.Draw(t, "channels")}
			all = append(all, r)
			s.edit(func(d *Draft) { d.Insert(r) })
			t.Logf("with %s:\n%s", v, s.text)
		}
		l, _ := Link(all, LinkOptions{Mode: s.mode})
		for _, c := range New(Package{Bundles: s.g.bundles, Channels: l.Channels}).Chains() {
			for _, b := range s.g.Bundles() {
				want, moves := c.Next(b)
				got, extra := s.g.Chain(c.Name).Next(b)
				if _, member := c.Entry(b.Name); (moves || member) && got.To.Name != want.To.Name {
					t.Fatalf("in %s, %s goes to %q and not %q as in\n%s", c.Name, b.Name, got.To.Name, want.To.Name, written(l.Channels))
				} else if extra && !member {
					checkBridge(t, s.g, b, got.To)
				}
			}
		}
	})
}

func TestEditsTakeNoWayAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := story{g: New(Package{}), mode: rapid.SampledFrom([]Mode{Semver, SemverSkipPatch}).Draw(t, "mode"), csvs: map[string]Release{}}
		versions := rapid.SliceOfNDistinct(anyVersion, 2, 10, rapid.ID).Draw(t, "versions")
		// subscribed holds each bundle that a channel has ever listed.
		subscribed := map[Membership]bool{}
		for next := 0; next < len(versions); {
			bundles := s.g.Bundles()
			switch verb := rapid.IntRange(0, 5).Draw(t, "verb"); {
			case verb == 0 && len(bundles) > 1:
				name := rapid.SampledFrom(bundles).Draw(t, "withdraw").Name
				s.edit(func(d *Draft) { d.Withdraw(name) })
			case verb == 1 && len(bundles) > 1:
				var names []string
				for _, b := range bundles[:rapid.IntRange(1, len(bundles)-1).Draw(t, "prune")] {
					names = append(names, b.Name)
				}
				s.edit(func(d *Draft) { d.Prune(names...) })
				for m := range subscribed {
					subscribed[m] = subscribed[m] && s.g.Chain(m.Channel) != nil
				}
			case verb == 2 && len(bundles) > 0:
				s.edit(func(d *Draft) {
					r := d.Release(rapid.SampledFrom(bundles).Draw(t, "promote").Name)
					r.Channels = anyChannels.Draw(t, "to")
					d.Promote(r)
				})
			default:
				name := rapid.SampledFrom(append([]string{"", "", ""}, versions...))
				r := Release{Bundle: named(versions[next]), Channels: anyChannels.Draw(t, "channels"), Replaces: name.Draw(t, "replaces")}
				r.Skips, r.SkipRange = rapid.SliceOfN(name, 0, 2).Draw(t, "skips"), rapid.OneOf(rapid.Just(""), validRange).Draw(t, "range")
				s.csvs[r.Name], next = r, next+1
				s.edit(func(d *Draft) { d.Insert(r) })
			}
			t.Logf("\n%s", s.text)
			s.checkWays(t, subscribed)
		}
	})
}

// In Declared mode each release replaces the one before it, which may be gone, and
// may have any skips and range.
func TestDeclaredEditsTakeNoWayAway(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := story{g: New(Package{}), mode: Declared, csvs: map[string]Release{}}
		var all []Release
		for _, v := range rapid.SliceOfNDistinct(anyRelease, 2, 7, rapid.ID).Draw(t, "versions") {
			r := Release{Bundle: named(v + rapid.SampledFrom([]string{"", "", "-rc.1", "+1"}).Draw(t, "suffix")), Channels: []string{"a"}}
			r.Version.Release = rapid.SampledFrom([]string{"", "", "2"}).Draw(t, "release")
			all = append(all, r)
		}
		slices.SortFunc(all, func(a, b Release) int { return a.Compare(b.Bundle) })
		subscribed := map[Membership]bool{}
		for i := range all {
			r := &all[i]
			if i > 0 {
				r.Replaces = all[i-1].Name
			}
			for _, other := range rapid.SliceOfN(rapid.SampledFrom(all), 0, 1).Draw(t, "skips") {
				r.Skips = append(r.Skips, other.Name)
			}
			r.SkipRange = rapid.SampledFrom([]string{"", "", ">=1.1.0", "<2.0.0"}).Draw(t, "range")
			s.csvs[r.Name] = *r
			s.edit(func(d *Draft) { d.Insert(*r) })
			s.checkWays(t, subscribed)
			if bundles := s.g.Bundles(); rapid.IntRange(0, 3).Draw(t, "verb") == 0 {
				name := rapid.SampledFrom(bundles).Draw(t, "withdraw").Name
				s.edit(func(d *Draft) { d.Withdraw(name) })
			}
			t.Logf("\n%s", s.text)
			s.checkWays(t, subscribed)
		}
		s.g, s.withdrawn = linked(t, all, Declared), nil
		s.checkWays(t, subscribed)
	})
}

func (s *story) checkWays(t *rapid.T, subscribed map[Membership]bool) {
	for _, c := range s.g.Chains() {
		if c.Err() != nil {
			t.Fatalf("%s: %v", c.Name, c.Err())
		}
		for _, e := range c.Entries() {
			subscribed[Membership{e.Name, c.Name}] = true
		}
		head, _ := c.Head()
		for _, csv := range s.csvs {
			b := csv.Bundle
			// A CSV may name an absent 1.0.0 from 1.0.0-1, which reads as a rebuild.
			_, present := s.g.Bundle(b.Name)
			if hop, moves := c.Next(b); moves && hop.To.Version.Compare(b.Version) < 0 && (present || !hop.To.Version.Prerelease()) {
				t.Fatalf("%s goes down to %s in %s", b.Name, hop.To.Name, c.Name)
			}
			_, member := c.Entry(b.Name)
			waits := !member && b.Compare(head) > 0 && slices.ContainsFunc(s.withdrawn, func(w Release) bool { return w.Compare(b) >= 0 })
			if subscribed[Membership{b.Name, c.Name}] && !waits && c.Fate(b).Outcome != AtHead {
				t.Fatalf("%s ends %s in %s", b.Name, c.Fate(b).Outcome, c.Name)
			}
		}
	}
}

func TestDraftsHoldBrokenChannels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := []string{"1.0.0", "1.0.1", "1.1.0", "1.2.0"}
		name := rapid.SampledFrom(append([]string{"", "absent", "1.0.2"}, versions...))
		entry := rapid.Custom(func(t *rapid.T) Entry {
			return Entry{name.Draw(t, "name"), name.Draw(t, "replaces"), rapid.SliceOfN(name, 0, 2).Draw(t, "skips"), rapid.OneOf(rapid.Just(""), anyRange).Draw(t, "range")}
		})
		p := Package{Channels: []Channel{{"a", rapid.SliceOfN(entry, 0, 4).Draw(t, "a")}, {"b", rapid.SliceOfN(entry, 0, 4).Draw(t, "b")}}}
		for _, v := range versions {
			p.Bundles = append(p.Bundles, named(v))
		}
		s, gone := story{g: New(p), mode: rapid.SampledFrom(Modes()).Draw(t, "mode")}, rapid.SampledFrom(versions).Draw(t, "gone")
		s.edit(func(d *Draft) { d.Withdraw(gone) })
		s.edit(func(d *Draft) { d.Insert(release("1.0.2 @a @b r=1.0.0 s=1.0.1")) })
		s.edit(func(d *Draft) { d.Keep(New(p)); d.Prune("1.0.0") })
		for _, c := range s.g.Chains() {
			if _, listed := c.Entry(gone); listed && s.mode != Declared {
				t.Fatalf("%s is still in\n%s", gone, s.text)
			}
		}
	})
}

func BenchmarkPruneHalf(b *testing.B) {
	all := make([]Release, 100_000)
	var p Package
	var names []string
	for i := range all {
		all[i] = Release{Bundle: named(fmt.Sprintf("1.%d.%d", i/10, i%10)), Channels: []string{"a"}}
		p.Bundles, names = append(p.Bundles, all[i].Bundle), append(names, all[i].Name)
	}
	l, _ := Link(all, LinkOptions{})
	p.Channels = l.Channels
	for g := New(p); b.Loop(); {
		d := g.Draft(DraftOptions{})
		d.Prune(names[:len(names)/2]...)
		d.Finish()
	}
}
