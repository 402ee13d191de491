package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/project"
)

// The first two are spelt as in opm.
const (
	flagUseHTTP         = "use-http"
	flagSkipTLSVerify   = "skip-tls-verify"
	flagRegistryTimeout = "registry-timeout"
	flagNoCache         = "no-cache"
)

// noCacheVariable does what flagNoCache does, unless it is empty, 0 or false.
const noCacheVariable = "OLMGRAPH_NO_CACHE"

func addRegistryFlags(flags *pflag.FlagSet) {
	flags.Bool(flagUseHTTP, false, "allow an image registry without TLS")
	flags.Bool(flagSkipTLSVerify, false, "accept any certificate from an image registry")
	flags.Bool(flagNoCache, false, "neither read nor write the cache of pulled bundles (or set "+noCacheVariable+"=1)")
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

// cacheDir returns the folder in which pulled bundles are kept, or "" for none.
func cacheDir(cmd *cobra.Command) string {
	off := !slices.Contains([]string{"", "0", "false"}, os.Getenv(noCacheVariable))
	if cmd.Flags().Changed(flagNoCache) {
		off, _ = cmd.Flags().GetBool(flagNoCache)
	}
	dir, err := os.UserCacheDir()
	if off || err != nil {
		return ""
	}
	return filepath.Join(dir, "olmgraph", "bundles")
}

// warnOfImageFlag says, once, that --image has not renamed the bundles that were pulled.
func warnOfImageFlag(cmd *cobra.Command) {
	state := stateOf(cmd)
	if !state.warnedOfImage {
		warnOfFlags(cmd, "a bundle that is pulled keeps its name; to record another repository, set pullFrom in "+project.FileName, flagImage)
	}
	state.warnedOfImage = true
}

// warnIfOnlyPulled is warnOfImageFlag for a template, some of whose bundles were
// pulled and none of which came from a folder.
func warnIfOnlyPulled(cmd *cobra.Command, origins []source.Origin) {
	from := func(name string) bool {
		return slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Name == name })
	}
	if (from("a registry") || from("the cache")) && !from("bundle folders") {
		warnOfImageFlag(cmd)
	}
}

// openMirrored opens an argument before the settings may have been read. A catalog
// needs none of them, but any other image is opened again if they have mirrors.
func openMirrored(cmd *cobra.Command, ref string) (*source.Input, error) {
	in, err := openerOf(cmd).Open(cmd.Context(), ref)
	isCatalog := err == nil && in.Kind == source.Catalog
	if isCatalog || !strings.HasPrefix(ref, oci.Prefix) || stateOf(cmd).project != nil {
		return in, err
	}
	p, unread := loadProject(cmd)
	if unread != nil || len(p.Mirrors) == 0 {
		return in, cmp.Or(err, unread)
	}
	return openerOf(cmd).Open(cmd.Context(), ref)
}
