package manifests

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/kube/pairing"
	"github.com/olmgraph/olmgraph/manifests/internal/kustomize"
)

const (
	kindCSV            = "ClusterServiceVersion"
	kindSubscription   = "Subscription"
	kindOperatorGroup  = "OperatorGroup"
	kindNamespace      = "Namespace"
	kindDeployment     = "Deployment"
	kindServiceAccount = "ServiceAccount"
	kindCRD            = "CustomResourceDefinition"
)

// set is the manifests that one cluster gets.
type set struct {
	all []object
	// overlay is the folder that they were rendered from, if any.
	overlay string
	// cluster is its name, if they are from a dump.
	cluster string
	// partial is true if something could not be read or was passed over, so that
	// what seems to be missing may not be. unsure is true if that may also change
	// the objects that are here.
	partial, unsure bool

	// These are worked out from all when they are first needed.
	index                 *pairing.Index[sought, object]
	folder                string
	indexOnce, folderOnce sync.Once
}

// sought is a kind of object and, if named, one name.
type sought struct {
	group, kind, name string
	named             bool
}

// object is a Kubernetes object and the file it is written in.
type object struct {
	*objects.Object
	file *objects.File
	// rendered is set for an object of an overlay.
	rendered *kustomize.Object
}

// source returns the object as it is written, or nil if it was generated.
func (o object) source() *objects.Object {
	if o.rendered != nil {
		return o.rendered.Source
	}
	return o.Object
}

// location is that of the object in the user's files.
func (o object) location() string {
	if o.rendered != nil {
		return o.rendered.Locate(o.Pos()).Location()
	}
	return o.Pos().Location()
}

func (s *set) name() string {
	if name := cmp.Or(s.overlay, s.cluster); name != "" {
		return name
	}
	revision, _ := objects.SplitRevision(s.all[0].file.Path)
	return revision + s.path()
}

// path is that of the set's one file, or of the folder that holds all its files
// and its overlay. It has no git revision.
func (s *set) path() string {
	s.folderOnce.Do(func() { s.folder = s.findPath() })
	return s.folder
}

func (s *set) findPath() string {
	_, first := objects.SplitRevision(s.all[0].file.Path)
	_, dir := objects.SplitRevision(s.overlay)
	if s.overlay == "" {
		if !slices.ContainsFunc(s.all, func(o object) bool { return o.file != s.all[0].file }) {
			return first
		}
		dir = filepath.Dir(first)
	}
	for _, o := range s.all {
		_, file := objects.SplitRevision(o.file.Path)
		for !disk.Within(objects.ID(dir), objects.ID(file)) && objects.ID(dir) != folderOf(dir) {
			dir = filepath.Join(dir, "..")
		}
	}
	return dir
}

func (s *set) indexed() *pairing.Index[sought, object] {
	s.indexOnce.Do(func() {
		s.index = new(pairing.Index[sought, object])
		for _, o := range s.all {
			s.index.Add(o, o.Namespace, sought{group: o.Group(), kind: o.Kind}, sought{o.Group(), o.Kind, o.Name, true})
		}
	})
	return s.index
}

// ofKind returns a new list, in the order of all.
func (s *set) ofKind(group, kind string) []object {
	return s.indexed().In("", sought{group: group, kind: kind})
}

// has reports whether the set has an object of that name that can end up in the
// namespace, which is empty for any.
func (s *set) has(namespace, group, kind, name string) bool {
	return s.indexed().Has(namespace, sought{group, kind, name, true})
}

// spec returns the text of a field of the object's spec.
func (o object) spec(key string) string { return o.Node.Get("spec", key).Text() }

// fullName is namespace/name, or the name if there is no namespace.
func (o object) fullName() string { return strings.TrimPrefix(o.Namespace+"/"+o.Name, "/") }

// finding starts a finding at a field of the object.
func (o object) finding(rule string, severity finding.Severity, message string, path ...string) finding.Finding {
	return finding.Finding{Rule: rule, Severity: severity, Message: message, Position: o.Pos(path...)}
}

// pair is a CSV among the manifests, and the Subscriptions it may belong to.
type pair struct {
	csv  object
	subs []object
}

// packagesByBundle returns, by the name of each bundle of the catalogs, the packages that have it.
func (o Options) packagesByBundle() map[string][]string {
	packages := map[string][]string{}
	for _, c := range o.catalogs() {
		for _, p := range c.Packages {
			for _, b := range p.Bundles {
				packages[b.Name] = append(packages[b.Name], p.Name)
			}
		}
	}
	return packages
}

// pairs pairs every CSV of the set. The packages are those of packagesByBundle, or nil.
func (s *set) pairs(packages map[string][]string) []pair {
	subs := s.ofKind(objects.OLMGroup, kindSubscription)
	facts := make([]pairing.Subscription, len(subs))
	for i, sub := range subs {
		status := sub.Node.Get("status")
		facts[i] = pairing.Subscription{
			Namespace: sub.Namespace, Package: sub.spec("name"), StartingCSV: sub.spec("startingCSV"),
			CurrentCSV: status.Get("currentCSV").Text(), InstalledCSV: status.Get("installedCSV").Text(),
		}
	}
	var pairs []pair
	match := pairing.Among(facts)
	for _, csv := range s.ofKind(objects.OLMGroup, kindCSV) {
		p := pair{csv: csv}
		found, _ := match(pairing.CSV{Namespace: csv.Namespace, Name: csv.Name, Labels: csv.Strings("metadata", "labels"), Packages: packages[csv.Name]})
		for _, i := range found {
			p.subs = append(p.subs, subs[i])
		}
		pairs = append(pairs, p)
	}
	return pairs
}

// folder is a node of the tree of loaded files.
type folder struct {
	own      []object
	children map[string]*folder
}

// divide groups files into sets, from the deepest folders upward.
func divide(files []*objects.File) []*set {
	root, broken := &folder{}, map[string]bool{}
	for _, f := range files {
		if len(f.Findings) > 0 {
			broken[folderOf(f.Path)] = true
		}
		if len(f.Objects) == 0 {
			continue
		}
		at := root
		for name := range strings.SplitSeq(folderOf(f.Path), string(filepath.Separator)) {
			if at.children == nil {
				at.children = map[string]*folder{}
			}
			if at.children[name] == nil {
				at.children[name] = &folder{}
			}
			at = at.children[name]
		}
		for _, o := range f.Objects {
			at.own = append(at.own, object{Object: o, file: f})
		}
	}
	sets := root.sets()
	for _, s := range sets {
		s.partial = len(broken) > 0 && slices.ContainsFunc(s.all, func(o object) bool { return broken[folderOf(o.file.Path)] })
	}
	return sets
}

var (
	releaseName = regexp.MustCompile(`(?i)\d\.\d|(^|[-_.])[vr]?\d+$|^release`)
	csvVersion  = regexp.MustCompile(`[.-]v?\d.*`)
)

func (f *folder) sets() []*set {
	var parts []*set
	if len(f.own) > 0 {
		parts = []*set{{all: f.own}}
	}
	releases, whole := 0, true
	for _, name := range slices.Sorted(maps.Keys(f.children)) {
		below := f.children[name].sets()
		parts, whole = append(parts, below...), whole && len(below) == 1
		if releaseName.MatchString(name) {
			releases++
		}
	}
	if len(parts) < 2 || !whole || releases > 1 {
		return parts
	}
	if joined := join(parts); joined != nil {
		return []*set{joined}
	}
	return parts
}

// join returns the parts as one set, or nil if no cluster would get them all.
func join(parts []*set) *set {
	type identity struct{ kind, namespace, name string }
	holders := map[identity]*set{}
	partOf := map[*objects.File]*set{}
	joined := &set{}
	for _, part := range parts {
		joined.all = append(joined.all, part.all...)
		for _, o := range part.all {
			partOf[o.file] = part
			id := identity{o.Kind, o.Namespace, o.Name}
			switch {
			case o.Is(objects.OLMGroup, kindSubscription):
				id = identity{kind: o.Kind, name: o.spec("name")}
			case o.Is(extension.Group, extension.Kind): // the package's other folder may have a Subscription instead
				id = identity{kind: kindSubscription, name: o.packageOfExtension()}
			case o.Is(objects.OLMGroup, kindCSV):
				id = identity{kind: o.Kind, name: csvVersion.ReplaceAllString(o.Name, "")}
			case o.Name == "":
				continue
			}
			if other := holders[id]; other != nil && other != part {
				return nil
			}
			holders[id] = part
		}
	}
	// A Subscription pinned to another release is not this CSV's.
	for _, p := range joined.pairs(nil) {
		for _, sub := range p.subs {
			if start := sub.spec("startingCSV"); start != "" && start != p.csv.Name && partOf[sub.file] != partOf[p.csv.file] {
				return nil
			}
		}
	}
	return joined
}
