package oci

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/olmgraph/olmgraph/finding"
)

// guard sees every request. It ends one that makes no progress, and keeps
// credentials off plain HTTP, on which go-containerregistry would fall back
// unasked for any private address.
type guard struct {
	Client
	inner http.RoundTripper
}

var errPlainHTTP = errors.New("plain HTTP is not allowed")

type stalledError time.Duration

func (e stalledError) Error() string {
	return fmt.Sprintf("the registry was silent for %s", time.Duration(e))
}

// busyError is an answer that says when to try again.
type busyError struct {
	status string
	after  time.Duration
}

func (e busyError) Error() string { return "the registry answered " + e.status }

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if host := req.URL.Hostname(); req.URL.Scheme != "https" && !g.PlainHTTP && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, errPlainHTTP
	}
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(g.Timeout, func() { cancel(stalledError(g.Timeout)) })
	alive, finish := func() { timer.Reset(g.Timeout) }, func() { timer.Stop(); cancel(nil) }
	req = req.WithContext(ctx)
	if req.Body != nil && req.Body != http.NoBody {
		req.Body = watched{ctx, req.Body, alive, func() {}}
	}
	resp, err := g.inner.RoundTrip(req)
	if err != nil {
		defer finish()
		return nil, blame(ctx, err)
	}
	alive()
	resp.Body = watched{ctx, resp.Body, alive, finish}
	if seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 16); err == nil && passingStatus(resp.StatusCode) {
		resp.Body.Close()
		return nil, busyError{resp.Status, time.Duration(seconds) * time.Second}
	}
	return resp, nil
}

// blame returns the reason why ctx ended, if it has, and otherwise err.
func blame(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// watched is a body that reports its progress and its end.
type watched struct {
	ctx           context.Context
	body          io.ReadCloser
	alive, finish func()
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.body.Read(p)
	if n > 0 {
		w.alive()
	}
	if err != nil && err != io.EOF {
		err = brokenError{blame(w.ctx, err)}
	}
	return n, err
}

func (w watched) Close() error {
	defer w.finish()
	return w.body.Close()
}

// brokenError is a transfer that broke off, as opposed to content that is cut short.
type brokenError struct{ error }

func (e brokenError) Error() string { return "the transfer broke off: " + e.error.Error() }

const (
	attempts     = 4
	longestPause = 30 * time.Second
)

// firstPause doubles after each attempt.
var firstPause = 500 * time.Millisecond

// retry repeats try for as long as it fails in a way that may pass.
func retry(ctx context.Context, try func() error) error {
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, 2*pause {
		err := try()
		if !passing(err) || attempt == attempts {
			return err
		}
		busy, _ := errors.AsType[busyError](err)
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(max(pause, busy.after), longestPause)):
		}
	}
}

func passingStatus(code int) bool {
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500 && code != http.StatusNotImplemented
}

func passing(err error) bool {
	if e, ok := errors.AsType[*transport.Error](err); ok {
		return passingStatus(e.StatusCode)
	}
	if e, ok := errors.AsType[*net.DNSError](err); ok {
		return !e.IsNotFound
	}
	if e, ok := errors.AsType[*url.Error](err); ok && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || e.Timeout()) {
		return true
	}
	return is[stalledError](err) || is[busyError](err) || is[brokenError](err) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) || errors.Is(err, net.ErrClosed)
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// absentError is an image that the registry does not have.
type absentError struct{}

func (absentError) Error() string { return "the registry has no such image" }
func (absentError) Unwrap() error { return fs.ErrNotExist }

// explain restates a failure by its cause and its cure. It leaves out URLs,
// which may hold a signature.
func (s *session) explain(err error, ref name.Reference) error {
	tried := ""
	if passing(err) {
		tried = fmt.Sprintf(" (tried %d times)", attempts)
	}
	if e, ok := errors.AsType[certsError](err); ok {
		return e
	}
	if e, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return finding.Hint{Text: "or trust any certificate", Option: "skip-tls-verify"}.Wrap(
			fmt.Errorf("%w; put its authority's certificate in ~/.config/containers/certs.d/%s/ca.crt, or name it in SSL_CERT_FILE",
				e.Err, ref.Context().RegistryStr()))
	}
	if e, ok := errors.AsType[*transport.Error](err); ok {
		return fmt.Errorf("%w%s", s.explainAnswer(e, ref), tried)
	}
	if e, ok := errors.AsType[stalledError](err); ok {
		return finding.Hint{Text: "set how long to wait", Option: "registry-timeout"}.Wrap(fmt.Errorf("%w%s", e, tried))
	}
	if e, ok := errors.AsType[busyError](err); ok {
		return fmt.Errorf("%w%s", e, tried)
	}
	if e, ok := errors.AsType[*net.OpError](err); ok && e.Op == "dial" {
		return fmt.Errorf("cannot reach the registry: %w%s", e, tried)
	}
	if !passing(err) && (is[tls.RecordHeaderError](err) || errors.Is(err, http.ErrSchemeMismatch) || errors.Is(err, errPlainHTTP)) {
		return finding.Hint{Text: "allow plain HTTP", Option: "use-http"}.Wrap(errors.New("the registry does not offer HTTPS"))
	}
	if e, ok := errors.AsType[*url.Error](err); ok && !errors.Is(err, http.ErrSchemeMismatch) {
		err = e.Err
	}
	return fmt.Errorf("%w%s", err, tried)
}

func (s *session) explainAnswer(e *transport.Error, ref name.Reference) error {
	answer := fmt.Sprintf("the registry answered %d %s", e.StatusCode, http.StatusText(e.StatusCode))
	for _, d := range e.Errors[:min(1, len(e.Errors))] {
		answer += fmt.Sprintf(" (%.200s)", strings.TrimSuffix(string(d.Code)+": "+d.Message, ": "))
	}
	switch e.StatusCode {
	case http.StatusNotFound:
		if e.Request != nil && e.Request.Method == http.MethodGet && strings.HasSuffix(e.Request.URL.Path, "/manifests/"+ref.Identifier()) {
			return absentError{}
		}
	case http.StatusUnauthorized, http.StatusForbidden:
		if found, _ := s.keychain.find(ref.Context()); found.file != "" {
			return fmt.Errorf("%s to the credentials in %s", answer, found.file)
		}
		return fmt.Errorf("%s; check the name, or log in with docker login or podman login %s", answer, ref.Context().RegistryStr())
	}
	return errors.New(answer)
}
