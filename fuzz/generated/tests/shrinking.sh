#!/usr/bin/env bash
# With a runtime that loses removals, a generated game must fail, and shrink to a few declarations
# and a scenario that fails in the same way.
#
# Usage: shrinking.sh GENERATED-GAMES FAULTY-GAME RETICK
set -euo pipefail
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
cd "$out"

require() {
    "$@" || { echo "This doesn't hold: $*" && cat log && exit 1; }
}

status=0
"$1" --game "$2" --games 20 --jobs 1 >log || status=$?
require test $status = 1
kept=$(sed -n 's/.*with only these declarations: //p' log)
require grep -Eqx '([0-9]+,){0,5}[0-9]+' <<<"$kept"
require grep -Eq "with [0-9] of the plan's" log

status=0
"$3" run retick-out/scenarios >log || status=$?
require test $status = 1
require grep -Eq "an entity's (owner isn't|components aren't)" log
