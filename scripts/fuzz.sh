#!/bin/sh
# Runs each fuzz target in turn for the given time. Run it with `make fuzz`.
set -eu

status=0
for package in $(go list ./...); do
	for target in $(go test -list '^Fuzz' "$package" | grep '^Fuzz'); do
		echo "== $package $target"
		# Minimising each new input would otherwise take most of the time.
		go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 20x "$package" || status=1
	done
done
exit $status
