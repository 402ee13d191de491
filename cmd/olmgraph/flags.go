package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a fixed set of words.
type choice struct {
	value   *string
	options []string
}

func (c choice) String() string { return *c.value }
func (choice) Type() string     { return "string" }

func (c choice) Set(s string) error {
	if !slices.Contains(c.options, s) {
		return fmt.Errorf("must be one of %s", strings.Join(c.options, ", "))
	}
	*c.value = s
	return nil
}

// choiceFlag adds a flag, with completion, whose default is what value holds.
func choiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, options ...string) {
	cmd.Flags().VarP(choice{value, options}, name, shorthand, usage+": "+strings.Join(options, ", "))
	// This fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(options, cobra.ShellCompDirectiveNoFileComp))
}

// outputFlag adds -o, whose default is the first of the formats.
func outputFlag(cmd *cobra.Command, value *string, formats ...string) {
	*value = formats[0]
	choiceFlag(cmd, value, "output", "o", "format", formats...)
}

// positional checks the arguments against the command's Use line, in which
// NAME is required, [NAME] is optional and NAME... repeats.
func positional(cmd *cobra.Command, args []string) error {
	rest := args
	for _, word := range strings.Fields(cmd.Use)[1:] {
		if strings.HasPrefix(strings.TrimPrefix(word, "["), "-") {
			break
		}
		switch {
		case len(rest) == 0 && !strings.HasPrefix(word, "["):
			return usagef("%s is missing", strings.TrimSuffix(word, "..."))
		case len(rest) == 0, strings.Contains(word, "..."):
			rest = nil
		default:
			rest = rest[1:]
		}
	}
	if len(rest) > 0 {
		return usagef("unexpected argument %q", rest[0])
	}
	return nil
}
