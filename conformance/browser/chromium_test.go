//go:build browser

package browser

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// chromium is driven by the DevTools protocol over a pair of pipes, so that
// nothing listens on a port.
type chromium struct {
	cmd               *exec.Cmd
	requests, replies *os.File
	reader            *bufio.Reader
	lastID            int
}

// patience bounds each wait for Chromium.
const patience = 2 * time.Minute

// startChromium keeps its profile in the folder.
func startChromium(dir string) (*chromium, error) {
	names := []string{"chromium", "chromium-browser", "google-chrome"}
	i := slices.IndexFunc(names, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if i < 0 {
		return nil, errors.New("chromium is not on PATH")
	}
	theirIn, requests, errIn := os.Pipe()
	replies, theirOut, errOut := os.Pipe()
	if err := errors.Join(errIn, errOut); err != nil {
		return nil, err
	}
	cmd := exec.Command(names[i],
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--user-data-dir="+dir, "--remote-debugging-pipe")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox") // it does not start as root otherwise
	}
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	c := &chromium{cmd: cmd, requests: requests, replies: replies, reader: bufio.NewReader(replies)}
	return c, errors.Join(cmd.Start(), theirIn.Close(), theirOut.Close())
}

// quit closes the pipe, at which Chromium quits.
func (c *chromium) quit() error {
	defer time.AfterFunc(patience, func() { _ = c.cmd.Process.Kill() }).Stop() // Wait reports that
	return errors.Join(c.requests.Close(), c.cmd.Wait(), c.replies.Close())
}

// tab is one test's page. Tests share a Chromium, and so cannot run in parallel.
type tab struct {
	*chromium
	t       *testing.T
	session string
}

// params is a JSON object.
type params map[string]any

// open shows a page at an address such as #widget, and returns once it has loaded.
func open(t *testing.T, page []byte, address string) *tab {
	file := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(file, page, 0o666); err != nil {
		t.Fatal(err)
	}
	b := &tab{chromium: shared, t: t}
	var reply struct{ TargetID, SessionID string }
	b.call("Target.createTarget", params{"url": "about:blank"}, &reply)
	t.Cleanup(func() {
		b.session = ""
		b.call("Target.closeTarget", params{"targetId": reply.TargetID}, nil)
	})
	b.call("Target.attachToTarget", params{"targetId": reply.TargetID, "flatten": true}, &reply)
	b.session = reply.SessionID
	b.resize(desktop)
	b.call("Page.navigate", params{"url": (&url.URL{Scheme: "file", Path: file}).String() + address}, nil)
	b.loaded()
	return b
}

// loaded waits for a page that is new, and has it note each address that it has dealt with.
func (b *tab) loaded() {
	b.t.Helper()
	b.await(`location.protocol === "file:" && document.readyState === "complete" && !window.settled`)
	b.run(`window.settled = location.href; addEventListener("hashchange", () => (window.settled = location.href))`)
}

func (b *tab) reload() {
	b.t.Helper()
	b.call("Page.reload", params{}, nil)
	b.loaded()
}

// back presses the Back button.
func (b *tab) back() {
	b.t.Helper()
	b.run(`new Promise(done => { addEventListener("hashchange", done, {once: true}); history.back() })`)
}

// visit changes the address within the page.
func (b *tab) visit(address string) {
	b.t.Helper()
	b.run(fmt.Sprintf("location.hash = %q", address))
	b.settle()
}

func (b *tab) settle() {
	b.t.Helper()
	b.await(`window.settled === location.href`)
}

// await returns once a condition holds.
func (b *tab) await(condition string) {
	b.t.Helper()
	for start := time.Now(); !eval[bool](b, condition); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			b.t.Fatalf("it never holds that %s", condition)
		}
	}
}

// window is a size in CSS pixels.
type window struct{ width, height int }

var desktop, laptop, phone = window{1440, 900}, window{1024, 600}, window{390, 844}

func (b *tab) resize(w window) {
	b.t.Helper()
	b.call("Emulation.setDeviceMetricsOverride", params{"width": w.width, "height": w.height, "deviceScaleFactor": 1, "mobile": w == phone}, nil)
}

// run evaluates statements for their effect.
func (b *tab) run(script string) {
	b.t.Helper()
	eval[json.RawMessage](b, script)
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
	b.check(method, b.replies.SetReadDeadline(time.Now().Add(patience)))
	for {
		message, err := b.reader.ReadBytes(0)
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
	b.call("Runtime.evaluate", params{"expression": expression, "returnByValue": true, "awaitPromise": true}, &reply)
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
	b.settle()
}

func (b *tab) press(key string, code int) {
	b.t.Helper()
	for _, event := range []string{"rawKeyDown", "keyUp"} {
		b.call("Input.dispatchKeyEvent", params{"type": event, "key": key, "windowsVirtualKeyCode": code}, nil)
	}
	b.settle()
}
