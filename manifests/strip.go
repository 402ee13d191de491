package manifests

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Op is a kind of Action.
type Op string

// What stripping does to a file.
const (
	DeleteFile     Op = "delete-file"      // it held only CSVs
	RemoveCSV      Op = "remove-csv"       // the rest of it stays
	SetStartingCSV Op = "set-starting-csv" // in a Subscription
	Unlist         Op = "unlist"           // a deleted file, in a kustomization
)

// Action is one step of stripping.
type Action struct {
	Op   Op     `json:"op"`
	File string `json:"file"`
	// Name is that of the CSV or, for Unlist, of the file as it was listed.
	Name string `json:"name"`
}

// Stripped is the result of Strip. Nothing is written until a method says so.
type Stripped struct {
	Actions []Action `json:"actions"`
	// Findings say what was refused. A folder with an error is left as it is,
	// and does not stop the others.
	Findings []finding.Finding `json:"findings"`
	// Checked counts the sets, the packages that they subscribe to, and their CSVs.
	Checked finding.Checked `json:"checked"`

	from    *Manifests
	changes []disk.Change
	refused map[string]bool // by folderOf
}

// Strip works out how to remove every ClusterServiceVersion, so that its
// Subscription installs it instead. A Subscription with no startingCSV gets
// that CSV as one, or OLM would jump to the head of the channel. A catalog
// only helps to pair the two. The patches of kustomizations are never changed.
func (m *Manifests) Strip(opts Options) *Stripped {
	pairs, findings, checked := m.pairsToStrip(opts)
	if checked.Sets == 0 && len(findings) == 0 {
		f := m.nothingToCheck(checked)
		f.Severity = finding.Warning
		findings = append(findings, f)
	}
	// An edit that fails refuses its folder, which may undo edits elsewhere.
	for {
		r := &Stripped{Actions: []Action{}, Findings: append([]finding.Finding{}, findings...), Checked: checked, from: m, refused: map[string]bool{}}
		for _, f := range findings {
			if f.Severity == finding.Error {
				r.refused[folderOf(f.File)] = true
			}
		}
		failed := r.edit(pairs)
		if len(failed) == 0 {
			finding.Sort(r.Findings)
			slices.SortStableFunc(r.Actions, func(a, b Action) int { return cmp.Compare(a.File, b.File) })
			return r
		}
		findings = append(findings, failed...)
	}
}

// stripper gathers the edits of one attempt.
type stripper struct {
	*Stripped
	editors map[*objects.File]*yamldoc.Editor
	lost    map[*objects.Object]int // items, by List
	docs    map[*objects.File]int   // removed from it
}

func (r *Stripped) isRefused(f *objects.File) bool { return r.refused[folderOf(f.Path)] }

// edit fills in the actions and changes, and returns the edits that failed.
func (r *Stripped) edit(pairs []pair) (failed []finding.Finding) {
	s := stripper{r, map[*objects.File]*yamldoc.Editor{}, map[*objects.Object]int{}, map[*objects.File]int{}}
	// A CSV stays if any of its Subscriptions cannot be changed, and so does its
	// folder, which may hold the Subscriptions of others.
	for before := -1; before != len(r.refused); {
		before = len(r.refused)
		for _, p := range pairs {
			if r.isRefused(p.subs[0].file) {
				r.refused[folderOf(p.csv.file.Path)] = true
			}
		}
	}
	// Overlays share objects, which are each changed once.
	done := map[*objects.Object]bool{}
	for _, p := range pairs {
		csv, sub := p.csv.source(), p.subs[0]
		if r.isRefused(p.csv.file) {
			continue
		}
		if !done[csv] {
			done[csv] = true
			s.remove(csv, p.csv.file)
			r.Actions = append(r.Actions, Action{RemoveCSV, p.csv.file.Path, csv.Name})
		}
		if sub.spec("startingCSV") == "" && !done[sub.source()] {
			done[sub.source()] = true
			s.editor(sub.file).Put(sub.source().Node.Get("spec"), "startingCSV", csv.Name)
			r.Actions = append(r.Actions, Action{SetStartingCSV, sub.file.Path, csv.Name})
		}
	}
	failed = s.unlist(s.deleteEmptied())
	return append(failed, s.finish()...)
}

// finish turns the edits into changes, and returns those that failed.
func (s stripper) finish() (failed []finding.Finding) {
	readers := map[string]int{}
	for _, f := range s.from.files {
		readers[disk.RealPath(f.Path)]++
	}
	for _, f := range s.from.files {
		e := s.editors[f]
		if e == nil {
			continue
		}
		if target := disk.RealPath(f.Path); f.At.OnDisk() && (readers[target] > 1 || s.from.isBundleFolder(disk.Dir(filepath.Dir(target)))) {
			failed = append(failed, finding.Finding{
				Rule: yamldoc.RuleUneditable, Severity: finding.Error, Position: finding.Position{File: f.Path},
				Message: "a symlink shares this file with other manifests or a bundle, which would change too", Fix: "replace the link with a copy",
			})
		} else if data, err := e.Bytes(); err != nil {
			failed = append(failed, err.Finding())
		} else {
			s.changes = append(s.changes, disk.Change{Path: f.Path, Old: f.Stream.Bytes(), New: data})
		}
	}
	return failed
}

func (s stripper) editor(f *objects.File) *yamldoc.Editor {
	if s.editors[f] == nil {
		s.editors[f] = f.Stream.Edit()
	}
	return s.editors[f]
}

// remove takes out an object, and a List that this leaves empty.
func (s stripper) remove(o *objects.Object, f *objects.File) {
	s.editor(f).Remove(o.Node)
	if o.List == nil {
		s.docs[f]++
	} else if s.lost[o.List]++; s.lost[o.List] == len(o.List.Node.Get("items").Items()) {
		s.remove(o.List, f)
	}
}

// deleteEmptied deletes the files that have no document left, and returns them by
// objects.ID.
func (s stripper) deleteEmptied() map[string]*objects.File {
	deleted := map[string]*objects.File{}
	for _, f := range s.from.files {
		left := -s.docs[f]
		if left == 0 {
			continue
		}
		for range f.Stream.Roots() {
			left++
		}
		if left == 0 {
			delete(s.editors, f)
			deleted[objects.ID(f.Path)] = f
			s.changes = append(s.changes, disk.Change{Path: f.Path, Old: f.Stream.Bytes()})
		}
	}
	for i, a := range s.Actions {
		if deleted[objects.ID(a.File)] != nil && a.File != objects.Stdin {
			s.Actions[i].Op = DeleteFile
		}
	}
	return deleted
}
