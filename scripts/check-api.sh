#!/bin/sh
# Fails if a public package has broken the API in testdata/released/api.
# Usage: check-api.sh PATH-TO-APIDIFF, from the root of the repository.
set -eu
apidiff=$1
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -R testdata/released/api/. go.mod go.sum "$work"
# The compiler takes functions without bodies in a package that has assembly.
find "$work" -name api.go -exec sh -c ': >"${1%.go}.s"' sh {} \;
(cd "$work" && "$apidiff" -m -w released.api "$module")

# apidiff exits 0 whatever it finds, and names each internal package on standard error.
"$apidiff" -m -incompatible "$work/released.api" "$module" >"$work/breaks" 2>"$work/log" || {
	cat "$work/log" >&2
	exit 1
}
if [ -s "$work/breaks" ]; then
	echo "These changes break the released API:" >&2
	cat "$work/breaks" >&2
	exit 1
fi
