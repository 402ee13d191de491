package project

import (
	"context"
	"iter"
	"path/filepath"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// BuildOptions adjust one run of Build.
type BuildOptions struct {
	// Catalogs, Fresh and Metadata are those of source.Options. With Fresh a
	// package also keeps nothing of what the output has of it.
	Catalogs        []string
	Fresh, Metadata bool
	// DryRun works out the files, and writes none.
	DryRun bool
	// Strict refuses a package that has warnings.
	Strict bool
	// Waiting, if set, is called if another process holds up the build.
	Waiting func()
}

// Outcome is what became of one package, or of sources that made none.
type Outcome struct {
	*source.Built
	// OpenShift is that of its recipe, and Dir the folder of its catalog.
	OpenShift, Dir string
	// Refused is true if its findings keep it from being published.
	Refused bool
	// Files are those that were out of date. They have been written, unless the
	// package is refused or this is a dry run.
	Files []build.File
}

// Build makes the packages of the recipes, one at a time, and writes each that is
// sound into the project's Output; for an OpenShift version, into the folder of
// that name in it. With no Output it writes nothing. A package that is refused does
// not stop the others. An error ends the sequence.
func (p *Project) Build(ctx context.Context, o BuildOptions, recipes ...*source.Recipe) iter.Seq2[*Outcome, error] {
	return func(yield func(*Outcome, error) bool) {
		if p.Output != "" && !o.DryRun {
			unlock, err := disk.Lock(ctx, p.Output, o.Waiting)
			if err != nil {
				yield(nil, err)
				return
			}
			defer unlock()
		}
		for _, recipe := range recipes {
			options := p.optionsFor(recipe, o)
			for built, err := range recipe.Packages(ctx, options) {
				outcome := &Outcome{Built: built, OpenShift: recipe.OpenShift, Dir: options.Output}
				if err == nil {
					err = p.save(ctx, outcome, o)
				}
				if err != nil {
					yield(nil, err)
					return
				}
				if !yield(outcome, nil) {
					return
				}
			}
		}
	}
}

func (p *Project) optionsFor(recipe *source.Recipe, o BuildOptions) source.Options {
	options := source.Options{Build: p.Options, Output: p.Output, Catalogs: o.Catalogs, Fresh: o.Fresh, Metadata: o.Metadata}
	if p.Output != "" && recipe.OpenShift != "" {
		options.Output = filepath.Join(p.Output, recipe.OpenShift)
	}
	if !o.Fresh {
		options.Build.Over = options.Output
	}
	return options
}

// save works out the files of a package, which may add findings, and writes them
// if it is then sound.
func (p *Project) save(ctx context.Context, outcome *Outcome, o BuildOptions) (err error) {
	r := outcome.Result
	if outcome.Dir != "" && r.Package != nil && !r.Failed() {
		if outcome.Files, err = r.Files(ctx, outcome.Dir, p.Format); err != nil {
			return err
		}
	}
	outcome.Refused = r.Failed() || o.Strict && finding.Count(r.Findings, finding.Warning) > 0
	if outcome.Refused || o.DryRun || len(outcome.Files) == 0 {
		return nil
	}
	return build.Write(ctx, outcome.Files)
}
