#!/bin/sh
# Records in testdata/released what a release promises: its Go API, commands,
# flags, rule IDs and JSON keys, and catalogs as it stores them.
# Usage: record-release.sh COMMIT, from the root of a clone that has the commit.
set -eu
export CGO_ENABLED=0
commit=$(git rev-parse --short=7 "$1^{commit}")
released=$PWD/testdata/released
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/tree"
git archive "$commit" | tar -x -C "$work/tree"
go build -o "$work/bin/" ./internal/testkit/apistub
mkdir -p "$work/tree/testdata/released"
cp "$released/json.txtar" "$work/tree/testdata/released/"
cp cmd/olmgraph/promises_test.go "$work/tree/cmd/olmgraph/"
cd "$work/tree"

rm -rf "$released/api"
"$work/bin/apistub" "$released/api"

go test ./cmd/olmgraph -run '^TestPromises$' -record-release
cp testdata/released/promises.txt "$released/"

# The catalogs of earlier releases stay, as users still have them.
go build -o "$work/bin/" ./cmd/olmgraph
PATH=$work/bin:$PATH
bundles=testdata/example/bundles
image='example.com/widget-bundle:v{{.Version}}'
olmgraph build $bundles --exclude 1.2.0 --image "$image" --output-dir stored
olmgraph add stored $bundles/widget.v1.2.0 --image "$image" \
	--channel fast --channel stable-1.1 --replaces 1.1.1 --skips widget.v1.1.2 --skip-range '>=1.1.0 <1.2.0'
olmgraph remove stored 1.1.0 --reason 'It loses data.'
olmgraph prune stored --below 1.0.1
olmgraph promote stored 1.1.1 --channel lts
olmgraph deprecate stored --bundle 1.0.1 --message 'Upgrade to 1.1.'
mkdir -p "$released/catalogs"
cp stored/widget/catalog.yaml "$released/catalogs/$commit.yaml"

settings=$(find . -path '*/testdata/version1.yaml')
olmgraph build $bundles --config "$settings" --pin=false --offline --output-dir configured
cp configured/widget/catalog.json "$released/catalogs/$commit.json"
