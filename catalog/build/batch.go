package build

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
)

// A Batch saves the packages of one run to a folder. Where many share a file, such as
// one index.yaml, it edits and writes that file once for them all, and not for each.
type Batch struct {
	// Dir and Format are as for Result.Files.
	Dir    string
	Format catalog.Format

	waiting []member
	// held is the size of the waiting packages, and shared that of the files they wait for.
	held, shared int
	files        map[*Result][]File
}

type member struct {
	*Result
	write bool
}

// mostHeld is the size of packages that may wait, beyond that of the files which they
// share. So memory is bounded, and writing those again costs less than the packages did.
const mostHeld = 64 << 20

// Add takes a result that has not Failed, whose files are only worked out unless write
// is set. It reports whether to Flush now.
func (b *Batch) Add(ctx context.Context, r *Result, write bool) (due bool, err error) {
	output, err := r.output(b.Dir)
	if err != nil {
		return false, err
	}
	shared, err := output.Shared(ctx, r.Name)
	b.waiting, b.held, b.shared = append(b.waiting, member{r, write}), b.held+r.size(), max(b.shared, shared)
	return b.shared == 0 || b.held > mostHeld+b.shared, err
}

// size is roughly the memory that the result holds, in bytes.
func (r *Result) size() int {
	size := 0
	for _, b := range r.Bundles {
		for _, f := range b.Files() {
			size += len(f)
		}
	}
	for _, b := range r.Package.Bundles {
		for _, p := range b.Properties {
			size += len(p.Value)
		}
	}
	return size
}

// Flush saves the results that were added, and returns the files that were out of date
// for each. A shared file is given with the changes of all. A result may come to have
// Failed, and is then not written.
func (b *Batch) Flush(ctx context.Context) (map[*Result][]File, error) {
	waiting := b.waiting
	b.waiting, b.held, b.shared, b.files = nil, 0, 0, map[*Result][]File{}
	for len(waiting) > 0 {
		first := waiting[0]
		var alike, rest []member
		for _, m := range waiting {
			if m.write == first.write && m.outputs == first.outputs && (m.Existing == nil) == (first.Existing == nil) {
				alike = append(alike, m)
			} else {
				rest = append(rest, m)
			}
		}
		if err := b.save(ctx, alike); err != nil {
			return nil, err
		}
		waiting = rest
	}
	return b.files, nil
}

// save takes the members in halves if they cannot be saved together, so that one which
// is refused gets its own findings and does not stop the others.
func (b *Batch) save(ctx context.Context, members []member) error {
	var files []File
	var err error
	if len(members) == 1 {
		r := members[0].Result
		if files, err = r.Files(ctx, b.Dir, b.Format); err != nil {
			return err
		}
		if b.files[r] = files; r.Failed() {
			return nil
		}
	} else {
		var together bool
		if files, together, err = b.plan(ctx, members); err != nil {
			return err
		}
		if !together {
			return b.saveHalves(ctx, members)
		}
	}
	if !members[0].write {
		return nil
	}
	return Write(ctx, files)
}

func (b *Batch) saveHalves(ctx context.Context, members []member) error {
	if err := b.save(ctx, members[:len(members)/2]); err != nil {
		return err
	}
	return b.save(ctx, members[len(members)/2:])
}

// plan is Result.Files for several packages. It is false if any would be refused, or
// needs a treatment of its own.
func (b *Batch) plan(ctx context.Context, members []member) ([]File, bool, error) {
	packages := make([]*catalog.Package, len(members))
	for i, m := range members {
		packages[i] = m.Package
	}
	output := members[0].outputs.at(filepath.Clean(b.Dir))
	c, err := output.Load(ctx, save.Owners(packages...)...)
	if err != nil {
		return nil, false, err
	}
	o := members[0].saveOptions(c, b.Format)
	if slices.ContainsFunc(members, func(m member) bool { return m.followsSibling(c) || m.saveOptions(c, b.Format) != o }) {
		return nil, false, nil
	}
	for _, m := range members {
		m.prepare(output, c, o)
	}
	plan, err := output.Plan(ctx, c, o, packages...)
	if err != nil || len(plan.Findings) > 0 {
		return nil, false, err
	}
	for i, changes := range plan.Share(c, packages) {
		b.files[members[i].Result] = asFiles(changes)
	}
	for _, f := range output.Stray(c) {
		members[0].add(f)
	}
	members[0].tidy()
	return asFiles(plan.Changes), true, nil
}
