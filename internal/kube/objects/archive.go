package objects

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/tarball"
)

// maxArchived bounds the YAML and JSON files of one archive, as for a catalog in an image.
const maxArchived = 2 << 30

// A tar archive has its magic word at a fixed place in its first header.
const (
	tarMagic       = "ustar"
	tarMagicOffset = 257
	headLength     = tarMagicOffset + len(tarMagic)
)

var errCutShort = errors.New("the compressed data is cut short")

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte{0x1f, 0x8b}) }

// isTar also wants the padding of the header, which no text has.
func isTar(head []byte) bool {
	return len(head) >= headLength && string(head[tarMagicOffset:headLength]) == tarMagic && bytes.IndexByte(head[:tarMagicOffset], 0) >= 0
}

// IsArchive reports whether name is that of a regular file that is a tar
// archive, or is compressed with gzip.
func IsArchive(name string) bool {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := bufio.NewReader(f).Peek(headLength) // a short file gives what it has
	return isGzip(head) || isTar(head)
}

func isArchiveName(name string) bool {
	return strings.HasSuffix(name, ".tar.gz") || strings.HasSuffix(name, ".tgz") || strings.HasSuffix(name, ".tar")
}

// unpackFile streams the archive, so that its logs never take up memory.
func unpackFile(ctx context.Context, at disk.Path, arg string) ([]source, error) {
	if info, err := fs.Stat(at.FS(), at.Rel); err == nil && !info.Mode().IsRegular() {
		return nil, disk.ErrIrregular
	}
	f, err := at.FS().Open(at.Rel)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return unpack(ctx, f, at.String(), arg)
}

// unpack returns the files of an archive that a folder would give, named as if
// the archive were that folder. Compressed text that is no archive is one file.
func unpack(ctx context.Context, r io.Reader, name, arg string) ([]source, error) {
	content := bufio.NewReader(r)
	if head, _ := content.Peek(headLength); isGzip(head) {
		plain, err := gzip.NewReader(content)
		if err != nil {
			return nil, fmt.Errorf("unpacking %s: %w", name, err)
		}
		content = bufio.NewReader(plain)
	}
	head, err := content.Peek(headLength)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("unpacking %s: %w", name, err)
	}
	if !isTar(head) {
		data, err := disk.ReadStream(strictReader{content}, name)
		return []source{inMemory(disk.Path{}, name, arg, data)}, err
	}
	var found []source
	err = tarball.NewReader("archive", maxArchived).Walk(content, func(m tarball.Member) error {
		// What a link leads to is in the archive too, or cannot be had.
		if !m.IsFile() || !isManifestName(path.Base(m.Name)) || strings.Contains(m.Name, "/.") {
			return ctx.Err()
		}
		data, err := m.Read()
		found = append(found, inMemory(disk.Path{}, name+m.Name, arg, data))
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("unpacking %s: %w", name, err)
	}
	// Of two members of one name the later counts, as for tar, and Load takes the first.
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b source) int { return strings.Compare(a.path, b.path) })
	return found, nil
}

// strictReader keeps a stream that was cut short from passing for a whole one.
type strictReader struct{ io.Reader }

func (r strictReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return n, errCutShort
	}
	return n, err
}
