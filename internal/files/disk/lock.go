package disk

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// Lock is Hold for a caller that is going to write. It also finishes any write
// to the tree that was killed between two files.
func Lock(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	if unlock, err = Hold(ctx, path, waiting); err != nil {
		return nil, err
	}
	if err := finishWrites(path); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Hold keeps other olmgraph processes from changing the tree at path, a tree
// inside it or one around it, until unlock is called or the process ends. It
// puts no file in the tree. If it has to wait for long, it calls waiting once.
//
// On a file system without locks it locks nothing. There Apply still refuses a
// file that changed after it was read.
func Hold(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	folders, err := enclosing(path)
	if err != nil {
		return nil, err
	}
	var held []*flock.Flock
	unlock = func() {
		for _, l := range slices.Backward(held) {
			_ = l.Close() // the end of the process would release it too
		}
	}
	if waiting != nil {
		defer time.AfterFunc(time.Second, waiting).Stop()
	}
	// Everybody locks from the root down, so nobody waits in a circle.
	for i, folder := range folders {
		l := folderLock(folder)
		try := l.TryRLockContext
		if i == len(folders)-1 {
			try = l.TryLockContext
		}
		if ok, _ := try(ctx, 10*time.Millisecond); ok { // any error but that of ctx means no locks here
			held = append(held, l)
		} else if err := ctx.Err(); err != nil {
			unlock()
			return nil, err
		}
	}
	return unlock, nil
}

// enclosing returns the folders that exist from the root down to path. A file
// is left out: writing replaces it, and its lock with it.
func enclosing(path string) ([]string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	var folders []string
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			folders = append(folders, path)
		}
		if path == filepath.Dir(path) {
			slices.Reverse(folders)
			return folders, nil
		}
		path = filepath.Dir(path)
	}
}
