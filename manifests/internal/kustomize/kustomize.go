// Package kustomize renders kustomizations with kustomize's library, and says
// where each value of the result was written.
//
// Kustomize never sees the user's kustomization. It is read here, into a list of
// steps: one for each object, patch or other entry. From those, a kustomization
// is written in memory that names only files beside it, and no field that
// kustomize warns of. So nothing can be fetched, run or printed, and the step
// that fails can be found by leaving others out.
package kustomize

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Rule is that of a kustomization that does not render.
const Rule = "invalid-kustomization"

// Names are those that a kustomization's file may have.
var Names = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// maxFolders bounds the kustomizations that are read, and how often one overlay
// includes them. Symlinks, or bases that each include the next one twice, can
// make those numbers endless.
const maxFolders = 20_000

// Role is what the kustomizations use a file for.
type Role int

// The roles. A file that has several has the last.
const (
	Unused Role = iota
	// Input is a kustomization itself, or the settings or data of a step.
	Input
	Resource
	Patch
)

// Reader reads kustomizations and all that they name, each once.
type Reader struct {
	// These are keyed by objects.RealID.
	files   map[string]*objects.File
	roles   map[string]Role
	folders map[string]*Kustomization
	// open are the kustomizations that are being read, outermost first.
	open []*Kustomization
}

// NewReader returns a Reader that shares the files which are loaded already.
func NewReader(loaded []*objects.File) *Reader {
	r := &Reader{files: map[string]*objects.File{}, roles: map[string]Role{}, folders: map[string]*Kustomization{}}
	for _, f := range slices.Backward(loaded) {
		if f.Path != objects.Stdin {
			r.files[objects.RealID(f.At)] = f
		}
	}
	return r
}

// Role returns what the kustomizations that have been read use the file for.
func (r *Reader) Role(f *objects.File) Role {
	if f.Path == objects.Stdin {
		return Unused
	}
	return r.roles[objects.RealID(f.At)]
}

func (r *Reader) file(p disk.Path, role Role) *objects.File {
	id := objects.RealID(p)
	if r.files[id] == nil {
		r.files[id] = objects.Read(p)
	}
	r.roles[id] = max(r.roles[id], role)
	return r.files[id]
}

// Kustomization is a folder that has one.
type Kustomization struct {
	Dir  disk.Path
	File *objects.File
	// Component is true of one that has a meaning only where it is included.
	Component bool
	// Included is true if another that has been read names it. Of those that name
	// each other in a circle, the first that is read is not.
	Included bool

	reader *Reader
	steps  []*step
	faults []finding.Finding
	gaps   []gap
}

// gap is something that is passed over.
type gap struct {
	finding.Unchecked
	effect Effect
}

// Effect is how the objects may differ for what was passed over.
type Effect int

// The effects. Each includes those before it.
const (
	Harmless Effect = iota
	MayAdd
	MayChange
)

// Read returns the kustomization in dir, or nil if there is none. Render reports
// its faults.
func (r *Reader) Read(dir disk.Path) *Kustomization {
	id := objects.RealID(dir)
	if k, known := r.folders[id]; known {
		return k
	}
	var k *Kustomization
	for _, name := range Names {
		if _, err := fs.Stat(dir.FS(), dir.Join(name).Rel); err != nil {
			continue
		}
		file := r.file(dir.Join(name), Input)
		if k != nil {
			k.faultAt(finding.Position{File: file.Path, Line: 1}, "this folder has two kustomizations", "keep either this or "+k.File.Path)
			continue
		}
		k = &Kustomization{Dir: dir, File: file, reader: r}
	}
	r.folders[id] = k
	if k != nil {
		r.open = append(r.open, k)
		k.parse()
		r.open = r.open[:len(r.open)-1]
	}
	return k
}

func (k *Kustomization) parse() {
	k.faults = append(k.faults, k.File.Findings...)
	if len(k.File.Findings) > 0 {
		return
	}
	var root yamldoc.Node
	for root = range k.File.Stream.Roots() {
		break
	}
	var spec types.Kustomization
	k.decode(root, &spec)
	k.Component = spec.Kind == types.ComponentKind
	if spec.CheckEmpty() != nil && len(k.faults) == 0 {
		k.faultAt(finding.Position{File: k.File.Path, Line: 1}, "this kustomization is empty", "list its resources, or delete it")
	}
	k.readSteps(root, &spec)
	spec.FixKustomization()
	for _, problem := range spec.EnforceFields() {
		k.fault(root, problem, "correct apiVersion and kind, or delete both")
	}
}

// decode fills pointer from n, and records what does not fit.
func (k *Kustomization) decode(n yamldoc.Node, pointer any) {
	decoder := yamldoc.Decoder{Unknown: func(_ yamldoc.Node, field yamldoc.Field, known []string) {
		fix := "remove it"
		if likely, ok := printable.Closest(field.Name, known); ok {
			fix = "write " + likely
		}
		k.fault(field.Key, "kustomize knows no field "+field.Name+" here", fix)
	}}
	for _, err := range decoder.Decode(n, pointer) {
		k.faults = append(k.faults, err.Finding())
	}
}

func (k *Kustomization) fault(at yamldoc.Node, message, fix string) {
	k.faultAt(at.Pos(), message, fix)
}

func (k *Kustomization) faultAt(at finding.Position, message, fix string) {
	k.faults = append(k.faults, finding.Finding{Rule: Rule, Severity: finding.Error, Position: at, Message: message, Fix: fix})
}

func (k *Kustomization) passOver(at yamldoc.Node, what, why string, effect Effect) {
	k.gaps = append(k.gaps, newGap(at.Pos(), what, why, effect))
}

func newGap(at finding.Position, what, why string, effect Effect) gap {
	return gap{finding.Unchecked{What: fmt.Sprintf("Passed over %s at %s:%d", what, at.File, at.Line), Why: why}, effect}
}

var (
	// remote matches what kustomize would download or clone.
	remote = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]*://|[a-z][a-z0-9-]*@.*[:/]|github\.com[/:])`)
	// credentials matches the user and password of a URL.
	credentials = regexp.MustCompile(`://[^/]*@`)
)

// locate returns what the entry at names. It is false if that is missing, or is
// remote, which has the given effect.
func (k *Kustomization) locate(name string, at yamldoc.Node, effect Effect) (disk.Path, bool) {
	if name == "" || path.IsAbs(name) || filepath.IsAbs(name) {
		k.fault(at, fmt.Sprintf("%q is not a relative path", name), "write the path from this kustomization's folder")
		return disk.Path{}, false
	}
	p := objects.Resolve(k.Dir, filepath.ToSlash(name))
	_, err := fs.Stat(p.FS(), p.Rel)
	switch {
	case err == nil:
		return p, true
	case remote.MatchString(name):
		k.passOver(at, credentials.ReplaceAllString(name, "://"), "nothing remote is fetched", effect)
	case errors.Is(err, fs.ErrNotExist):
		k.fault(at, name+" does not exist", "correct the path, or remove the entry")
	default:
		k.fault(at, fmt.Sprintf("%s cannot be read: %v", name, disk.Cause(err)), "make it readable, or remove the entry")
	}
	return p, false
}

// open returns the file that the entry at names, or nil if it cannot be read.
func (k *Kustomization) open(name string, at yamldoc.Node, role Role, effect Effect) *objects.File {
	p, ok := k.locate(name, at, effect)
	if !ok {
		return nil
	}
	if p.IsFolder() {
		k.fault(at, name+" is a folder, not a file", "name a file in it")
		return nil
	}
	f := k.reader.file(p, role)
	if f.Stream == nil {
		k.faults = append(k.faults, f.Findings...)
		return nil
	}
	return f
}

// documents returns those of a file, which may be nil, and records those that do
// not parse.
func (k *Kustomization) documents(f *objects.File) (roots []yamldoc.Node) {
	if f == nil {
		return nil
	}
	k.faults = append(k.faults, f.Findings...)
	for root, err := range f.Stream.Roots() {
		if err == nil {
			roots = append(roots, root)
		}
	}
	return roots
}

// enter returns the kustomization in the folder that the entry at names, or nil
// after recording a fault.
func (k *Kustomization) enter(dir disk.Path, at yamldoc.Node) *Kustomization {
	if len(k.reader.folders) > maxFolders {
		k.fault(at, fmt.Sprintf("there are more than %d kustomizations", maxFolders), "check fewer folders at a time")
		return nil
	}
	if slices.ContainsFunc(k.reader.open, func(outer *Kustomization) bool { return disk.SameFolder(outer.Dir, dir) }) {
		k.fault(at, at.Text()+" includes this kustomization in turn", "remove one of the entries that lead in a circle")
		return nil
	}
	inner := k.reader.Read(dir)
	if inner == nil {
		k.fault(at, at.Text()+" has no kustomization", "add a kustomization.yaml there, or list its files")
		return nil
	}
	inner.Included = true
	return inner
}

// include adds the base or component in dir.
func (k *Kustomization) include(dir disk.Path, at yamldoc.Node, component bool) {
	base := k.enter(dir, at)
	if base == nil {
		return
	}
	switch {
	case strings.HasPrefix(objects.RealID(k.Dir), objects.RealID(dir)+string(filepath.Separator)):
		k.fault(at, at.Text()+" holds this folder, which kustomize takes for a cycle", "move the base into a folder of its own")
	case base.Component && !component:
		k.fault(at, at.Text()+" is a Component", "list it under components")
	case !base.Component && component && len(base.faults) == 0:
		k.fault(at, at.Text()+" is not a Component", "list it under resources")
	default:
		k.steps = append(k.steps, &step{at: at.Pos(), base: base})
	}
}
