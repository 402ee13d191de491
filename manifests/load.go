// Package manifests works on bootstrap manifests: the files that an installer
// applies to start an operator before OLM runs, and that OLM must then take
// over. It strips their ClusterServiceVersions, checks them, predicts their
// InstallPlans, and generates them from a bundle.
package manifests

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Manifests are the files that were loaded, divided into sets that are each
// applied to a cluster of their own.
type Manifests struct {
	args    []string
	exclude string
	files   []*objects.File
	sets    []*set
	bundles map[string]bool // folders left alone
}

// LoadOptions adjust Load.
type LoadOptions struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Exclude is a folder to leave out, such as the one that output goes to.
	Exclude string
}

// Load reads files, and the YAML and JSON files at any depth of folders. It
// leaves out bundles, hidden files, test fixtures, vendored code, the templates
// of Helm charts and the base of operator-sdk's CSV.
//
// Folders make one set together unless they look like alternatives: several are
// named after versions, or they hold the same object or package. Files that do
// not parse become findings later; the error is for a path that cannot be read.
func Load(ctx context.Context, paths []string, opts LoadOptions) (*Manifests, error) {
	m := &Manifests{args: paths, bundles: map[string]bool{}}
	if opts.Exclude != "" {
		m.exclude = disk.RealPath(opts.Exclude)
	}
	inBundle := func(dir string) bool {
		if !isBundleFolder(dir) {
			return false
		}
		m.bundles[dir] = true
		return true
	}
	loader := objects.Loader{Stdin: opts.Stdin, Skip: func(dir string) bool {
		if disk.IsAside(disk.Dir(dir)) && !slices.ContainsFunc(paths, func(p string) bool { return filepath.Clean(p) == dir }) {
			return true
		}
		dir = disk.RealPath(dir)
		return dir == m.exclude || isTemplateFolder(dir) || inBundle(dir)
	}}
	paths = slices.DeleteFunc(slices.Clone(paths), func(p string) bool {
		return p != "-" && exists(p) && !isDir(p) && inBundle(disk.RealPath(filepath.Dir(p)))
	})
	files, err := loader.Load(ctx, paths)
	if err != nil {
		return nil, err
	}
	m.files = withoutStrays(files)
	m.sets = divide(m.files)
	return m, nil
}

// Sets returns the folder, or the one file, of each set.
func (m *Manifests) Sets() []string {
	names := make([]string, len(m.sets))
	for i, s := range m.sets {
		names[i] = s.name()
	}
	return names
}

// Bundles returns the number of bundles that Load left out.
func (m *Manifests) Bundles() int { return len(m.bundles) }

// loadFindings says what could not be read or parsed.
func (m *Manifests) loadFindings() []finding.Finding {
	var all []finding.Finding
	for _, f := range m.files {
		all = append(all, f.Findings...)
	}
	return all
}

// firstDocument is absent if the file cannot be read or parsed.
func firstDocument(path string) yamldoc.Node {
	data, _ := disk.Read(path)
	for root := range yamldoc.New(path, data).Roots() {
		return root
	}
	return yamldoc.Node{}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// commonFolder returns the deepest folder that holds both of two folders, which
// are both absolute or both relative.
func commonFolder(a, b string) string {
	for {
		if rel, err := filepath.Rel(a, b); err == nil && filepath.IsLocal(rel) || a == filepath.Dir(a) {
			return a
		}
		a = filepath.Dir(a)
	}
}
