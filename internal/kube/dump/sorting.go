package dump

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Cluster is the part of a dump that came from one cluster.
type Cluster struct {
	// Name is the file or folder in which it was first seen.
	Name string
	// Objects has only the latest copy of each.
	Objects []*objects.Object
	// Empty are its files that hold no object.
	Empty []*objects.File

	// uids has a UID for each object that it holds or refers to.
	uids map[identity]string
	// hasOperators is false of a part that cannot stand for a cluster by itself.
	hasOperators bool
}

// byCluster returns at least one Cluster, and a warning for each doubt.
//
// The evidence is in UIDs. Two parts of a dump that give one object different
// UIDs are of different clusters, unless they agree on more objects than they
// differ on: then that object was created again in between.
func byCluster(files []*objects.File) ([]*Cluster, []finding.Finding) {
	var parts []*Cluster
	for _, ofArg := range groupBy(files, func(f *objects.File) string { return f.Arg }) {
		parts = append(parts, sortTree(ofArg, 0)...)
	}
	var clusters, strays []*Cluster
	for _, c := range combine(parts) {
		if c.hasOperators {
			clusters = append(clusters, c)
		} else {
			strays = append(strays, c)
		}
	}
	if len(clusters) == 0 {
		all := &Cluster{uids: map[identity]string{}}
		for _, stray := range strays {
			all.join(stray)
		}
		all.Objects = Latest(all.Objects)
		return []*Cluster{all}, nil
	}
	var doubts []finding.Finding
	for _, stray := range strays {
		if len(stray.Objects) > 0 {
			doubts = append(doubts, doubt(stray.Objects[0], "nothing shows which cluster "+stray.Name+" is of, so it was left out"))
		}
	}
	for _, c := range clusters {
		if o := c.recreated(); o != nil {
			doubts = append(doubts, doubt(o, fmt.Sprintf("%s %s has two UIDs; it is taken to have been created again, and the later copy counts", o.Kind, o.Name)))
		}
		c.Objects = Latest(c.Objects)
	}
	return clusters, doubts
}

func doubt(o *objects.Object, message string) finding.Finding {
	// The text of the line is left out: in JSON it may be the whole dump.
	at := o.Pos()
	return finding.Finding{
		Rule: "mixed-dumps", Severity: finding.Warning, Message: message,
		Position: finding.Position{File: at.File, Line: at.Line, Column: at.Column},
		Fix:      "keep each dump in a file or folder of its own, or read one at a time",
	}
}

// sortTree sorts files whose paths agree in their first depth elements. It works
// upwards, so that what lies together stays together unless UIDs forbid it.
func sortTree(files []*objects.File, depth int) []*Cluster {
	if len(files) == 1 {
		return sortFile(files[0])
	}
	elements := func(f *objects.File) []string { return strings.Split(filepath.ToSlash(f.Path), "/") }
	branches := groupBy(files, func(f *objects.File) string {
		path := elements(f)
		return path[min(depth, len(path)-1)]
	})
	if len(branches) == 1 && depth >= len(elements(files[0])) {
		// The name of a file is also that of a folder, as only an archive can have it.
		branches = [][]*objects.File{files[:1], files[1:]}
	}
	var parts []*Cluster
	for _, branch := range branches {
		parts = append(parts, sortTree(branch, depth+1)...)
	}
	if parts = combine(parts); len(parts) == 1 {
		path := elements(files[0])
		parts[0].Name = cmp.Or(filepath.FromSlash(strings.Join(path[:min(depth, len(path))], "/")), files[0].Arg)
	}
	return parts
}

// sortFile allows for dumps that were joined into one stream. The next may begin
// with each List, and must where an object comes again with another UID.
func sortFile(f *objects.File) []*Cluster {
	if len(f.Objects) == 0 {
		return []*Cluster{{Name: f.Path, Empty: []*objects.File{f}, uids: map[identity]string{}}}
	}
	var parts []*Cluster
	var met map[identity]string
	for i, o := range f.Objects {
		id, uid := identify(o)
		if i == 0 || o.List != f.Objects[i-1].List || uid != "" && met[id] != "" && met[id] != uid {
			parts = append(parts, &Cluster{Name: fmt.Sprintf("%s:%d", f.Path, o.Node.Pos().Line), uids: map[identity]string{}})
			met = map[identity]string{}
		}
		met[id] = uid
		parts[len(parts)-1].add(o)
	}
	if parts = combine(parts); len(parts) == 1 {
		parts[0].Name = f.Path
	}
	return parts
}

// combine joins the parts that are of one cluster. One that could be of several
// is left by itself, for evidence from further up to settle.
func combine(parts []*Cluster) []*Cluster {
	contested := contestedIn(parts)
	// Parts that are known to differ go first, so that the rest can choose among them.
	var differing, others, withoutOperators []*Cluster
	for _, part := range parts {
		switch {
		case !part.hasOperators:
			withoutOperators = append(withoutOperators, part)
		case contested[part]:
			differing = append(differing, part)
		default:
			others = append(others, part)
		}
	}
	var clusters, undecided []*Cluster
	for _, part := range slices.Concat(differing, others, withoutOperators) {
		switch homes := part.homes(clusters); len(homes) {
		case 0:
			clusters = append(clusters, part)
		case 1:
			homes[0].join(part)
		default:
			undecided = append(undecided, part)
		}
	}
	return append(clusters, undecided...)
}

// homes returns the clusters that c fits best: by shared UIDs, and then by the
// likeness of names, as of prod-csvs.yaml and prod-subscriptions.yaml.
func (c *Cluster) homes(clusters []*Cluster) []*Cluster {
	if len(clusters) == 1 && clusters[0].hasOperators && !c.hasOperators {
		return clusters
	}
	var best []*Cluster
	var bestFit []int
	for _, other := range clusters {
		same, different := c.compare(other)
		if different > 0 && different >= same {
			continue
		}
		fit := []int{same - different, commonPrefix(c.Name, other.Name)}
		switch order := slices.Compare(fit, bestFit); {
		case order > 0:
			best, bestFit = []*Cluster{other}, fit
		case order == 0:
			best = append(best, other)
		}
	}
	return best
}

func (c *Cluster) join(part *Cluster) {
	c.Objects, c.Empty = append(c.Objects, part.Objects...), append(c.Empty, part.Empty...)
	c.hasOperators = c.hasOperators || part.hasOperators
	maps.Copy(c.uids, part.uids)
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// groupBy returns the files that share a key, in the order in which keys first occur.
func groupBy(files []*objects.File, key func(*objects.File) string) (groups [][]*objects.File) {
	index := map[string]int{}
	for _, f := range files {
		k := key(f)
		if _, met := index[k]; !met {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], f)
	}
	return groups
}
