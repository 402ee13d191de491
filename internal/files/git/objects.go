package git

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/files/memfs"
)

// run returns what a git command prints, without the last newline.
func run(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", gitError(err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// gitError prefers git's own words to its exit status.
func gitError(err error, stderr *bytes.Buffer) error {
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("git is not installed")
	}
	if said := strings.TrimSpace(stderr.String()); said != "" {
		return errors.New("git: " + strings.TrimPrefix(said, "fatal: "))
	}
	return fmt.Errorf("git: %s", err.Error()) // not wrapped: it must never pass for an absent catalog
}

// maxEntries bounds the files and folders listed in one revision. A few trees
// that name each other can stand for billions.
const maxEntries = 1_000_000

// maxSize bounds the files that are read.
const maxSize = 2 << 30

// idleAfter is how long a git process waits for the next request.
const idleAfter = time.Second

// objects reads a repository's objects on demand. Names reach git on its
// standard input, where none can be an option. The process ends when it is idle
// and starts again when it is needed, so a tree needs no closing.
type objects struct {
	ctx context.Context

	mu            sync.Mutex
	git           *process // nil while idle
	size, entries int64
	err           error // once set, git is not asked again
}

// process is a running git cat-file.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	in     io.Writer
	out    *bufio.Reader
	idle   *time.Timer
}

func (o *objects) start() error {
	p := &process{cmd: exec.CommandContext(o.ctx, "git", "cat-file", "--batch")}
	p.cmd.Stderr = &p.stderr
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.cmd.Start()); err != nil {
		return gitError(err, &p.stderr)
	}
	p.in, p.out = in, bufio.NewReader(out)
	p.idle = time.AfterFunc(idleAfter, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.stop()
	})
	o.git = p
	return nil
}

// stop ends the process, if there is one. The caller holds the lock.
func (o *objects) stop() {
	if o.git != nil {
		_ = o.git.cmd.Process.Kill() // it may have ended by itself
		_ = o.git.cmd.Wait()         // it was killed, and has nothing to say
		o.git = nil
	}
}

func (o *objects) failure() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.err
}

var errNoObject = errors.New("git has no such object")

// read returns the ID and content of an object.
func (o *objects) read(name string) (id string, data []byte, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.err == nil && o.git == nil {
		o.err = o.start()
	}
	if o.err == nil {
		id, data, o.err = o.ask(o.git, name)
	}
	return id, data, o.err
}

func (o *objects) ask(p *process, name string) (id string, data []byte, err error) {
	defer p.idle.Reset(idleAfter)
	died := func(err error) error {
		o.stop()
		return gitError(err, &p.stderr)
	}
	if _, err := io.WriteString(p.in, name+"\n"); err != nil {
		return "", nil, died(err)
	}
	header, err := p.out.ReadString('\n')
	if err != nil {
		return "", nil, died(err)
	}
	var kind string
	var size int64
	if _, err := fmt.Sscanf(header, "%s %s %d\n", &id, &kind, &size); err != nil {
		return "", nil, fmt.Errorf("%w: %s", errNoObject, name)
	}
	if size > disk.MaxFileSize {
		return "", nil, fmt.Errorf("object %s: %w", id, disk.ErrTooLarge)
	}
	if o.size += size; o.size > maxSize {
		return "", nil, fmt.Errorf("its files are larger than the limit of %d MiB", maxSize>>20)
	}
	data = make([]byte, size+1) // a newline follows
	if _, err := io.ReadFull(p.out, data); err != nil {
		return "", nil, died(err)
	}
	return id, data[:size], nil
}

var errFetch = errors.Join(
	errors.New("if the name is right, fetch it: a shallow clone, as CI makes, lacks tags, other branches and older commits"),
	errors.New("use fetch-depth: 0 with actions/checkout, or GIT_DEPTH: 0 in GitLab"),
)

// root returns the top folder of a revision.
func (o *objects) root(rev string) (*memfs.Node, error) {
	id, _, err := o.read(rev + "^{tree}")
	if errors.Is(err, errNoObject) {
		return nil, errors.Join(fmt.Errorf("git knows no revision %q", rev), errFetch)
	}
	return o.folder(id), err
}

func (o *objects) folder(id string) *memfs.Node {
	return memfs.Dir(func() (map[string]*memfs.Node, error) {
		_, data, err := o.read(id)
		if err != nil {
			return nil, err
		}
		members, err := parseTree(data, len(id)/2, o.node)
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.entries += int64(len(members)); o.entries > maxEntries {
			o.err = fmt.Errorf("it has more than %d files and folders", maxEntries)
		}
		return members, errors.Join(err, o.err)
	})
}

func (o *objects) node(mode, id string) *memfs.Node {
	content := func() ([]byte, error) {
		_, data, err := o.read(id)
		return data, err
	}
	switch strings.TrimLeft(mode, "0") {
	case "40000":
		return o.folder(id)
	case "120000":
		return memfs.Link(content)
	case "160000":
		return memfs.Dir(func() (map[string]*memfs.Node, error) {
			return nil, errors.New("a submodule is in the way; run olmgraph inside it, with a revision of its own")
		})
	}
	return memfs.File(content)
}

// parseTree reads a tree object: for each member its mode, a space, its name, a
// zero byte and its ID in binary.
func parseTree(data []byte, idSize int, node func(mode, id string) *memfs.Node) (map[string]*memfs.Node, error) {
	members := map[string]*memfs.Node{}
	for len(data) > 0 {
		head, rest, _ := bytes.Cut(data, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < idSize || name == "." || name == ".." || name == "" || strings.Contains(name, "/") {
			return nil, fmt.Errorf("git's tree is corrupt: %w", fs.ErrInvalid)
		}
		members[name], data = node(mode, hex.EncodeToString(rest[:idSize])), rest[idSize:]
	}
	return members, nil
}
