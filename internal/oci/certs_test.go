package oci

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/testkit/registrytest"
)

// machine moves the system's folders, and the user's at /home, into a new folder
// with the given files.
func machine(t *testing.T, files map[string]string) {
	was := SystemRoot
	t.Cleanup(func() { SystemRoot = was })
	SystemRoot = t.TempDir()
	t.Setenv("HOME", filepath.Join(SystemRoot, "home"))
	for file, content := range files {
		file = filepath.Join(SystemRoot, file)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPodmanLoginWithoutRuntimeDir(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only on Linux does Podman log in there")
	}
	reg := registrytest.Start(t)
	image, _ := putSample(t, reg)
	reg.SetFront(registrytest.Login("ci", "right"))
	machine(t, map[string]string{
		fmt.Sprintf("run/containers/%d/auth.json", os.Getuid()): fmt.Sprintf(`{"auths": {%q: {"username": "ci", "password": "right"}}}`, reg.Host),
	})
	if _, err := pull(t, Client{}, image); err != nil {
		t.Error(err)
	}
	t.Setenv("XDG_RUNTIME_DIR", t.TempDir())
	if _, err := pull(t, Client{}, image); err == nil || !strings.Contains(err.Error(), "log in") {
		t.Errorf("with XDG_RUNTIME_DIR: %v", err)
	}
}

func TestCertsDirs(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a folder's name cannot hold a port")
	}
	reg := registrytest.Start(t)
	putSample(t, reg)
	// This front admits only a client that has a certificate.
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.PeerCertificates) == 0 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		answer, err := reg.RoundTrip(r)
		if err != nil {
			t.Error(err)
			return
		}
		defer answer.Body.Close()
		w.Header().Set("Content-Type", answer.Header.Get("Content-Type"))
		w.WriteHeader(answer.StatusCode)
		_, _ = io.Copy(w, answer.Body)
	}))
	server.TLS, server.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	host := server.Listener.Addr().String()
	cert := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	key := string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: ok(x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey))}))
	all := func(dir string) map[string]string {
		return map[string]string{dir + "/ca.crt": cert, dir + "/client.cert": cert, dir + "/client.key": key}
	}
	own := "/certs.d/" + host
	for name, test := range map[string]struct {
		files map[string]string
		fails string
	}{
		"podman's":           {all("etc/containers" + own), ""},
		"docker's":           {all("etc/docker" + own), ""},
		"rootless podman's":  {all("home/.config/containers" + own), ""},
		"rootless docker's":  {all("home/.config/docker" + own), ""},
		"docker desktop's":   {all("home/.docker" + own), ""},
		"another registry's": {all("etc/docker" + own + "0"), "unknown authority"},
		"only the authority": {map[string]string{"etc/docker" + own + "/ca.crt": cert}, "403 Forbidden"},
		"no key":             {map[string]string{"etc/docker" + own + "/client.cert": cert}, "reading the certificates in "},
	} {
		t.Run(name, func(t *testing.T) {
			machine(t, test.files)
			_, err := pull(t, Client{}, host+"/team/sample:v1")
			if (err == nil) != (test.fails == "") || err != nil && (!strings.Contains(err.Error(), test.fails) || errors.Is(err, fs.ErrNotExist)) {
				t.Errorf("got %v", err)
			}
		})
	}
}
