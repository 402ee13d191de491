// Command olmgraph builds, checks and edits the upgrade graphs of OLM
// file-based catalogs. Run "olmgraph help" for its subcommands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	_ "github.com/olmgraph/olmgraph/cmd/olmgraph/internal/collector" // it paces the garbage collector
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// The exit codes.
const (
	exitOK       = 0
	exitFindings = 1 // the input has errors
	exitFailure  = 2 // bad usage, or the command could not run
)

// errFindings ends a command whose input has errors that it has already shown.
var errFindings = errors.New("the input has errors")

// usageError is a mistake on the command line.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// watchedWriter remembers a write that failed, so that output which is lost
// fails the run whether or not the command looks at each write.
type watchedWriter struct {
	w   io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	if err != nil {
		w.err = err
	}
	return n, err
}

func main() { os.Exit(run()) }

func interrupted() int {
	fmt.Fprintln(os.Stderr, "olmgraph: interrupted")
	return exitFailure
}

// exitIfOverdue ends a command that was interrupted in work that takes no context, such
// as that of another project's library. It leaves no write half done.
func exitIfOverdue() {
	const grace = 5 * time.Second
	time.Sleep(grace)
	disk.Halt()
	os.Exit(interrupted())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets a write finish or roll back; the second kills.
	context.AfterFunc(ctx, stop)
	defer context.AfterFunc(ctx, exitIfOverdue)()

	root := newRoot()
	root.SetIn(newInterruptible(ctx, os.Stdin))
	// A terminal stays as it is, so that commands can tell that it is one.
	stdout := &watchedWriter{w: os.Stdout}
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		root.SetOut(stdout)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if stdout.err != nil && (err == nil || errors.Is(err, errFindings)) {
		err = stdout.err
	}
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	case ctx.Err() != nil:
		return interrupted()
	}
	prefix := "olmgraph: "
	for line := range strings.Lines(strings.TrimSpace(errorText(cmd, err))) {
		fmt.Fprintln(os.Stderr, prefix+printable.Line(strings.Trim(line, "\t\n")))
		prefix = "  "
	}
	if errors.As(err, new(usageError)) {
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
	}
	return exitFailure
}
