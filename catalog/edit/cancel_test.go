package edit_test

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/testkit/edittest"
)

// trial is a copy of a story's catalog, on which a candidate is tried.
type trial struct {
	*rapid.T
	dir     string
	options edit.Options
}

func newTrial(t *testing.T, rt *rapid.T, s *edittest.Story) trial {
	dir := filepath.Join(t.TempDir(), "catalog")
	if err := os.CopyFS(dir, os.DirFS(s.Dir)); err != nil {
		rt.Fatal(err)
	}
	return trial{rt, dir, edit.Options{Build: s.Options}}
}

func (t trial) apply(e edit.Edit) *edit.Result {
	r, err := edit.Apply(t.Context(), t.dir, e, t.options)
	if err != nil {
		t.Fatalf("%+v fails: %v", e, err)
	}
	return r
}

// text returns the names and contents of all files and folders.
func (t trial) text() string {
	var all strings.Builder
	err := fs.WalkDir(os.DirFS(t.dir), ".", func(path string, d fs.DirEntry, err error) error {
		all.WriteString(path + "\n")
		if err != nil || d.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(t.dir, path))
		all.Write(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all.String()
}

// load returns the catalog as it now is.
func (t trial) load() *catalog.Catalog {
	c, err := catalog.Load(t.Context(), t.dir)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// drawAdd draws what a bundle declares, and at times gives that to the edit instead.
func (t trial) drawAdd(b graph.Bundle) edit.Add {
	r := edittest.Declare(t.T, b, t.load().Package("widget"), t.options.Build.Mode)
	t.Logf("%s in %v replaces %q, skips %v and %q", r.Name, r.Channels, r.Replaces, r.Skips, r.SkipRange)
	var e edit.Add
	if rapid.IntRange(0, 4).Draw(t.T, "given") == 4 {
		t.Logf("which it is given")
		e = edit.Add{Channels: r.Channels, Replaces: r.Replaces, Skips: r.Skips, SkipRange: r.SkipRange}
		r = graph.Release{Bundle: b, Channels: []string{"other"}}
	}
	e.Sources = []*bundle.Source{edittest.Source(t, r)}
	return e
}

// expect fails unless the files are as wanted.
func (t trial) expect(want string) {
	if got := t.text(); got != want {
		t.Fatalf("the files differ:\n%s", disk.Change{Path: "catalog", Old: []byte(want), New: []byte(got)}.Diff())
	}
}

func reports(r *edit.Result, rule string) bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Rule == rule })
}

// plainStory adds up to five plain releases, in any order, to an empty catalog.
func plainStory(t *testing.T, rt *rapid.T) *edittest.Story {
	s := &edittest.Story{Dir: t.TempDir()}
	s.Options.Mode = rapid.SampledFrom(graph.Modes()).Draw(rt, "mode")
	if rapid.Bool().Draw(rt, "images") {
		s.Options.Image, _ = build.ParseImageTemplate("example.com/widget:v{{.Version}}") // it parses
	}
	history := trial{rt, s.Dir, edit.Options{Build: s.Options}}
	for range rapid.IntRange(0, 5).Draw(rt, "releases") {
		history.apply(history.drawAdd(edittest.Unused(rt, history.load().Package("widget"), true)))
	}
	return s
}

// Whatever a package has been through, and whatever the add did.
func TestCancelRestoresThePublishedBytes(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := &edittest.Story{Dir: t.TempDir(), Oracle: model}
		s.Tell(rt, nil)
		for range 2 {
			tr := newTrial(t, rt, s)
			tr.options.Published = tr.load()
			before, b := tr.text(), edittest.Unused(rt, s.Package(rt), false)
			if !tr.apply(tr.drawAdd(b)).Refused() {
				tr.apply(edit.Remove{Bundle: b.Name, Unpublished: true})
				tr.expect(before)
			}
		}
	})
}

// With no published catalog, only what a note names may differ.
func TestCancelWorksOutTheFormerBytes(t *testing.T) {
	aboutChannels := func(f finding.Finding) bool {
		return f.Rule == "undo-guessed" && !strings.Contains(f.Message, "default channel")
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := plainStory(t, rt)
		for range 2 {
			tr := newTrial(t, rt, s)
			before, was := tr.text(), tr.load().Package("widget")
			b := edittest.Unused(rt, was, true)
			if tr.apply(tr.drawAdd(b)).Refused() {
				continue
			}
			r := tr.apply(edit.Remove{Bundle: b.Name, Unpublished: true})
			if now := tr.load().Package("widget"); was != nil && reports(r, "undo-guessed") {
				if slices.ContainsFunc(r.Findings, aboutChannels) && !r.Refused() {
					continue
				}
				before = strings.Replace(before, "defaultChannel: "+was.DefaultChannel, "defaultChannel: "+now.DefaultChannel, 1)
			}
			tr.expect(before)
		}
	})
}

// The exception is an entry that is kept with a note, as it may be the user's work.
func TestOverwriteEqualsAddingTheSecond(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := plainStory(t, rt)
		for range 2 {
			direct, tr := newTrial(t, rt, s), newTrial(t, rt, s)
			tr.options.Published = tr.load()
			b := edittest.Unused(rt, tr.load().Package("widget"), true)
			first, second := tr.drawAdd(b), tr.drawAdd(b)
			keepsGiven := len(first.Channels) > 0 && len(second.Channels) == 0
			if keepsGiven || rapid.IntRange(0, 3).Draw(rt, "respin") == 3 {
				second = first
			}
			if tr.apply(first).Refused() {
				continue
			}
			if s.Options.Image != nil {
				respun, _ := build.ParseImageTemplate("example.com/widget:v{{.Version}}-2") // it parses
				tr.options.Build.Image, direct.options.Build.Image = respun, respun
			}
			if direct.apply(second).Refused() {
				continue
			}
			second.Overwrite = true
			if r := tr.apply(second); !reports(r, "entry-kept") {
				tr.expect(direct.text())
			}
		}
	})
}

// A respin usually moves the tag, so the digest that the catalog has must not be kept.
func TestOverwritePinsTheTagAgain(t *testing.T) {
	s := edittest.Story{Dir: t.TempDir()}
	s.Options.Image, _ = build.ParseImageTemplate("example.com/widget:v{{.Version}}") // it parses
	v, _ := graph.ParseVersion("1.0.0", "")                                           // so does this
	source := edittest.Source(t, graph.Release{Bundle: graph.Bundle{Name: "widget.v1.0.0", Version: v}, Channels: []string{"a"}})
	for _, digit := range []string{"1", "2"} {
		want := "example.com/widget@sha256:" + strings.Repeat(digit, 64)
		s.Options.Pin = func(context.Context, []string) ([]string, error) { return []string{want}, nil }
		r, err := edit.Apply(t.Context(), s.Dir, edit.Add{Sources: []*bundle.Source{source}, Overwrite: true}, edit.Options{Build: s.Options})
		if err != nil || r.Refused() {
			t.Fatalf("got %v and %+v", err, r)
		}
		if got := s.Package(t).Bundles[0].Image; got != want {
			t.Errorf("the image is %s, want %s", got, want)
		}
	}
}

// Part of this range holds only a bundle of another channel, as a bridge does.
func TestAddKeepsARangeThatWasGiven(t *testing.T) {
	s := edittest.Story{Dir: t.TempDir()}
	s.Options.Mode = graph.SemverSkipPatch
	add := func(version, channel, declared, given string) {
		v, _ := graph.ParseVersion(version, "") // it parses
		r := graph.Release{Bundle: graph.Bundle{Name: "widget.v" + version, Version: v}, Channels: []string{channel}, SkipRange: declared}
		e := edit.Add{Sources: []*bundle.Source{edittest.Source(t, r)}, SkipRange: given}
		if result, err := edit.Apply(t.Context(), s.Dir, e, edit.Options{Build: s.Options}); err != nil || result.Refused() {
			t.Fatalf("adding %s gives %v and %+v", version, err, result)
		}
	}
	const given = ">=1.0.0 <1.2.2"
	add("1.0.0", "a", "", "")
	add("1.0.1", "b", ">=1.0.0 <1.0.1", "")
	add("1.2.0", "b", ">=1.0.1 <1.2.0", "")
	add("1.2.2", "b", "", given)
	add("1.3.3", "a", "", "")
	if e, _ := s.Package(t).Graph().Chain("b").Entry("widget.v1.2.2"); e.SkipRange != given {
		t.Errorf("the skipRange is %q, want %q", e.SkipRange, given)
	}
}
