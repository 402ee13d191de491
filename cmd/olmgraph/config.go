package main

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/internal/config"
)

// configFlag is the --config flag of a command that reads olmgraph.yaml.
type configFlag struct{ path string }

func (f *configFlag) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.path, "config", "", "read settings from this `file` (default "+config.Name+", if there is one)")
}

// load returns the settings, which are empty if there is no file. It shows the
// faults of a file that has any, and fails.
func (f *configFlag) load(cmd *cobra.Command) (*config.File, error) {
	settings, findings, err := config.Load(cmp.Or(f.path, config.Name))
	if f.path == "" && errors.Is(err, fs.ErrNotExist) {
		return &config.File{}, nil
	}
	if err != nil {
		return nil, err
	}
	if err := showFindings(cmd, findings); err != nil {
		return nil, err
	}
	return settings, verdict(findings, false)
}
