package serve

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/operator-framework/operator-registry/pkg/client"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/olmgraph/olmgraph/catalog"
)

// widgets returns a catalog of two bundles, with the given entries in its channel.
func widgets(entries string) []catalog.File {
	text := `{"schema": "olm.package", "name": "widget", "defaultChannel": "stable"}
{"schema": "olm.channel", "package": "widget", "name": "stable", "entries": ` + entries + "}\n"
	for _, v := range []string{"1.0.0", "1.1.0"} {
		text += fmt.Sprintf(`{"schema": "olm.bundle", "package": "widget", "name": "widget.v%[1]s", "image": "example.com/widget:v%[1]s",
"properties": [{"type": "olm.package", "value": {"packageName": "widget", "version": "%[1]s"}}]}`, v)
	}
	return []catalog.File{{Name: "/any/catalog.json", Data: []byte(text)}}
}

const linked = `[{"name": "widget.v1.0.0"}, {"name": "widget.v1.1.0", "replaces": "widget.v1.0.0"}]`

// leavesNothing fails the test if it ends with temporary files.
func leavesNothing(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, dir)
	}
	t.Cleanup(func() {
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			t.Errorf("left behind: %v, %v", left, err)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestServe(t *testing.T) {
	leavesNothing(t)
	r, err := Open(t.Context(), widgets(linked))
	must(t, err)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	served := make(chan error)
	go func() { served <- r.Serve(ctx, l) }()

	c, err := client.NewClient(l.Addr().String())
	must(t, err)
	defer c.Close()
	if ok, err := c.HealthCheck(ctx, time.Minute); !ok {
		t.Errorf("not healthy: %v", err)
	}
	next, err := c.GetReplacementBundleInPackageChannel(ctx, "widget.v1.0.0", "widget", "stable")
	must(t, err)
	if next.CsvName != "widget.v1.1.0" {
		t.Errorf("%s replaces widget.v1.0.0, want widget.v1.1.0", next.CsvName)
	}

	stream, err := grpc_reflection_v1.NewServerReflectionClient(c.Conn).ServerReflectionInfo(t.Context())
	must(t, err)
	must(t, stream.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))
	reply, err := stream.Recv()
	must(t, err)
	var services []string
	for _, s := range reply.GetListServicesResponse().GetService() {
		services = append(services, s.Name)
	}
	for _, want := range []string{"api.Registry", "api.ExperimentalRegistry", "grpc.health.v1.Health"} {
		if !slices.Contains(services, want) {
			t.Errorf("reflection lists %v, without %s", services, want)
		}
	}

	// The reflection stream is still open, and must not keep the server running.
	stop()
	must(t, <-served)
	must(t, r.Close())
}

func TestOpenRefuses(t *testing.T) {
	leavesNothing(t)
	_, err := Open(t.Context(), widgets(`[{"name": "widget.v1.0.0"}, {"name": "widget.v1.1.0"}]`))
	if !errors.As(err, new(*RefusedError)) || !strings.Contains(err.Error(), "multiple channel heads") {
		t.Errorf("got %v, want a refusal for two heads", err)
	}
}

func TestOpenInterrupted(t *testing.T) {
	leavesNothing(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Open(ctx, widgets(linked)); !errors.Is(err, context.Canceled) || errors.As(err, new(*RefusedError)) {
		t.Errorf("got %v, want only the interruption", err)
	}
}
