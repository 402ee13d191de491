package main

import (
	"cmp"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/testkit/corpus"
)

var update = flag.Bool("update", false, "rewrite expected output in scripts and docs")

// TestMain runs in the tests' process, and again in each olmgraph that they start.
func TestMain(m *testing.M) {
	// Only a script that moves the user's cache into its own folder has one, and
	// no test reads the machine's logins or certificates.
	work := os.Getenv("WORK")
	if dir, _ := os.UserCacheDir(); work == "" || !strings.HasPrefix(dir, work+string(filepath.Separator)) {
		os.Setenv(noCacheVariable, "1")
	}
	oci.SystemRoot = filepath.Join(cmp.Or(work, os.TempDir()), "no-root")
	testscript.Main(m, map[string]func(){"olmgraph": main})
}

// TestScripts runs the user stories in testdata/script. Beyond testscript's
// own commands they have:
//
//	$REPO                    the root of the repository
//	$CORPUS, [corpus]        the corpus folder, and whether there is one
//	exits CODE PROGRAM ARG…  exec, expecting that exit code and a fix for each error
//	cpdir FROM TO            copy a folder, writable
func TestScripts(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("REPO", repo)
			env.Setenv("CORPUS", os.Getenv(corpus.Variable))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "corpus" {
				return false, errors.New("unknown condition")
			}
			return os.Getenv(corpus.Variable) != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cpdir": cpdir},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	for _, line := range errorsWithNoFix(ts.ReadFile("stdout") + ts.ReadFile("stderr")) {
		ts.Fatalf("this error has no fix: %s", line)
	}
}

// printedError matches an error in text output, with the lines that belong to it.
var printedError = regexp.MustCompile(`(?m)^((?:\S.*: )?error: .* \[[a-z0-9-]+\])\n((?: .*\n)*)`)

// errorsWithNoFix returns the first line of each error that does not say what to do.
func errorsWithNoFix(output string) (lines []string) {
	for _, m := range printedError.FindAllStringSubmatch(output, -1) {
		if !strings.Contains(m[2], " fix: ") {
			lines = append(lines, m[1])
		}
	}
	return lines
}

func cpdir(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: cpdir FROM TO")
	}
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

func TestEveryCommandHasAnExample(t *testing.T) {
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Example == "" || cmd.Short == "" {
			t.Errorf("%s lacks an example or a summary", cmd.CommandPath())
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(newRoot())
}
