//go:build browser

package browser

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// tab is a page in a Chromium of its own, driven by the DevTools protocol
// over a pair of pipes, so that nothing listens on a port.
type tab struct {
	t        *testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	lastID   int
}

// params is a JSON object.
type params map[string]any

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Fatal("chromium is not on PATH")
	return ""
}

// open shows a page, and returns once it has loaded.
func open(t *testing.T, page []byte) *tab {
	dir := t.TempDir()
	file := filepath.Join(dir, "page.html")
	theirIn, requests, errIn := os.Pipe()
	replies, theirOut, errOut := os.Pipe()
	if err := errors.Join(errIn, errOut, os.WriteFile(file, page, 0o666)); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir=" + filepath.Join(dir, "profile"), "--remote-debugging-pipe", "--window-size=1200,900",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it does not start as root otherwise
	}
	// The test's own context ends before Chromium has had time to quit.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), 2*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, findChromium(t), args...)
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := errors.Join(cmd.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		// Chromium quits when its pipe closes.
		if err := errors.Join(requests.Close(), cmd.Wait(), replies.Close()); err != nil {
			t.Log("closing chromium:", err)
		}
	})

	b := &tab{t: t, requests: requests, replies: bufio.NewReader(replies)}
	var reply struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &reply)
	b.call("Target.attachToTarget", params{"targetId": reply.TargetID, "flatten": true}, &reply)
	b.session = reply.SessionID
	b.call("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: file}).String()}, nil)
	for !eval[bool](b, `location.protocol === "file:" && document.readyState === "complete"`) {
		time.Sleep(20 * time.Millisecond)
	}
	return b
}

// call sends a command, and decodes its result unless that is nil.
func (b *tab) call(method string, p params, result any) {
	b.t.Helper()
	b.lastID++
	request, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  params `json:"params"`
	}{b.lastID, b.session, method, p})
	b.check(method, err)
	_, err = b.requests.Write(append(request, 0))
	b.check(method, err)
	for {
		message, err := b.replies.ReadBytes(0)
		b.check(method, err)
		var reply struct {
			ID            int
			Result, Error json.RawMessage
		}
		b.check(method, json.Unmarshal(message[:len(message)-1], &reply))
		if reply.ID != b.lastID {
			continue
		}
		if reply.Error != nil {
			b.t.Fatalf("%s: %s", method, reply.Error)
		}
		if result != nil {
			b.check(method, json.Unmarshal(reply.Result, result))
		}
		return
	}
}

func (b *tab) check(method string, err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatalf("%s: %v", method, err)
	}
}

// eval returns the value of a JavaScript expression.
func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	var reply struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}
	b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true}, &reply)
	if reply.ExceptionDetails != nil {
		b.t.Fatalf("%s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

// click presses the mouse on the middle of the element that an expression gives.
func (b *tab) click(element string) {
	b.t.Helper()
	at := eval[[2]float64](b, `(e => {
		e.scrollIntoView({block: "center", inline: "center"});
		const r = e.getBoundingClientRect();
		return [r.x + r.width / 2, r.y + r.height / 2];
	})(`+element+`)`)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", params{"type": event, "x": at[0], "y": at[1], "button": "left", "clickCount": 1}, nil)
	}
}

func (b *tab) press(key string, code int) {
	b.t.Helper()
	for _, event := range []string{"rawKeyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": event, "key": key, "windowsVirtualKeyCode": code}, nil)
	}
}
