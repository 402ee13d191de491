package objects

import (
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Stdin is the Path of the File that the argument "-" gives.
const Stdin = "<stdin>"

// File is one file of objects.
type File struct {
	// Path is its name in messages.
	Path string
	// At is where it is, unless it is standard input or in an archive.
	At disk.Path
	// Arg is the argument that led to the file: the file itself, a folder
	// above it, or "-".
	Arg string
	// Stream is nil if the file, or the folder at Path, could not be read.
	Stream  *yamldoc.File
	Objects []*Object
	// Findings say what could not be read or parsed.
	Findings []finding.Finding
}

// Read returns the file at p. What goes wrong is in its Findings.
func Read(p disk.Path) *File { return source{at: p, path: p.String(), read: p.Read}.load() }

// Loader reads the files that arguments name.
type Loader struct {
	// Stdin is what "-" reads. If it is nil, "-" is a file name.
	Stdin io.Reader
	// Git opens git:REV:PATH. If it is nil, that is a file name.
	Git *git.Reader
	// Skip, if set, says which folders to leave out, with all below them.
	Skip func(dir disk.Path) bool
	// Archives makes a tar archive, compressed with gzip or not, stand for a
	// folder, if it is an argument or lies directly in one.
	Archives bool
}

// Open returns the file or folder that an argument other than "-" names. On
// disk it need not exist.
func (l Loader) Open(ctx context.Context, arg string) (disk.Path, error) {
	if l.Git != nil && strings.HasPrefix(arg, git.Prefix) {
		return l.Git.Open(ctx, arg)
	}
	if dir := disk.Dir(arg); dir.IsFolder() {
		return dir, nil
	}
	return disk.File(arg), nil
}

// Load reads each file named, whatever it is called, and the YAML and JSON
// files at any depth of each folder, hidden ones aside. A file reached twice is
// read once. The error is for an argument that cannot be read at all.
func (l Loader) Load(ctx context.Context, args []string) ([]*File, error) {
	var all []source
	seen := map[string]bool{}
	for _, arg := range args {
		found, err := l.find(ctx, arg)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			if id := ID(s.path); !seen[id] {
				seen[id] = true
				all = append(all, s)
			}
		}
	}
	return parallel.Map(ctx, all, source.load)
}

// source is a file that is yet to be parsed.
type source struct {
	at        disk.Path
	path, arg string
	read      func() ([]byte, error)
}

func (s source) load() *File {
	f := &File{Path: s.path, At: s.at, Arg: s.arg}
	data, err := s.read()
	if err != nil {
		f.Findings = []finding.Finding{yamldoc.Unreadable(s.path, err)}
		return f
	}
	f.Stream = yamldoc.New(s.path, data)
	f.Objects, f.Findings = Parse(f.Stream)
	return f
}

func inMemory(at disk.Path, path, arg string, data []byte) source {
	return source{at, path, arg, func() ([]byte, error) { return data, nil }}
}

func unreadable(at disk.Path, arg string, err error) source {
	return source{at, at.String(), arg, func() ([]byte, error) { return nil, err }}
}

func (l Loader) find(ctx context.Context, arg string) ([]source, error) {
	var root disk.Path
	var data []byte
	var err error
	name := Stdin
	if arg == "-" && l.Stdin != nil {
		data, err = disk.ReadStream(l.Stdin, Stdin)
	} else {
		if root, err = l.Open(ctx, arg); err != nil {
			return nil, err
		}
		name = root.String()
		switch {
		case root.IsFolder() && arg != "":
			return l.search(ctx, root, arg), nil
		case !root.OnDisk():
			data, err = root.Read()
		case l.Archives && IsArchive(arg):
			return unpackFile(ctx, root, arg)
		default:
			data, err = disk.Read(arg) // it may be a pipe
		}
	}
	if err == nil && l.Archives && (isGzip(data) || isTar(data)) {
		return unpack(ctx, bytes.NewReader(data), name, arg)
	}
	return []source{inMemory(root, name, arg, data)}, err
}

func (l Loader) search(ctx context.Context, root disk.Path, arg string) (found []source) {
	root.Walk(func(dir disk.Path, members []disk.Entry, err error) []disk.Entry {
		if l.Skip != nil && l.Skip(dir) {
			return nil
		}
		if err != nil {
			found = append(found, unreadable(dir, arg, err))
		}
		members = slices.DeleteFunc(members, disk.Entry.Hidden)
		for _, e := range members {
			switch {
			case e.IsDir:
			case isManifestName(e.Base()):
				found = append(found, source{e.Path, e.String(), arg, e.Read})
			// Deeper down, a must-gather has archives of logs and databases.
			case l.Archives && dir.Rel == root.Rel && isArchiveName(e.Base()):
				files, err := unpackFile(ctx, e.Path, arg)
				if err != nil {
					files = []source{unreadable(e.Path, arg, err)}
				}
				found = append(found, files...)
			}
		}
		return members
	})
	return found
}

// isManifestName accepts what kubectl or kustomize would read in a folder.
func isManifestName(name string) bool {
	return disk.IsDataFile(name) || name == "Kustomization"
}
