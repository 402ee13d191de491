// Package registrytest runs an image registry on loopback, for tests.
package registrytest

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// Registry is go-containerregistry's server, in memory.
type Registry struct {
	// Host is its address, with the port.
	Host string

	t     testing.TB
	store http.Handler
	front atomic.Pointer[Front]
}

// A Front sees each request first, and may pass it on to the registry.
type Front func(w http.ResponseWriter, r *http.Request, registry http.Handler)

// Start serves plain HTTP until the test ends.
func Start(t testing.TB) *Registry { return start(t, (*httptest.Server).Start) }

// StartTLS is Start with a certificate that nothing trusts.
func StartTLS(t testing.TB) *Registry { return start(t, (*httptest.Server).StartTLS) }

func start(t testing.TB, listen func(*httptest.Server)) *Registry {
	quiet := log.New(io.Discard, "", 0)
	reg := &Registry{t: t, store: registry.New(registry.Logger(quiet))}
	reg.SetFront(nil)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*reg.front.Load())(w, r, reg.store)
	}))
	server.Config.ErrorLog = quiet
	listen(server)
	t.Cleanup(server.Close)
	reg.Host = server.Listener.Addr().String()
	return reg
}

// SetFront replaces the front. Nil lets everything through.
func (reg *Registry) SetFront(front Front) {
	if front == nil {
		front = func(w http.ResponseWriter, r *http.Request, next http.Handler) { next.ServeHTTP(w, r) }
	}
	reg.front.Store(&front)
}

// Login is a Front that trades one user's password for a token, as public
// registries do, and lets nothing through without that.
func Login(user, password string) Front {
	const token = "granted"
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		u, p, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && u == user && p == password:
			fmt.Fprintf(w, `{"token": %q}`, token)
		case r.Header.Get("Authorization") == "Bearer "+token:
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
	}
}

// RoundTrip answers from the store, with no network and no front.
func (reg *Registry) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	if r = r.Clone(r.Context()); r.Body == nil {
		r.Body = http.NoBody
	}
	reg.store.ServeHTTP(w, r)
	resp := w.Result()
	resp.Request = r
	return resp, nil
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Put stores an image or an index under a name such as "widget:v1", and returns
// the whole reference.
func (reg *Registry) Put(repositoryAndTag string, image remote.Taggable) string {
	ref := must(name.ParseReference(reg.Host + "/" + repositoryAndTag))(reg.t)
	must(0, remote.Push(ref, image, remote.WithTransport(reg)))(reg.t)
	return ref.String()
}

// Get returns what the registry holds under a whole reference.
func (reg *Registry) Get(image string) *remote.Descriptor {
	return must(remote.Get(must(name.ParseReference(image))(reg.t), remote.WithTransport(reg)))(reg.t)
}

// Image returns an image for linux/amd64 whose layers are the given archives.
func Image(t testing.TB, config v1.Config, archives ...[]byte) v1.Image {
	image := must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: "amd64", Config: config, RootFS: v1.RootFS{Type: "layers"}}))(t)
	for _, archive := range archives {
		layer := must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }))(t)
		image = must(mutate.AppendLayers(image, layer))(t)
	}
	return image
}

// Archive returns a layer with the given members: "NAME=CONTENT" is a file,
// "NAME/" a folder, "NAME -> TARGET" a symlink and "NAME == TARGET" a hard link.
func Archive(t testing.TB, members ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, member := range members {
		h, content := &tar.Header{Name: member, Mode: 0o755}, ""
		if from, to, ok := strings.Cut(member, " -> "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, from, to
		} else if from, to, ok := strings.Cut(member, " == "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, from, to
		} else {
			h.Name, content, _ = strings.Cut(member, "=")
			h.Size = int64(len(content))
		}
		must(0, w.WriteHeader(h))(t)
		must(io.WriteString(w, content))(t)
	}
	must(0, w.Close())(t)
	return out.Bytes()
}

// BundleImage returns the image of the bundle in a folder.
func BundleImage(t testing.TB, dir string) v1.Image {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must(0, w.AddFS(os.DirFS(dir)))(t)
	must(0, w.Close())(t)
	return Image(t, v1.Config{Labels: map[string]string{"operators.operatorframework.io.bundle.package.v1": "test"}}, out.Bytes())
}
