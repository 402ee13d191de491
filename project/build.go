package project

import (
	"bytes"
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
	// package is refused or this is a dry run. One that it shares may have the changes
	// of other packages too.
	Files []build.File
	// Repeats has the paths of those Files that an earlier outcome had just the same.
	Repeats map[string]bool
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
		made, q := map[string]bool{}, &queue{BuildOptions: b.BuildOptions, batch: build.Batch{Dir: job.Output, Format: b.Format}, yield: yield}
		for built, err := range job.Recipe.Packages(ctx, options) {
			outcome := &Outcome{Built: built, Target: job.Target}
			if err == nil {
				err = b.checkArrival(ctx, job, outcome)
			}
			if err != nil {
				q.fail(ctx, err)
				return
			}
			made[built.Name] = true
			if !q.add(ctx, outcome) {
				return
			}
		}
		if findings := b.checkDepartures(job, made); len(findings) > 0 {
			if !q.add(ctx, &Outcome{Built: &source.Built{Result: &build.Result{Findings: findings}}, Target: job.Target}) {
				return
			}
		}
		q.flush(ctx)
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

// queue keeps the outcomes of a job in order while some wait in a batch to be written.
// Its methods are false once the sequence has ended.
type queue struct {
	BuildOptions
	batch   build.Batch
	waiting []*Outcome
	yield   func(*Outcome, error) bool
}

func (q *queue) refuses(r *build.Result) bool {
	return r.Failed() || q.Strict && finding.Count(r.Findings, finding.Warning) > 0
}

func (q *queue) add(ctx context.Context, outcome *Outcome) bool {
	r, due := outcome.Result, len(q.waiting) == 0
	if q.batch.Dir != "" && r.Package != nil && !r.Failed() {
		var err error
		if due, err = q.batch.Add(ctx, r, !q.DryRun && !q.refuses(r)); err != nil {
			return q.fail(ctx, err)
		}
	}
	q.waiting = append(q.waiting, outcome)
	return !due || q.flush(ctx)
}

// flush saves the waiting packages, which may add findings, and yields their outcomes.
func (q *queue) flush(ctx context.Context) bool {
	files, err := q.batch.Flush(ctx)
	if err != nil {
		q.yield(nil, err)
		return false
	}
	waiting, given := q.waiting, map[string][]byte{}
	q.waiting = nil
	for _, outcome := range waiting {
		outcome.Files, outcome.Refused = files[outcome.Result], q.refuses(outcome.Result)
		outcome.Repeats = map[string]bool{}
		for _, f := range outcome.Files {
			if content, again := given[f.Path]; again && bytes.Equal(content, f.New) {
				outcome.Repeats[f.Path] = true
			} else if !outcome.Refused {
				given[f.Path] = f.New
			}
		}
		if !q.yield(outcome, nil) {
			return false
		}
	}
	return true
}

// fail ends the sequence with the error, after saving the packages that were sound.
func (q *queue) fail(ctx context.Context, err error) bool {
	if q.flush(ctx) {
		q.yield(nil, err)
	}
	return false
}
