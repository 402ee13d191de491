package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/oci"
)

// The first two are spelt as in opm.
const (
	flagUseHTTP         = "use-http"
	flagSkipTLSVerify   = "skip-tls-verify"
	flagRegistryTimeout = "registry-timeout"
)

func addRegistryFlags(flags *pflag.FlagSet) {
	flags.Bool(flagUseHTTP, false, "allow an image registry without TLS")
	flags.Bool(flagSkipTLSVerify, false, "accept any certificate from an image registry")
	timeout := positiveDuration(oci.DefaultTimeout)
	flags.Var(&timeout, flagRegistryTimeout, "how long an image registry may stay silent")
}

type positiveDuration time.Duration

func (d *positiveDuration) String() string { return time.Duration(*d).String() }
func (*positiveDuration) Type() string     { return "duration" }

func (d *positiveDuration) Set(s string) error {
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed <= 0 {
		return errors.New("must be a length of time such as 30s or 2m")
	}
	*d = positiveDuration(parsed)
	return nil
}

// registryClient returns what the registry flags ask for.
func registryClient(cmd *cobra.Command) oci.Client {
	// These fail only for a flag that does not exist, which leaves the default.
	var c oci.Client
	c.PlainHTTP, _ = cmd.Flags().GetBool(flagUseHTTP)
	c.SkipTLSVerify, _ = cmd.Flags().GetBool(flagSkipTLSVerify)
	c.Timeout, _ = cmd.Flags().GetDuration(flagRegistryTimeout)
	return c
}

// pullBundles returns the bundle of each image, in order, showing progress.
func pullBundles(cmd *cobra.Command, images []string) ([]*bundle.Source, error) {
	registry, bar := bundle.Registry(registryClient(cmd)), newProgress(cmd.ErrOrStderr(), "Pulling bundles")
	defer bar.clear()
	registry.Progress = bar.update
	return registry.Pull(cmd.Context(), images...)
}

// pinImages returns each image with its digest in place of its tag, showing progress.
func pinImages(cmd *cobra.Command, images []string) ([]string, error) {
	registry, bar := bundle.Registry(registryClient(cmd)), newProgress(cmd.ErrOrStderr(), "Resolving tags")
	defer bar.clear()
	registry.Progress = bar.update
	return registry.Pin(cmd.Context(), images...)
}

// pullFlags say how a command treats the images among its sources.
type pullFlags struct{ offline, pin bool }

func (f *pullFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.offline, "offline", false, "fail rather than contact an image registry")
	cmd.Flags().BoolVar(&f.pin, "pin", false, "record each bundle's image by its digest, not its tag")
}

// pull is pullBundles under the flags.
func (f pullFlags) pull(cmd *cobra.Command, images []string) (_ []*bundle.Source, err error) {
	switch {
	case len(images) == 0:
		return nil, nil
	case f.offline:
		return nil, fmt.Errorf("--offline forbids pulling %s", printable.List(images))
	case f.pin:
		if images, err = pinImages(cmd, images); err != nil {
			return nil, err
		}
	}
	return pullBundles(cmd, images)
}

// find returns the bundles of SOURCE arguments, each once. Only one that begins
// with docker:// is an image.
func (f pullFlags) find(cmd *cobra.Command, args []string) ([]*bundle.Source, error) {
	var paths, images []string
	for _, arg := range args {
		if image, ok := strings.CutPrefix(arg, oci.Prefix); ok {
			images = append(images, image)
			continue
		}
		if _, err := os.Stat(arg); err != nil && oci.Hint(arg) != "" {
			return nil, fmt.Errorf("no bundles at %q: %w%s", arg, disk.Cause(err), oci.Hint(arg))
		}
		paths = append(paths, arg)
	}
	local, err := bundle.Find(cmd.Context(), paths...)
	if err != nil {
		return nil, err
	}
	pulled, err := f.pull(cmd, images)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(pulled, func(a, b *bundle.Source) int { return strings.Compare(a.Image, b.Image) })
	return append(local, slices.CompactFunc(pulled, func(a, b *bundle.Source) bool { return a.Image == b.Image })...), nil
}
