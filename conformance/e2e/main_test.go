//go:build e2e && linux

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// workEnv names the run's folder. It is set only for the copy of the test binary inside the namespaces.
const workEnv = "OLMGRAPH_E2E_WORK"

const repoRoot = "../.."

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" {
		os.Exit(m.Run())
	}
	var err error
	if work := os.Getenv(workEnv); work != "" {
		err = inside(m, work)
	} else {
		err = outside()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "e2e:", err)
		os.Exit(1)
	}
}

// outside builds the programs while there is still a network, then runs this binary again in isolation.
func outside() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kubectl"} {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("not run: %s is not on PATH; conformance/e2e/run.sh installs it", name)
		}
	}
	work, err := os.MkdirTemp("", "olmgraph-e2e-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	for _, dir := range []string{"bin", "logs", "tmp"} {
		if err := os.Mkdir(filepath.Join(work, dir), 0o700); err != nil {
			return err
		}
	}
	if err := buildPrograms(ctx, filepath.Join(work, "bin")); err != nil {
		return err
	}

	// Pdeathsig fires when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	child, err := startIsolated(ctx, work)
	if err != nil {
		return fmt.Errorf("not run: this machine does not allow a new network namespace, and OLM would listen on every interface without one.\n"+
			"Run as root, or allow unprivileged user namespaces: %w", err)
	}
	if child.Wait() == nil {
		return nil
	}
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	logs := work + "-logs"
	if err := os.Rename(filepath.Join(work, "logs"), logs); err != nil {
		return fmt.Errorf("failed, and the logs could not be kept: %w", err)
	}
	return fmt.Errorf("failed; the cluster's logs are in %s", logs)
}

// buildPrograms puts olmgraph and OLM's two operators in bin.
func buildPrograms(ctx context.Context, bin string) error {
	if _, err := goCommand(ctx, "-C", repoRoot, "build", "-o", bin, "./cmd/olmgraph"); err != nil {
		return err
	}
	for _, name := range []string{"olm", "catalog"} {
		var path string
		var err error
		if dir := os.Getenv("OLMGRAPH_E2E_OLM"); dir != "" {
			path, err = filepath.Abs(filepath.Join(dir, name))
		} else {
			fmt.Fprintf(os.Stderr, "e2e: building OLM's %s (minutes, the first time)\n", name)
			path, err = goCommand(ctx, "tool", "-n", name)
		}
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(bin, name)); err != nil {
			return err
		}
	}
	return nil
}

func goCommand(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.TrimSpace(string(out)), nil
}

// startIsolated starts this binary as the first process of new network and PID namespaces, so that
// the kernel kills whatever it started when it ends. Without the privilege for that, which even root
// may lack in a container, it adds a user namespace.
func startIsolated(ctx context.Context, work string) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	const isolated = syscall.CLONE_NEWNET | syscall.CLONE_NEWPID
	for _, attr := range []*syscall.SysProcAttr{
		{Cloneflags: isolated},
		{
			Cloneflags:  isolated | syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		},
	} {
		attr.Pdeathsig = syscall.SIGKILL
		cmd := exec.CommandContext(ctx, self, os.Args[1:]...)
		cmd.SysProcAttr = attr
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		cmd.Env = append(os.Environ(),
			workEnv+"="+work,
			"OLMGRAPH_NO_CACHE=1",
			"PATH="+filepath.Join(work, "bin")+":"+os.Getenv("PATH"),
			"TMPDIR="+filepath.Join(work, "tmp"),
			"KUBECONFIG="+filepath.Join(work, "kubeconfig"),
			"KUBECACHEDIR="+filepath.Join(work, "kubectl-cache"),
			"KUBERNETES_SERVICE_HOST=", // the tests may themselves run in a pod
		)
		if err = cmd.Start(); err == nil {
			return cmd, nil
		}
	}
	return nil, err
}

// inside starts the cluster and runs the tests. Its return ends the PID namespace, and the cluster with it.
func inside(m *testing.M, work string) error {
	if os.Getpid() != 1 {
		return fmt.Errorf("not run: %s is for the tests' own use; unset it", workEnv)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("not run: bringing up lo in the new network namespace: %w", err)
	}
	var err error
	if cluster, err = startCluster(context.Background(), work); err != nil {
		return fmt.Errorf("starting the cluster: %w", err)
	}
	os.Exit(m.Run())
	return nil
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	req, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	req.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, req)
}
