package conformance

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/operator-framework/operator-registry/pkg/lib/config"
)

// tools is where opm is built. TestMain makes and removes it.
var tools string

// buildOpm builds the opm that go.mod names. The tag spares it cgo.
var buildOpm = sync.OnceValues(func() (string, error) {
	program := filepath.Join(tools, "opm")
	cmd := exec.CommandContext(context.Background(), "go", "build", "-tags", "containers_image_openpgp", "-ldflags", "-s -w", "-o", program,
		"github.com/operator-framework/operator-registry/cmd/opm")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building opm: %w\n%s", err, out)
	}
	return program, nil
})

// opm runs the real program and returns its standard output.
func opm(t *testing.T, args ...string) ([]byte, error) {
	t.Helper()
	program, err := buildOpm()
	if err != nil {
		t.Fatal(err)
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("opm %s: %w\n%s", args[0], err, &stderr)
	}
	return out, nil
}

// opmValidate is all that "opm validate" does, without the cost of a process.
func opmValidate(fsys fs.FS) error { return config.Validate(context.Background(), fsys) }
