package manifests

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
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

	from    *Manifests
	changes []disk.Change
	refused map[string]bool // by folder
}

// Strip works out how to remove every ClusterServiceVersion, so that its
// Subscription installs it instead. A Subscription with no startingCSV gets
// that CSV as one, or OLM would jump to the head of the channel. A catalog
// only helps to pair the two.
func (m *Manifests) Strip(opts Options) *Stripped {
	findings := m.loadFindings()
	var pairs []pair
	for _, s := range m.sets {
		sound, problems := judgePairs(s, s.pairs(opts.Catalog))
		pairs, findings = append(pairs, sound...), append(findings, problems...)
	}
	// An edit that fails refuses its folder, which may undo edits elsewhere.
	for {
		r := &Stripped{Actions: []Action{}, Findings: append([]finding.Finding{}, findings...), from: m, refused: map[string]bool{}}
		for _, f := range findings {
			if f.Severity == finding.Error {
				r.refused[filepath.Dir(f.File)] = true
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

// judgePairs returns the pairs that can be stripped, and what is wrong with the
// others.
func judgePairs(s *set, pairs []pair) (sound []pair, findings []finding.Finding) {
	pinned := map[*objects.Object]object{}
	for _, p := range pairs {
		if len(p.subs) != 1 {
			findings = append(findings, unpaired(s, p))
			continue
		}
		sub := p.subs[0]
		first, taken := pinned[sub.Object]
		switch start := sub.spec("startingCSV"); {
		case start == "" && taken && first.Name != p.csv.Name:
			f := p.csv.finding(ruleAmbiguousSubscription, finding.Error,
				fmt.Sprintf("%s and %s both belong to Subscription %s, which has no startingCSV", first.Name, p.csv.Name, sub.fullName()))
			f.Fix = "set spec.startingCSV at " + sub.Pos().Location() + " to the release that the manifests start"
			findings = append(findings, f)
			continue
		case start != "" && start != p.csv.Name:
			f := sub.finding(ruleStartingCSVDiffers, finding.Warning,
				fmt.Sprintf("the Subscription starts at %s, but the CSV beside it is %s", start, p.csv.Name), "spec", "startingCSV")
			f.Detail, f.Fix = "OLM installs the startingCSV, whichever release the other manifests are from.", "set startingCSV to "+p.csv.Name+", unless the difference is meant"
			f.Package, f.Bundle = sub.spec("name"), p.csv.Name
			findings = append(findings, f)
		}
		pinned[sub.Object] = p.csv
		sound = append(sound, p)
	}
	return sound, findings
}

// unpaired explains why a CSV has no Subscription, or several.
func unpaired(s *set, p pair) finding.Finding {
	describe := func(subs []object) string {
		names := make([]string, len(subs))
		for i, sub := range subs {
			names[i] = fmt.Sprintf("%s (package %s)", sub.fullName(), sub.spec("name"))
		}
		return printable.List(names)
	}
	f := p.csv.finding(ruleNoSubscription, finding.Error, "no Subscription would bring back "+p.csv.Name)
	f.Bundle = p.csv.Name
	switch others := s.ofKind(objects.OLMGroup, kindSubscription); {
	case len(p.subs) > 1:
		f.Rule, f.Message = ruleAmbiguousSubscription, fmt.Sprintf("%s could belong to any of %d Subscriptions", p.csv.Name, len(p.subs))
		f.Detail = "They are " + describe(p.subs) + "."
		f.Fix = "make it the startingCSV of exactly one of them, or give the CSV its namespace"
	case s.partial:
		f.Detail = "There may be one in what does not parse."
	case len(others) > 0:
		f.Detail = "Without its CSV, OLM would not install this operator. By namespace, startingCSV and package, it does not match " + describe(others) + "."
		f.Fix = "if one of those is its Subscription, put both in one namespace and set startingCSV: " + p.csv.Name + "; otherwise add a Subscription"
	default:
		f.Detail = "Without its CSV, OLM would not install this operator."
		f.Fix = "add a Subscription to its package, or name the file that has one on the command line too"
	}
	return f
}

// stripper gathers the edits of one attempt.
type stripper struct {
	*Stripped
	editors map[*objects.File]*yamldoc.Editor
	lost    map[*objects.Object]int // items, by List
	docs    map[*objects.File]int   // removed from it
}

func (r *Stripped) isRefused(f *objects.File) bool { return r.refused[filepath.Dir(f.Path)] }

// edit fills in the actions and changes, and returns the edits that failed.
func (r *Stripped) edit(pairs []pair) (failed []finding.Finding) {
	s := stripper{r, map[*objects.File]*yamldoc.Editor{}, map[*objects.Object]int{}, map[*objects.File]int{}}
	for _, p := range pairs {
		sub := p.subs[0]
		if r.isRefused(p.csv.file) || r.isRefused(sub.file) {
			r.refused[filepath.Dir(p.csv.file.Path)] = true
			continue
		}
		s.remove(p.csv.Object, p.csv.file)
		r.Actions = append(r.Actions, Action{RemoveCSV, p.csv.file.Path, p.csv.Name})
		if sub.spec("startingCSV") == "" {
			s.editor(sub.file).Put(sub.Node.Get("spec"), "startingCSV", p.csv.Name)
			r.Actions = append(r.Actions, Action{SetStartingCSV, sub.file.Path, p.csv.Name})
		}
	}
	deleted := s.deleteEmptied()
	failed = s.unlist(deleted)
	readers := map[string]int{}
	for _, f := range r.from.files {
		readers[disk.RealPath(f.Path)]++
	}
	for _, f := range r.from.files {
		e := s.editors[f]
		if e == nil {
			continue
		}
		if target := disk.RealPath(f.Path); f.Path != objects.Stdin && (readers[target] > 1 || isBundleFolder(filepath.Dir(target))) {
			failed = append(failed, finding.Finding{
				Rule: yamldoc.RuleUneditable, Severity: finding.Error, Position: finding.Position{File: f.Path},
				Message: "a symlink shares this file with other manifests or a bundle, which would change too", Fix: "replace the link with a copy",
			})
		} else if data, err := e.Bytes(); err != nil {
			failed = append(failed, err.Finding())
		} else {
			r.changes = append(r.changes, disk.Change{Path: f.Path, Old: f.Stream.Bytes(), New: data})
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

// deleteEmptied deletes the files that have no document left, and returns their
// absolute paths.
func (s stripper) deleteEmptied() map[string]bool {
	deleted := map[string]bool{}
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
			deleted[absolute(f.Path)] = true
			s.changes = append(s.changes, disk.Change{Path: f.Path, Old: f.Stream.Bytes()})
		}
	}
	for i, a := range s.Actions {
		if deleted[absolute(a.File)] && a.File != objects.Stdin {
			s.Actions[i].Op = DeleteFile
		}
	}
	return deleted
}
