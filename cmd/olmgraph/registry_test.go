package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// TestRegistryScripts runs the user stories that need an image registry. Each
// has its own at $REGISTRY, with opm:v1 and widget-bundle:VERSION for the
// bundles in $BUNDLES, and is logged in through $DOCKER_CONFIG. A push must name
// its --base, as the default is not on loopback. Each bundle is also staged as
// stage/widget-MAJOR-MINOR:VERSION, and the digest of 1.0.1 is $DIGEST_101.
//
//	expand FILE...       put the values of variables into files
//	copy-image FROM TO   copy within the registry, by names without it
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
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "expand": expand, "copy-image": copyImage},
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			reg := registrytest.Start(t)
			reg.SetFront(registrytest.Login("ci", "secret"))
			reg.Put("opm:v1", registrytest.Image(t, v1.Config{Entrypoint: []string{"/bin/opm"}}))
			for _, version := range []string{"v1.0.0", "v1.0.1", "v1.1.0"} {
				image := registrytest.BundleImage(t, filepath.Join(bundles, "widget."+version))
				name := reg.Put("widget-bundle:"+version, image)
				reg.Put("stage/widget-"+strings.ReplaceAll(version[1:4], ".", "-")+":"+version, image)
				env.Setenv("DIGEST_"+strings.ReplaceAll(version[1:], ".", ""), reg.Get(name).Digest.String())
			}
			env.Values["registry"] = reg
			env.Setenv("REGISTRY", reg.Host)
			env.Setenv("BUNDLES", bundles)
			env.Setenv("DOCKER_CONFIG", env.WorkDir)
			login := fmt.Sprintf(`{"auths": {%q: {"username": "ci", "password": "secret"}}}`, reg.Host)
			return os.WriteFile(filepath.Join(env.WorkDir, "config.json"), []byte(login), 0o600)
		},
	})
}

func expand(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(os.Expand(ts.ReadFile(file), ts.Getenv)), 0o666))
	}
}

func copyImage(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: copy-image FROM TO")
	}
	reg := ts.Value("registry").(*registrytest.Registry)
	image, err := reg.Get(reg.Host + "/" + args[0]).Image()
	ts.Check(err)
	reg.Put(args[1], image)
}
