// Package opmcache makes the cache from which opm serves a catalog, as an image
// holds it. It is apart from package oci because it links opm's server.
//
// The cache is in opm's JSON format. That of its preferred format, pogreb, starts
// from a random seed, and would give the same catalog another digest each time.
package opmcache

import (
	"archive/tar"
	"context"
	"fmt"
	"hash/fnv"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/olmgraph/olmgraph/internal/oci"
)

// Entry is a bundle in a channel.
type Entry struct{ Package, Channel, Bundle string }

// Fits reports whether a catalog with these entries can have a cache. opm makes a
// file name of each, which must be one, and no other's, on any system.
func Fits(entries []Entry) bool {
	const longest = 255 - len(".json")
	taken := map[string]bool{}
	for _, e := range entries {
		name := strings.ToLower(e.Package + "_" + e.Channel + "_" + e.Bundle)
		unusual := func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`/\:*?"<>|`, r) }
		if taken[name] || len(name) > longest || strings.ContainsFunc(name, unusual) {
			return false
		}
		taken[name] = true
	}
	return supported
}

// The cache's folder holds these two.
const (
	contentDir = "cache"
	digestFile = "digest"
)

// Build returns the files of the cache of a catalog that Fits, by slash-separated paths.
func Build(ctx context.Context, catalog map[string][]byte) (map[string][]byte, error) {
	dir, err := os.MkdirTemp("", "olmgraph-push-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	configs := fstest.MapFS{}
	for name, data := range catalog {
		configs[name] = &fstest.MapFile{Data: data}
	}
	err = build(ctx, dir, configs)
	// An interrupted build can also end without an error, and with packages missing.
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, err
	}
	// opm's digest covers the modes of files, so it is worked out again for those in the image.
	files, hash := map[string][]byte{}, fnv.New64a()
	if err := archive(hash, configs, oci.CatalogModes, func(string, []byte) {}); err != nil {
		return nil, err
	}
	keep := func(name string, data []byte) { files[path.Join(contentDir, name)] = data }
	if err := archive(hash, os.DirFS(filepath.Join(dir, contentDir)), oci.CacheModes, keep); err != nil {
		return nil, err
	}
	files[digestFile] = fmt.Appendf(nil, "%x", hash.Sum(nil))
	return files, nil
}

// archive writes a tree as opm does to get its digest, and passes each file to seen.
func archive(w io.Writer, tree fs.FS, modes oci.Modes, seen func(name string, data []byte)) error {
	out := tar.NewWriter(w)
	err := fs.WalkDir(tree, ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if e.IsDir() {
			return out.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name, Mode: modes.Folder})
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return err
		}
		seen(name, data)
		if err := out.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Mode: modes.File, Size: int64(len(data))}); err != nil {
			return err
		}
		_, err = out.Write(data)
		return err
	})
	if err != nil {
		return err
	}
	return out.Close()
}
