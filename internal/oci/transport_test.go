package oci

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// TestMain keeps the tests from the user's logins, and from waiting.
func TestMain(m *testing.M) {
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"} {
		os.Unsetenv(variable)
	}
	firstPause, SystemRoot = time.Millisecond, filepath.Join(os.TempDir(), "olmgraph-no-root")
	os.Exit(m.Run())
}

func putSample(t *testing.T, reg *registrytest.Registry) (image, layerDigest string) {
	sample := registrytest.Image(t, v1.Config{}, registrytest.Archive(t, "c/a=1"))
	manifest, err := sample.Manifest()
	if err != nil {
		t.Fatal(err)
	}
	return reg.Put("team/sample:v1", sample), manifest.Layers[0].Digest.String()
}

func answer(code int, header ...string) registrytest.Front {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if header != nil {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func hangUp(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) }

// half sends half of the answer, and then does as it is told.
func half(then registrytest.Front) registrytest.Front {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()+2))
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		w.(http.Flusher).Flush()
		then(w, r, next)
	}
}

func stall(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

// failing lets fault handle the first requests whose path has the suffix.
func failing(times int, suffix string, fault registrytest.Front) registrytest.Front {
	var met atomic.Int32
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		w.Header().Set("Connection", "close") // or net/http retries too
		if strings.HasSuffix(r.URL.Path, suffix) && int(met.Add(1)) <= times {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func TestRetries(t *testing.T) {
	for name, test := range map[string]struct {
		fault registrytest.Front
		want  string
	}{
		"server error": {answer(http.StatusBadGateway), "502 Bad Gateway"},
		"rate limit":   {answer(http.StatusTooManyRequests, "Retry-After", "0"), "429 Too Many Requests"},
		"hang-up":      {hangUp, "EOF"},
		"broken body":  {half(hangUp), "broke off"},
		"silence":      {stall, "silent for 300ms"},
		"stalled body": {half(stall), "silent for 300ms"},
	} {
		for _, step := range []string{"/v2/", "/manifests/v1", "layer"} {
			if step == "/v2/" && strings.HasSuffix(name, "body") {
				continue // that answer has none
			}
			t.Run(name+" at "+step, func(t *testing.T) {
				t.Parallel()
				reg, c := registrytest.Start(t), Client{}
				if strings.HasPrefix(test.want, "silent") {
					c.Timeout = 300 * time.Millisecond
				}
				image, layer := putSample(t, reg)
				suffix := strings.Replace(step, "layer", layer, 1)
				reg.SetFront(failing(1, suffix, test.fault))
				if got, err := pull(t, c, image); got != "a=1" {
					t.Errorf("after one failure: %q, %v", got, err)
				}
				reg.SetFront(failing(attempts, suffix, test.fault))
				if _, err := pull(t, c, image); err == nil || !strings.Contains(err.Error(), test.want) || !strings.Contains(err.Error(), "tried 4 times") {
					t.Errorf("after four: %v", err)
				}
			})
		}
	}
}

func TestAlteredLayerIsRefused(t *testing.T) {
	reg := registrytest.Start(t)
	image, layer := putSample(t, reg)
	reg.SetFront(failing(1, layer, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		whole.Body.Bytes()[4]++ // the time in gzip's header, which only the digest covers
		_, _ = w.Write(whole.Body.Bytes())
	}))
	if _, err := pull(t, Client{}, image); err == nil || !strings.Contains(err.Error(), "sha256 checksum") {
		t.Errorf("got %v", err)
	}
}

func TestImagesAreFetchedTogether(t *testing.T) {
	reg := registrytest.Start(t)
	var images []string
	for i := range atOnce {
		images = append(images, reg.Put(fmt.Sprint("sample:v", i), registrytest.Image(t, v1.Config{})))
	}
	var arrived sync.WaitGroup
	arrived.Add(atOnce)
	reg.SetFront(failing(atOnce, "/v2/", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		arrived.Done()
		arrived.Wait()
		next.ServeHTTP(w, r)
	}))
	if _, err := (Client{}).Pin(t.Context(), images); err != nil {
		t.Error(err)
	}
}

func TestCancel(t *testing.T) {
	reg := registrytest.Start(t)
	image, _ := putSample(t, reg)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reg.SetFront(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cancel()
		stall(w, r, next)
	})
	if _, err := (Client{}).Pin(ctx, []string{image}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTLS(t *testing.T) {
	image, _ := putSample(t, registrytest.StartTLS(t))
	if _, err := pull(t, Client{}, image); hinted(err) != "skip-tls-verify" {
		t.Errorf("an unknown authority gave %v", err)
	}
	if got, err := pull(t, Client{SkipTLSVerify: true}, image); got != "a=1" {
		t.Errorf("unchecked: %q, %v", got, err)
	}
}

// The requests end in the registry's store, in memory: nothing is dialled.
func TestPlainHTTPNeedsLeave(t *testing.T) {
	reg := registrytest.Start(t)
	for _, test := range []struct {
		url            string
		plain, allowed bool
	}{
		{"http://registry.invalid/v2/", false, false}, {"http://127.0.0.1.invalid/v2/", false, false},
		{"http://registry.invalid/v2/", true, true}, {"https://registry.invalid/v2/", false, true}, {"http://" + reg.Host + "/v2/", false, true},
	} {
		resp, err := guard{Client{PlainHTTP: test.plain, Timeout: time.Minute}, reg}.RoundTrip(httptest.NewRequest(http.MethodGet, test.url, nil))
		if err == nil {
			resp.Body.Close()
		}
		if errors.Is(err, errPlainHTTP) == test.allowed {
			t.Errorf("%+v: %v", test, err)
		}
	}
}

func TestCredentials(t *testing.T) {
	reg := registrytest.Start(t)
	image, _ := putSample(t, reg)
	reg.SetFront(registrytest.Login("ci", "right"))
	auths := func(pairs ...string) string {
		var entries []string
		for i := 0; i < len(pairs); i += 2 {
			entries = append(entries, fmt.Sprintf(`%q: {"auth": %q}`, reg.Host+pairs[i], base64.StdEncoding.EncodeToString([]byte("ci:"+pairs[i+1]))))
		}
		return `{"auths": {` + strings.Join(entries, ",") + `}}`
	}
	const docker, podman = ".docker/config.json", "run/containers/auth.json"
	for name, test := range map[string]struct {
		files map[string]string
		fails string
	}{
		"none":                        {nil, "log in with docker login"},
		"docker":                      {map[string]string{docker: auths("", "right")}, ""},
		"wrong":                       {map[string]string{docker: auths("", "wrong")}, "401 Unauthorized to the credentials in "},
		"podman beside docker":        {map[string]string{docker: auths("0", "wrong"), podman: auths("", "right")}, ""},
		"podman's lasting file":       {map[string]string{".config/containers/auth.json": auths("", "right")}, ""},
		"the named file comes first":  {map[string]string{"named.json": auths("", "right"), podman: auths("", "wrong")}, ""},
		"the longest match counts":    {map[string]string{podman: auths("", "wrong", "/team", "right")}, ""},
		"another team's is not taken": {map[string]string{podman: auths("/other", "wrong"), docker: auths("", "right")}, ""},
		"broken file":                 {map[string]string{docker: "{"}, "reading the credentials in "},
		"missing helper":              {map[string]string{docker: `{"credsStore": "absent"}`}, "docker-credential-absent"},
		"helper": {map[string]string{
			docker:                   `{"credsStore": "test"}`,
			"docker-credential-test": "#!/bin/sh\necho '{\"Username\": \"ci\", \"Secret\": \"right\"}'\n",
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			t.Setenv("PATH", home)
			t.Setenv("XDG_RUNTIME_DIR", filepath.Join(home, "run"))
			t.Setenv("REGISTRY_AUTH_FILE", filepath.Join(home, "named.json"))
			for file, content := range test.files {
				file = filepath.Join(home, file)
				if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o700)); err != nil {
					t.Fatal(err)
				}
			}
			_, err := pull(t, Client{}, image)
			if (err == nil) != (test.fails == "") || err != nil && !strings.Contains(err.Error(), test.fails) {
				t.Errorf("got %v", err)
			}
		})
	}
}

// hinted returns the option that an error points at, if any.
func hinted(err error) string {
	if e, ok := errors.AsType[*finding.HintError](err); ok {
		return e.Hint.Option
	}
	return ""
}
