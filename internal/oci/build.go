package oci

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const (
	// ConfigsDir is where a catalog image that is built here has its files.
	ConfigsDir = "/configs"
	// OPMCacheDir is where it has opm's cache, if it has one.
	OPMCacheDir = "/tmp/olmgraph-cache"
	// Scratch is the base of an image that holds nothing but the catalog.
	Scratch = "scratch"

	opmProgram = "/bin/opm"
)

// Modes are the permissions of the folders and files of a tree.
type Modes struct{ Folder, File int64 }

// A pod may run as any user. It must be able to read the catalog, and to replace a
// cache that opm does not accept.
var (
	CatalogModes = Modes{0o755, 0o644}
	CacheModes   = Modes{0o777, 0o666}
)

// scratchArchitectures are those that opm is released for. The files are the
// same on each, but a node may refuse an image that does not name its own.
var scratchArchitectures = []string{"amd64", "arm64", "ppc64le", "s390x"}

// Catalog is the makings of a catalog image. The same makings give the same digest.
type Catalog struct {
	// Files are keyed by slash-separated paths below ConfigsDir.
	Files map[string][]byte
	// Base is an image that holds opm, or Scratch.
	Base   string
	Labels map[string]string
	// Cache, if not nil, returns the files of opm's cache, by their paths below
	// OPMCacheDir. It is called only if the base can use them.
	Cache func() (map[string][]byte, error)
}

// Built describes an image that was pushed or written.
type Built struct {
	Digest string `json:"digest"`
	// Base is pinned by digest, and empty for Scratch.
	Base      string   `json:"base,omitempty"`
	Platforms []string `json:"platforms"`
	// HasCache is true if the image holds opm's cache.
	HasCache bool `json:"cache"`
	// GuessedOPM is true if the base's entrypoint is not opm, so that the image
	// starts only if it has /bin/opm all the same.
	GuessedOPM bool `json:"-"`
}

// artifact is an image or an index.
type artifact interface {
	remote.Taggable
	mutate.Appendable
}

// builder puts one catalog on each platform of its base.
type builder struct {
	Catalog
	Built
	cache  map[string][]byte
	layers map[layerKind]v1.Layer
}

// layerKind is all that the catalog's layer takes from the base.
type layerKind struct {
	mediaType types.MediaType
	// replaces is true if the base has a catalog of its own.
	replaces bool
}

// build takes the base's manifest, which is nil for Scratch.
func (c Catalog) build(base *remote.Descriptor) (artifact, Built, error) {
	b := &builder{Catalog: c, layers: map[layerKind]v1.Layer{}}
	variants, indexType := scratchImages(), types.OCIImageIndex
	if base != nil {
		var err error
		if variants, err = linuxImages(base); err != nil {
			return nil, Built{}, err
		}
		b.Built.Base, indexType = Pinned(c.Base, base.Digest.String()), base.MediaType
		if err := b.addCache(variants); err != nil {
			return nil, Built{}, err
		}
	}
	index := mutate.IndexMediaType(empty.Index, indexType)
	var result artifact
	for _, v := range variants {
		image, platform, err := b.on(v)
		if err != nil {
			return nil, Built{}, err
		}
		b.Platforms = append(b.Platforms, platform.String())
		if result = image; indexType.IsIndex() {
			index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: platform}})
			result = index
		}
	}
	digest, err := result.Digest()
	b.Digest = digest.String()
	return result, b.Built, err
}

// addCache makes opm's cache, if the base can use it on every platform.
func (b *builder) addCache(variants []variant) (err error) {
	if b.Cache == nil {
		return nil
	}
	for _, v := range variants {
		usable, err := v.runsLinkedOPM()
		if err != nil || !usable {
			return err
		}
	}
	b.cache, err = b.Cache()
	if err != nil {
		return opmCacheError{err}
	}
	b.HasCache = true
	return nil
}

// opmCacheError is a failure to make opm's cache, for which the base is not to blame.
type opmCacheError struct{ cause error }

func (e opmCacheError) Error() string { return "making opm's cache: " + e.cause.Error() }

func scratchImages() []variant {
	var variants []variant
	for _, architecture := range scratchArchitectures {
		variants = append(variants, variant{fetch: func() (v1.Image, error) {
			image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
			return mutate.ConfigFile(image, &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}})
		}})
	}
	return variants
}

func (b *builder) on(v variant) (v1.Image, *v1.Platform, error) {
	image, file, err := v.open()
	if err != nil {
		return nil, nil, err
	}
	config := *file.Config.DeepCopy()
	kind := layerKind{types.OCILayer, config.Labels[LabelConfigs] != ""}
	if mediaType, err := image.MediaType(); err != nil {
		return nil, nil, err
	} else if mediaType == types.DockerManifestSchema2 {
		kind.mediaType = types.DockerLayer
	}
	if b.layers[kind] == nil {
		if b.layers[kind], err = b.layer(kind); err != nil {
			return nil, nil, err
		}
	}
	labels := map[string]string{}
	maps.Copy(labels, config.Labels)
	maps.Copy(labels, b.Labels)
	// opm looks for the label of an SQLite catalog first.
	delete(labels, LabelDatabase)
	labels[LabelConfigs], config.Labels = ConfigsDir, labels
	if b.Catalog.Base != Scratch {
		if !startsOPM(config) {
			config.Entrypoint, b.GuessedOPM = []string{opmProgram}, true
		}
		// Given no cache, opm builds one in /tmp as it starts. Given one that it does
		// not accept, it exits unless it is told to build another.
		config.Cmd = []string{"serve", ConfigsDir}
		if b.HasCache {
			config.Cmd = append(config.Cmd, "--cache-dir="+OPMCacheDir, "--cache-enforce-integrity=false")
		}
	}
	image, err = mutate.Append(image, mutate.Addendum{Layer: b.layers[kind], History: v1.History{CreatedBy: "olmgraph push"}})
	if err == nil {
		image, err = mutate.Config(image, config)
	}
	return image, cmp.Or(v.platform, file.Platform(), &v1.Platform{OS: "linux"}), err
}

// layer archives the files in a fixed order, with no owner or time.
func (b *builder) layer(kind layerKind) (v1.Layer, error) {
	modes, content := map[string]int64{}, map[string][]byte{}
	add := func(dir string, files map[string][]byte, m Modes) {
		top := strings.TrimPrefix(dir, "/")
		modes[top+"/"] = m.Folder
		for name, data := range files {
			modes[path.Join(top, name)], content[path.Join(top, name)] = m.File, data
			for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
				modes[path.Join(top, dir)+"/"] = m.Folder
			}
		}
		if kind.replaces {
			modes[path.Join(top, whiteoutOpaque)] = m.File
		}
	}
	add(ConfigsDir, b.Files, CatalogModes)
	if b.HasCache {
		add(OPMCacheDir, b.cache, CacheModes)
	}
	if b.Catalog.Base != Scratch {
		modes["tmp/"] = 0o1777
	}
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zip)
	for _, name := range slices.Sorted(maps.Keys(modes)) {
		data := content[name]
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: modes[name], Size: int64(len(data)), ModTime: time.Unix(0, 0)}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(data); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(archive.Close(), zip.Close()); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil },
		tarball.WithMediaType(kind.mediaType))
}

// check refuses what a layer cannot hold.
func (c Catalog) check() error {
	for _, name := range slices.Sorted(maps.Keys(c.Files)) {
		if !fs.ValidPath(name) || strings.Contains("/"+name, "/"+whiteoutPrefix) {
			return fmt.Errorf("an image cannot hold a file named %q; rename it", name)
		}
	}
	return nil
}
