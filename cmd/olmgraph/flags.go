package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/olmgraph/olmgraph/internal/base/printable"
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
		if strings.HasPrefix(strings.TrimLeft(word, "[("), "-") {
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

// warnOfFlags says of each named flag that is set that it has no effect, and why.
func warnOfFlags(cmd *cobra.Command, why string, names ...string) {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			say(cmd.ErrOrStderr(), "warning: --%s has no effect, as %s", name, why)
		}
	}
}

// refuseFlags is warnOfFlags for flags without which the result would be wrong.
func refuseFlags(cmd *cobra.Command, why string, names ...string) error {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			return usagef("--%s has no effect %s", name, why)
		}
	}
	return nil
}

// checkRepeats looks for a flag that takes one value and is given several, of
// which pflag keeps the last. Where the others name something to work on, to go
// on would be to pass over them.
func checkRepeats(cmd *cobra.Command, args []string) error {
	flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
	flags.AddFlagSet(cmd.Flags())
	last := map[string]string{}
	return flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
		earlier, repeated := last[flag.Name]
		last[flag.Name] = value
		_, addsUp := flag.Value.(pflag.SliceValue)
		switch {
		case !repeated || addsUp || earlier == value || flag.Value.Type() == "versions":
		case slices.Contains([]string{"package", "against", "bundle", "channel"}, flag.Name):
			return usagef("%s takes one --%s; run it once for %s and once for %s", cmd.Name(), flag.Name, printable.Shell(earlier), printable.Shell(value))
		default:
			say(cmd.ErrOrStderr(), "warning: --%s %s has no effect, as a later --%[1]s takes its place", flag.Name, printable.Shell(earlier))
		}
		return nil
	})
}
