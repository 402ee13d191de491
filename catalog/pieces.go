package catalog

import (
	"context"
	"sync/atomic"

	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file loads files for Loader.Defer without holding them in memory.

// sizes says how files are cut and kept.
type sizes struct {
	// piece is large enough for several releases, which compress well together.
	piece int
	// plain is the size of the largest catalog that is spared the time to compress it.
	plain int64
}

var usualSizes = sizes{piece: 1 << 20, plain: 32 << 20}

// cutFile is a file that is being read in pieces.
type cutFile struct {
	namedPath
	size      int64
	pieces    []*readPiece
	documents atomic.Int64
	// faulty is set once the file has to be read whole.
	faulty atomic.Bool
}

// readPiece is one piece of a file, from when it is cut until it has been read.
type readPiece struct {
	yamldoc.Piece
	of *cutFile

	text  *yamldoc.File
	blobs []*blob
}

// loadInPieces loads the files that are sound, and returns the others as left. What is
// said of a fault may depend on all of its file, so those must be loaded whole.
func (l Loader) loadInPieces(ctx context.Context, paths []namedPath, s sizes) (loaded []loadedFile, left []namedPath, err error) {
	files, total := make([]cutFile, len(paths)), int64(0)
	for i, p := range paths {
		files[i].namedPath = p
		if size, err := p.path.Size(); err == nil && size <= disk.MaxFileSize {
			files[i].size, total = size, total+size
		}
	}
	pieces := func(yield func(*readPiece) bool) {
		cutter := &yamldoc.Cutter{Size: s.piece}
		for i := range files {
			if !files[i].cut(cutter, yield) {
				return
			}
		}
	}
	if err := parallel.Each(ctx, pieces, func(p *readPiece) { l.readPiece(p, total > s.plain) }); err != nil {
		return nil, nil, err
	}
	for i := range files {
		f := &files[i]
		if f.faulty.Load() || len(f.pieces) == 0 {
			left = append(left, f.namedPath)
			continue
		}
		whole := loadedFile{File: File{Name: f.name}}
		for _, p := range f.pieces {
			whole.pieces, whole.blobs = append(whole.pieces, p.text), append(whole.blobs, p.blobs...)
		}
		loaded = append(loaded, whole)
	}
	return loaded, left, nil
}

// cut yields each piece of the file, and returns false if yield has. A file whose size is
// not known has none.
func (f *cutFile) cut(cutter *yamldoc.Cutter, yield func(*readPiece) bool) bool {
	if f.size == 0 {
		return true
	}
	opened, err := f.path.Open()
	if err != nil {
		return true
	}
	defer opened.Close()
	left := f.size
	for piece, err := range cutter.Cut(f.name, opened) {
		if left -= int64(len(piece.Data)); err != nil || left < 0 || f.faulty.Load() {
			f.faulty.Store(true)
			break
		}
		p := &readPiece{Piece: piece, of: f}
		if f.pieces = append(f.pieces, p); !yield(p) {
			return false
		}
	}
	return true
}

func (l Loader) readPiece(p *readPiece, pack bool) {
	read := p.Read
	if pack {
		read = p.Pack
	}
	p.text = read(func(text *yamldoc.File) {
		sound := text.Encoding == yamldoc.Encoding{} && p.of.documents.Add(int64(len(text.Docs))) <= yamldoc.MaxDocuments
		for i := 0; sound && i < len(text.Docs); i++ {
			p.blobs = append(p.blobs, l.readBlob(text.Docs[i]))
			sound = !p.blobs[i].lost()
		}
		if !sound || len(opmRefusals(text, p.blobs)) > 0 {
			p.of.faulty.Store(true)
		}
	})
	p.Data = nil
}
