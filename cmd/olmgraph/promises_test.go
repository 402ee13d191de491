package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// scripts/record-release.sh runs this file in a checkout of the release, so it
// must compile there too.

var recordRelease = flag.Bool("record-release", false, "write what this tree offers to "+promisesFile)

const (
	releasedDir  = "../../testdata/released"
	promisesFile = releasedDir + "/promises.txt"
)

// TestPromises checks that every command, flag, choice of a flag, rule ID and
// JSON key of the release is still there. More may be added.
func TestPromises(t *testing.T) {
	offered := offers{}
	offered.addCommand(newRoot())
	offered.addRules(t)
	offered.addJSONKeys(t)
	if *recordRelease {
		text := strings.Join(slices.Sorted(maps.Keys(offered)), "\n") + "\n"
		if err := os.WriteFile(promisesFile, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	promised, err := os.ReadFile(promisesFile)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(string(promised)), "\n") {
		if !offered[line] {
			t.Errorf("released, and now missing: %s", line)
		}
		if command, ok := strings.CutSuffix(line, " --output=json"); ok && !offered[command+" prints ."] {
			t.Errorf("json.txtar does not run %s", command)
		}
	}
}

// offers is a set of lines, each of which names one thing that users can rely on.
type offers map[string]bool

func (o offers) add(format string, args ...any) { o[fmt.Sprintf(format, args...)] = true }

func (o offers) addCommand(cmd *cobra.Command) {
	path := cmd.CommandPath()
	o[path] = true
	addFlag := func(f *pflag.Flag) {
		value := ""
		if f.NoOptDefVal == "" {
			value = " VALUE"
		}
		o.add("%s --%s%s", path, f.Name, value)
		if f.Shorthand != "" {
			o.add("%s -%s is --%s", path, f.Shorthand, f.Name)
		}
		if c, ok := f.Value.(choice); ok {
			for _, option := range c.options {
				o.add("%s --%s=%s", path, f.Name, option)
			}
		}
	}
	cmd.InitDefaultVersionFlag()
	cmd.LocalFlags().VisitAll(addFlag)
	cmd.InheritedFlags().VisitAll(addFlag)
	for _, sub := range cmd.Commands() {
		o.addCommand(sub)
	}
}

func (o offers) addRules(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "olmgraph", "explain", "-o", "json").Output()
	if err != nil {
		t.Fatal(err)
	}
	var list struct{ Rules []struct{ Rule string } }
	if err := json.Unmarshal(out, &list); err != nil {
		t.Fatal(err)
	}
	for _, r := range list.Rules {
		o.add("rule %s", r.Rule)
	}
}

// addJSONKeys runs json.txtar, in which "keys ARG..." runs olmgraph with those
// arguments and -o json, and notes each key that it prints.
func (o offers) addJSONKeys(t *testing.T) {
	repo, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	keys := func(ts *testscript.TestScript, _ bool, args []string) {
		cmd, _, err := newRoot().Find(args)
		ts.Check(err)
		err = ts.Exec("olmgraph", append(args, "-o", "json")...)
		if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != exitFindings {
			ts.Check(err)
		}
		stream := json.NewDecoder(strings.NewReader(ts.ReadFile("stdout")))
		for {
			var value any
			err := stream.Decode(&value)
			if errors.Is(err, io.EOF) {
				return
			}
			ts.Check(err)
			o.add("%s prints .", cmd.CommandPath())
			o.addKeys(cmd.CommandPath()+" prints ", value)
		}
	}
	// The subtest waits for the script, which testscript runs in parallel.
	t.Run("keys", func(t *testing.T) {
		testscript.Run(t, testscript.Params{
			Files: []string{releasedDir + "/json.txtar"},
			Setup: func(env *testscript.Env) error {
				env.Setenv("REPO", repo)
				return nil
			},
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"keys": keys, "cpdir": cpdir},
		})
	})
}

// addKeys notes the path of each key in a JSON value, as jq would write it.
func (o offers) addKeys(path string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			o.addKeys(path+"[]", item)
		}
	case map[string]any:
		for key, item := range value {
			o[path+"."+key] = true
			if key != "value" { // what a property holds is the bundle's own
				o.addKeys(path+"."+key, item)
			}
		}
	}
}
