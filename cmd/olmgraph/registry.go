package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
