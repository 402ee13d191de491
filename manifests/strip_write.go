package manifests

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

var errStdin = errors.New("standard input is not a file; its result is a stream")

// Apply changes the files where they are.
func (r *Stripped) Apply(ctx context.Context) error {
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
		edited[absolute(c.Path)] = c
	}
	originals := map[string]bool{}
	for _, path := range sources {
		originals[disk.RealPath(path)] = true
	}
	var copies []disk.Change
	scripts := map[string]bool{}
	for _, path := range sources {
		rel, err := filepath.Rel(root, absolute(path))
		if err != nil {
			return err
		}
		to := filepath.Join(dir, rel)
		c, changed := edited[absolute(path)]
		switch {
		case originals[disk.RealPath(to)]:
			return fmt.Errorf("the copy would overwrite %s, which is one of the originals", to)
		case r.refused[filepath.Dir(path)] && !changed:
			continue
		case !changed:
			if c.New, err = disk.Dir(filepath.Dir(path)).Join(filepath.Base(path)).Read(); err != nil {
				return err
			}
		case c.New == nil:
			if exists(to) {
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
		if info, err := os.Stat(path); err == nil && info.Mode()&0o100 != 0 {
			scripts[to] = true
		}
		copies = append(copies, c)
	}
	return disk.ApplyWithScripts(ctx, copies, scripts)
}

// everyFile returns the files of any kind that the arguments cover, and the
// absolute path of the deepest folder that holds them all.
func (m *Manifests) everyFile() (paths []string, root string, err error) {
	for _, arg := range m.args {
		dir := absolute(arg)
		switch {
		case arg == "-":
			return nil, "", errStdin
		case !isDir(arg):
			paths, dir = append(paths, filepath.Clean(arg)), filepath.Dir(dir)
		case disk.RealPath(arg) == m.exclude:
			return nil, "", fmt.Errorf("the copy would overwrite the originals in %s", arg)
		default:
			disk.Dir(arg).Walk(func(_ disk.Path, members []disk.Entry, listErr error) []disk.Entry {
				err = errors.Join(err, listErr)
				members = slices.DeleteFunc(members, func(e disk.Entry) bool {
					return e.Base() == ".git" || e.IsDir && disk.RealPath(e.String()) == m.exclude
				})
				for _, e := range members {
					if !e.IsDir {
						paths = append(paths, e.String())
					}
				}
				return members
			})
		}
		if root == "" {
			root = dir
		}
		root = commonFolder(root, dir)
	}
	slices.Sort(paths)
	return slices.Compact(paths), root, err
}
