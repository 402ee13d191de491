package source

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// Files returns the content of a catalog by slash-separated paths below its top,
// as an image holds it. A catalog that is one file or stream gets a name that opm
// reads, and one that was built gets the files that a build would write.
func Files(ctx context.Context, c *catalog.Catalog) (map[string][]byte, error) {
	files := map[string][]byte{}
	if len(c.Files) == 0 {
		for _, p := range c.Packages {
			text, err := p.Encode(ctx, catalog.YAML)
			if err != nil {
				return nil, err
			}
			files[p.Name+"/catalog.yaml"] = text
		}
	}
	const member = "x"
	top := strings.TrimSuffix(disk.Tree(nil, c.Name).Join(member).String(), member)
	for _, f := range c.Files {
		switch {
		case f.Name != c.Name:
			files[filepath.ToSlash(strings.TrimPrefix(f.Name, top))] = f.Bytes()
		case strings.HasSuffix(f.Name, ".json"):
			files["catalog.json"] = f.Bytes()
		default:
			files["catalog.yaml"] = f.Bytes()
		}
	}
	return files, nil
}
