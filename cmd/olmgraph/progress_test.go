package main

import (
	"strings"
	"testing"
	"time"
)

func TestProgressInALogIsAnOccasionalLine(t *testing.T) {
	var log strings.Builder
	p := newProgress(&log, "Reading bundles")
	p.due = time.Now().Add(time.Hour)
	p.update(1, 7000)
	p.due = time.Time{}
	p.update(2, 7000)
	p.clear()
	if got, want := log.String(), "Reading bundles: 2 of 7000\n"; got != want || p.due.IsZero() {
		t.Errorf("got %q, want %q and a later next line", got, want)
	}
}
