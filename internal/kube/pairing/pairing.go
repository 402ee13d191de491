// Package pairing decides which Subscription a ClusterServiceVersion belongs
// to. Stripping, checking and status reports all use this one rule.
package pairing

import (
	"regexp"
	"slices"
	"strings"
)

// Placeholder is the namespace that operator-sdk writes into a bundle's CSV.
// Like no namespace at all, it stands for wherever the CSV is applied.
const Placeholder = "placeholder"

// CSV is what pairing needs of a ClusterServiceVersion.
type CSV struct {
	Namespace, Name string
	Labels          map[string]string
	// Packages are those in which a catalog has a bundle of this name. It is
	// empty if there is no catalog, or no such bundle.
	Packages []string
}

// Subscription is what pairing needs of a Subscription.
type Subscription struct {
	Namespace string
	// Package and StartingCSV are spec.name and spec.startingCSV.
	Package, StartingCSV string
	// CurrentCSV and InstalledCSV are from the status.
	CurrentCSV, InstalledCSV string
}

// Evidence is what decided a pairing.
type Evidence int

// The kinds of evidence, strongest first.
const (
	None Evidence = iota
	ByStatus
	ByStartingCSV
	ByCatalog
	ByLabel
	ByPrefix
)

// Match returns the indexes, in order, of the Subscriptions in csv's namespace
// that the strongest evidence points at. More than one is an ambiguity. A
// catalog that puts csv in a package that nobody subscribes to also decides:
// it gives no index, and ByCatalog.
func Match(csv CSV, subs []Subscription) ([]int, Evidence) {
	for by := ByStatus; by <= ByPrefix; by++ {
		var found []int
		for i, sub := range subs {
			if SameNamespace(csv.Namespace, sub.Namespace) && by.pairs(csv, sub) {
				found = append(found, i)
			}
		}
		if len(found) > 0 || by == ByCatalog && len(csv.Packages) > 0 {
			return found, by
		}
	}
	return nil, None
}

// SameNamespace reports whether two objects can end up in one namespace. One
// that names none goes wherever the others are applied.
func SameNamespace(a, b string) bool {
	return a == b || isAnywhere(a) || isAnywhere(b)
}

// afterPackage is what follows the package in a CSV's name. A bare prefix
// would pair widget-extras.v1.0.0 with the package widget.
var afterPackage = regexp.MustCompile(`^(\.|-v?\d+\.\d|$)`)

func (by Evidence) pairs(csv CSV, sub Subscription) bool {
	switch by {
	case ByStatus:
		return csv.Name != "" && (sub.CurrentCSV == csv.Name || sub.InstalledCSV == csv.Name)
	case ByStartingCSV:
		return csv.Name != "" && sub.StartingCSV == csv.Name
	case ByCatalog:
		return slices.Contains(csv.Packages, sub.Package)
	case ByLabel:
		_, here := csv.Labels[Label(sub.Package, sub.Namespace)]
		_, there := csv.Labels[Label(sub.Package, csv.Namespace)]
		return here || there
	default:
		rest, ok := strings.CutPrefix(csv.Name, sub.Package)
		return ok && sub.Package != "" && afterPackage.MatchString(rest)
	}
}

const (
	labelPrefix  = "operators.coreos.com/"
	longestLabel = 63
)

// Label returns the key of the label that OLM puts on everything it installs
// for a package in a namespace, cut to length as OLM cuts it.
func Label(pkg, namespace string) string {
	name := pkg + "." + namespace
	if len(name) > longestLabel {
		name = strings.TrimRight(name[:longestLabel], "._-")
	}
	return labelPrefix + name
}
