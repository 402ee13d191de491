#!/bin/sh
# Runs each fuzz target of the given packages in turn. Run it with `make fuzz`.
# usage: fuzz.sh TIME PACKAGE...
set -eu

time=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

status=0
for dir in $(go list -f '{{.Dir}}' "$@"); do
	targets=$(cat "$dir"/*_test.go 2>/dev/null | sed -n 's/^func \(Fuzz[A-Za-z0-9]*\)(.*/\1/p')
	[ -n "$targets" ] || continue
	# `go test -fuzz` would track coverage in every dependency too, which is many times slower.
	go test -c -o "$work/test" -gcflags "$(go list -m)/...=-d=libfuzzer" "$dir"
	for target in $targets; do
		echo "== ${dir#"$PWD"/} $target"
		(cd "$dir" && "$work/test" -test.run '^$' -test.fuzz "^$target\$" -test.fuzztime "$time" \
			-test.fuzzminimizetime 20x -test.fuzzcachedir "$(go env GOCACHE)/fuzz/olmgraph/${dir##*/}") || status=1
	done
done
exit $status
