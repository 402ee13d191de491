package disk

import "io/fs"

// SameFolder reports whether two paths exist and lead to one folder.
func SameFolder(a, b Path) bool {
	first, errFirst := fs.Stat(a.fsys, a.Rel)
	second, errSecond := fs.Stat(b.fsys, b.Rel)
	return errFirst == nil && errSecond == nil && (a.String() == b.String() || sameFolder(first, second))
}
