package source

import (
	"path/filepath"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Files returns the content of an opened catalog by slash-separated paths below
// its top. A catalog that is one file or stream gets a name that opm reads.
func Files(c *catalog.Catalog) map[string][]byte {
	const member = "x"
	prefix := strings.TrimSuffix(disk.Tree(nil, c.Name).Join(member).String(), member)
	files := make(map[string][]byte, len(c.Files))
	for _, f := range c.Files {
		name := filepath.ToSlash(strings.TrimPrefix(f.Name, prefix))
		if f.Name == c.Name {
			if name = "catalog.yaml"; strings.HasSuffix(f.Name, ".json") {
				name = "catalog.json"
			}
		}
		files[name] = f.Data
	}
	return files
}
