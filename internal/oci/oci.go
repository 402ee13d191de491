// Package oci pulls and pushes images with no daemon. What it pulls is held in
// memory, within limits, and never unpacked on disk.
package oci

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"go.podman.io/image/v5/docker/reference"

	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// Prefix marks a command-line argument as an image.
const Prefix = "docker://"

// The labels that tell what kind of image one is.
const (
	LabelConfigs  = "operators.operatorframework.io.index.configs.v1"
	LabelDatabase = "operators.operatorframework.io.index.database.v1"
	LabelBundle   = "operators.operatorframework.io.bundle.package.v1"
)

// DefaultTimeout is the Timeout of a Client that sets none.
const DefaultTimeout = time.Minute

// Client says how to reach registries. The zero Client is ready.
type Client struct {
	// PlainHTTP allows a registry without TLS. One on loopback always may be.
	PlainHTTP bool
	// SkipTLSVerify accepts any certificate.
	SkipTLSVerify bool
	// Timeout is how long a transfer may make no progress.
	Timeout time.Duration
	// Progress, if not nil, is called as each of several images is done, and
	// never concurrently.
	Progress func(done, total int)
	// CacheDir, if set, is the folder in which Pull keeps images by digest.
	CacheDir string
	// Locate, if not nil, returns the references under which an image is looked
	// for, in order.
	Locate func(image string) []string
}

// SystemRoot is the folder that holds /etc and /run. Tests move it, so as to read
// nothing of the machine's.
var SystemRoot = "/"

// HasRegistry reports whether image is a reference that names its registry, and
// so does not fall back on Docker Hub.
func HasRegistry(image string) bool {
	host, _, nested := strings.Cut(image, "/")
	return nested && (strings.ContainsAny(host, ".:") || host == "localhost") && imageref.Check(image) == nil
}

// Hint returns what to add to the error for a missing path that looks like an
// image, and "" for any other.
func Hint(path string) string {
	if bare, ok := imageref.Respell(path); ok {
		path = bare
	}
	if !HasRegistry(path) {
		return ""
	}
	return "; if it is an image, write " + Prefix + path
}

// parse reads a reference by opm's grammar.
func (c Client) parse(image string) (name.Reference, error) {
	named, err := reference.ParseDockerRef(image)
	if err != nil {
		return nil, fmt.Errorf("it is not an image reference: %w", err)
	}
	var options []name.Option
	if c.PlainHTTP {
		options = append(options, name.Insecure)
	}
	registry, err := name.NewRegistry(reference.Domain(named), options...)
	if err != nil {
		return nil, err
	}
	repository := registry.Repo(reference.Path(named))
	if tagged, ok := named.(reference.Tagged); ok {
		return repository.Tag(tagged.Tag()), nil
	}
	_, digest, _ := strings.Cut(named.String(), "@")
	return repository.Digest(digest), nil
}

// Pinned returns image, spelt as it is, with digest in place of its tag.
func Pinned(image, digest string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image = image[:colon]
	}
	return image + "@" + digest
}

// session is the connections and credentials that the requests of one call share.
type session struct {
	Client
	transports transports
	keychain   keychain
}

func (c Client) open() *session {
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	return &session{Client: c, transports: transports{skipVerify: c.SkipTLSVerify}}
}

func (s *session) close() { s.transports.close() }

// options leave retrying to retry, which also covers a body that breaks off.
func (s *session) options(ctx context.Context, ref name.Reference) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx), remote.WithAuthFromKeychain(&s.keychain), remote.WithUserAgent("olmgraph"),
		remote.WithTransport(guard{s.Client, s.transports.of(ref.Context().RegistryStr())}),
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}), remote.WithRetryStatusCodes(http.StatusRequestTimeout),
	}
}

// atOnce is the number of images in flight.
const atOnce = 8

// outOfReachError is a failure that retries did not cure.
type outOfReachError struct{ error }

func (e outOfReachError) Unwrap() error { return e.error }

// find calls fetch, with retries, for each place of an image until one has it.
func (s *session) find(ctx context.Context, image string, fetch func(name.Reference) error) error {
	places := []string{image}
	if s.Locate != nil {
		places = s.Locate(image)
	}
	if len(places) == 0 {
		return errors.New("there is no registry to ask for it")
	}
	var errs []error
	for _, place := range places {
		ref, err := s.parse(place)
		if err == nil {
			err = retry(ctx, func() error { return fetch(ref) })
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		explained := s.explain(err, ref)
		if passing(err) {
			explained = outOfReachError{explained}
		}
		if len(places) == 1 && place == image {
			return explained
		}
		errs = append(errs, fmt.Errorf("%s: %w", imageref.Repository(place), explained))
	}
	return errors.Join(errors.New("no repository gave it"), abridge(errs, "repositories"))
}

// each calls fetch for every distinct image, and returns the results in the order
// of the images. It reports every image that is absent or unfit, but starts no
// more once a registry proves out of reach.
func each[T any](ctx context.Context, c Client, verb string, images []string, fetch func(*session, string) (T, error)) ([]T, error) {
	s := c.open()
	defer s.close()
	results, errs := make([]T, len(images)), make([]error, len(images))
	first := map[string]int{}
	var distinct []int
	for i, image := range images {
		if _, seen := first[image]; !seen {
			first[image], distinct = i, append(distinct, i)
		}
	}
	var workers sync.WaitGroup
	var mu sync.Mutex
	var started, done int
	var giveUp bool
	next := func() (int, bool) {
		mu.Lock()
		defer mu.Unlock()
		if giveUp || started == len(distinct) || ctx.Err() != nil {
			return 0, false
		}
		started++
		return distinct[started-1], true
	}
	for range atOnce {
		workers.Go(func() {
			for i, ok := next(); ok; i, ok = next() {
				results[i], errs[i] = fetch(s, images[i])
				mu.Lock()
				giveUp = giveUp || is[outOfReachError](errs[i])
				if done++; c.Progress != nil {
					c.Progress(done, len(distinct))
				}
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	for i, err := range errs {
		if err != nil {
			errs[i] = fmt.Errorf("%s %s: %w", verb, images[i], err)
		}
	}
	if err := cmp.Or(ctx.Err(), abridge(errs, "images")); err != nil {
		return nil, err
	}
	for i, image := range images {
		results[i] = results[first[image]]
	}
	return results, nil
}

// abridge joins the first few errors, which are about the plural noun.
func abridge(errs []error, noun string) error {
	const most = 10
	var failed []error
	for _, err := range errs {
		if err != nil {
			failed = append(failed, err)
		}
	}
	if n := len(failed); n > most {
		failed = append(failed[:most-1], fmt.Errorf("and %d more %s", n-most+1, noun))
	}
	return errors.Join(failed...)
}

// Pin returns each image with its digest in place of its tag. For an image of
// several platforms that is the digest of the whole. An image that has a digest
// is returned as it is, with no request.
func (c Client) Pin(ctx context.Context, images []string) ([]string, error) {
	return each(ctx, c, "resolving", images, func(s *session, image string) (string, error) {
		if _, has := digestOf(image); has {
			return image, nil
		}
		var pinned string
		err := s.find(ctx, image, func(ref name.Reference) error {
			// Unlike the answer to HEAD, this digest is computed and not taken on trust.
			found, err := remote.Get(ref, s.options(ctx, ref)...)
			if err == nil {
				pinned = Pinned(image, found.Digest.String())
			}
			return err
		})
		return pinned, err
	})
}

// digestOf returns the digest of an image that is a valid reference with one.
func digestOf(image string) (string, bool) {
	_, digest, has := strings.Cut(image, "@")
	return digest, has && imageref.Check(image) == nil
}
