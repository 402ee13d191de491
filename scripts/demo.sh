#!/bin/sh
# The whole story on the example operator, in a scratch folder. Run it with `make demo`.
set -eu

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -R testdata/example/. "$work"
cd "$work"

step() { printf '\n# %s\n' "$1"; }
run() {
	printf '$ %s\n' "$*"
	"$@" 2>&1
}
# fails runs a command that must report errors in its input.
fails() {
	status=0
	run "$@" || status=$?
	[ "$status" -eq 1 ]
}

step "The bundles declare no edges. Taken at their word, they leave clusters behind."
fails olmgraph build bundles --mode replaces --strict --output-dir catalog

step "Link them by version, with bridges between the channels."
run olmgraph build bundles --output-dir catalog
run olmgraph validate catalog
run olmgraph graph catalog

step "Where does a cluster on the first release go?"
run olmgraph path catalog --from 1.0.0 --channel stable-1.0

step "The bootstrap manifests apply a CSV by hand, which OLM would never upgrade."
fails olmgraph manifests strip manifests --check
run olmgraph manifests strip manifests --in-place

step "Now OLM takes the operator over, and upgrades it."
run olmgraph manifests plan manifests --catalog catalog
