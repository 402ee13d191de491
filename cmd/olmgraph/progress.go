package main

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// progress shows how far long work has come: as a bar on a terminal, and
// elsewhere as a line now and then, so that a pipeline's log shows life.
type progress struct {
	w     io.Writer
	label string

	mu    sync.Mutex
	due   time.Time
	drawn bool
}

func newProgress(w io.Writer, label string) *progress {
	p := &progress{w: w, label: label}
	p.due = time.Now().Add(p.interval())
	return p
}

func (p *progress) interval() time.Duration {
	if isTerminal(p.w) {
		return 200 * time.Millisecond
	}
	return 10 * time.Second
}

// update is safe for concurrent use.
func (p *progress) update(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if done >= total {
		p.erase()
		return
	}
	if time.Now().Before(p.due) {
		return
	}
	p.due = time.Now().Add(p.interval())
	if !isTerminal(p.w) {
		say(p.w, "%s: %d of %d", p.label, done, total)
		return
	}
	const width = 30
	fmt.Fprintf(p.w, "\r%s [%-*s] %d/%d", p.label, width, strings.Repeat("=", width*min(done, total)/total), done, total)
	p.drawn = true
}

// clear removes the bar, to make way for other output.
func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.drawn = false
	}
}
