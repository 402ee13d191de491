package disk

import (
	"path/filepath"
	"slices"
	"strings"
)

// IsDataFile reports whether name is that of a YAML or JSON file.
func IsDataFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// IsAside reports whether the folder holds test fixtures or other projects'
// code. A search of a repository passes over it, unless it starts there.
func IsAside(dir Path) bool {
	switch filepath.Base(dir.String()) {
	case "testdata", "fixtures", "node_modules":
		return true
	case "vendor":
		// Only Go's: the name alone may well stand for a vendor's operators.
		members, _ := dir.List() // what cannot be listed is reported when it is searched
		return slices.ContainsFunc(members, func(e Entry) bool { return e.Base() == "modules.txt" })
	}
	return false
}
