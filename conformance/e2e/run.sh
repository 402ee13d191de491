#!/bin/sh
# Runs the end-to-end tests, first installing the Kubernetes programs they need.
# Arguments go to `go test`, as in: run.sh -run TestChain
set -eu

kubernetes=1.34.3
etcd=3.4.16

if [ "$(uname -s)" != Linux ]; then
	echo "e2e: not run: the cluster needs a Linux network namespace" >&2
	exit 1
fi

cache=${XDG_CACHE_HOME:-$HOME/.cache}/olmgraph
prefix=$cache/kubernetes-$kubernetes-etcd-$etcd
mkdir -p "$cache"

# The lock and the marker keep concurrent and interrupted runs from using half an installation.
(
	flock 9
	[ -e "$prefix/complete" ] && exit
	if ! command -v micromamba >/dev/null; then
		echo "e2e: not run: micromamba is needed to install etcd and Kubernetes from conda-forge." >&2
		echo "Put it on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
		exit 1
	fi
	echo "e2e: installing Kubernetes $kubernetes and etcd $etcd in $prefix" >&2
	rm -rf "$prefix"
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		"kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" "etcd=$etcd"
	touch "$prefix/complete"
) 9>"$cache/install.lock"

cd "$(dirname "$0")"
# OLM's catalog operator makes five requests a second and has no flag for more. Three scenarios
# use that up, whatever the number of cores; more would only make each other wait.
PATH=$prefix/bin:$PATH exec go test -tags e2e -count=1 -parallel 3 -timeout 20m -v "$@"
