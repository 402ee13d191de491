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

// Job is a catalog to be built: where it goes, and what it is made from.
type Job struct {
	Target
	Recipe *source.Recipe
}

// Jobs opens the sources of the targets that Select returns for the names.
func (p *Project) Jobs(ctx context.Context, opener *source.Opener, names ...string) ([]Job, error) {
	targets, err := p.Select(names...)
	if err != nil {
		return nil, err
	}
	var jobs []Job
	for _, t := range targets {
		inputs, err := opener.OpenAll(ctx, t.Sources...)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, Job{t, source.NewRecipe(inputs...)})
	}
	return jobs, nil
}

// PerOpenShift divides the job as source.Recipe.PerOpenShift does. Each version's
// catalog goes to the folder of that name in the job's output.
func (j Job) PerOpenShift(ctx context.Context, versions ...string) ([]Job, error) {
	recipes, err := j.Recipe.PerOpenShift(ctx, versions, j.Output)
	jobs := make([]Job, len(recipes))
	for i, recipe := range recipes {
		jobs[i] = Job{Target{Output: j.Output}, recipe}
		if v := recipe.OpenShift; v != "" {
			jobs[i].Target = Target{OpenShift: []string{v}, Output: filepath.Join(j.Output, v)}
		}
	}
	return jobs, err
}

// BuildOptions adjust one run of Build.
type BuildOptions struct {
	// Catalogs, Fresh and Metadata are those of source.Options. With Fresh a
	// package also keeps nothing of what the output has of it.
	Catalogs        []string
	Fresh, Metadata bool
	// Opener, if set, opens what each target has published, and its packages are
	// checked against that. Otherwise they are checked against its output.
	Opener *source.Opener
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
	Target Target
	// Refused is true if its findings keep it from being published.
	Refused bool
	// Files are those that were out of date. They have been written, unless the
	// package is refused or this is a dry run.
	Files []build.File
}

// Build makes the packages of the jobs, one at a time, and writes each that is
// sound into its job's Output, if there is one. It also checks the upgrade of
// OpenShift that leads to each package from an earlier job's. A package that is
// refused does not stop the others, and a new output starts as its nearest
// neighbour is. An error ends the sequence.
func (p *Project) Build(ctx context.Context, o BuildOptions, jobs ...Job) iter.Seq2[*Outcome, error] {
	return func(yield func(*Outcome, error) bool) {
		unlock, err := lockOutputs(ctx, jobs, o)
		if err != nil {
			yield(nil, err)
			return
		}
		defer unlock()
		b := builder{Project: p, BuildOptions: o, earlier: map[string]earlierPackage{}}
		for _, job := range jobs {
			for outcome, err := range b.run(ctx, job) {
				if !yield(outcome, err) || err != nil {
					return
				}
			}
		}
	}
}

func lockOutputs(ctx context.Context, jobs []Job, o BuildOptions) (unlock func(), err error) {
	var outputs []string
	for _, job := range jobs {
		if job.Output != "" && !o.DryRun {
			outputs = append(outputs, job.Output)
		}
	}
	if len(outputs) == 0 {
		return func() {}, nil
	}
	return disk.Lock(ctx, disk.Common(outputs...), o.Waiting)
}

// builder is a build under way.
type builder struct {
	*Project
	BuildOptions
	// earlier holds each package as the last job for an OpenShift version made it.
	earlier map[string]earlierPackage
}

func (b *builder) run(ctx context.Context, job Job) iter.Seq2[*Outcome, error] {
	return func(yield func(*Outcome, error) bool) {
		options, err := b.options(ctx, job.Target)
		if err != nil {
			yield(nil, err)
			return
		}
		made := map[string]bool{}
		for built, err := range job.Recipe.Packages(ctx, options) {
			outcome := &Outcome{Built: built, Target: job.Target}
			if err == nil {
				err = b.checkArrival(ctx, job, outcome)
			}
			if err == nil {
				err = b.save(ctx, outcome)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			made[built.Name] = true
			if !yield(outcome, nil) {
				return
			}
		}
		if findings := b.checkDepartures(job, made); len(findings) > 0 {
			outcome := &Outcome{Built: &source.Built{Result: &build.Result{Findings: findings}}, Target: job.Target}
			yield(outcome, b.save(ctx, outcome))
		}
	}
}

func (b *builder) options(ctx context.Context, t Target) (source.Options, error) {
	o := b.OptionsFor(t)
	o.Catalogs, o.Fresh, o.Metadata = b.Catalogs, b.Fresh, o.Metadata || b.Metadata
	if !b.Fresh {
		o.Build.Over, o.Build.Like = t.Output, o.Neighbours
	}
	if b.Opener == nil || t.Published == "" {
		return o, nil
	}
	published, err := b.Opener.OpenBaseline(ctx, t.Published)
	if err == nil && !published.Absent {
		o.Build.Lint.Against, err = published.Catalog(ctx, b.OptionsFor(t))
	}
	return o, err
}

// save works out the files of a package, which may add findings, and writes them
// if it is then sound.
func (b *builder) save(ctx context.Context, outcome *Outcome) (err error) {
	r := outcome.Result
	if dir := outcome.Target.Output; dir != "" && r.Package != nil && !r.Failed() {
		if outcome.Files, err = r.Files(ctx, dir, b.Format); err != nil {
			return err
		}
	}
	outcome.Refused = r.Failed() || b.Strict && finding.Count(r.Findings, finding.Warning) > 0
	if outcome.Refused || b.DryRun || len(outcome.Files) == 0 {
		return nil
	}
	return build.Write(ctx, outcome.Files)
}
