package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	if !f.standard && slices.ContainsFunc(f.members, func(e disk.Entry) bool { return e.IsDir && !e.Hidden() }) {
		f.packageFile = readPackageFile(f.members)
	}
	return f.packageFile
}

// readPackageFile returns the first package file among a folder's members.
func readPackageFile(members []disk.Entry) *packageFile {
	for _, e := range members {
		// One that is named so counts even if it is cut short, or its package
		// would silently be missing.
		named := strings.HasSuffix(e.Base(), ".package.yaml")
		if e.IsDir || e.Hidden() || !disk.IsDataFile(e.Base()) || !named && !isSmall(e.Path) {
			continue
		}
		file, err := yamldoc.Read(e.Path)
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
		complete := p.content.PackageName.Exists() && len(p.content.Channels) > 0
		if named && !complete && !p.failed() {
			p.invalid(at(e.Path), "this package file lacks packageName or channels", "name the package, and give each channel its name and currentCSV")
		}
		if complete || p.failed() {
			p.channels = sync.OnceValue(func() map[string][]string { return p.members(members) })
			return p
		}
	}
	return nil
}

// maxPackageFile is far above the size of any package file, which has two lines
// for each channel. It keeps a search from reading whole catalogs.
const maxPackageFile = 64 << 10

// isSmall reports whether p is a regular file of at most maxPackageFile bytes.
func isSmall(p disk.Path) bool {
	info, err := fs.Stat(p.FS(), p.Rel)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if info.Size() > 0 {
		return info.Size() <= maxPackageFile
	}
	// A tree in memory does not tell sizes.
	file, err := p.FS().Open(p.Rel)
	if err != nil {
		return false
	}
	defer file.Close()
	_, err = io.CopyN(io.Discard, file, maxPackageFile+1)
	return errors.Is(err, io.EOF)
}

// oldStyleBundle returns the bundle at root itself, if there is a package file
// above it.
func oldStyleBundle(root disk.Path) []*Source {
	parent := listFolder(root.Parent())
	if parent.findPackageFile() == nil || !holdsLoneCSV(root) {
		return nil
	}
	for _, e := range parent.members {
		if e.IsDir && disk.SameFolder(e.Path, root) {
			return []*Source{parent.packageFile.source(e.Path)}
		}
	}
	return nil
}

// members gives each channel its head, all that this reaches by replaces, and
// whatever those skip.
func (p *packageFile) members(siblings []disk.Entry) map[string][]string {
	type csv struct {
		dir, replaces string
		skips         []string
	}
	byName := map[string]csv{}
	for _, e := range siblings {
		if e.IsDir && !e.Hidden() {
			b := reading{Bundle: &Bundle{}} // its faults are reported when it is read
			if found, _ := b.readManifests(&Source{manifests: &e.Path}, &manifestCache{}); found != nil {
				found.Borrow(func(root yamldoc.Node) {
					c := csv{dir: e.Rel, replaces: root.Get("spec", "replaces").Text()}
					for _, skipped := range root.Get("spec", "skips").Items() {
						c.skips = append(c.skips, skipped.Text())
					}
					byName[root.Get("metadata", "name").Text()] = c
				})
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
		for name := head; byName[name].dir != "" && !walked[name]; name = byName[name].replaces {
			walked[name] = true
			dirs := []string{byName[name].dir}
			for _, skipped := range byName[name].skips {
				dirs = append(dirs, byName[skipped].dir)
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
