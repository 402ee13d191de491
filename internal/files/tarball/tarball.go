// Package tarball reads tar archives into memory within limits. The layers of
// an image and the archive of a cluster dump both go through it.
package tarball

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"
)

// The limits on all that one Reader reads.
const (
	// MaxUnpacked bounds the archives, uncompressed.
	MaxUnpacked = 8 << 30
	MaxEntries  = 500_000
	maxPath     = 4096
)

// Reader reads archives that count against the same limits.
type Reader struct {
	// what is the whole that the archives make up, such as "image".
	what        string
	limit, kept int64
	stream      io.LimitedReader
	entries     int
}

// NewReader returns a Reader that hands out no more than limit bytes of names
// and content. Messages call the whole what.
func NewReader(what string, limit int64) *Reader {
	return &Reader{what: what, limit: limit, stream: io.LimitedReader{N: MaxUnpacked}}
}

// Member is an entry of an archive.
type Member struct {
	// Name is a clean absolute path, and Target that of a link as it was written.
	Name, Target string
	// Type is one of the type flags of archive/tar.
	Type byte
	// Read returns the content. It can be called once, and only during the visit.
	Read func() ([]byte, error)
}

// IsFile reports whether the member is a regular file.
func (m Member) IsFile() bool { return m.Type == tar.TypeReg || m.Type == tar.TypeGNUSparse }

// Walk visits the members of an uncompressed archive in order. It reads on to
// the end of the stream, as that is where a digest or checksum is checked.
func (r *Reader) Walk(archive io.Reader, visit func(Member) error) error {
	r.stream.R = archive
	err := r.members(tar.NewReader(&r.stream), visit)
	if err == nil {
		_, err = io.Copy(io.Discard, &r.stream)
	}
	if r.stream.N <= 0 {
		return TooLarge("uncompressed, the "+r.what+" is", MaxUnpacked)
	}
	return err
}

func (r *Reader) members(archive *tar.Reader, visit func(Member) error) error {
	for {
		h, err := archive.Next()
		switch {
		case err == io.EOF:
			return nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return err
		case h.Typeflag == tar.TypeXGlobalHeader:
			continue
		case max(len(h.Name), len(h.Linkname)) > maxPath:
			return fmt.Errorf("a path is longer than %d bytes", maxPath)
		case !utf8.ValidString(h.Name):
			return fmt.Errorf("the path %q is not UTF-8", h.Name)
		case strings.HasPrefix(path.Clean(strings.TrimLeft(h.Name, "/"))+"/", "../"):
			return fmt.Errorf("the path %q leads outside the %s", h.Name, r.what)
		}
		if err := errors.Join(r.Count(), r.keep(int64(len(h.Name)+len(h.Linkname)))); err != nil {
			return err
		}
		read := func() ([]byte, error) {
			if err := r.keep(h.Size); err != nil {
				return nil, err
			}
			data := make([]byte, h.Size)
			_, err := io.ReadFull(archive, data)
			return data, err
		}
		// The copies let go of the header, which may be far larger.
		member := Member{Name: strings.Clone(path.Join("/", h.Name)), Target: strings.Clone(h.Linkname), Type: h.Typeflag, Read: read}
		if err := visit(member); err != nil {
			return err
		}
	}
}

// Count accounts for one entry. Walk does so for each member, which leaves the
// caller those that an archive only implies.
func (r *Reader) Count() error {
	if r.entries++; r.entries > MaxEntries {
		return fmt.Errorf("the %s has more than %d files and folders", r.what, MaxEntries)
	}
	return nil
}

// keep accounts for bytes that stay in memory.
func (r *Reader) keep(size int64) error {
	if size > r.limit-r.kept {
		return TooLarge("the files are", r.limit)
	}
	r.kept += size
	return nil
}

// TooLarge returns the error for passing a limit. The subject ends in a verb.
func TooLarge(subject string, limit int64) error {
	return fmt.Errorf("%s larger than the limit of %d MiB", subject, limit>>20)
}
