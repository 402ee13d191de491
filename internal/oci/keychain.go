package oci

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/docker/cli/cli/config/configfile"
	"github.com/docker/cli/cli/config/types"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// keychain finds what docker login and podman login stored. Unlike
// authn.DefaultKeychain it goes on to the next file when one has nothing for
// the repository, so that having Docker does not hide Podman's logins.
type keychain struct{ byRepository sync.Map }

// login is a credential and the file that it came from. It is zero if there is none.
type login struct {
	file   string
	config authn.AuthConfig
}

// Resolve implements authn.Keychain.
func (k *keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	found, err := k.find(target)
	if err != nil || found.file == "" {
		return authn.Anonymous, err
	}
	return authn.FromConfig(found.config), nil
}

// find asks once for each repository, as a credential helper may be slow.
func (k *keychain) find(target authn.Resource) (login, error) {
	once, _ := k.byRepository.LoadOrStore(target.String(), sync.OnceValues(func() (login, error) {
		for _, file := range authFiles() {
			config, err := readLogin(file, target)
			if err != nil {
				// Not wrapped: a missing helper must not pass for a missing image.
				return login{}, fmt.Errorf("reading the credentials in %s: %s", file, disk.Cause(err).Error())
			}
			if config != (authn.AuthConfig{}) {
				return login{file, config}, nil
			}
		}
		return login{}, nil
	}))
	return once.(func() (login, error))()
}

// authFiles lists the files that the environment names, then Podman's and
// Docker's own.
func authFiles() []string {
	var files []string
	add := func(dir string, rest ...string) {
		if dir != "" {
			files = append(files, filepath.Join(dir, filepath.Join(rest...)))
		}
	}
	home, _ := os.UserHomeDir() // without one, there are fewer places to look
	add(os.Getenv("REGISTRY_AUTH_FILE"))
	add(os.Getenv("DOCKER_CONFIG"), "config.json")
	add(os.Getenv("XDG_RUNTIME_DIR"), "containers", "auth.json")
	if os.Getenv("XDG_RUNTIME_DIR") == "" && runtime.GOOS == "linux" {
		// Often only root may look into /run/containers. Nobody else has logged in there then.
		file := filepath.Join(SystemRoot, "run", "containers", strconv.Itoa(os.Getuid()), "auth.json")
		if _, err := os.Stat(file); err == nil {
			add(file)
		}
	}
	add(configHome(), "containers", "auth.json")
	if os.Getenv("DOCKER_CONFIG") == "" {
		add(home, ".docker", "config.json")
	}
	return files
}

// configHome returns the folder of the user's settings, or "" if there is none.
func configHome() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return dir
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".config")
}

func readLogin(file string, target authn.Resource) (authn.AuthConfig, error) {
	data, err := disk.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return authn.AuthConfig{}, nil
	} else if err != nil {
		return authn.AuthConfig{}, err
	}
	config := configfile.New(file)
	if err := config.LoadFromReader(bytes.NewReader(data)); err != nil {
		return authn.AuthConfig{}, err
	}
	host, scope := target.RegistryStr(), target.String()
	if host == name.DefaultRegistry {
		// The two programs have their own names for Docker Hub.
		host, scope = authn.DefaultAuthKey, strings.TrimPrefix(scope, "index.")
	}
	// Podman also logs in to a part of a registry, and the longest match counts.
	for scope != "." && config.AuthConfigs[scope].Username == "" {
		scope = path.Dir(scope)
	}
	found := config.AuthConfigs[scope]
	if !strings.Contains(scope, "/") {
		// Docker would take a login for any part as one for the whole.
		maps.DeleteFunc(config.AuthConfigs, func(key string, _ types.AuthConfig) bool {
			return strings.Contains(strings.TrimSuffix(key, "/"), "/") && !strings.Contains(key, "://")
		})
		whole, err := config.GetAuthConfig(host)
		if err != nil {
			return authn.AuthConfig{}, err
		}
		if cmp.Or(whole.Username, whole.IdentityToken, whole.RegistryToken) != "" {
			found = whole
		}
	}
	return authn.AuthConfig{Username: found.Username, Password: found.Password, IdentityToken: found.IdentityToken, RegistryToken: found.RegistryToken}, nil
}
