// Package build makes catalog packages out of bundles, and checks each with
// package lint.
package build

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/parallel"
)

// Options adjust a build. The zero value needs no registry and no settings.
type Options struct {
	// Mode overrides each package's ci.yaml, which overrides graph.Semver.
	Mode graph.Mode
	// NoBridges leaves channels unlinked, as a mode from ci.yaml does.
	NoBridges bool
	// Image names each bundle's image. Without it, a bundle that was not
	// pulled from one has its objects inline.
	Image *ImageTemplate
	// BundleObjects writes olm.bundle.object beside an image, in place of
	// olm.csv.metadata.
	BundleObjects bool
	// Exclude leaves out bundles, each given by its name, version or folder.
	Exclude []string
	// Lint adjusts the check of each package.
	Lint lint.Options
	// Progress, if set, is told how many bundles have been read. It may be
	// called from several goroutines at once.
	Progress func(done, total int)
}

// Result is the outcome for one package.
type Result struct {
	// Name is empty for findings that belong to no package.
	Name string
	// Package is nil if a bundle could not be read. It must not be published
	// if Failed.
	Package *catalog.Package
	// Bundles are those that went into it, oldest first.
	Bundles []*bundle.Bundle
	Mode    graph.Mode
	// ModeFile is the ci.yaml that chose the mode, if one did.
	ModeFile string
	Bridges  []graph.Bridge
	// Findings are sorted.
	Findings []finding.Finding
}

// Failed reports whether the findings hold an error.
func (r *Result) Failed() bool { return finding.Count(r.Findings, finding.Error) > 0 }

// Packages builds the packages that the sources make up, one at a time and in
// order of name, so that only one need be in memory. A package with errors
// does not stop the others. An error is that of ctx or the options, and ends
// the sequence.
func Packages(ctx context.Context, sources []*bundle.Source, o Options) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		b := builder{Options: o, total: len(sources), exclusions: newExclusions(o.Exclude)}
		for _, g := range b.group(sources) {
			r, err := b.build(ctx, g)
			if r != nil && len(r.Bundles)+len(r.Findings) == 0 {
				continue // all of it is excluded
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
		if unused := b.exclusions.unused(); len(unused) > 0 {
			yield(&Result{Findings: unused}, nil)
		}
	}
}

type builder struct {
	Options
	exclusions *exclusions
	done       atomic.Int64
	total      int
}

func (b *builder) build(ctx context.Context, g group) (*Result, error) {
	r := &Result{Name: g.name}
	defer r.tidy()
	if err := b.read(ctx, g.sources, r); err != nil {
		return nil, err
	}
	if r.Failed() || len(r.Bundles) == 0 {
		return r, nil
	}
	r.chooseMode(b.Mode)
	if r.checkBundles(); r.Failed() {
		return r, nil
	}
	releases := make([]graph.Release, len(r.Bundles))
	for i, read := range r.Bundles {
		releases[i] = read.Release
	}
	linked, err := graph.Link(releases, graph.LinkOptions{Mode: r.Mode, NoBridges: b.NoBridges || r.ModeFile != ""})
	if err != nil {
		return nil, err
	}
	r.Bridges = linked.Bridges
	if err := b.assemble(r, linked); err != nil {
		return nil, err
	}
	findings, err := lint.Check(ctx, &catalog.Catalog{Name: g.name, Packages: []*catalog.Package{r.Package}}, b.Lint)
	if err != nil {
		return nil, err
	}
	r.Findings = append(r.Findings, findings...)
	r.offerExclusion()
	return r, nil
}

func (b *builder) read(ctx context.Context, sources []*bundle.Source, r *Result) error {
	type outcome struct {
		bundle   *bundle.Bundle
		findings []finding.Finding
	}
	var reader bundle.Reader
	outcomes, err := parallel.Map(ctx, sources, func(s *bundle.Source) outcome {
		read, findings := reader.Read(s)
		if b.Progress != nil {
			b.Progress(int(b.done.Add(1)), b.total)
		}
		return outcome{read, findings}
	})
	if err != nil {
		return fmt.Errorf("reading bundles: %w", err)
	}
	for _, o := range outcomes {
		if b.exclusions.match(o.bundle) {
			continue
		}
		for _, f := range o.findings {
			r.add(orExclude(f, o.bundle))
		}
		r.Bundles = append(r.Bundles, o.bundle)
	}
	slices.SortStableFunc(r.Bundles, func(a, b *bundle.Bundle) int { return a.Compare(b.Bundle) })
	return nil
}

func (r *Result) add(f finding.Finding) {
	f.Package = r.Name
	r.Findings = append(r.Findings, f)
}

// tidy sorts the findings. A fault in a CSV recurs in each of its channels,
// and is kept once.
func (r *Result) tidy() {
	finding.Sort(r.Findings)
	type cause struct {
		at            finding.Position
		rule, message string
	}
	seen := map[cause]bool{}
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		c := cause{f.Position, f.Rule, f.Message}
		again := seen[c]
		seen[c] = true
		return again
	})
}
