// Package build makes catalog packages out of bundles, and checks each with
// package lint.
package build

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
)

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
	// Existing is the package as Options.Over has it, or nil.
	Existing *catalog.Catalog

	// sibling is the package as one of Options.Like has it, if there is no Existing.
	sibling *catalog.Catalog
	// known are the bundles that a reference in the options can mean: all that
	// were read, even if left out, and those of the existing package.
	known []graph.Bundle
	// gone are the names of bundles that were left out as withdrawn or pruned.
	gone []string
	// omitted are the bundles that Options.Omit picked.
	omitted []*bundle.Bundle
	// outputs is shared by the Results of a run.
	outputs *outputs
}

// Failed reports whether the findings hold an error.
func (r *Result) Failed() bool { return finding.Count(r.Findings, finding.Error) > 0 }

// Packages builds the packages that the sources make up, one at a time and in
// order of name, so that only one need be in memory, with the first few bundles
// of the next. A package with errors does not stop the others. An error is that
// of ctx or the options, and ends the sequence.
func Packages(ctx context.Context, sources []*bundle.Source, o Options) iter.Seq2[*Result, error] {
	return each(ctx, sources, o, true)
}

// Read is Packages without the linking. Each Result has its Bundles, in the
// channels that the options give them, and its Mode; Link does the rest.
func Read(ctx context.Context, sources []*bundle.Source, o Options) iter.Seq2[*Result, error] {
	return each(ctx, sources, o, false)
}

func each(ctx context.Context, sources []*bundle.Source, o Options, link bool) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		b := builder{Options: o, total: len(sources), exclusions: newExclusions(o), folder: folder{dir: o.Over, like: o.Like}}
		groups := b.group(sources)
		if o.forOnePackage() && len(groups) > 1 && groups[len(groups)-2].name != "" {
			yield(nil, errors.New("the sources hold several packages, so withdrawn, pruneBelow, promotions, deprecations and digests must be set under packages"))
			return
		}
		var next readAhead
		defer next.stop()
		for i, g := range groups {
			r, err := b.read(ctx, g.name, next.take(g), link)
			if i+1 < len(groups) {
				next.start(ctx, groups[i+1])
			}
			if err == nil && len(r.Bundles)+len(r.Findings) == 0 {
				continue // all of it is excluded
			}
			if err == nil && link {
				err = r.Link(ctx, o)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(r, nil) {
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
	folder     folder
	done       atomic.Int64
	total      int
}

// read gathers a package's bundles. With lenient, one that is to be withdrawn
// or pruned may be unreadable.
func (b *builder) read(ctx context.Context, name string, reads bundleReads, lenient bool) (*Result, error) {
	r := &Result{Name: name}
	defer r.tidy()
	if err := b.folder.load(ctx, r); err != nil {
		return nil, err
	}
	outcomes, err := parallel.Map(ctx, reads, func(read func() outcome) outcome {
		out := read()
		if b.Progress != nil {
			b.Progress(int(b.done.Add(1)), b.total)
		}
		return out
	})
	if err != nil {
		return nil, fmt.Errorf("reading bundles: %w", err)
	}
	var all []*bundle.Bundle
	for _, out := range outcomes {
		all = append(all, out.bundle)
		if out.bundle.Name != "" {
			r.known = append(r.known, out.bundle.Bundle)
		}
	}
	r.remember(b.Options)
	o, excluded := r.Resolve(b.Options), b.exclusions.match(r, all)
	wasDropped, given := droppedFrom(r.existing()), relink.GivenIn(r.existing())
	for _, out := range outcomes {
		read := out.bundle
		if excluded[read] {
			continue
		}
		unreadable := finding.Count(out.findings, finding.Error) > 0
		if wasDropped(read.Bundle) || lenient && unreadable && o.drops(read.Bundle) {
			r.gone = append(r.gone, read.Name)
			continue
		}
		o.place(read, given[read.Name])
		r.giveRange(read, o)
		if r.omit(read, o) {
			continue
		}
		for _, f := range out.findings {
			r.add(orExclude(f, read))
		}
		r.Bundles = append(r.Bundles, read)
	}
	slices.SortStableFunc(r.Bundles, func(a, b *bundle.Bundle) int { return a.Compare(b.Bundle) })
	if !r.Failed() && len(r.Bundles) > 0 {
		r.chooseMode(o.Mode)
	}
	r.closeHoles()
	return r, nil
}

// Link makes and checks the Package of a Result from Read, unless it has Failed.
func (r *Result) Link(ctx context.Context, o Options) error {
	_, listed := o.Packages[r.Name]
	o = r.Resolve(o)
	defer r.tidy()
	if r.Failed() || len(r.Bundles) == 0 {
		return nil
	}
	r.checkBundles()
	if r.Failed() {
		return nil
	}
	sources := slices.Concat(r.Bundles, r.omitted)
	if err := r.assemble(ctx, o); err != nil || r.Package == nil {
		return err
	}
	r.trim(o, true)
	if err := r.check(ctx, o); err != nil {
		return err
	}
	r.offerExclusion()
	if r.Existing != nil {
		r.explainLosses(sources, o, !listed && o.forOnePackage())
	}
	return nil
}

// LinkOptions returns how the package is linked.
func (r *Result) LinkOptions(o Options) graph.LinkOptions {
	return graph.LinkOptions{Mode: r.Mode, NoBridges: o.For(r.Name).NoBridges || r.ModeFile != ""}
}

func (r *Result) add(f finding.Finding) {
	f.Package = r.Name
	r.Findings = append(r.Findings, f)
}

// tidy sorts the findings. A fault in a CSV recurs in each of its channels,
// and is kept once.
func (r *Result) tidy() {
	finding.Sort(r.Findings)
	r.Findings = finding.Distinct(r.Findings)
}
