package disk

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Change takes one file from Old to New. A nil Old is a file that does not
// exist yet, and a nil New deletes it.
type Change struct {
	Path     string
	Old, New []byte
}

// Empty reports whether the change would leave the file as it is.
func (c Change) Empty() bool {
	return (c.Old == nil) == (c.New == nil) && bytes.Equal(c.Old, c.New)
}

// Replace returns the change that gives the file at path the given content.
func Replace(path string, content []byte) (Change, error) {
	old, err := current(path)
	return Change{Path: path, Old: old, New: content}, err
}

// ErrChanged is the cause of refusing a change to a file that no longer holds
// what the change was made from.
var ErrChanged = errors.New("it changed while olmgraph was working; run the command again")

// Apply makes the changes in their order, but deletions last. All new content is
// on disk before the first file is touched, so a full disk, a read-only folder
// or a cancelled ctx changes nothing. A kill leaves each file old or new, and
// the next Lock finishes the write. A replaced file keeps its permissions, and a
// symlink is written through.
func Apply(ctx context.Context, changes []Change) error {
	return ApplyWithScripts(ctx, changes, nil)
}

// ApplyWithScripts is Apply, but a new file whose path is among scripts is
// created executable.
func ApplyWithScripts(ctx context.Context, changes []Change, scripts map[string]bool) error {
	writing.RLock()
	defer writing.RUnlock()
	steps, err := Stage(ctx, changes, scripts)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// writing is shared by the calls of Apply that are under way.
var writing sync.RWMutex

// Halt waits for the calls of Apply that are under way, and keeps any other from
// starting. It is for a process that is about to exit.
func Halt() { writing.Lock() }

// Stage is the first half of ApplyWithScripts. It returns the second as steps,
// each of which changes one file, and a last one that tidies up.
func Stage(ctx context.Context, changes []Change, scripts map[string]bool) ([]func() error, error) {
	var writes, deletions []Change
	for _, c := range changes {
		switch {
		case c.Empty():
		case c.New == nil:
			deletions = append(deletions, c)
		default:
			writes = append(writes, c)
		}
	}
	var s stage
	// Deletions come last, so that content that moves between files is never absent.
	moves, err := s.prepareAll(ctx, append(writes, deletions...), scripts)
	if err != nil {
		s.clear(true)
		return nil, err
	}
	var steps []func() error
	for i, m := range moves {
		steps = append(steps, func() error {
			err := m.make()
			if err != nil && i == 0 { // after the first move, the journal has to stay
				s.clear(true)
			}
			return err
		})
	}
	tidy := func() error {
		s.clear(false)
		return nil
	}
	return append(steps, tidy), nil
}

func (s *stage) prepareAll(ctx context.Context, changes []Change, scripts map[string]bool) ([]move, error) {
	moves, content := make([]move, len(changes)), map[string][]byte{}
	for i, c := range changes {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		m, err := s.prepare(c, scripts[c.Path])
		if err != nil {
			return nil, pathError("write", c.Path, err)
		}
		if other, again := content[m.to]; again && !bytes.Equal(other, c.New) {
			return nil, pathError("write", c.Path, errors.New("two changes to it would undo each other"))
		}
		moves[i], content[m.to] = m, c.New
	}
	for _, c := range changes {
		now, err := current(c.Path)
		if err != nil {
			return nil, err
		}
		if !(Change{Old: c.Old, New: now}).Empty() {
			return nil, pathError("write", c.Path, ErrChanged)
		}
	}
	if len(moves) > 1 {
		if err := writeJournal(s.folders[filepath.Dir(moves[0].to)], changes, moves); err != nil {
			return nil, pathError("write", changes[0].Path, err)
		}
	}
	return moves, ctx.Err()
}

func current(path string) ([]byte, error) {
	data, err := Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// move renames a staged file into place, or deletes to when from is empty.
type move struct{ from, to string }

func (m move) make() error {
	if m.from == "" {
		if err := os.Remove(m.to); err != nil {
			return pathError("delete", m.to, err)
		}
	} else if err := os.Rename(m.from, m.to); err != nil {
		return pathError("write", m.to, err)
	}
	return nil
}

// stage holds new content in a hidden folder beside each target, where a
// rename is atomic. opm reads every file of a catalog, hidden ones too, so the
// folder gets an .indexignore first: what a kill leaves behind is harmless.
type stage struct {
	folders map[string]string // by the folder of the target
	made    []string          // folders that did not exist, outermost first
	files   int
}

const (
	stagePrefix = ".olmgraph-stage-"
	// staleAfter is the age at which a staging folder can only be a leftover.
	staleAfter = time.Hour
)

func (s *stage) prepare(c Change, script bool) (move, error) {
	target := c.Path
	if resolved, err := filepath.EvalSymlinks(target); err == nil && c.New != nil {
		target = resolved
	}
	// For a deletion this only proves that the folder is writable.
	folder, err := s.folderIn(filepath.Dir(target))
	if err != nil || c.New == nil {
		return move{to: target}, err
	}
	s.files++
	staged := filepath.Join(folder, strconv.Itoa(s.files))
	mode := fs.FileMode(0o666)
	if script {
		mode = 0o777
	}
	f, err := os.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return move{}, err
	}
	defer f.Close()
	if info, err := os.Stat(target); err == nil {
		if !info.Mode().IsRegular() {
			return move{}, ErrIrregular
		}
		if err := f.Chmod(info.Mode().Perm()); err != nil {
			return move{}, err
		}
	}
	if _, err := f.Write(c.New); err != nil {
		return move{}, err
	}
	return move{from: staged, to: target}, f.Sync()
}

func (s *stage) folderIn(dir string) (string, error) {
	if folder, ok := s.folders[dir]; ok {
		return folder, nil
	}
	if err := s.mkdirAll(dir); err != nil {
		return "", err
	}
	sweep(dir, staleAfter)
	folder, err := os.MkdirTemp(dir, stagePrefix)
	if err != nil {
		return "", err
	}
	if s.folders == nil {
		s.folders = map[string]string{}
	}
	s.folders[dir] = folder
	return folder, os.WriteFile(filepath.Join(folder, ".indexignore"), []byte("*\n"), 0o666)
}

func (s *stage) mkdirAll(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := s.mkdirAll(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	s.made = append(s.made, dir)
	return nil
}

// clear removes the staging folders, and after a failure the empty folders
// that were made for the targets.
func (s *stage) clear(failed bool) {
	for _, folder := range s.folders {
		removeStage(folder)
	}
	if failed {
		for _, dir := range slices.Backward(s.made) {
			_ = os.Remove(dir) // fails, rightly, if a file did arrive
		}
	}
}

// removeStage deletes the .indexignore last, so that it covers the rest for as
// long as there is any. A failure leaves only what opm ignores.
func removeStage(folder string) {
	members, _ := os.ReadDir(folder)
	for _, m := range slices.Backward(members) {
		_ = os.Remove(filepath.Join(folder, m.Name()))
	}
	_ = os.Remove(folder)
}

// sweep removes what killed runs left in dir, if it is at least that old.
func sweep(dir string, age time.Duration) {
	members, _ := os.ReadDir(dir)
	for _, m := range members {
		if !m.IsDir() || !strings.HasPrefix(m.Name(), stagePrefix) {
			continue
		}
		if info, err := m.Info(); err == nil && (age == 0 || time.Since(info.ModTime()) > age) {
			removeStage(filepath.Join(dir, m.Name()))
		}
	}
}
