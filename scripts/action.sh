#!/usr/bin/env bash
# The work of action.yml. Inputs arrive in the environment, so none is ever code.
set -euo pipefail

fail() {
	echo "::error title=olmgraph::$1"
	exit 2
}

work=$(mktemp -d "$RUNNER_TEMP/olmgraph.XXXXXX")
program=$RUNNER_TEMP/olmgraph-bin/olmgraph

[[ $INPUT_STRICT == true || $INPUT_STRICT == false ]] || fail "The input strict must be true or false."
options=()
[[ -z $INPUT_CONFIG ]] || options+=("--config=$INPUT_CONFIG")

# checkout's clone is shallow unless told otherwise, and then lacks the base.
fetch_base() {
	git cat-file -e "$BASE_SHA^{commit}" 2>/dev/null && return
	local depth=--no-tags
	[[ $(git rev-parse --is-shallow-repository) == false ]] || depth=--depth=1
	git fetch --quiet --no-tags "$depth" origin "$BASE_SHA" ||
		fail "The base of this change could not be fetched. Give actions/checkout fetch-depth: 0."
}

case $INPUT_AGAINST in
none) ;;
"") fail "The input against is empty. To compare with nothing, write none." ;;
auto)
	if [[ -n $BASE_SHA ]]; then
		fetch_base
		options+=("--against=git:$BASE_SHA:$INPUT_CATALOG")
	fi
	;;
*) options+=("--against=$INPUT_AGAINST") ;;
esac

CGO_ENABLED=0 GOWORK=off GOOS='' GOARCH='' go -C "$GITHUB_ACTION_PATH" build -buildvcs=false -o "$program" ./cmd/olmgraph ||
	fail "olmgraph could not be built. It needs Go: see the input setup-go."
echo "program=$program" >>"$GITHUB_OUTPUT"

# Prints the report in a format, and keeps the verdict in status.
validate() {
	status=0
	"$program" validate "--strict=$INPUT_STRICT" ${options[@]+"${options[@]}"} --output "$1" -- "$INPUT_CATALOG" 2>"$work/stderr" || status=$?
}

validate github
if [[ -s $work/stderr ]]; then
	# This may quote the input, which the runner must not take for commands.
	token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
	echo "::stop-commands::$token"
	cat "$work/stderr"
	echo "::$token::"
fi
((status < 2)) || fail "olmgraph could not run. The log says why."
verdict=$status

validate markdown >"$work/report.md"
cat "$work/report.md" >>"$GITHUB_STEP_SUMMARY"
echo "report=$work/report.md" >>"$GITHUB_OUTPUT"
if [[ -n $INPUT_SARIF ]] && ((status < 2)); then
	mkdir -p -- "$(dirname -- "$INPUT_SARIF")"
	validate sarif >"$INPUT_SARIF"
fi
((status < 2)) || fail "olmgraph could not write its reports."

# graph fails for files that cannot be read, as validate has done, but draws the rest if it can.
if [[ -n $INPUT_ARTIFACT ]]; then
	"$program" graph ${options[@]+"${options[@]}"} --output html -- "$INPUT_CATALOG" >"$work/graph.html" 2>"$work/stderr" || true
	if [[ -s $work/graph.html ]]; then
		echo "page=$work/graph.html" >>"$GITHUB_OUTPUT"
	else
		echo "::warning title=olmgraph::There is no page to keep, as olmgraph graph could not draw the catalog."
	fi
fi
exit "$verdict"
