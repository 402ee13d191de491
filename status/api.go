package status

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	pageSize       = 500
	requestTimeout = 30 * time.Second
	// attempts bounds the readings of a list that expires or changes meanwhile.
	attempts = 3
	// retries bounds the repeats of a request, as client-go does.
	retries      = 10
	longestPause = time.Minute
)

// api makes GET requests over client-go's transport. Its clients are not used:
// they log, and put response bodies, which may be an operand's, in errors.
type api struct {
	client *http.Client
	server *url.URL
}

type resource struct {
	schema.GroupVersionKind
	plural string
}

type query struct{ namespace, labels, fields string }

// refusal is a response with an error code.
type refusal struct {
	code       int
	retryAfter string
}

func (r *refusal) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("the server answered %d %s", r.code, http.StatusText(r.code)))
	switch r.code {
	case http.StatusUnauthorized:
		return text + "; log in again"
	case http.StatusForbidden:
		return text + "; the account needs the verb list"
	case http.StatusNotFound:
		return text + "; the API is not installed"
	}
	return text
}

// partial returns a refusal that concerns one kind, and not the whole session.
func partial(err error) (*refusal, bool) {
	r, ok := errors.AsType[*refusal](err)
	return r, ok && r.code != http.StatusUnauthorized
}

// interruption is a request that got no whole answer, and may get one later.
type interruption struct{ error }

func (i interruption) Unwrap() error { return i.error }

func newAPI(config *rest.Config) (api, error) {
	// client-go would take an empty host for localhost.
	if config == nil || config.Host == "" {
		return api{}, errors.New("the cluster's configuration names no server")
	}
	config = rest.CopyConfig(config)
	if config.Timeout == 0 {
		config.Timeout = requestTimeout
	}
	if config.UserAgent == "" {
		config.UserAgent = "olmgraph"
	}
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return api{}, fmt.Errorf("reading the server's address: %w", err)
	}
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return api{}, fmt.Errorf("connecting to %s: %w", server.Redacted(), err)
	}
	return api{client, server}, nil
}

func (a api) get(ctx context.Context, params url.Values, path ...string) (yamldoc.Node, error) {
	u := a.server.JoinPath(path...)
	u.RawQuery = params.Encode()
	for retry := 0; ; retry++ {
		root, err := a.getOnce(ctx, u)
		r, refused := errors.AsType[*refusal](err)
		if !refused {
			return root, err
		}
		pause, again := r.pause(retry)
		if !again {
			return root, err
		}
		if err := sleep(ctx, pause); err != nil {
			return root, err
		}
	}
}

// pause returns how long to wait before a retry, and is false if there is to be
// none. Like client-go it heeds Retry-After on a 429 or a 5xx.
func (r *refusal) pause(retry int) (time.Duration, bool) {
	throttled := r.code == http.StatusTooManyRequests
	if seconds, err := strconv.ParseInt(r.retryAfter, 10, 32); err == nil && (throttled || r.code >= http.StatusInternalServerError) {
		return min(time.Duration(seconds)*time.Second, longestPause), retry < retries
	}
	return time.Second, throttled && retry+1 < attempts
}

func (a api) getOnce(ctx context.Context, u *url.URL) (root yamldoc.Node, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return root, err
	}
	req.Header.Set("Accept", "application/json")
	resp, err := a.client.Do(req)
	if err != nil {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return root, interruption{fmt.Errorf("cannot reach %s: %w", a.server.Redacted(), err)}
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(io.LimitReader(resp.Body, disk.MaxFileSize))
	if resp.StatusCode != http.StatusOK {
		return root, &refusal{resp.StatusCode, resp.Header.Get("Retry-After")}
	}
	if err != nil {
		return root, interruption{fmt.Errorf("reading from %s: %w", a.server.Redacted(), err)}
	}
	for root, err := range yamldoc.New(u.Path, data).Roots() {
		if err == nil && root.Kind() == yamldoc.Map {
			return root, nil
		}
	}
	return root, interruption{fmt.Errorf("the answer of %s to %s is not a Kubernetes object", a.server.Redacted(), u.Path)}
}

func versionPath(gv schema.GroupVersion) []string {
	if gv.Group == "" {
		return []string{"api", gv.Version}
	}
	return []string{"apis", gv.Group, gv.Version}
}

// list returns every page, starting again if the server has forgotten its place.
func (a api) list(ctx context.Context, res resource, q query) ([]*objects.Object, error) {
	path := versionPath(res.GroupVersion())
	if q.namespace != "" {
		if problems := rest.IsValidPathSegmentName(q.namespace); len(problems) > 0 {
			return nil, fmt.Errorf("%q is not the name of a namespace", q.namespace)
		}
		path = append(path, "namespaces", q.namespace)
	}
	path = append(path, res.plural)
	params := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if q.labels != "" {
		params.Set("labelSelector", q.labels)
	}
	if q.fields != "" {
		params.Set("fieldSelector", q.fields)
	}
	var found []*objects.Object
	for attempt := 1; ; {
		page, err := a.get(ctx, params, path...)
		if r, ok := partial(err); ok && r.code == http.StatusGone && attempt < attempts {
			params.Del("continue")
			found, attempt = nil, attempt+1
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, item := range page.Get("items").Items() {
			found = append(found, objectOf(item, res.GroupVersionKind))
		}
		next := page.Get("metadata", "continue").Text()
		if next == "" {
			return found, nil
		}
		params.Set("continue", next)
	}
}

var errUnserved = errors.New("the cluster has no such kind")

// discover finds a kind in the most preferred version that has it. client-go's
// discovery package would link every Kubernetes API, and slow each start.
func (a api) discover(ctx context.Context, group, kind string) (res resource, namespaced bool, err error) {
	versions, err := a.versions(ctx, group)
	if err != nil {
		return res, false, err
	}
	for _, version := range versions {
		gv := schema.GroupVersion{Group: group, Version: version}
		var list metav1.APIResourceList
		if err := a.decode(ctx, &list, versionPath(gv)...); err != nil {
			return res, false, err
		}
		for _, r := range list.APIResources {
			if strings.EqualFold(r.Kind, kind) && !strings.Contains(r.Name, "/") {
				return resource{gv.WithKind(r.Kind), r.Name}, r.Namespaced, nil
			}
		}
	}
	return res, false, errUnserved
}

func (a api) versions(ctx context.Context, group string) ([]string, error) {
	if group == "" {
		return []string{"v1"}, nil
	}
	var list metav1.APIGroupList
	if err := a.decode(ctx, &list, "apis"); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(list.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
	if i < 0 {
		return nil, errUnserved
	}
	var versions []string
	for _, v := range append([]metav1.GroupVersionForDiscovery{list.Groups[i].PreferredVersion}, list.Groups[i].Versions...) {
		if v.Version != "" && !slices.Contains(versions, v.Version) {
			versions = append(versions, v.Version)
		}
	}
	return versions, nil
}

func (a api) decode(ctx context.Context, pointer any, path ...string) error {
	root, err := a.get(ctx, nil, path...)
	if err != nil {
		return err
	}
	if errs := root.Decode(pointer); len(errs) > 0 {
		return errs[0].Discreet()
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
