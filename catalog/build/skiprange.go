package build

import (
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/blang/semver/v4"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/graph"
)

// RangeTemplate gives each bundle a skipRange.
type RangeTemplate struct{ template *template.Template }

type rangeFields struct {
	Version      string
	Major, Minor uint64
}

// ParseRangeTemplate reads a Go template over .Version, .Major and .Minor, such as
// ">=0.1.0 <{{.Version}}". The version has no build metadata, which ranges ignore.
func ParseRangeTemplate(text string) (*RangeTemplate, error) {
	parsed, err := template.New("skipRange").Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the skipRange does not parse: %w", err)
	}
	t := &RangeTemplate{parsed}
	// It is high enough to be above any version that the text names.
	sample := graph.Version{Semver: semver.Version{Major: 99999999, Minor: 9, Patch: 9}}
	_, r, err := t.execute(sample)
	switch {
	case err != nil:
		return nil, err
	case r.Empty():
		return nil, fmt.Errorf("the skipRange %q holds no version", text)
	case r.Contains(sample) || !r.Above(sample).Empty():
		return nil, fmt.Errorf("the skipRange %q must end below the bundle's own version, as with <{{.Version}}", text)
	}
	return t, nil
}

func (t *RangeTemplate) execute(v graph.Version) (string, graph.Range, error) {
	v.Semver.Build = nil
	var text strings.Builder
	if err := t.template.Execute(&text, rangeFields{v.Semver.String(), v.Semver.Major, v.Semver.Minor}); err != nil {
		return "", graph.Range{}, fmt.Errorf("the skipRange can use .Version, .Major and .Minor: %w", err)
	}
	r, err := graph.ParseRange(text.String())
	if err != nil {
		return "", graph.Range{}, fmt.Errorf(`the skipRange is not a range such as ">=0.1.0 <{{.Version}}": %w`, err)
	}
	return text.String(), r, nil
}

// For returns the skipRange of a bundle, cut off below its version. It is empty
// if that leaves no version.
func (t *RangeTemplate) For(v graph.Version) string {
	text, r, err := t.execute(v)
	switch {
	case err != nil || r.Below(v).Empty():
		return ""
	case r.Contains(v) || !r.Above(v).Empty():
		return r.Below(v).String()
	}
	return text
}

// giveRange applies the options' SkipRange to a bundle that is about to be linked.
// One that is published needs none, as a build keeps the range that it has.
func (r *Result) giveRange(b *bundle.Bundle, o Options) {
	was := r.existing()
	published := was != nil && was.Bundle(b.Name) != nil
	if o.SkipRange != nil && b.SkipRange == "" && !published {
		b.SkipRange, b.Pos.SkipRange = o.SkipRange.For(b.Version), b.Pos.Name
	}
}

// giveRanges applies the options' SkipRange to the entries of a package that was
// linked by what cannot say one. An entry that is published keeps the range that it has.
func (r *Result) giveRanges(o Options) {
	if o.SkipRange == nil {
		return
	}
	g, published := r.Package.Graph(), graph.New(graph.Package{})
	if was := r.existing(); was != nil {
		published = was.Graph()
	}
	r.Package.Channels = slices.Clone(r.Package.Channels)
	for i, c := range r.Package.Channels {
		own := *c
		own.Entries = slices.Clone(c.Entries)
		for j := range own.Entries {
			e := &own.Entries[j]
			b, known := g.Bundle(e.Name)
			switch {
			case e.SkipRange != "" || !known:
			case lists(published, c.Name, e.Name):
				old, _ := published.Chain(c.Name).Entry(e.Name)
				e.SkipRange, e.SkipRangePos = old.SkipRange, e.Pos
			default:
				e.SkipRange, e.SkipRangePos = o.SkipRange.For(b.Version), e.Pos
			}
		}
		r.Package.Channels[i] = &own
	}
}
