package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/git"
)

// tags records where the bundles of git:PATTERN:PATH came from.
type tags struct {
	// of holds, by a bundle's folder, the tags that have that very bundle. The
	// first is the one that it is read from.
	of map[string][]string
	// fingerprints holds those of the bundles.
	fingerprints map[string]bool
	// passed says which tags gave no bundle.
	passed []finding.Unchecked
}

// tagged is a bundle in one tag.
type tagged struct {
	tag    string
	source *bundle.Source
	// named is true if the tag ends in the bundle's version, as a release's does.
	named bool
}

// openTags gathers the bundles of each tag that matches, and takes a bundle that
// is the same in several tags once.
func (in *Input) openTags(ctx context.Context) error {
	refs, err := git.Tags(ctx, in.Name)
	if err != nil {
		return err
	}
	in.Kind, in.tags = Bundles, &tags{of: map[string][]string{}, fingerprints: map[string]bool{}}
	var order []string
	var barren, repeating []string
	copies := map[string][]tagged{}
	for _, ref := range refs {
		sources, err := in.opener.bundlesInRevision(ctx, ref.Ref)
		if err != nil {
			return err
		}
		if len(sources) == 0 {
			barren = append(barren, ref.Tag)
		}
		for _, s := range sources {
			b, _ := new(bundle.Reader).Read(s) // its faults are reported when it is built
			id := fingerprint(b)
			if copies[id] == nil {
				order = append(order, id)
			}
			copies[id] = append(copies[id], tagged{ref.Tag, s, namedAfter(ref.Tag, b.Version)})
		}
	}
	giving := map[string]bool{}
	for _, id := range order {
		same := copies[id]
		in.tags.fingerprints[id] = true
		taken := same[max(slices.IndexFunc(same, func(t tagged) bool { return t.named }), 0)]
		in.bundles, giving[taken.tag] = append(in.bundles, taken.source), true
		names := []string{taken.tag}
		for _, other := range same {
			if !slices.Contains(names, other.tag) {
				names = append(names, other.tag)
			}
		}
		in.tags.of[taken.source.Dir] = names
	}
	for _, ref := range refs {
		if !giving[ref.Tag] && !slices.Contains(barren, ref.Tag) {
			repeating = append(repeating, ref.Tag)
		}
	}
	if len(in.bundles) == 0 {
		return fmt.Errorf("reading %s: there is no bundle at that path in %s", in.Name, tagList(barren))
	}
	in.tags.pass(barren, "there is no bundle at that path")
	in.tags.pass(repeating, "another tag has the same bundle, with the same version")
	return in.opener.gitFailure()
}

func (t *tags) pass(names []string, why string) {
	if len(names) > 0 {
		t.passed = append(t.passed, finding.Unchecked{What: tagList(names) + " passed over", Why: why})
	}
}

func (o *Opener) bundlesInRevision(ctx context.Context, ref string) ([]*bundle.Source, error) {
	place, err := o.git.Open(ctx, ref)
	if errors.Is(err, git.ErrNoPath) || err == nil && !place.IsFolder() {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return bundle.FindFS(ctx, place.FS(), ref)
}

// isTagged reports whether one of the other inputs has that very bundle in a tag, as
// is so of the working tree's bundle between releases.
func isTagged(s *bundle.Source, own *Input, inputs []*Input) bool {
	return own.tags == nil && slices.ContainsFunc(inputs, func(in *Input) bool {
		if in.tags == nil {
			return false
		}
		b, _ := new(bundle.Reader).Read(s) // its faults are reported when it is built
		return in.tags.fingerprints[fingerprint(b)]
	})
}

// fingerprint is equal for bundles that give a catalog the same content.
func fingerprint(b *bundle.Bundle) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q %q %q\n", b.Package, b.Name, b.Channels, b.DefaultChannel)
	if b.Name == "" {
		fmt.Fprintln(hash, b.Dir) // what could not be read is like no other
	}
	for _, o := range b.Objects {
		hash.Write(o.JSON)
	}
	fmt.Fprintf(hash, "%q", slices.Sorted(maps.Keys(b.Pos.Properties)))
	return string(hash.Sum(nil))
}

func namedAfter(tag string, v graph.Version) bool {
	named, ok := graph.VersionInName(path.Base(tag))
	return ok && named.String() == v.String()
}

// tagList names every tag, as the user must be able to look each one up.
func tagList(names []string) string {
	if len(names) == 1 {
		return "tag " + names[0]
	}
	return "tags " + strings.Join(names[:len(names)-1], ", ") + " and " + names[len(names)-1]
}

// checkVersions reports the tags of a package whose bundle was not given the
// version of its release. That is the cause of two bundles with one name or
// version, which is then not reported again.
func (t *tags) checkVersions(r *build.Result) {
	byVersion := map[string][]*bundle.Bundle{}
	for _, b := range r.Bundles {
		if t.of[b.Dir] != nil && b.Name != "" {
			byVersion[b.Version.String()] = append(byVersion[b.Version.String()], b)
		}
	}
	for version, bundles := range byVersion {
		f, faulty := t.versionFault(version, bundles)
		if !faulty {
			continue
		}
		r.Findings = slices.DeleteFunc(r.Findings, func(other finding.Finding) bool {
			repeats := other.Rule == "duplicate-name" || other.Rule == "duplicate-version"
			return repeats && slices.ContainsFunc(bundles, func(b *bundle.Bundle) bool { return b.Name == other.Bundle })
		})
		r.Findings = append(r.Findings, f)
	}
	finding.Sort(r.Findings)
}

// versionFault judges the bundles that have one version.
func (t *tags) versionFault(version string, bundles []*bundle.Bundle) (finding.Finding, bool) {
	var names []string
	for _, b := range bundles {
		names = append(names, t.of[b.Dir]...)
	}
	last := bundles[len(bundles)-1]
	f := finding.Finding{Rule: "tag-version", Severity: finding.Error, Position: last.Pos.Version, Package: last.Package, Bundle: last.Name}
	released := slices.IndexFunc(bundles, func(b *bundle.Bundle) bool { return namedAfter(t.of[b.Dir][0], b.Version) })
	leaveOut := finding.Hint{Text: "leave them out", Option: "exclude"}
	switch {
	case version == "0.0.0" && released < 0:
		f.Message = fmt.Sprintf("the bundle has the placeholder version 0.0.0 in %s", tagList(names))
		f.Detail = "Its real version was set outside git, so this is not the bundle that was released."
		for _, b := range bundles {
			leaveOut.Values = append(leaveOut.Values, b.Name)
		}
		leaveOut.Values = slices.Compact(leaveOut.Values)
	case len(bundles) > 1:
		kept := bundles[max(released, 0)]
		f.Message = fmt.Sprintf("%s have different bundles of version %s", tagList(names), version)
		f.Detail = "A catalog can hold only one of them."
		leaveOut.Text = "to keep that of " + t.of[kept.Dir][0] + ", leave out the rest"
		for _, b := range bundles {
			if b != kept {
				leaveOut.Values = append(leaveOut.Values, b.Dir)
			}
		}
	default:
		return f, false
	}
	f.Fix, f.Hints = "narrow the pattern of tags", []finding.Hint{leaveOut}
	return f, true
}
