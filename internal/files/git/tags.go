package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// IsPattern reports whether ref is git:REV:PATH with a pattern of tags for REV.
// No name of a branch or tag can have these characters.
func IsPattern(ref string) bool {
	rev, _, err := Split(ref)
	return strings.HasPrefix(ref, Prefix) && err == nil && strings.ContainsAny(rev, "*?[") && !strings.Contains(rev, "{")
}

// Tagged is one of the references that a pattern stands for.
type Tagged struct{ Tag, Ref string }

// Tags returns git:TAG:PATH for each tag that git:PATTERN:PATH matches, in the
// order of their versions. It is an error if there is none.
func Tags(ctx context.Context, ref string) ([]Tagged, error) {
	pattern, name, err := Split(ref)
	var listed string
	if err == nil {
		listed, err = run(ctx, "tag", "--list", "--no-column", "--sort=version:refname", "--", pattern)
	}
	if err == nil && listed == "" {
		err = errors.Join(fmt.Errorf("no tag matches %s", pattern), errFetch)
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	var all []Tagged
	for tag := range strings.SplitSeq(listed, "\n") {
		all = append(all, Tagged{tag, Prefix + tag + ":" + name})
	}
	return all, nil
}
