package status_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/olmgraph/olmgraph/status"
)

// timeline is a Source that shows each state from its second on.
type timeline struct {
	t      *testing.T
	start  time.Time
	states map[int]string
}

func (l timeline) Read(context.Context) (*status.Snapshot, error) {
	for second := int(time.Since(l.start).Seconds()); ; second-- {
		if edits, ok := l.states[second]; ok {
			return snapshot(l.t, edits), nil
		}
	}
}

func TestWaitEnds(t *testing.T) {
	const twoHops = "[{name: demo.v1.0.0}, {name: demo.v1.1.0, replaces: demo.v1.0.0}]"
	const approval = pending + "plan {status: {phase: RequiresApproval}}"
	// The pause between hops is from 10 to 30.
	chain := map[int]string{0: "-sub\n-csv", 4: fresh, 10: "", 30: pending, 34: replacing, 40: upgraded}
	for _, c := range []struct {
		name, version, entries string
		states                 map[int]string
		// second is when it ends, and csv is empty if that is by running out of time.
		second int
		csv    string
	}{
		{name: "after a quiet spell", states: chain, second: 70, csv: "demo.v1.1.0"},
		{name: "at the version", version: "1.1.0", states: chain, second: 40, csv: "demo.v1.1.0"},
		{name: "at a version on the way", version: "1.0.0", entries: twoHops, states: chain, second: 10, csv: "demo.v1.0.0"},
		{name: "at the head, however long the pause", entries: twoHops, states: map[int]string{0: "", 200: upgraded}, second: 200, csv: "demo.v1.1.0"},
		{name: "a hop between two readings starts the spell again", states: map[int]string{0: "", 20: upgraded}, second: 50, csv: "demo.v1.1.0"},
		{name: "after a fault has passed", version: "1.0.0", states: map[int]string{0: unsatisfiable("x"), 8: ""}, second: 8, csv: "demo.v1.0.0"},
		{name: "at a plan that awaits approval", entries: twoHops, states: map[int]string{0: approval}, second: 30, csv: "demo.v1.0.0"},
		{name: "not at a plan for the version", version: "1.1.0", states: map[int]string{0: approval}, second: 301},
		{name: "not within a fault's grace", version: "1.0.0", states: map[int]string{0: failed("ComponentUnhealthy") + "csv {status: {lastTransitionTime: NEW}}"}, second: 301},
		{name: "once OLM has looked again", states: map[int]string{0: upgraded + unsatisfiable(unreferenced), 100: upgraded}, second: 130, csv: "demo.v1.1.0"},
		{name: "at the head, even if it has not", entries: twoHops, states: map[int]string{0: upgraded + unsatisfiable(unreferenced)}, csv: "demo.v1.1.0"},
		{name: "not while Unknown", states: map[int]string{0: "-deploy"}, second: 301},
		{name: "not when stranded", entries: "[{name: demo.v2.0.0}]", states: map[int]string{0: ""}, second: 301},
	} {
		t.Run(c.name, func(t *testing.T) {
			opts := status.WaitOptions{Options: ruleCase{entries: c.entries}.options(t)}
			opts.Version = c.version
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), 301*time.Second)
				defer cancel()
				start := time.Now()
				reports, err := status.Wait(ctx, timeline{t, start, c.states}, opts)
				if second := int(time.Since(start).Seconds()); second != c.second || errors.Is(err, context.DeadlineExceeded) != (c.csv == "") {
					t.Errorf("ended in second %d with %v, want second %d", second, err, c.second)
				}
				if len(reports) != 1 || c.csv != "" && reports[0].CSV != c.csv {
					t.Errorf("ended with %+v", reports)
				}
			})
		})
	}
}

func TestWaitSurvivesALostConnection(t *testing.T) {
	server, after := newServer(t, world(t, replacing)), world(t, upgraded)
	faults := []func(http.ResponseWriter, *http.Request) bool{
		func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter, _ *http.Request) bool {
			_, _ = w.Write([]byte(`{"items": [{"status": hunter`))
			return true
		},
		refuse(http.StatusServiceUnavailable, "/"),
		nil,
	}
	var lines []string
	opts := status.WaitOptions{Options: status.Options{Version: "1.1.0"}, Interval: time.Millisecond, Progress: func(p status.Progress) {
		server.mu.Lock()
		defer server.mu.Unlock()
		if lines = append(lines, p.Waiting...); len(faults) > 0 {
			server.intercept, faults, server.objects = faults[0], faults[1:], after
		}
	}}
	reports, err := status.Wait(t.Context(), server.cluster("ns"), opts)
	if err != nil || summary(reports) != "ok" || strings.Count(strings.Join(lines, "\n"), "trying again") != 3 {
		t.Errorf("got %s and %v after %q", summary(reports), err, lines)
	}
	checkUnmarked(t, lines)
}

func TestWaitStopsWithoutAccess(t *testing.T) {
	for _, code := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		server := newServer(t, nil)
		server.intercept = refuse(code, "/")
		if _, err := status.Wait(t.Context(), server.cluster("ns"), status.WaitOptions{}); err == nil || !strings.Contains(err.Error(), http.StatusText(code)) {
			t.Errorf("got %v", err)
		}
	}
}
