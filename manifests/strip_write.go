package manifests

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

var errStdin = errors.New("standard input is not a file; its result is a stream")

// Apply changes the files where they are, which must be on disk.
func (r *Stripped) Apply(ctx context.Context) error {
	for _, arg := range r.from.args {
		if !arg.OnDisk() {
			return finding.Hint{Text: "write a stripped copy", Option: "output-dir"}.Wrap(fmt.Errorf("%s is in a git revision, which cannot be changed", arg))
		}
	}
	if slices.ContainsFunc(r.changes, func(c disk.Change) bool { return c.Path == objects.Stdin }) {
		return errStdin
	}
	return disk.Apply(ctx, r.changes)
}

// Stream returns what is left of standard input, or nil if that was refused.
func (r *Stripped) Stream() []byte {
	for _, c := range r.changes {
		if c.Path == objects.Stdin {
			return c.New
		}
	}
	for _, f := range r.from.files {
		if f.Path == objects.Stdin && !r.isRefused(f) {
			return f.Stream.Bytes()
		}
	}
	return nil
}

// CopyTo writes the result into dir, with every other file of the folders that
// were loaded, laid out as below the folder that holds them all. It leaves out
// refused folders and .git. It deletes nothing: a stripped file that dir still
// has is added to the Findings.
func (r *Stripped) CopyTo(ctx context.Context, dir string) error {
	sources, root, err := r.from.everyFile()
	if err != nil {
		return err
	}
	edited := map[string]disk.Change{}
	for _, c := range r.changes {
		edited[objects.ID(c.Path)] = c
	}
	originals := map[string]bool{}
	for _, source := range sources {
		originals[objects.RealID(source)] = true
	}
	var copies []disk.Change
	scripts := map[string]bool{}
	for _, source := range sources {
		id := objects.ID(source.String())
		rel, err := filepath.Rel(root, id)
		if err != nil {
			return err
		}
		to := filepath.Join(dir, rel)
		c, changed := edited[id]
		switch {
		case originals[disk.RealPath(to)]:
			return fmt.Errorf("the copy would overwrite %s, which is one of the originals", to)
		case r.refused[filepath.Dir(id)] && !changed:
			continue
		case !changed:
			if c.New, err = source.Read(); err != nil {
				return err
			}
		case c.New == nil:
			if _, err := os.Stat(to); err == nil {
				r.Findings = append(r.Findings, finding.Finding{
					Rule: ruleStaleFile, Severity: finding.Warning, Position: finding.Position{File: to},
					Message: "the output folder still has this file, which stripping leaves out", Fix: "delete it, or write to an empty folder",
				})
			}
			continue
		}
		if c, err = disk.Replace(to, c.New); err != nil {
			return err
		}
		if info, err := os.Stat(source.String()); source.OnDisk() && err == nil && info.Mode()&0o100 != 0 {
			scripts[to] = true
		}
		copies = append(copies, c)
	}
	return disk.ApplyWithScripts(ctx, copies, scripts)
}

// everyFile returns the files of any kind that the arguments cover, and the
// objects.ID of the deepest folder that holds them all.
func (m *Manifests) everyFile() (files []disk.Path, root string, err error) {
	if slices.ContainsFunc(m.files, func(f *objects.File) bool { return f.Path == objects.Stdin }) {
		return nil, "", errStdin
	}
	for _, arg := range m.args {
		dir := objects.ID(arg.String())
		revision, _ := objects.SplitRevision(arg.String())
		switch first, _ := objects.SplitRevision(m.args[0].String()); {
		case revision != first:
			return nil, "", fmt.Errorf("%s and %s cannot go into one copy, as they are not from one revision", m.args[0], arg)
		case !arg.IsFolder():
			files, dir = append(files, arg), filepath.Dir(dir)
		case objects.RealID(arg) == m.exclude:
			return nil, "", fmt.Errorf("the copy would overwrite the originals in %s", arg)
		default:
			below, listErr := m.filesBelow(arg)
			files, err = append(files, below...), errors.Join(err, listErr)
		}
		if root == "" {
			root = dir
		}
		for !disk.Within(root, dir) && root != filepath.Dir(root) {
			root = filepath.Dir(root)
		}
	}
	byID := func(a, b disk.Path) int { return strings.Compare(objects.ID(a.String()), objects.ID(b.String())) }
	slices.SortFunc(files, byID)
	return slices.CompactFunc(files, func(a, b disk.Path) bool { return byID(a, b) == 0 }), root, err
}

func (m *Manifests) filesBelow(dir disk.Path) (files []disk.Path, err error) {
	dir.Walk(func(_ disk.Path, members []disk.Entry, listErr error) []disk.Entry {
		err = errors.Join(err, listErr)
		members = slices.DeleteFunc(members, func(e disk.Entry) bool {
			return e.Base() == ".git" || e.IsDir && objects.RealID(e.Path) == m.exclude
		})
		for _, e := range members {
			if !e.IsDir {
				files = append(files, e.Path)
			}
		}
		return members
	})
	return files, err
}
