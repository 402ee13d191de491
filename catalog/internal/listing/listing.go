// Package listing says which files of a folder opm reads as its catalog.
package listing

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/joelanford/ignore"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// IgnoreFile names the files that hide others from opm. Any folder may have one.
const IgnoreFile = ".indexignore"

// Listing is what a catalog's folder holds.
type Listing struct {
	// Files are all that no IgnoreFile hides, whatever their names.
	Files []disk.Path
	// Links are symlinks to folders. They are followed here, but not by opm.
	Links []disk.Path
	// Problems say what could not be listed.
	Problems []finding.Finding

	matcher ignore.Matcher
}

// Of lists a tree, which messages call name.
func Of(fsys fs.FS, name string) *Listing {
	root := disk.Tree(fsys, name)
	matcher, err := ignore.NewMatcher(noPipes{fsys}, IgnoreFile)
	if err != nil {
		if e, ok := errors.AsType[*fs.PathError](err); ok {
			name = root.Join(e.Path).String()
		}
		return &Listing{Problems: []finding.Finding{Unreadable(name, err)}}
	}
	l := &Listing{matcher: matcher}
	root.Walk(func(dir disk.Path, members []disk.Entry, err error) (into []disk.Entry) {
		if err != nil {
			l.Problems = append(l.Problems, Unreadable(dir.String(), err))
		}
		for _, e := range members {
			switch {
			case e.IsDir && !e.IsLink:
				into = append(into, e)
			case e.Base() == IgnoreFile || l.Hides(e.Rel):
			case e.IsDir:
				into, l.Links = append(into, e), append(l.Links, e.Path)
			default:
				l.Files = append(l.Files, e.Path)
			}
		}
		return into
	})
	return l
}

// Hides reports whether opm would pass over a file at rel, counted from the root.
func (l *Listing) Hides(rel string) bool {
	return l.matcher != nil && l.matcher.Match(filepath.FromSlash(rel), false)
}

// Unreadable reports a file or folder of a catalog that cannot be read.
func Unreadable(name string, err error) finding.Finding {
	f := yamldoc.Unreadable(name, err)
	f.Refused = true
	return f
}

// noPipes refuses to open what could block, for the library that reads the
// ignore files.
type noPipes struct{ fs.FS }

func (n noPipes) Open(name string) (fs.File, error) {
	if info, err := fs.Stat(n.FS, name); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: disk.ErrIrregular}
	}
	return n.FS.Open(name)
}
