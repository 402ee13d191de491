//go:build unix

package main

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/operator-framework/operator-registry/pkg/client"
)

// strandingCatalog is one that opm accepts, although 1.0.0 has only a skipped successor.
const strandingCatalog = `
{"schema": "olm.package", "name": "widget", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "widget", "name": "stable", "entries": [
  {"name": "widget.v1.0.0"},
  {"name": "widget.v1.1.0", "skips": ["widget.v1.0.0"]},
  {"name": "widget.v1.2.0", "skips": ["widget.v1.1.0"]}]}
{"schema": "olm.bundle", "package": "widget", "name": "widget.v1.0.0", "image": "example.com/widget:v1.0.0",
  "properties": [{"type": "olm.package", "value": {"packageName": "widget", "version": "1.0.0"}}]}
{"schema": "olm.bundle", "package": "widget", "name": "widget.v1.1.0", "image": "example.com/widget:v1.1.0",
  "properties": [{"type": "olm.package", "value": {"packageName": "widget", "version": "1.1.0"}}]}
{"schema": "olm.bundle", "package": "widget", "name": "widget.v1.2.0", "image": "example.com/widget:v1.2.0",
  "properties": [{"type": "olm.package", "value": {"packageName": "widget", "version": "1.2.0"}}]}
`

// TestServe needs the printed port and a gRPC client, which a script does not have.
func TestServe(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			tmp := t.TempDir()
			var stderr strings.Builder
			cmd := exec.CommandContext(t.Context(), "olmgraph", "serve", "-", "--address", "127.0.0.1:0")
			cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
			cmd.Stdin, cmd.Stderr = strings.NewReader(strandingCatalog), &stderr
			stdout, err := cmd.StdoutPipe()
			if err := errors.Join(err, cmd.Start()); err != nil {
				t.Fatal(err)
			}
			line, _ := bufio.NewReader(stdout).ReadString('\n')
			address, ok := strings.CutPrefix(strings.TrimSpace(line), "Serving 1 package on ")
			if !ok {
				t.Fatalf("printed %q, ended with %v, and said:\n%s", line, cmd.Wait(), &stderr)
			}

			if got, want := servedBundles(t, address), []string{"widget.v1.0.0", "widget.v1.1.0", "widget.v1.2.0"}; !slices.Equal(got, want) {
				t.Errorf("serves %v, want %v", got, want)
			}
			out, _ := exec.CommandContext(t.Context(), "olmgraph", "serve", "-", "--address", address).CombinedOutput()
			if !strings.Contains(string(out), "address already in use; choose another --address") {
				t.Errorf("a second server on the port said: %s", out)
			}

			if err := errors.Join(cmd.Process.Signal(signal), cmd.Wait()); err != nil {
				t.Errorf("stopping: %v", err)
			}
			if got := stderr.String(); !strings.Contains(got, "[stranded]") || strings.Contains(got, "level=") {
				t.Errorf("want the findings, and none of opm's log, on standard error:\n%s", got)
			}
			if left, err := os.ReadDir(tmp); err != nil || len(left) > 0 {
				t.Errorf("left behind: %v, %v", left, err)
			}
		})
	}
}

func servedBundles(t *testing.T, address string) []string {
	c, err := client.NewClient(address)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	bundles, err := c.ListBundles(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for b := bundles.Next(); b != nil; b = bundles.Next() {
		names = append(names, b.CsvName)
	}
	if err := bundles.Error(); err != nil {
		t.Fatal(err)
	}
	slices.Sort(names)
	return names
}
