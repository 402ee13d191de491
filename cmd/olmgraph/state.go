package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/project"
)

// runState is what the parts of one run share.
type runState struct {
	opener *source.Opener
	// project is nil until the settings are read.
	project *project.Project
	// opened holds the kinds of input that were read as catalogs.
	opened        map[source.Kind]bool
	warnedOfImage bool
}

type runStateKey struct{}

func stateOf(cmd *cobra.Command) *runState {
	if state, ok := cmd.Context().Value(runStateKey{}).(*runState); ok {
		return state
	}
	opener := &source.Opener{Stdin: cmd.InOrStdin(), Registry: bundle.Registry(registryClient(cmd))}
	opener.Offline, _ = cmd.Flags().GetBool(flagOffline) // false if the command lacks the flag
	opener.Loader.Defer = cmd.GroupID == groupCheck      // those commands look at little of what a bundle holds
	opener.Registry.CacheDir = cacheDir(cmd)
	opener.Registry.Progress = newProgress(cmd.ErrOrStderr(), "Asking registries").update
	state := &runState{opener: opener, opened: map[source.Kind]bool{}}
	cmd.SetContext(context.WithValue(cmd.Context(), runStateKey{}, state))
	return state
}

// openerOf returns what opens every argument of the command.
func openerOf(cmd *cobra.Command) *source.Opener { return stateOf(cmd).opener }
