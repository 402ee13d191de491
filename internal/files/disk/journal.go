package disk

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A write of several files takes several renames, and no order of them leaves a
// sound catalog after each. So a journal in the first staging folder lists them
// all before the first is made, and whoever next takes the lock makes the rest.
const journalName = "journal.json"

// record is a move in a journal. Its paths are relative to the journal's folder.
// Old and New are checksums of the file, and empty for no file.
type record struct {
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new,omitempty"`
}

func checksum(content []byte) string {
	if content == nil {
		return ""
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// realPlace is RealPath for the folder alone: the file may be absent, or a link.
func realPlace(path string) string {
	return filepath.Join(RealPath(filepath.Dir(path)), filepath.Base(path))
}

// writeJournal records in a staging folder the moves that make the changes.
func writeJournal(folder string, changes []Change, moves []move) error {
	folder = RealPath(folder)
	relative := func(path string) string {
		if path == "" {
			return ""
		}
		rel, _ := filepath.Rel(folder, realPlace(path)) // a journal with an empty path is never followed
		return rel
	}
	records := make([]record, len(moves))
	for i, m := range moves {
		records[i] = record{From: relative(m.from), To: relative(m.to), Old: checksum(changes[i].Old), New: checksum(changes[i].New)}
	}
	text, err := json.Marshal(records)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, journalName), text, 0o666)
}

// finishWrites completes the writes that were killed in the folder root.
func finishWrites(root string) error {
	root = RealPath(root)
	return filepath.WalkDir(root, func(path string, d fs.DirEntry, _ error) error {
		// What cannot be listed is reported when it is read.
		if d == nil || !d.IsDir() || !strings.HasPrefix(d.Name(), stagePrefix) {
			return nil
		}
		if err := finishWrite(root, path); err != nil {
			return fmt.Errorf("finishing the interrupted write in %s: %w", path, err)
		}
		return fs.SkipDir
	})
}

// finishWrite makes the rest of the moves in a staging folder's journal. It
// drops them if none was made, or if somebody has changed a file since.
func finishWrite(root, folder string) error {
	text, err := Dir(folder).Join(journalName).Read()
	var records []record
	if err != nil || json.Unmarshal(text, &records) != nil {
		return nil //nolint:nilerr // without a whole journal, no file was touched
	}
	holds := func(path, sum string) bool {
		content, err := current(path)
		return err == nil && checksum(content) == sum
	}
	var rest []move
	intact, folders := true, []string{filepath.Dir(folder)}
	for _, r := range records {
		m := move{to: realPlace(filepath.Join(folder, r.To))}
		if r.From != "" {
			m.from = realPlace(filepath.Join(folder, r.From))
		}
		// A journal may have come with a checkout, so it gets no say outside root.
		if !m.within(root) {
			return fmt.Errorf("it concerns %s, which is outside %s; look over the files that %s lists, and delete that folder", m.to, root, journalName)
		}
		folders = append(folders, filepath.Dir(m.to))
		if !holds(m.to, r.New) {
			rest = append(rest, m)
			intact = intact && holds(m.to, r.Old) && (m.from == "" || holds(m.from, r.New))
		}
	}
	if intact && len(rest) < len(records) {
		for _, m := range rest {
			if err := m.make(); err != nil {
				return err
			}
		}
	}
	for _, dir := range folders {
		sweep(dir, 0)
	}
	return nil
}

// within reports whether the move is to a file below root that is not git's, and from a staging
// folder beside that file.
func (m move) within(root string) bool {
	rel, err := filepath.Rel(root, m.to)
	if err != nil || !filepath.IsLocal(rel) || slices.Contains(strings.Split(filepath.ToSlash(rel), "/"), ".git") {
		return false
	}
	stage := filepath.Dir(m.from)
	return m.from == "" || filepath.Dir(stage) == filepath.Dir(m.to) && strings.HasPrefix(filepath.Base(stage), stagePrefix)
}
