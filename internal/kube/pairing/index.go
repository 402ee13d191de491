package pairing

import (
	"slices"
	"strings"
)

// Index finds items by key and namespace, as SameNamespace compares those. The zero
// Index is empty.
type Index[Key comparable, Item any] struct {
	items []Item
	// everywhere and within hold places in items.
	everywhere map[Key][]int
	within     map[slot[Key]][]int
}

// slot has no namespace for the items that go wherever the others do.
type slot[Key comparable] struct {
	key       Key
	namespace string
}

func isAnywhere(namespace string) bool { return namespace == "" || namespace == Placeholder }

// Add files an item under each of the keys.
func (x *Index[Key, Item]) Add(item Item, namespace string, keys ...Key) {
	if x.within == nil {
		x.everywhere, x.within = map[Key][]int{}, map[slot[Key]][]int{}
	}
	if isAnywhere(namespace) {
		namespace = ""
	}
	for _, key := range keys {
		at := slot[Key]{key, namespace}
		x.everywhere[key], x.within[at] = append(x.everywhere[key], len(x.items)), append(x.within[at], len(x.items))
	}
	x.items = append(x.items, item)
}

func (x *Index[Key, Item]) places(namespace string, key Key) (own, anywhere []int) {
	if isAnywhere(namespace) {
		return x.everywhere[key], nil
	}
	return x.within[slot[Key]{key, namespace}], x.within[slot[Key]{key: key}]
}

// Has reports whether In would return anything.
func (x *Index[Key, Item]) Has(namespace string, key Key) bool {
	own, anywhere := x.places(namespace, key)
	return len(own)+len(anywhere) > 0
}

// In returns a new list of the items that have one of the keys and can end up in the
// namespace, in the order in which they were added.
func (x *Index[Key, Item]) In(namespace string, keys ...Key) []Item {
	var all []int
	for _, key := range keys {
		own, anywhere := x.places(namespace, key)
		all = append(append(all, own...), anywhere...)
	}
	slices.Sort(all)
	all = slices.Compact(all)
	found := make([]Item, len(all))
	for i, place := range all {
		found[i] = x.items[place]
	}
	return found
}

// Among returns Match for many CSVs, which looks only at the Subscriptions that some
// evidence could point at.
func Among(subs []Subscription) func(CSV) ([]int, Evidence) {
	var index Index[string, int]
	for i, sub := range subs {
		names := slices.DeleteFunc([]string{sub.CurrentCSV, sub.InstalledCSV, sub.StartingCSV}, func(name string) bool { return name == "" })
		index.Add(i, sub.Namespace, append(names, stem(sub.Package))...)
	}
	return func(csv CSV) ([]int, Evidence) {
		keys := appendPrefixes([]string{csv.Name}, csv.Name)
		for _, pkg := range csv.Packages {
			keys = append(keys, stem(pkg))
		}
		for label := range csv.Labels {
			if name, ok := strings.CutPrefix(label, labelPrefix); ok {
				keys = appendPrefixes(keys, name)
			}
		}
		places := index.In(csv.Namespace, keys...)
		likely := make([]Subscription, len(places))
		for i, place := range places {
			likely[i] = subs[place]
		}
		found, by := Match(csv, likely)
		for i := range found {
			found[i] = places[found[i]]
		}
		return found, by
	}
}

// stem is the part of a package's name with which its Label begins in any namespace.
func stem(pkg string) string { return strings.TrimRight(pkg[:min(len(pkg), longestLabel)], "._-") }

// appendPrefixes adds each stem that the name begins with.
func appendPrefixes(keys []string, name string) []string {
	for end := range min(len(name), longestLabel) + 1 {
		keys = append(keys, name[:end])
	}
	return keys
}
