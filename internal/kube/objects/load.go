package objects

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Stdin is the Path of the File that the argument "-" gives.
const Stdin = "<stdin>"

// File is one file of objects.
type File struct {
	Path string
	// Arg is the argument that led to the file: the file itself, a folder
	// above it, or "-".
	Arg string
	// Stream is nil if the file, or the folder at Path, could not be read.
	Stream  *yamldoc.File
	Objects []*Object
	// Findings say what could not be read or parsed.
	Findings []finding.Finding
}

// Loader reads the files that arguments name.
type Loader struct {
	// Stdin is what "-" reads. If it is nil, "-" is a file name.
	Stdin io.Reader
	// Skip, if set, says which folders to leave out, with all below them.
	Skip func(dir string) bool
}

// Load reads each file named, whatever it is called, and the YAML and JSON
// files at any depth of each folder, hidden ones aside. A file reached twice is
// read once. The error is for an argument that cannot be read at all.
func (l Loader) Load(ctx context.Context, args []string) ([]*File, error) {
	var all []source
	seen := map[string]bool{}
	for _, arg := range args {
		found, err := l.find(arg)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			if abs, _ := filepath.Abs(s.path); !seen[abs] {
				seen[abs] = true
				all = append(all, s)
			}
		}
	}
	return parallel.Map(ctx, all, source.load)
}

// source is a file that is yet to be parsed.
type source struct {
	path, arg string
	read      func() ([]byte, error)
}

func (s source) load() *File {
	f := &File{Path: s.path, Arg: s.arg}
	data, err := s.read()
	if err != nil {
		f.Findings = []finding.Finding{yamldoc.Unreadable(s.path, err)}
		return f
	}
	f.Stream = yamldoc.New(s.path, data)
	f.Objects, f.Findings = Parse(f.Stream)
	return f
}

func (l Loader) find(arg string) ([]source, error) {
	single := func(path string, data []byte) []source {
		return []source{{path, arg, func() ([]byte, error) { return data, nil }}}
	}
	if arg == "-" && l.Stdin != nil {
		data, err := disk.ReadStream(l.Stdin, Stdin)
		return single(Stdin, data), err
	}
	if info, err := os.Stat(arg); err != nil || !info.IsDir() {
		data, err := disk.Read(arg)
		return single(filepath.Clean(arg), data), err
	}
	var found []source
	disk.Dir(arg).Walk(func(dir disk.Path, members []disk.Entry, err error) []disk.Entry {
		if l.Skip != nil && l.Skip(dir.String()) {
			return nil
		}
		if err != nil {
			found = append(found, source{dir.String(), arg, func() ([]byte, error) { return nil, err }})
		}
		members = slices.DeleteFunc(members, disk.Entry.Hidden)
		for _, e := range members {
			if !e.IsDir && isManifestName(e.Base()) {
				found = append(found, source{e.String(), arg, e.Read})
			}
		}
		return members
	})
	return found, nil
}

// isManifestName accepts what kubectl or kustomize would read in a folder.
func isManifestName(name string) bool {
	return disk.IsDataFile(name) || name == "Kustomization"
}
