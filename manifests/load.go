// Package manifests works on bootstrap and GitOps manifests: the files that are
// applied to a cluster to start an operator, which OLM must then take over. It
// strips their ClusterServiceVersions, checks them, predicts their InstallPlans,
// and generates them from a bundle.
package manifests

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/git"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// Manifests are the files that were loaded, divided into sets that are each
// applied to a cluster of their own.
type Manifests struct {
	// args are the files and folders that were named, without standard input.
	args []disk.Path
	// named holds the objects.ID of each.
	named   map[string]bool
	exclude string
	files   []*objects.File
	bundles map[string]bool // folders left alone
	folders folders

	// sets are the rendered overlays, and then the sets of plain files.
	sets []*set
	// faults say why overlays do not render, and unchecked what no set covers.
	faults    []finding.Finding
	unchecked []finding.Unchecked
	// patches are the files that kustomizations use as such, and unlisted those
	// in a kustomization's folder that none uses.
	patches, unlisted []*objects.File
}

// LoadOptions adjust Load.
type LoadOptions struct {
	// Stdin is what the path "-" reads.
	Stdin io.Reader
	// Exclude is a folder to leave out, such as the one that output goes to.
	Exclude string
}

// Load reads files, and the YAML and JSON files at any depth of folders. A path
// may be git:REV:PATH, in the repository around the working directory; that can
// be read until ctx is done. Load leaves out bundles, hidden files, test fixtures,
// vendored code, the templates of Helm charts and the base of operator-sdk's CSV.
//
// A kustomization that is named, or that no other includes, is rendered as a set
// of its own, with nothing fetched and no plugin run. Other folders make one set
// together unless they look like alternatives: several are named after versions,
// or they hold the same object or package. Files that do not parse or render
// become findings later; the error is for a path that cannot be read.
func Load(ctx context.Context, paths []string, opts LoadOptions) (*Manifests, error) {
	m := &Manifests{named: map[string]bool{}, bundles: map[string]bool{}}
	if opts.Exclude != "" {
		m.exclude = disk.RealPath(opts.Exclude)
	}
	loader := objects.Loader{Stdin: opts.Stdin, Git: new(git.Reader), Skip: m.skips}
	var wanted []string
	for _, path := range paths {
		if path != "-" || opts.Stdin == nil {
			arg, err := loader.Open(ctx, path)
			if err != nil {
				return nil, err
			}
			m.args, m.named[objects.ID(arg.String())] = append(m.args, arg), true
			if exists(arg) && !arg.IsFolder() && m.leavesAlone(arg.Parent()) {
				continue
			}
		}
		wanted = append(wanted, path)
	}
	files, err := loader.Load(ctx, wanted)
	if err != nil {
		return nil, err
	}
	m.files = withoutStrays(files)
	if err := errors.Join(m.makeSets(ctx), loader.Git.Err()); err != nil {
		return nil, err
	}
	return m, nil
}

// isNamed reports whether the file or folder is itself one of the arguments.
func (m *Manifests) isNamed(name string) bool { return m.named[objects.ID(name)] }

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

// checked starts the account of what a result covers. It is for the packages
// that the sets subscribe to, and unused are files that were not judged.
func (m *Manifests) checked(opts Options, sets []*set, unused []*objects.File) finding.Checked {
	c := finding.Checked{Sets: len(sets), Unchecked: slices.Clone(m.unchecked)}
	packages := map[string]bool{}
	for _, s := range sets {
		for _, sub := range s.ofKind(objects.OLMGroup, kindSubscription) {
			packages[sub.spec("name")] = true
		}
		for _, e := range s.ofKind(extension.Group, extension.Kind) {
			packages[e.packageOfExtension()] = true
		}
	}
	delete(packages, "")
	c.Packages = len(packages)
	c.Against = opts.against()
	for _, f := range unused {
		c.Unchecked = append(c.Unchecked, finding.Unchecked{What: "Passed over " + f.Path, Why: "it is in a kustomization's folder, but none lists it"})
	}
	if len(m.bundles) > 0 {
		c.Unchecked = append(c.Unchecked, finding.Unchecked{What: "Left " + printable.Count(len(m.bundles), "bundle") + " alone", Why: "a bundle is not applied to a cluster"})
	}
	return c
}

// folderOf returns the objects.ID of the folder that holds the named file.
func folderOf(name string) string { return filepath.Dir(objects.ID(name)) }
