// Package fix carries out the edits that findings about a catalog offer, as
// far as that adds no error. It works in memory.
package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Result is what fixing a catalog comes to.
type Result struct {
	// Changes holds only files that change.
	Changes []disk.Change
	// Fixed are the findings that are gone, at the positions they had.
	Fixed []finding.Finding
	// Skipped are those whose edits were not made.
	Skipped []Skip
}

// Skip is a fix that was left out.
type Skip struct {
	finding.Finding
	Reason string
}

// Offered reports whether Catalog tries a finding's edits.
func Offered(f finding.Finding) bool {
	return len(f.Edits) > 0 && (!f.Preexisting || f.Severity == finding.Error)
}

// state is a version of the catalog with its findings.
type state struct {
	files    []catalog.File
	findings []finding.Finding
	fixed    []finding.Finding
}

type fixer struct {
	ctx     context.Context
	name    string
	options lint.Options
	// err is that of ctx.
	err error
}

// mostRounds bounds how often one fix may uncover another.
const mostRounds = 8

// Catalog fixes what it can. The only error is that of ctx.
func Catalog(ctx context.Context, c *catalog.Catalog, o lint.Options) (Result, error) {
	x := &fixer{ctx: ctx, name: c.Name, options: o}
	now := x.check(c.Files)
	var result Result
	if unread := slices.IndexFunc(c.Problems, func(f finding.Finding) bool { return f.Rule == yamldoc.RuleUnreadable }); unread >= 0 {
		return skipAll(offers(now), c.Problems[unread].File+" cannot be read, and may hold what seems to be missing"), x.err
	}
	// A fix that was left out may be safe once others are made.
	for range mostRounds {
		before := len(now.fixed)
		now, result.Skipped = x.advance(now)
		if len(now.fixed) == before {
			break
		}
	}
	for i, f := range now.files {
		if change := (disk.Change{Path: f.Name, Old: c.Files[i].Data, New: f.Data}); !change.Empty() {
			result.Changes = append(result.Changes, change)
		}
	}
	result.Fixed = now.fixed
	refusals, err := save.Check(ctx, c, result.Changes)
	if len(refusals) > 0 {
		result = skipAll(now.fixed, refusals[0].Location()+": "+refusals[0].Message)
	}
	return result, cmp.Or(x.err, err)
}

func skipAll(findings []finding.Finding, reason string) Result {
	var result Result
	for _, f := range findings {
		result.Skipped = append(result.Skipped, Skip{f, reason})
	}
	return result
}

// advance makes the fixes on offer that are safe together. One may uncover an
// error that the next mends, so it tries them all before it tries halves.
func (x *fixer) advance(start state) (end state, skipped []Skip) {
	end = start
	var good []finding.Finding
	var sift func([]finding.Finding)
	sift = func(some []finding.Finding) {
		switch next, reason := x.attempt(start, slices.Concat(good, some)); {
		case reason == "":
			good, end = append(good, some...), next
		case len(some) == 1:
			skipped = append(skipped, Skip{some[0], reason})
		case x.err == nil:
			sift(some[:len(some)/2])
			sift(some[len(some)/2:])
		}
	}
	sift(offers(start))
	return end, skipped
}

func offers(s state) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(s.findings), func(f finding.Finding) bool { return !Offered(f) })
}

func (x *fixer) check(files []catalog.File) state {
	s := state{files: files}
	c, err := catalog.Parse(x.ctx, x.name, files...)
	if err == nil {
		s.findings, err = lint.Check(x.ctx, c, x.options)
	}
	if err != nil {
		x.err = err
	}
	return s
}

// attempt makes the fixes, and those of the findings that they uncover. It
// gives a reason if no outcome on the way is free of new errors.
func (x *fixer) attempt(start state, fixes []finding.Finding) (best state, reason string) {
	best, accepted := start, len(fixes) == 0
	for now, round := start, 0; len(fixes) > 0 && round < mostRounds && x.err == nil; round++ {
		files, err := Apply(now.files, fixes)
		if err != nil {
			reason = "the file cannot be edited safely: " + err.Error()
			break
		}
		next := x.check(files)
		next.fixed = slices.Concat(now.fixed, fixes)
		if added := slices.DeleteFunc(without(next.findings, start.findings), func(f finding.Finding) bool { return f.Severity != finding.Error }); len(added) > 0 {
			reason = fmt.Sprintf("then %s [%s]", added[0].Message, added[0].Rule)
		} else if len(without(fixes, without(now.findings, next.findings))) > 0 {
			reason = "the edit does not mend it"
			break
		} else {
			best, accepted = next, true
		}
		now, fixes = next, without(offers(next), start.findings)
	}
	if accepted {
		return best, ""
	}
	return start, reason
}

// without returns the findings that others lacks, wherever they are written.
func without(findings, others []finding.Finding) []finding.Finding {
	marked := slices.Clone(findings)
	for i := range marked {
		marked[i].Preexisting = false
	}
	finding.MarkPreexisting(marked, others)
	var rest []finding.Finding
	for i, f := range findings {
		if !marked[i].Preexisting {
			rest = append(rest, f)
		}
	}
	return rest
}
