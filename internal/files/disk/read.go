// Package disk is how olmgraph reads and writes files. Reads are bounded and
// never hang on a pipe or a symlink loop; writes leave each file old or new.
package disk

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"syscall"
)

// MaxFileSize bounds one file or stream.
const MaxFileSize = 1 << 30

// ErrTooLarge is the cause of refusing input beyond MaxFileSize.
var ErrTooLarge = fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)

// ErrIrregular is the cause of refusing a pipe, socket or device in a folder.
var ErrIrregular = errors.New("it is not a regular file")

// Read returns the content of a file that the user named. That may be a pipe,
// as with <(command); a pipe that nobody writes to reads as empty.
func Read(path string) ([]byte, error) {
	f, err := openWithoutWaiting(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return readFile(f, path)
}

// openWithoutWaiting does not hang on a pipe. It also takes fewer system calls than os.Open.
func openWithoutWaiting(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// rereadable reads a regular file without moving its offset, which on macOS all who open
// /dev/stdin share.
type rereadable struct {
	fs.File
	content *io.SectionReader
}

func (r rereadable) Read(p []byte) (int, error) { return r.content.Read(p) }

func openToReread(path string) (fs.File, error) {
	f, err := openWithoutWaiting(path)
	if err != nil {
		return nil, err
	}
	return rereadable{f, io.NewSectionReader(f, 0, math.MaxInt64)}, nil
}

// ReadStream returns all of r, which messages call name.
func ReadStream(r io.Reader, name string) ([]byte, error) {
	return readAll(r, name, 0)
}

func readFile(f fs.File, name string) ([]byte, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, pathError("read", name, err)
	}
	if info.Mode()&fs.ModeDevice != 0 {
		return nil, pathError("read", name, errors.New("it is a device, not a file"))
	}
	return readAll(f, name, info.Size())
}

func readAll(r io.Reader, name string, size int64) ([]byte, error) {
	if size > MaxFileSize {
		return nil, pathError("read", name, ErrTooLarge)
	}
	// Chunks keep an endless stream from costing more than the limit, as a
	// doubling buffer would.
	var chunks [][]byte
	total := 0
	for next := int(size) + bytes.MinRead; ; next = min(max(total, 64<<10), 16<<20) {
		chunk := make([]byte, next)
		n, err := io.ReadFull(r, chunk)
		chunks, total = append(chunks, chunk[:n]), total+n
		switch {
		case total > MaxFileSize:
			return nil, pathError("read", name, ErrTooLarge)
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, pathError("read", name, err)
		case len(chunks) == 1:
			return chunks[0], nil
		default:
			return bytes.Join(chunks, nil), nil
		}
	}
}

// pathError restates err for the path as the user knows it.
func pathError(op, path string, err error) error {
	return &fs.PathError{Op: op, Path: path, Err: Cause(err)}
}

// Cause strips the operation and path from a file error, for messages that
// name the file themselves.
func Cause(err error) error {
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return e.Err
	}
	if e, ok := errors.AsType[*os.LinkError](err); ok {
		return e.Err
	}
	return err
}
