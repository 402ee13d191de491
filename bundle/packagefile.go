package bundle

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// packageFile is the file that, in the old packagemanifest layout, names the
// package and the head of each channel for the flat folders beside it.
type packageFile struct {
	log
	content struct {
		PackageName    yamldoc.Node `json:"packageName"`
		DefaultChannel yamldoc.Node `json:"defaultChannel"`
		Channels       []struct {
			Name       yamldoc.Node `json:"name"`
			CurrentCSV yamldoc.Text `json:"currentCSV"`
		} `json:"channels"`
	}
	// channels gives the channels of each folder.
	channels func() map[string][]string
}

// findPackageFile sets and returns the folder's packageFile, if it has one.
func (f *folder) findPackageFile() *packageFile {
	if f.standard || !slices.ContainsFunc(f.members, func(e disk.Entry) bool { return e.IsDir && !e.Hidden() }) {
		return nil
	}
	for _, e := range f.members {
		if e.IsDir || e.Hidden() || !disk.IsDataFile(e.Base()) {
			continue
		}
		file, err := yamldoc.Read(e.Path)
		// One that is named so counts even if it is cut short, or its package
		// would silently be missing.
		named := strings.HasSuffix(e.Base(), ".package.yaml")
		if err != nil || !named && (!strings.Contains(file.Text, "packageName") || !strings.Contains(file.Text, "currentCSV")) {
			continue
		}
		p := &packageFile{}
		for root, err := range file.Roots() {
			if err != nil {
				p.findings = append(p.findings, err.Finding())
			} else if !p.content.PackageName.Exists() {
				p.decode(root, &p.content)
			}
		}
		if named && !p.failed() && (!p.content.PackageName.Exists() || len(p.content.Channels) == 0) {
			p.invalid(at(e.Path), "this package file lacks packageName or channels", "name the package, and give each channel its name and currentCSV")
		}
		if p.content.PackageName.Exists() || p.failed() {
			p.channels = sync.OnceValue(func() map[string][]string { return p.members(f.members) })
			f.packageFile = p
			break
		}
	}
	return f.packageFile
}

// oldStyleBundle returns the bundle at path itself, if there is a package file
// above it.
func oldStyleBundle(path string) []*Source {
	if !holdsLoneCSV(disk.Dir(path)) {
		return nil
	}
	name := filepath.Base(path)
	if name == "." {
		name = filepath.Base(disk.RealPath(path))
	}
	parent := folder{Path: disk.Dir(filepath.Join(path, ".."))}
	parent.members, _ = parent.List() // what cannot be listed shows no package file
	if parent.findPackageFile() == nil {
		return nil
	}
	return []*Source{parent.packageFile.source(parent.Join(name))}
}

// members gives each channel its head, all that this reaches by replaces, and
// whatever those skip.
func (p *packageFile) members(siblings []disk.Entry) map[string][]string {
	type csv struct {
		dir  string
		spec yamldoc.Node
	}
	byName := map[string]csv{}
	for _, e := range siblings {
		if e.IsDir && !e.Hidden() {
			b := reading{Bundle: &Bundle{}} // its faults are reported when it is read
			if root, _ := b.readManifests(&Source{manifests: &e.Path}, &manifestCache{}); root.Exists() {
				byName[root.Get("metadata", "name").Text()] = csv{e.Rel, root.Get("spec")}
			}
		}
	}
	channels := map[string][]string{}
	for _, c := range p.content.Channels {
		head := c.CurrentCSV.Value
		if _, ok := byName[head]; !ok {
			p.invalid(c.CurrentCSV.Node.Pos(), fmt.Sprintf("no folder beside this file holds %q, the head of channel %s", head, c.Name.Text()), "correct currentCSV")
		}
		walked := map[string]bool{}
		for name := head; byName[name].dir != "" && !walked[name]; name = byName[name].spec.Get("replaces").Text() {
			walked[name] = true
			dirs := []string{byName[name].dir}
			for _, skipped := range byName[name].spec.Get("skips").Items() {
				dirs = append(dirs, byName[skipped.Text()].dir)
			}
			for _, dir := range dirs {
				channels[dir] = append(channels[dir], c.Name.Text())
			}
		}
	}
	return channels
}

func (p *packageFile) source(dir disk.Path) *Source {
	channels := slices.Compact(slices.Sorted(slices.Values(p.channels()[dir.Rel])))
	m := metadata{
		log: log{slices.Clone(p.findings)}, channels: channels,
		pkg: p.content.PackageName.Text(), packagePos: p.content.PackageName.Pos(),
		defaultChannel: p.content.DefaultChannel.Text(), defaultChannelPos: p.content.DefaultChannel.Pos(),
	}
	return &Source{Dir: dir.String(), folder: dir, Package: m.pkg, manifests: &dir, metadata: m}
}

func at(p disk.Path) finding.Position { return finding.Position{File: p.String()} }
