package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
)

// hangLimit only keeps a hang from lasting until the test binary times out.
const hangLimit = 3 * time.Minute

// workspace is a folder with the example operator, whose newest bundle is so
// large that writing its catalog takes a while.
type workspace struct {
	t   *testing.T
	dir string
}

const (
	catalogFile = "catalog/widget/catalog.yaml"
	buildOlder  = "olmgraph build bundles --output-dir catalog --exclude 1.2.0"
)

// writers are commands that rewrite catalogFile.
var writers = map[string]string{
	"build": "olmgraph build bundles --output-dir catalog",
	"add":   "olmgraph add catalog bundles/widget.v1.2.0",
}

func newWorkspace(t *testing.T) workspace {
	t.Parallel()
	w := workspace{t, t.TempDir()}
	w.must(os.CopyFS(w.dir, os.DirFS("../../testdata/example")))
	w.write("bundles/widget.v1.2.0/manifests/large.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: large}\ndata:\n  k: "+strings.Repeat("x", 4<<20)+"\n")
	return w
}

func (w workspace) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w workspace) write(name, text string) {
	w.t.Helper()
	w.must(os.MkdirAll(filepath.Dir(filepath.Join(w.dir, name)), 0o777))
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o666))
}

func (w workspace) catalog() string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.dir, catalogFile))
	w.must(err)
	return string(data)
}

func (w workspace) shell(script string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), hangLimit)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.WaitDelay = w.dir, time.Second
	return cmd
}

// expect runs cmd, which must exit with the code and print the text.
func (w workspace) expect(cmd *exec.Cmd, code int, text string) {
	w.t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !bytes.Contains(out, []byte(text)) || bytes.Contains(out, []byte("goroutine ")) {
		w.t.Fatalf("%s: %v, want exit code %d and %q in:\n%.2000s", cmd.Args[2], err, code, text, out)
	}
}

// files lists what is in the catalog folder.
func (w workspace) files() []string {
	var names []string
	_ = fs.WalkDir(os.DirFS(w.dir), "catalog", func(name string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() { // an error is a staging folder that has just gone
			names = append(names, name)
		}
		return nil
	})
	return names
}

// interrupt sends the signal as soon as new content is being staged, and
// reports whether it came in time to stop the write.
func (w workspace) interrupt(script string, signal syscall.Signal, before, after string) bool {
	w.write(catalogFile, before)
	known := len(w.files())
	cmd := w.shell("exec " + script)
	w.must(cmd.Start())
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for len(done) == 0 && len(w.files()) < known+2 { // the .indexignore and the content
		time.Sleep(50 * time.Microsecond)
	}
	_ = cmd.Process.Signal(signal) // it may have finished
	<-done

	now := w.catalog()
	if now != before && now != after {
		w.t.Fatalf("the file is neither old nor new: %d bytes", len(now))
	}
	cfg, err := declcfg.LoadFS(w.t.Context(), os.DirFS(filepath.Join(w.dir, "catalog")))
	w.must(err)
	_, err = declcfg.ConvertToModel(*cfg)
	w.must(err)
	if left := w.files(); signal != syscall.SIGKILL && len(left) != known {
		w.t.Fatalf("%v left %v", signal, left)
	}
	return now == before
}

func TestFaultSignalInMidWrite(t *testing.T) {
	for name, script := range writers {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.expect(w.shell(buildOlder), exitOK, "")
			before := w.catalog()
			w.expect(w.shell(script), exitOK, "")
			after := w.catalog()
			for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
				// Every attempt must leave a sound catalog; one that hits is enough.
				hit := false
				for attempt := 0; attempt < 8 && !hit; attempt++ {
					hit = w.interrupt(script, signal, before, after)
				}
				t.Logf("%v stopped a write: %t", signal, hit)
			}
			w.expect(w.shell(script), exitOK, "")
			if w.catalog() != after {
				t.Error("running the command again does not finish the work")
			}
		})
	}
}

// onOwnDisk returns a command that runs script with the catalog folder on a
// small file system of its own, and then checks that the folder is unchanged.
func (w workspace) onOwnDisk(script string) *exec.Cmd {
	own := func(cmd *exec.Cmd) *exec.Cmd {
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags: syscall.CLONE_NEWUSER, Unshareflags: syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		return cmd
	}
	const mount = "mkdir -p catalog && mount -t tmpfs -o size=1m none catalog"
	if out, err := own(w.shell(mount)).CombinedOutput(); err != nil {
		w.t.Skipf("cannot mount a file system in a namespace: %v %s", err, out)
	}
	return own(w.shell(fmt.Sprintf("%s && %s && cp -R catalog before && { %s; code=$?; diff -r before catalog || exit 9; exit $code; }", mount, buildOlder, script)))
}

func TestFaultDisk(t *testing.T) {
	for name, script := range writers {
		t.Run("full/"+name, func(t *testing.T) {
			w := newWorkspace(t)
			w.expect(w.onOwnDisk(script), exitFailure, "catalog.yaml: no space left on device")
		})
		t.Run("read-only/"+name, func(t *testing.T) {
			w := newWorkspace(t)
			w.expect(w.onOwnDisk("mount -o remount,bind,ro catalog; "+script), exitFailure, "read-only file system")
		})
		// This one needs no namespace.
		t.Run("quota/"+name, func(t *testing.T) {
			w := newWorkspace(t)
			w.expect(w.shell(buildOlder), exitOK, "")
			before := w.catalog()
			w.expect(w.shell("ulimit -f 1024; "+script), exitFailure, "catalog.yaml: file too large")
			if w.catalog() != before || !slices.Equal(w.files(), []string{catalogFile}) {
				t.Errorf("the failed write left %v", w.files())
			}
		})
	}
}

func TestFaultClosedPipe(t *testing.T) {
	w := newWorkspace(t)
	for _, script := range []string{"olmgraph build bundles", writers["build"], "olmgraph graph catalog -o html", "olmgraph validate catalog"} {
		reader, writer, err := os.Pipe()
		w.must(err)
		w.must(reader.Close())
		var stderr bytes.Buffer
		cmd := w.shell("exec " + script)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		err = cmd.Run()
		w.must(writer.Close())
		if err == nil || strings.Contains(stderr.String(), "goroutine ") {
			t.Errorf("%s: lost output must fail quietly, got %v: %s", script, err, &stderr)
		}
	}
	w.expect(w.shell(writers["build"]+" --check"), exitOK, "up to date")
	if left := w.files(); len(left) != 1 {
		t.Errorf("the catalog holds %v", left)
	}
}

func TestFaultCtrlCWhileWaitingForInput(t *testing.T) {
	w := newWorkspace(t)
	cmd := w.shell("exec olmgraph validate -")
	stdin, err := cmd.StdinPipe()
	w.must(err)
	w.must(cmd.Start())
	// A pipe holds less than this, so the command is reading once it returns.
	_, err = stdin.Write(make([]byte, 1<<20))
	w.must(err)
	w.must(cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailure {
		t.Errorf("got %v, want exit code %d", err, exitFailure)
	}
}

// Each kind of input is refused past each limit, with a cap on memory and CPU
// time that unbounded work would break.
func TestFaultLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		laughs += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	text := func(text string) func(workspace, string) {
		return func(w workspace, name string) { w.write(name, text) }
	}
	faults := []struct {
		make func(w workspace, name string)
		want string
	}{
		{text("schema: x\n" + laughs), "aliases expand"},
		{text("schema: x\nb: " + strings.Repeat("[", 1<<20)), "nested deeper"},
		{text(strings.Repeat("- ", 5000) + "schema"), "nested deeper"},
		{text(strings.Repeat(`{"schema":`, 1<<20)), "nested deeper"},
		{func(w workspace, name string) {
			w.write(name, "")
			w.must(os.Truncate(filepath.Join(w.dir, name), 8<<30))
		}, "larger than the limit"},
	}
	for file, script := range map[string]string{
		"catalog/x.yaml":                         "olmgraph validate catalog",
		"bundles/widget.v1.0.0/manifests/x.yaml": "olmgraph build bundles",
		"manifests/widget.v1.0.0/x.yaml":         "olmgraph manifests check manifests",
		"dump/x.yaml":                            "olmgraph status -f dump",
		"olmgraph.yaml":                          "olmgraph validate bundles",
	} {
		t.Run(file, func(t *testing.T) {
			w := newWorkspace(t)
			for _, f := range faults {
				f.make(w, file)
				w.expect(w.shell("ulimit -d 1000000; ulimit -t 20; ! "+script), exitOK, f.want)
			}
		})
	}
}

func TestFaultLoopsAndNamedPipes(t *testing.T) {
	w := newWorkspace(t)
	w.expect(w.shell(buildOlder+" && mkdir dump"), exitOK, "")
	for _, dir := range []string{"catalog", "bundles", "bundles/widget.v1.0.0/manifests", "manifests/widget.v1.0.0", "dump"} {
		w.expect(w.shell(fmt.Sprintf("cd %s && ln -s . up && ln -s . again && ln -s self.yaml self.yaml && mkfifo pipe.yaml", dir)), exitOK, "")
	}
	for _, script := range []string{"validate catalog", "build bundles", "manifests strip manifests", "status -f dump"} {
		w.expect(w.shell("! olmgraph "+script), exitOK, "pipe.yaml")
	}
	w.expect(w.shell("olmgraph validate catalog/pipe.yaml"), exitFindings, "holds no package")
	w.expect(w.shell("mkfifo catalog/.indexignore; olmgraph validate catalog"), exitFindings, ".indexignore")
}

func TestFaultFullOutput(t *testing.T) {
	w := newWorkspace(t)
	w.expect(w.shell(buildOlder), exitOK, "")
	w.write("broken.yaml", "schema: [")
	for _, args := range []string{"validate catalog", "validate broken.yaml", "list catalog", "diff catalog catalog", "explain stranded", "help", "--version", "deprecate catalog --message Old."} {
		w.expect(w.shell("olmgraph "+args+" >/dev/full"), exitFailure, "no space left on device")
	}
}

func TestFaultLayoutCannotBeWritten(t *testing.T) {
	w := newWorkspace(t)
	const push = "olmgraph push catalog example.com/catalog:v1 --base scratch --layout "
	w.expect(w.shell(buildOlder+" && "+push+"whole"), exitOK, "")
	// The limits, in blocks of 512 bytes, stop the first file and a later one.
	for _, limit := range []string{"0", "1", "2"} {
		w.expect(w.shell("rm -rf image; ulimit -f "+limit+"; "+push+"image"), exitFailure, "file too large")
		w.expect(w.shell("test ! -e image/oci-layout -a ! -e image/index.json"), exitOK, "")
		w.expect(w.shell(push+"image && diff -r whole image"), exitOK, "")
	}
}
