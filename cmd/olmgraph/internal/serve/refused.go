// Package serve offers a file-based catalog over the gRPC API that OLM reads
// catalogs through. The cache and the server are operator-registry's, so a
// client sees what it would see from "opm serve".
package serve

import (
	"regexp"
	"strings"
)

// A RefusedError says why opm's cache does not accept a catalog.
type RefusedError struct{ Err error }

// treeBranch is what opm draws between the levels of a nested error.
var treeBranch = regexp.MustCompile(`\n[ │├└─]*`)

func (e *RefusedError) Error() string {
	reason := strings.TrimPrefix(e.Err.Error(), "build package index: ")
	return "opm refuses it: " + treeBranch.ReplaceAllString(reason, " ")
}

func (e *RefusedError) Unwrap() error { return e.Err }
