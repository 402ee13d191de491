package oci

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
	"go.podman.io/image/v5/pkg/tlsclientconfig"
)

// transports holds the connections to each registry, which has certificates of
// its own. They also serve its token service and wherever it redirects to.
type transports struct {
	skipVerify bool

	mu         sync.Mutex
	byRegistry map[string]*http.Transport
}

// of returns the transport for a registry's host and port. If its certificates
// cannot be read, every request fails.
func (t *transports) of(registry string) http.RoundTripper {
	t.mu.Lock()
	defer t.mu.Unlock()
	if made := t.byRegistry[registry]; made != nil {
		return made
	}
	config := &tls.Config{InsecureSkipVerify: t.skipVerify}
	for _, dir := range certDirs(registry) {
		if err := tlsclientconfig.SetupCertificates(dir, config); err != nil {
			// Not wrapped: a missing key must not pass for a missing image.
			return certsError{dir, err.Error()}
		}
	}
	if t.byRegistry == nil {
		t.byRegistry = map[string]*http.Transport{}
	}
	t.byRegistry[registry] = &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: atOnce}
	return t.byRegistry[registry]
}

func (t *transports) close() {
	for _, transport := range t.byRegistry {
		transport.CloseIdleConnections()
	}
}

// certsError is a folder of certificates that cannot be read. As a transport, it
// fails every request.
type certsError struct{ dir, cause string }

func (e certsError) Error() string {
	return fmt.Sprintf("reading the certificates in %s: %s", e.dir, e.cause)
}

func (e certsError) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, e
}

// certDirs returns the folders in which Podman or Docker has certificates for a
// registry, the user's own first.
func certDirs(registry string) []string {
	if registry == name.DefaultRegistry {
		registry = "docker.io"
	}
	var dirs []string
	add := func(base, program string) {
		dir := filepath.Join(base, program, "certs.d", registry)
		if info, err := os.Stat(dir); base != "" && err == nil && info.IsDir() {
			dirs = append(dirs, dir)
		}
	}
	home, _ := os.UserHomeDir() // without one, there are fewer places to look
	add(configHome(), "containers")
	add(configHome(), "docker")
	add(home, ".docker")
	add(SystemRoot, "etc/containers")
	add(SystemRoot, "etc/docker")
	return dirs
}
