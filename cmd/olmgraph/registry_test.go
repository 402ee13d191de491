package main

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// TestRegistryScripts runs the user stories that need an image registry. Each
// has its own at $REGISTRY, with opm:v1 and widget-bundle:VERSION for the
// bundles in $BUNDLES, and is logged in through $DOCKER_CONFIG. A push must name
// its --base, as the default is not on loopback.
func TestRegistryScripts(t *testing.T) {
	bundles, err := filepath.Abs("../../testdata/example/bundles")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/registry",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		UpdateScripts:       *update,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			reg := registrytest.Start(t)
			reg.SetFront(registrytest.Login("ci", "secret"))
			reg.Put("opm:v1", registrytest.Image(t, v1.Config{Entrypoint: []string{"/bin/opm"}}))
			for _, version := range []string{"v1.0.0", "v1.0.1", "v1.1.0"} {
				reg.Put("widget-bundle:"+version, registrytest.BundleImage(t, filepath.Join(bundles, "widget."+version)))
			}
			env.Setenv("REGISTRY", reg.Host)
			env.Setenv("BUNDLES", bundles)
			env.Setenv("DOCKER_CONFIG", env.WorkDir)
			login := fmt.Sprintf(`{"auths": {%q: {"username": "ci", "password": "secret"}}}`, reg.Host)
			return os.WriteFile(filepath.Join(env.WorkDir, "config.json"), []byte(login), 0o600)
		},
	})
}
